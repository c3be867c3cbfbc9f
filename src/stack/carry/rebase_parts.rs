//! Brings a fix onto another tree part by part: edits are applied again, and the rest is merged.

use std::cell::OnceCell;

use super::rebase_diff::rebase_diff;
use super::rebased::RebasedFix;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::fix::{Fix, Part};
use crate::model::verdict::Outcome;
use crate::patch::anchored::{Edit, EditOperation};
use crate::patch::unified::{self, Patch};
use crate::presence::{Neighbours, count_copies};
use crate::stack::merge::{MergedDelta, Merger};
use crate::stack::part::{AppliedPart, ApplyFailure, ApplyFailureKind, PartResult, apply_edit};
use crate::stack::step::{Step, about_part};
use crate::syntax::lexer::Syntax;
use crate::text::{encoding, rename};
use crate::tree::{Delta, Tree, TreePath, content};

/// Brings `step`, which was applied to `was`, onto `onto`.
pub fn rebase_parts(merger: &Merger, step: &Step, was: &Tree, onto: &Tree) -> Result<RebasedFix> {
    let whole = merger.merge(&step.delta, was, onto)?;
    if whole.changes_nothing() && !step.delta.is_empty() && merge_can_show_absorption(&step.fix) {
        return Ok(RebasedFix::new(Outcome::Absorbed, whole));
    }

    let mut rebase = PartsRebase {
        merger,
        fix: &step.fix,
        was,
        onto,
        upstream_change: OnceCell::new(),
        old_tree: was.clone(),
        new_tree: onto.clone(),
        result: RebasedFix::empty(Outcome::Clean),
        counts: PartCounts::default(),
        failed_files: Vec::new(),
    };
    for (index, (part, old)) in step.fix.parts.iter().zip(&step.parts).enumerate() {
        let delta = match part {
            Part::Edit(edit) => rebase.reapply_edit(index, edit, old)?,
            Part::Diff { patch, .. } => rebase.merge_part(Some(patch), old)?,
            Part::Copy { .. } => rebase.merge_part(None, old)?,
        };
        rebase.old_tree.apply(&old.delta);
        rebase.new_tree.apply(&delta);
    }
    Ok(rebase.finish(whole))
}

/// Whether a merge that changes nothing shows that upstream has the fix. It does not if the fix
/// only deletes, because upstream may just have moved the code.
fn merge_can_show_absorption(fix: &Fix) -> bool {
    let leaves_a_mark = |part: &Part| match part {
        Part::Edit(edit) => edit.adds(),
        Part::Diff { .. } | Part::Copy { .. } => true,
    };
    let is_include =
        |part: &Part| matches!(part, Part::Edit(edit) if edit.operation == EditOperation::Include);
    fix.parts.iter().any(leaves_a_mark) || fix.parts.iter().all(is_include)
}

/// How many parts of one fix fared in each way.
#[derive(Default)]
struct PartCounts {
    /// Parts that apply, and so show that the fix still has a target.
    applied: usize,
    /// Parts whose result upstream has.
    present: usize,
    /// Deletions whose target is gone, which alone shows nothing.
    vanished: usize,
    /// Other parts whose target is gone.
    missing: usize,
    /// Parts whose target is there, but does not fit.
    broken: usize,
}

/// The state of one fix's rebase, between two of its parts.
struct PartsRebase<'a> {
    merger: &'a Merger,
    fix: &'a Fix,
    was: &'a Tree,
    onto: &'a Tree,
    /// The change from `was` to `onto`, which is needed only to follow a rename.
    upstream_change: OnceCell<Delta>,
    /// `was` with the parts so far.
    old_tree: Tree,
    /// `onto` with the parts so far.
    new_tree: Tree,
    result: RebasedFix,
    counts: PartCounts,
    failed_files: Vec<TreePath>,
}

impl PartsRebase<'_> {
    /// Applies the edit at `index` to the new tree, and returns its change.
    fn reapply_edit(&mut self, index: usize, edit: &Edit, old: &AppliedPart) -> Result<Delta> {
        let path = self.follow_rename(&edit.file)?;
        let tried = apply_edit(edit, &path, &self.new_tree)
            .map_err(|error| about_part(error, self.fix, index))?;
        let new = match tried {
            PartResult::Applied(new) => new,
            PartResult::Failed(failure) => {
                self.count_failure(&failure, edit, old, &path)?;
                for problem in failure.problems {
                    self.add_problem(index, problem.diagnostic);
                }
                self.failed_files.push(path);
                return Ok(Delta::default());
            }
        };

        // An `#include` would apply anywhere.
        if edit.operation != EditOperation::Include {
            self.counts.applied += 1;
        }
        if let Some(problem) = change_in_removed_code(old, &new, &path) {
            self.worsen(Outcome::Review);
            self.add_problem(index, problem);
        } else if new.lines != old.lines || path != edit.file {
            self.worsen(Outcome::Moved);
        }
        Ok(new.delta)
    }

    /// The path that a file of the old tree has in the new one.
    fn follow_rename(&mut self, path: &TreePath) -> Result<TreePath> {
        let merged = &mut self.result.merged;
        if self.new_tree.get(path).is_none() && !merged.renames.contains_key(path) {
            let upstream_change = self
                .upstream_change
                .get_or_init(|| self.was.diff(self.onto));
            if let Some(new) = rename::successor(upstream_change, path)? {
                merged.renames.insert(path.clone(), new);
            }
        }
        Ok(merged.renamed(path).clone())
    }

    fn count_failure(
        &mut self,
        failure: &ApplyFailure,
        edit: &Edit,
        old: &AppliedPart,
        path: &TreePath,
    ) -> Result<()> {
        match failure.kind {
            ApplyFailureKind::AlreadyApplied => self.counts.present += 1,
            ApplyFailureKind::Mismatch => self.counts.broken += 1,
            ApplyFailureKind::TargetMissing if !edit.adds() => self.counts.vanished += 1,
            ApplyFailureKind::TargetMissing if has_result(edit, old, &self.new_tree, path)? => {
                self.counts.present += 1;
            }
            ApplyFailureKind::TargetMissing => self.counts.missing += 1,
        }
        Ok(())
    }

    /// Merges what a diff or a copy did onto the new tree, and returns its change.
    fn merge_part(&mut self, patch: Option<&Patch>, old: &AppliedPart) -> Result<Delta> {
        let RebasedFix {
            outcome, merged, ..
        } = rebase_diff(
            self.merger,
            patch,
            &old.delta,
            &self.old_tree,
            &self.new_tree,
        )?;

        match outcome {
            Outcome::Absorbed => {
                self.counts.present += 1;
                self.worsen(Outcome::Merged);
            }
            Outcome::Gone => self.counts.missing += 1,
            Outcome::Conflict => self.counts.broken += 1,
            _ => {
                // A new file of our own would apply anywhere.
                if old.delta.iter().any(|change| change.before.is_some()) {
                    self.counts.applied += 1;
                }
                self.worsen(outcome);
            }
        }

        self.failed_files.extend(merged.conflict_paths().cloned());
        self.result.merged.renames.extend(merged.renames);
        Ok(merged.delta)
    }

    fn worsen(&mut self, outcome: Outcome) {
        self.result.outcome = self.result.outcome.max(outcome);
    }

    fn add_problem(&mut self, index: usize, problem: Diagnostic) {
        let problem = about_part(problem, self.fix, index);
        self.result.problems.push(problem);
    }

    /// Judges the fix by how its parts fared. `whole` is the merge of the fix's whole old change.
    fn finish(self, whole: MergedDelta) -> RebasedFix {
        let counts = self.counts;
        let mut result = self.result;
        result.merged.delta = self.onto.diff(&self.new_tree);

        let is_intact = counts.missing == 0 && counts.broken == 0;
        if is_intact && counts.present > 0 && result.merged.delta.is_empty() {
            return RebasedFix::new(Outcome::Absorbed, result.merged);
        }
        if self.failed_files.is_empty() {
            return result;
        }
        if is_intact && counts.vanished == 0 && result.outcome != Outcome::Review {
            // Upstream has taken some of the edits, and the others still apply.
            return RebasedFix::new(Outcome::Merged, result.merged);
        }

        let has_target = counts.applied > 0 || counts.present > 0 || counts.broken > 0;
        result.outcome = if has_target {
            Outcome::Conflict
        } else {
            Outcome::Gone
        };

        // Where the edits failed, the merge of their old result is the best place to start from.
        let has_failed = |path: &TreePath| self.failed_files.contains(path);
        let reapplied = result.merged.delta.filtered(|path| !has_failed(path));
        let merged = whole.delta.filtered(has_failed);
        result.merged.delta = reapplied.iter().chain(&merged).cloned().collect();
        result.merged.conflicts = whole.conflicts;
        result
            .merged
            .conflicts
            .retain(|conflict| has_failed(&conflict.path));
        for path in &self.failed_files {
            result.mark_failed(path, self.onto);
        }
        result
    }
}

/// Whether upstream's file has what the edit made of the old one.
fn has_result(edit: &Edit, old: &AppliedPart, onto: &Tree, path: &TreePath) -> Result<bool> {
    // The whole file is searched, where `name(` or `x =` before a change tells more than the sign.
    const NEIGHBOURS: Neighbours = Neighbours {
        before: 2,
        after: 1,
    };

    let Some(change) = old.delta.get(&edit.file) else {
        return Ok(false);
    };
    let before = content(change.before.as_ref())?;
    let after = content(change.after.as_ref())?;
    let upstream = content(onto.get(path))?;

    let syntax = Syntax::of(&edit.file, &upstream);
    Ok(edit.has_result_in(&upstream, &before, &after)?
        && count_copies([&before, &after, &upstream], syntax, NEIGHBOURS) > 0)
}

/// A finding that shows how the code that an edit removes has changed, if it has.
fn change_in_removed_code(
    old: &AppliedPart,
    new: &AppliedPart,
    path: &TreePath,
) -> Option<Diagnostic> {
    let old = old.removed.as_ref()?;
    let new = new.removed.as_ref()?;
    if old.digest == new.digest {
        return None;
    }

    // The line numbers of a hunk count from the removed code, and would mislead.
    let hunks = unified::write_hunks(&old.text, &new.text);
    let hunks = encoding::lossy(&hunks);
    let notes = hunks
        .lines()
        .map(|line| if line.starts_with("@@") { "..." } else { line })
        .map(str::to_owned);
    let message = format!("upstream changed code in {path} that this edit removes");
    Some(Diagnostic::finding(message).notes(notes))
}
