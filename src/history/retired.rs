//! Finds the retired fixes whose change the new commits take back.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::marks::{self, FixMarks};
use super::patch_base::BaseSearch;
use super::take_backs::TakeBacks;
use crate::diagnostic::Result;
use crate::model::commit::Commit;
use crate::model::fix::Fix;
use crate::model::{CommitId, FixId};
use crate::presence::{LaterCommit, Trail};
use crate::project::Project;
use crate::stack::carry::commits::CommitRange;
use crate::stack::step::Step;
use crate::syntax::analysis::Analyses;
use crate::tree::{Change, Delta, Entry, Mode, Tree, TreePath};

pub struct RetiredSearch<'a> {
    pub project: &'a Project,
    /// It has the stack on the old pins.
    pub bases: &'a BaseSearch<'a>,
    pub analyses: &'a Analyses,
}

/// That the old code of a retired fix is back.
pub struct RetiredLoss {
    /// The index of the first-parent commit from which it is.
    pub index: usize,
    /// Where, and by which commit, as the end of a sentence.
    pub detail: String,
}

impl RetiredSearch<'_> {
    /// `commits` has the range's messages. If it is empty, or the range does not go on `from` the old pin,
    /// as from a release's branch to the next, no one commit is to blame.
    pub fn run(
        &self,
        range: &CommitRange,
        from: &CommitId,
        commits: &[Commit],
    ) -> Result<BTreeMap<FixId, RetiredLoss>> {
        if !self.project.fixes.iter().any(|fix| fix.is_retired()) {
            return Ok(BTreeMap::new());
        }
        let start = range.start(self.bases.stack);
        let mut end = start.clone();
        for commit in &range.commits {
            end.apply(&commit.delta);
        }
        let changes = self.changes(start, &end)?;
        // Code may have moved meanwhile, and that matters if it went to a file that the range changes.
        let of_range = range.commits.iter().map(|it| &it.delta);
        let to_start = way_to(
            start,
            of_range.chain(changes.iter().map(|(_, delta)| delta)),
        );
        let to_end = LaterCommit::new(start.diff(&end));

        let first = range.commits.first();
        let first = commits
            .iter()
            .find(|it| Some(&it.id) == first.map(|it| &it.commit));
        let goes_on = first.is_some_and(|first| first.parents.first() == Some(from));
        let take_backs = TakeBacks::new(commits, &range.commits, self.analyses);
        let (analyses, sources) = (self.analyses, self.bases.sources);

        // The stack itself may have taken a change back, by a fix that this very commit is.
        let fixes = &self.project.fixes;
        let is_wanted = |revert: Option<&CommitId>, change: &Delta| {
            fixes.iter().any(|fix| {
                let mut landings = range.landings.get(&fix.id).into_iter().flatten();
                let landing = landings.find(|it| Some(&it.commit) == revert);
                landing.is_some_and(|it| {
                    it.is_origin || marks::shares_a_line(fix, &change.backwards())
                })
            })
        };

        let loss_of = |fix: &Fix, change: &Delta| -> Result<Option<RetiredLoss>> {
            let mut trail = Trail::of(change, analyses)?;
            trail.follow(&to_start)?;
            // The user has seen those, or has retired a fix that never landed.
            trail.forget_taken_back();

            let mut at_end = trail.clone();
            at_end.follow(&to_end)?;
            if at_end.is_intact()? {
                return Ok(None);
            }
            let hashes = FixMarks::of(fix, sources).hashes;
            if !goes_on {
                let stated = take_backs.stated_reverts(&hashes).pop();
                let by_content = || at_end.undone_at().map(|place| format!(" at {place}"));
                let detail = stated.and_then(|turn| turn.loss()).or_else(by_content);
                let index = range.commits.len().saturating_sub(1);
                return Ok(detail.map(|detail| RetiredLoss { index, detail }));
            }
            let last = take_backs.along_line(trail, 0, &hashes)?.pop();
            let last = last.filter(|turn| !is_wanted(turn.reverted_by.as_ref(), change));
            Ok(last.and_then(|turn| {
                let (index, detail) = (turn.index, turn.loss()?);
                Some(RetiredLoss { index, detail })
            }))
        };
        let losses = changes.par_iter();
        let losses = losses.map(|(fix, change)| Ok(loss_of(fix, change)?.map(|it| (fix.id, it))));
        losses.filter_map(Result::transpose).collect()
    }

    /// What each retired fix did to the text that it was written for. One whose files come from another
    /// pin than the one that moves is left out.
    pub(super) fn changes(&self, start: &Tree, end: &Tree) -> Result<Vec<(Arc<Fix>, Delta)>> {
        let tree = &self.bases.stack.tree;
        let is_of_other_pin =
            |path: &TreePath| start.get(path).is_none() && tree.get(path).is_some();

        let mut changes = Vec::new();
        for fix in self.project.fixes.iter().filter(|fix| fix.is_retired()) {
            let Some(fix) = self.project.revived(fix) else {
                continue;
            };
            if !fix.paths().into_iter().all(is_of_other_pin) {
                // An anchored edit names no version. If its old code is back, it applies at the end.
                let base = match fix.only_diff() {
                    Some(patch) => self.bases.base_of(patch, tree)?,
                    None => end.clone(),
                };
                let delta = Step::new(&fix, &base)?.delta;
                changes.push((fix, delta));
            }
        }
        Ok(changes)
    }
}

/// A commit that leads to `start` from any text, in the files of these changes.
pub(super) fn way_to<'d>(start: &Tree, deltas: impl IntoIterator<Item = &'d Delta>) -> LaterCommit {
    let paths: BTreeSet<&TreePath> = deltas.into_iter().flat_map(Delta::paths).collect();
    let written = paths.into_iter().map(|path| Change {
        path: path.clone(),
        before: Some(Entry::new(Mode::File, "")),
        after: start.get(path).cloned(),
    });
    LaterCommit::new(written.collect())
}
