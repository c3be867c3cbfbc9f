//! Tells why the tree may lack a fix's change, although its record says that the change is upstream's.

use std::collections::BTreeMap;

use super::marks::FixMarks;
use super::patch_base::BaseSearch;
use super::retired::{RetiredSearch, way_to};
use crate::diagnostic::Result;
use crate::model::fix::Fix;
use crate::model::pins::Pins;
use crate::model::upstream::Status;
use crate::model::{CommitId, FixId, Location, test_paths};
use crate::presence::Trail;
use crate::project::Project;
use crate::source::Sources;
use crate::stack::Stack;
use crate::stack::step::Step;
use crate::syntax::analysis::Analyses;
use crate::tree::{Change, Delta, Tree, TreePath};

const OLD_CODE: &str = "the tree has the code that it replaces";

pub struct DoubtSearch<'a> {
    pub project: &'a Project,
    pub sources: &'a Sources,
    pub pins: &'a Pins,
    pub stack: &'a Stack,
    pub analyses: &'a Analyses,
}

impl<'a> DoubtSearch<'a> {
    /// The reason for each of the wanted fixes that has one, as the end of a sentence.
    pub fn run(&self, is_wanted: impl Fn(&Fix) -> bool) -> Result<BTreeMap<FixId, &'static str>> {
        // This makes the commits of an archive's repository readable.
        self.sources.pinned_commit(self.pins);

        let mut doubts = BTreeMap::new();
        let mut tree = self.stack.base.clone();
        for (index, step) in self.stack.steps.iter().enumerate() {
            tree.apply(&step.delta);
            if !step.fix.is_retired() && is_wanted(&step.fix) {
                let doubt = self.of_applied(step, &tree, &self.stack.steps[index + 1..])?;
                doubts.extend(doubt.map(|it| (step.fix.id, it)));
            }
        }

        let search = RetiredSearch {
            project: self.project,
            bases: &BaseSearch {
                sources: self.sources,
                view: self.sources.view(self.pins),
                stack: self.stack,
                repository: None,
                pin: self.pins.source.commit(),
            },
            analyses: self.analyses,
        };
        let changes = search.changes(&tree, &tree)?;
        for fix in self.project.fixes.iter().filter(|fix| is_wanted(fix)) {
            if let Some(pin) = fix.record.absorbed_at() {
                let change = changes.iter().find(|(revived, _)| revived.id == fix.id);
                let trail =
                    self.trail(&change.map(|it| it.1.clone()).unwrap_or_default(), &tree)?;
                if trail.undone_at().is_some() {
                    doubts.insert(fix.id, OLD_CODE);
                } else if !trail.is_intact()? && !self.builds_on(pin) {
                    doubts.insert(fix.id, "the pin is not known to follow the one that had it");
                }
            }
        }
        Ok(doubts)
    }

    /// `tree` is the one right after the fix.
    fn of_applied(&self, step: &Step, tree: &Tree, later: &[Step]) -> Result<Option<&'static str>> {
        if step.fix.record.review.is_some() {
            return Ok(Some("it waits for a review"));
        }
        if !step.delta.paths().any(test_paths::is_code) {
            return Ok(Some("it changes only tests or prose"));
        }
        if self.has_unfixed_product(&step.delta) {
            return Ok(Some(
                "the archive also has a file that its release made from one that it changes",
            ));
        }
        let named = step.fix.record.upstream.hash().map(CommitId::from_hex);
        let commit = named.or(FixMarks::of(&step.fix, self.sources).origin);
        if let Some(commit) = commit.and_then(|id| self.sources.commit(&id).ok())
            && let Ok(change) = self.sources.view(self.pins).change_of(&commit)
        {
            // An archive may ship only what is generated from the file that upstream has fixed.
            let is_lacking = |it: &Change| it.after.is_some() && tree.get(&it.path).is_none();
            if change
                .iter()
                .any(|it| is_lacking(it) && test_paths::is_code(&it.path))
            {
                return Ok(Some("the tree lacks code that upstream's commit changes"));
            }
            let change = change.filtered(|path| tree.get(path).is_some());
            if change != step.delta && !self.trail(&change, tree)?.is_intact()? {
                return Ok(Some("it differs from upstream's commit"));
            }
        }

        let trail = self.trail(&step.delta, &self.stack.tree)?;
        if trail.undone_at().is_some() {
            return Ok(Some(OLD_CODE));
        }
        let is_ours_in_its_files = |other: &Step| {
            other.fix.record.upstream.status != Status::Backport
                && other.delta.paths().any(|it| step.delta.get(it).is_some())
        };
        let is_rewritten = later.iter().any(is_ours_in_its_files) && !trail.is_intact()?;
        Ok(is_rewritten.then_some("a later fix rewrites it"))
    }

    /// Whether the fix leaves alone a file that only the archive has, and that is named like one of its own,
    /// as `dist/index.js` is like `src/index.ts`.
    fn has_unfixed_product(&self, change: &Delta) -> bool {
        let in_history = self.sources.in_history(self.pins);
        let Ok(tagged) = in_history.and_then(|it| self.sources.tree(&it.source)) else {
            return false;
        };
        let stem = |path: &TreePath| path.file_name().split('.').next().map(str::to_owned);
        let code = change.paths().filter(|it| test_paths::is_code(it));
        let stems: Vec<_> = code.map(stem).collect();

        self.stack.pin.iter().any(|(path, _)| {
            let is_made = tagged.get(path).is_none() && test_paths::is_code(path);
            is_made && change.get(path).is_none() && stems.contains(&stem(path))
        })
    }

    fn trail(&self, change: &Delta, tree: &Tree) -> Result<Trail<'a>> {
        let mut trail = Trail::of(change, self.analyses)?;
        trail.follow(&way_to(tree, [change]))?;
        Ok(trail)
    }

    /// Whether the source or a layer is at the pin that starts so, or at a later commit.
    fn builds_on(&self, earlier: &str) -> bool {
        let Self { sources, pins, .. } = self;
        let source = pins.source.history().zip(sources.pinned_commit(pins));
        let layers = pins.layers.iter().map(|it| (&it.git, it.commit.clone()));
        let follows = |(location, pin): (&Location, CommitId)| {
            let earlier = sources.resolve(location, earlier, Some(&pin));
            earlier.and_then(|it| sources.is_ancestor(&it, &pin)) == Ok(true)
        };
        pins.source.pin.starts_with(earlier) || source.into_iter().chain(layers).any(follows)
    }
}
