//! Finds the upstream commits that the user's work in a rebase newly undoes.

use std::collections::BTreeSet;

use super::in_progress::Rebase;
use super::pass::Pass;
use crate::diagnostic::Result;
use crate::history::audit::Audit;
use crate::history::undone::{self, AuditEntry};
use crate::model::upstream::Status;
use crate::project::Project;
use crate::stack::{Item, Stack};

/// `stacks` are those of the `rewritten` project. What merged by itself has undone nothing.
pub(super) fn newly_undone(
    rebase: &Rebase<'_>,
    pass: &Pass,
    rewritten: &Project,
    stacks: &[Stack],
) -> Result<Vec<AuditEntry>> {
    let request = &rebase.state.request;
    let new_commits = pass.histories.iter().flat_map(|history| &history.commits);
    let audit = Audit {
        project: rewritten,
        sources: &rebase.workspace.evaluator()?.sources,
        pins: &request.new,
        items: Some(&changed_by_hand(rebase)),
        suspects: &new_commits.map(|commit| commit.id.clone()).collect(),
    };

    // History that is not at hand is for `audit` to report, and no reason to stop here.
    let mut found = audit.run(stacks).undone;
    if !found.is_empty() {
        let earlier = Audit {
            pins: request.starting_pins(),
            ..audit
        };
        let old_stacks = pass.combinations.iter().map(|combination| &combination.old);
        undone::keep_new(&mut found, &earlier.run(old_stacks).undone);
    }

    let mut entries = undone::entries(&found, rewritten);
    entries.retain(|entry| !entry.intended);
    Ok(entries)
}

/// The layers and fixes that the user has resolved, captured into, accepted or edited.
fn changed_by_hand(rebase: &Rebase<'_>) -> BTreeSet<Item> {
    let progress = &rebase.state.progress;
    let mut items: BTreeSet<Item> = progress.reviewed.iter().copied().map(Item::Fix).collect();
    items.extend(progress.decided.keys().map(|subject| subject.item.clone()));

    if rebase.command().only_edits_records() {
        return items;
    }
    for fix in &rebase.project.fixes {
        let old = rebase.began.fix(fix.id);
        // What a backport takes back, upstream has taken back itself.
        let is_backport = old.is_err() && fix.record.upstream.status == Status::Backport;
        if !is_backport && !old.is_ok_and(|old| old.patch_digest == fix.patch_digest) {
            items.insert(Item::Fix(fix.id));
        }
    }
    items
}
