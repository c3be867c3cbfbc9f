//! Gives a fix the edits that the user has made, during a stop, in files that were not open.
//!
//! Upstream may have moved the faulty code from `a.c` to `b.c`. The user then takes upstream's
//! `a.c`, and makes the change in `b.c`. That edit is the fix now.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::in_progress::Rebase;
use super::state::{Decision, Open, Subject};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::engine::work_tree::snapshots;
use crate::engine::work_tree::uncaptured::PathSelection;
use crate::model::FixId;
use crate::model::verdict::Outcome;
use crate::stack::Item;
use crate::text::rename;
use crate::tree::{Change, Delta, FileContent, TreePath};
use crate::worktree::snapshot::{StoredFile, UncapturedEdit};
use crate::worktree::{MergedEdits, Worktree};

/// Who is to have the edits.
#[derive(Default)]
pub(super) struct Takers {
    pub taken: BTreeMap<FixId, BTreeSet<TreePath>>,
    pub unclaimed: Option<Unclaimed>,
}

/// Edits that any of several fixes may have been ported to.
pub(super) struct Unclaimed {
    paths: BTreeSet<TreePath>,
    fixes: BTreeSet<FixId>,
}

impl Unclaimed {
    pub fn is_for(&self, item: &Item) -> bool {
        matches!(item, Item::Fix(id) if self.fixes.contains(id))
    }

    pub fn error(&self) -> Diagnostic {
        let fixes = listing(self.fixes.iter().copied().map(Item::Fix));
        let message = format!(
            "your edits of {} may belong to any of {fixes}",
            listing(&self.paths)
        );
        Diagnostic::finding(message)
            .note("each of those fixes has lost a change in its resolution")
            .help("give a fix its files with `fixstack capture N -- FILE`, which also goes on")
    }
}

/// The edits that the user has made since the command stopped, in files that are not open.
#[derive(Default)]
pub(super) struct EditsOfStop {
    /// Each edit without the earlier edit of its file, as a change to the tree that we wrote.
    pub changes: Vec<Change>,
    /// The earlier edits in the same files, as they stand on the stopped tree.
    earlier: Vec<UncapturedEdit>,
    /// The files in which the edit of the stop cannot be told from an earlier one. Each has both.
    tangled: Vec<Change>,
}

impl EditsOfStop {
    pub fn find(rebase: &mut Rebase<'_>) -> Result<Self> {
        let state = &rebase.state;
        let mut paths = rebase.worktree.uncaptured()?;
        paths.retain(|path| state.progress.open.iter().all(|open| open.path != *path));
        if paths.is_empty() {
            return Ok(Self::default());
        }

        let pass = rebase.pass()?;
        let in_tree = pass.with_features(&rebase.worktree.view().features);
        let made_on = &in_tree.old.tree;
        let mut written = in_tree.carried.shown();
        let edits = snapshots::read_edits_of(&written, rebase.workspace, &rebase.worktree, &paths)?;
        let all: Delta = edits.iter().map(UncapturedEdit::change).collect();
        for edit in &edits {
            written.set(edit.file.path.clone(), edit.change().before);
        }

        let mut stayed = state.tree_before.uncaptured.clone();
        stayed.retain(|edit| state.has_earlier_edit(&edit.file.path));
        let at_stop = MergedEdits::new(&stayed, made_on, &written)?.tree;
        // A run that was killed may have put back the edits that were set aside.
        let put_back = MergedEdits::new(&state.set_aside, made_on, &at_stop)?.tree;
        let since_stop: Delta = all
            .iter()
            .filter(|change| change.after.as_ref() != put_back.get(&change.path))
            .map(|change| at_stop.change(&change.path, change.after.clone()))
            .collect();

        // The edits are merged as one change, so that a file which the user has renamed is followed.
        let alone = pass.merger.merge(&since_stop, &at_stop, &written)?;
        let is_tangled = |path: &TreePath| {
            let mut conflicts = alone.conflicts.iter();
            conflicts.any(|conflict| conflict.path == *path || conflict.origin == *path)
        };

        let mut found = Self::default();
        for Change { path, before, .. } in &since_stop {
            if is_tangled(path) {
                found.tangled.extend(all.get(path).cloned());
                continue;
            }
            found.changes.extend(alone.delta.get(path).cloned());
            if before.as_ref() != written.get(path) {
                found.earlier.push(UncapturedEdit {
                    file: StoredFile::new(path, before.as_ref())?,
                    base: FileContent::of(written.get(path))?,
                });
            }
        }
        Ok(found)
    }

    pub fn delta(&self) -> Delta {
        self.changes.iter().cloned().collect()
    }

    /// The new names of the files that the user has renamed.
    fn new_names(&self) -> Result<BTreeSet<TreePath>> {
        let delta = self.delta();
        let mut names = BTreeSet::new();
        for deleted in delta.iter().filter(|change| change.after.is_none()) {
            names.extend(rename::successor(&delta, &deleted.path)?);
        }
        Ok(names)
    }

    /// A tangled file may hold a port, or more of the earlier work. One that the user names goes to
    /// the fix whole. Any other stops the command if a fix has lost its change, and is not accepted.
    pub fn settle_tangled(
        &mut self,
        rebase: &Rebase<'_>,
        accepted: &BTreeSet<Item>,
        selection: Option<&PathSelection>,
    ) -> Result<Option<Diagnostic>> {
        let warn = |message: String| rebase.workspace.context.warn(Diagnostic::finding(message));
        let is_named = |edit: &mut Change| {
            selection.is_some_and(|it| !it.named().is_empty() && it.covers(&edit.path))
        };
        for edit in self.tangled.extract_if(.., is_named) {
            let path = &edit.path;
            warn(format!(
                "your edit of {path} from before the stop is captured too"
            ));
            self.changes.push(edit);
        }
        if self.tangled.is_empty() || rebase.worktree.view().editing.is_some() {
            return Ok(None);
        }

        let files = listing(self.tangled.iter().map(|edit| &edit.path));
        let message = format!("your edits of {files} cannot be told from those before the stop");
        for open in &rebase.state.progress.open {
            let Item::Fix(id) = open.item else {
                continue;
            };
            if !has_lost_the_change(&rebase.worktree, open)? {
                continue;
            }
            if accepted.contains(&open.item) {
                warn(format!("{message}, so fix {id} does not get them"));
                continue;
            }
            let error = Diagnostic::finding(format!("{message}, and may be the port of fix {id}"));
            return Ok(Some(error.help(format!(
                "`fixstack capture {id} -- FILE` gives it a file with both edits; `--accept {id}` goes \
                 on without them"
            ))));
        }
        Ok(None)
    }
}

/// The one accepted fix takes the edits, or those that `selection` names. The others go to the fix
/// whose resolution has dropped its change.
pub(super) fn takers(
    rebase: &Rebase<'_>,
    of_stop: &EditsOfStop,
    accepted: &BTreeSet<Item>,
    selection: Option<&PathSelection>,
) -> Result<Takers> {
    let state = &rebase.state;
    let paths = of_stop.changes.iter().map(|edit| edit.path.clone());
    let mut paths: BTreeSet<TreePath> = paths.collect();

    let mut takers = Takers::default();
    let accepted_fixes = accepted.iter().filter(|item| matches!(item, Item::Fix(_)));
    if let Ok(Item::Fix(id)) = accepted_fixes.exactly_one() {
        let is_named = |path: &TreePath| selection.is_none_or(|it| it.covers(path));
        let named;
        (named, paths) = paths.into_iter().partition(is_named);
        takers.taken.insert(*id, named);
    }
    // After `fixstack new`, the edits are for the new fix.
    if paths.is_empty() || rebase.worktree.view().editing.is_some() {
        return Ok(takers);
    }

    // A new file may be anything, so it counts only for a fix that would otherwise be given up.
    let is_tracked = |path: &TreePath| rebase.worktree.written(path).is_some();
    let has_only_new_files = !paths.iter().any(is_tracked);
    let new_names = of_stop.new_names()?;
    paths.retain(|path| has_only_new_files || is_tracked(path) || new_names.contains(path));

    let mut fixes = BTreeSet::new();
    for waiting in &state.progress.waiting {
        if let Item::Fix(id) = waiting.item
            && !accepted.contains(&waiting.item)
            && rebase.still_has(&waiting.item, &waiting.patch)
        {
            let mut lost = Vec::new();
            for open in state
                .progress
                .open
                .iter()
                .filter(|it| it.item == waiting.item)
            {
                lost.push(has_lost_the_change(&rebase.worktree, open)?);
            }
            if lost.contains(&true) && !(has_only_new_files && lost.contains(&false)) {
                fixes.insert(id);
            }
        }
    }

    if let Ok(id) = fixes.iter().exactly_one() {
        let name = rebase.project.name_of(*id);
        let message = format!(
            "{name} is ported: it takes your edits of {}",
            listing(&paths)
        );
        let help = format!("`fixstack show {id}` prints it, and `fixstack move` moves hunks");
        let warning = Diagnostic::finding(message).help(help);
        rebase.workspace.context.warn(warning);
        takers.taken.insert(*id, paths);
    } else if !fixes.is_empty() {
        takers.unclaimed = Some(Unclaimed { paths, fixes });
    }
    Ok(takers)
}

/// Whether a file in conflict is left with upstream's side of each conflict.
pub(super) fn has_lost_the_change(worktree: &Worktree, open: &Open) -> Result<bool> {
    let Some(conflict) = &open.conflict else {
        return Ok(false);
    };
    let found = FileContent::of(worktree.read(&open.path)?.as_ref())?;
    Ok(found == open.before || found == conflict.merged_part)
}

/// Makes the edits of these files part of a fix.
pub(super) fn give_to(
    rebase: &mut Rebase<'_>,
    id: FixId,
    of_stop: &EditsOfStop,
    paths: &BTreeSet<TreePath>,
) -> Result<()> {
    if paths.is_empty() {
        return Ok(());
    }
    let pass = rebase.pass()?;
    let in_tree = pass.with_features(&rebase.worktree.view().features);
    let carried = &in_tree.carried;
    let shown = carried.shown();

    // Other resolutions may have changed a file since the user got it.
    let given = of_stop.changes.iter().filter(|it| paths.contains(&it.path));
    let given: Delta = given.cloned().collect();
    let mut written = shown.clone();
    for change in &given {
        written.set(change.path.clone(), change.before.clone());
    }
    let merged = pass.merger.merge(&given, &written, &shown)?;
    if !merged.conflicts.is_empty() {
        let files = listing(merged.conflict_paths());
        let message = format!("your edits of {files} conflict with a later fix than {id}");
        let help = "take them out of the tree for now, and capture them once the command is done";
        return Err(Diagnostic::finding(message).help(help));
    }

    let mut before = carried.base.clone();
    for step in carried
        .fixes
        .iter()
        .filter(|it| it.outcome <= Outcome::Review)
    {
        if step.fix.id == id {
            let own = &step.merged.delta;

            // A port may lie next to a later fix's lines. That fix then stops in its turn.
            let with_own = before.with(own);
            let mut moved = pass.merger.merge(&merged.delta, &shown, &with_own)?;
            moved.settle_touching_changes()?;
            if !moved.conflicts.is_empty() {
                let files = listing(moved.conflict_paths());
                let message =
                    format!("your edits of {files} change lines of a later fix than {id}");
                return Err(Diagnostic::finding(message).help(format!(
                    "use `--abort`, move fix {id} after that fix with `fixstack reorder`, and begin \
                     again; or give that fix the edits with `fixstack capture N -- FILE`, and fix {id} \
                     stays without them"
                )));
            }
            let delta = own.iter().chain(&moved.delta).cloned().collect();
            let decision = Decision {
                resolved_with: Some(in_tree.features.clone()),
                has_addition: step.has_addition,
                ..Decision::new(rebase.identity(&step.fix), &delta)?
            };
            let progress = &mut rebase.state.progress;
            progress.decided.insert(Subject::fix(id), decision);
            for path in given.paths() {
                progress.to_adopt.push(rebase.worktree.stored(path)?);
            }
            let earlier = of_stop.earlier.iter();
            let earlier = earlier.filter(|edit| paths.contains(&edit.file.path));
            rebase.state.set_aside.extend(earlier.cloned());
            break;
        }
        before.apply(&step.merged.delta);
    }
    Ok(())
}
