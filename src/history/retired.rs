//! Finds the retired fixes whose change the new commits take back.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::marks::FixMarks;
use super::patch_base::BaseSearch;
use super::take_backs::TakeBacks;
use crate::diagnostic::Result;
use crate::model::FixId;
use crate::model::commit::Commit;
use crate::model::fix::Fix;
use crate::presence::{LaterCommit, Trail};
use crate::project::Project;
use crate::stack::carry::commits::CommitRange;
use crate::stack::carry::landing::Turn;
use crate::stack::step::Step;
use crate::syntax::analysis::Analyses;
use crate::tree::{Change, Delta, Entry, Mode, Tree, TreePath};

pub struct RetiredSearch<'a> {
    pub project: &'a Project,
    /// It has the stack on the old pins.
    pub bases: &'a BaseSearch<'a>,
    pub analyses: &'a Analyses,
}

impl RetiredSearch<'_> {
    /// For each such fix, the commit since which its old code is back. `commits` has the messages.
    pub fn run(&self, range: &CommitRange, commits: &[Commit]) -> Result<BTreeMap<FixId, Turn>> {
        let start = range.start(self.bases.stack);
        let changes = self.changes(start, range)?;
        if changes.is_empty() {
            return Ok(BTreeMap::new());
        }

        let to_start = way_to(start, range, &changes);
        let take_backs = TakeBacks::new(commits, &range.commits, self.analyses);
        let (analyses, sources) = (self.analyses, self.bases.sources);
        let last_turns = changes.par_iter().map(|(fix, change)| {
            let mut trail = Trail::of(change, analyses)?;
            trail.follow(&to_start)?;
            // The user has seen those, or has retired a fix that never landed.
            trail.forget_taken_back();
            let hashes = FixMarks::of(fix, sources).hashes;
            let last = take_backs.along_line(trail, 0, &hashes)?.pop();
            Ok(last
                .filter(|it| it.reverted_by.is_some())
                .map(|turn| (fix.id, turn)))
        });
        last_turns.filter_map(Result::transpose).collect()
    }

    /// What each retired fix did to the text that it was written for. One whose files come from another
    /// pin than the one that moves is left out.
    fn changes(&self, start: &Tree, range: &CommitRange) -> Result<Vec<(Arc<Fix>, Delta)>> {
        let tree = &self.bases.stack.tree;
        let is_of_other_pin =
            |path: &TreePath| start.get(path).is_none() && tree.get(path).is_some();

        let end = LazyCell::new(|| {
            let commits = range.commits.iter();
            commits.fold(start.clone(), |tree, commit| tree.with(&commit.delta))
        });

        let mut changes = Vec::new();
        for fix in self.project.fixes.iter().filter(|fix| fix.is_retired()) {
            let Some(fix) = self.project.revived(fix) else {
                continue;
            };
            if !fix.paths().into_iter().all(is_of_other_pin) {
                // An anchored edit names no version. If its old code is back, it applies at the end.
                let base = match fix.only_diff() {
                    Some(patch) => self.bases.base_of(patch, tree)?,
                    None => Tree::clone(&end),
                };
                let delta = Step::new(&fix, &base)?.delta;
                changes.push((fix, delta));
            }
        }
        Ok(changes)
    }
}

/// A commit that leads to `start` from the text that any of the fixes was written for. Code may have
/// moved meanwhile, and that matters if it went to a file that the range changes.
fn way_to(start: &Tree, range: &CommitRange, fixes: &[(Arc<Fix>, Delta)]) -> LaterCommit {
    let of_range = range.commits.iter().map(|it| &it.delta);
    let deltas = of_range.chain(fixes.iter().map(|(_, delta)| delta));
    let paths: BTreeSet<&TreePath> = deltas.flat_map(Delta::paths).collect();
    let written = paths.into_iter().map(|path| Change {
        path: path.clone(),
        before: Some(Entry::new(Mode::File, "")),
        after: start.get(path).cloned(),
    });
    LaterCommit::new(written.collect())
}
