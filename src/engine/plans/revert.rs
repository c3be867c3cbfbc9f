//! Takes back an operation of the log: an undo, or the redo that takes back an undo.

use std::sync::Arc;

use crate::diagnostic::{self, Diagnostic, listing};
use crate::engine::log;
use crate::engine::operation::Operation;
use crate::engine::operation::Role;
use crate::engine::operation::{ChangedFile, Direction};
use crate::engine::rebase::pause;
use crate::engine::transaction::{Transaction, TreeUpdate};
use crate::engine::work_tree::checkout::Checkout;
use crate::engine::work_tree::snapshots;
use crate::engine::workspace::Workspace;
use crate::evaluate::{Failure, Result, lock, pins};
use crate::project::{Changes, Files, LOCK, Project};
use crate::sys::fs;
use crate::tree::{Entry, Mode};
use crate::worktree::snapshot::{self, Snapshot, StoredFile, UncapturedEdit};
use crate::worktree::{Editing, View, Worktree};
use crate::{limits, migrate};

pub fn revert<'a>(
    workspace: &'a Workspace,
    operation: &Operation,
    direction: Direction,
) -> Result<Transaction<'a>> {
    let paused = pause::load(workspace.root())?;
    if let Some(state) = &paused
        && operation.id <= state.last_operation
    {
        return Err(pause::in_the_way(state.request.command()).into());
    }

    let files = former_files(workspace, operation, direction)?;
    let restored = workspace
        .evaluator()
        .and_then(|it| migrate::open(it, files.clone()))
        .map(Arc::new);
    if paused.is_none() {
        check_later_fixes(workspace, operation, &restored).map_err(|failure| {
            let note = "the records have changed since, and rest on it, so nothing was changed";
            failure.note(&format!(
                "cannot {direction} `{}`: {note}",
                operation.description
            ))
        })?;
    }

    let restored = restored.ok();
    let mut transaction = Transaction::of_files(workspace, files, restored.clone());
    transaction.role = Role::Reverts(direction, operation.id);

    if let Some(state) = &operation.tree
        && paused.is_none()
    {
        let plan = TreePlan::new(workspace, state, operation.time)?;
        plan.add_to(&mut transaction, restored.as_deref(), direction)?;
    }
    Ok(transaction)
}

/// The project's files with the operation's changes taken back. Each must still be as it left it.
fn former_files(
    workspace: &Workspace,
    operation: &Operation,
    direction: Direction,
) -> diagnostic::Result<Files> {
    let files = Files::with_index(workspace.root(), workspace.index().clone());
    let mut changes = Changes::default();
    let mut edited = Vec::new();
    for file in &operation.files {
        let present = fs::read_entry(&workspace.root().join(&file.path))?;
        if present.as_ref().map(|entry| entry.blob.id()) != file.after.map(|left| left.blob) {
            edited.push(&file.path);
        }
        changes.set(&file.path, former_entry(file, present.as_ref()));
    }

    let description = &operation.description;
    if let Some(first) = edited.first() {
        let message = format!(
            "cannot {direction} `{description}`, which would discard later changes to {}",
            listing(&edited)
        );
        return Err(Diagnostic::finding(message).in_file(first).help(
            "set those changes aside first, or go back to the branch that it was done on; \
             nothing was changed",
        ));
    }
    let files = files.with(&changes);
    let changes_lock = changes.0.contains_key(LOCK) || files.planned_target(LOCK).is_some();
    if workspace.context.is_locked && changes_lock {
        let message = format!("`{description}` changed the lock, and --locked forbids writing it");
        return Err(Diagnostic::finding(message)
            .in_file(LOCK)
            .help("leave out --locked"));
    }
    Ok(files)
}

/// The file as it was before the operation. It keeps a mode that the user has given it since.
fn former_entry(file: &ChangedFile, present: Option<&Entry>) -> Option<Entry> {
    let mut former = file.before.as_ref()?.entry();
    if let Some(present) = present
        && file.after.is_some_and(|left| left.mode != present.mode)
        && former.mode != Mode::Link
    {
        former.mode = present.mode;
    }
    Some(former)
}

/// Fails if patches have been changed by other means since the operation, and apply only with it.
fn check_later_fixes(
    workspace: &Workspace,
    operation: &Operation,
    restored: &diagnostic::Result<Arc<Project>>,
) -> Result<()> {
    let Some(patches) = &operation.patches else {
        return Ok(());
    };
    let present = match workspace.project() {
        Ok(present) => present,
        // The operation itself has made the project unreadable, and this is the way back.
        Err(_) if restored.is_ok() => return Ok(()),
        Err(error) => return Err(error.into()),
    };
    if lock::patches_digest(&present) == *patches {
        return Ok(());
    }

    // The error's place and remedy are those of files that the disk does not have.
    let restored = restored.as_ref().map_err(|error| {
        Diagnostic::finding(format!("the project would not load: {}", error.message))
    })?;
    if gives_same_trees(&present, restored) {
        return Ok(());
    }
    let evaluator = workspace.evaluator()?;
    let present_pins = pins::locked(&present, &evaluator.sources)?;
    let restored_pins = pins::locked(restored, &evaluator.sources)?;
    for features in present.combinations() {
        if evaluator
            .stack(&present, &present_pins, &features)?
            .is_sound()
        {
            Failure::unless_sound(&evaluator.stack(restored, &restored_pins, &features)?)?;
        }
    }
    Ok(())
}

fn gives_same_trees(one: &Project, other: &Project) -> bool {
    lock::have_same_patches(one, other)
        && pins::written(one) == pins::written(other)
        && one.lock.as_ref().map(|lock| lock.pins()) == other.lock.as_ref().map(|lock| lock.pins())
}

/// How the work tree gets back to a snapshot, with every hand edit accounted for.
struct TreePlan<'a> {
    workspace: &'a Workspace,
    state: &'a Snapshot,
    worktree: Worktree,
    /// The edited files that the last operation wrote into the tree, and that nobody has touched since.
    put_back: Vec<StoredFile>,
    /// The edits that the state had, and that the tree may lack.
    wanted: Vec<UncapturedEdit>,
    /// Whether the last operation was an undo or a redo, and so `put_back` came from a snapshot.
    follows_a_revert: bool,
    /// Whether the user has edited the tree since. Those edits are merged onto the former tree.
    has_later_edits: bool,
}

impl<'a> TreePlan<'a> {
    /// `time` is that of the operation, in seconds since 1970.
    fn new(workspace: &'a Workspace, state: &'a Snapshot, time: i64) -> diagnostic::Result<Self> {
        let mut worktree = workspace.worktree();
        let newest = log::newest(workspace.root())?;
        let follows_a_revert = newest.as_ref().is_some_and(|it| it.direction().is_some());
        let noted = newest.map(|newest| newest.put_back).unwrap_or_default();

        let mut put_back = Vec::new();
        let mut has_later_edits = false;
        if worktree.is_written() {
            for path in worktree.uncaptured()? {
                // The log has no content to compare a large file with, so its time has to tell. One
                // beyond the limit is no work that a fix could ever take.
                if !noted.iter().any(|edit| edit.path == path)
                    && let Some(stat) = snapshots::too_large_to_store(&worktree, &path)
                {
                    has_later_edits |= stat.size <= limits::FILE_BYTES && stat.changed_after(time);
                    continue;
                }

                let file = worktree.stored(&path)?;
                if noted
                    .iter()
                    .any(|edit| edit.path == path && edit.version == file.version())
                {
                    put_back.push(file);
                } else if state.uncaptured.iter().all(|edit| edit.file != file) {
                    has_later_edits = true;
                }
            }
        }

        // An edit that the operation left alone is restored only over what an undo or a redo put
        // there. Otherwise the user has since chosen what to do with it.
        let was_put_back =
            |edit: &&UncapturedEdit| put_back.iter().any(|file| file.path == edit.file.path);
        let mut wanted = state.taken.clone();
        wanted.extend(state.uncaptured.iter().filter(was_put_back).cloned());
        Ok(Self {
            workspace,
            state,
            worktree,
            put_back,
            wanted,
            follows_a_revert,
            has_later_edits,
        })
    }

    /// `restored` is the project as it will be, if it loads.
    fn add_to(
        self,
        transaction: &mut Transaction<'_>,
        restored: Option<&Project>,
        direction: Direction,
    ) -> diagnostic::Result<()> {
        let workspace = self.workspace;
        let has_edits_to_move = !self.wanted.is_empty() || !self.put_back.is_empty();
        let is_same_tree = self.worktree.digest() == self.state.digest.as_ref();

        let Some(restored) = restored else {
            transaction
                .displaced
                .extend(snapshot::copies(&snapshot::files_of(&self.state.taken)));
            return Ok(());
        };
        if self.has_later_edits && !has_edits_to_move && self.keeps_trees(restored) {
            return Ok(());
        }

        let mut state = self.state.clone();
        state.view = self.view(restored)?;
        if !has_edits_to_move && (is_same_tree || !self.worktree.is_written()) {
            transaction.tree_update = TreeUpdate::View(state.view);
            return Ok(());
        }

        let expected = match snapshots::expected_tree(workspace, restored, &state.view) {
            Ok(expected) => expected,
            Err(error) => {
                workspace
                    .context
                    .warn(error.about("the tree is not updated"));
                transaction
                    .displaced
                    .extend(snapshot::copies(&snapshot::files_of(&self.state.taken)));
                return Ok(());
            }
        };

        // A redo takes these edits back into the records. After an undo no record has them, so
        // it keeps a copy.
        if direction == Direction::Undo && self.follows_a_revert {
            let mut dropped = self.put_back.clone();
            dropped.retain(|file| self.wanted.iter().all(|edit| edit.file != *file));
            transaction.displaced.extend(snapshot::copies(&dropped));
        }
        let mut checkout = Checkout::restoring(self.worktree, &state, expected, self.wanted)?;
        checkout.taken = self.put_back;
        checkout.require_clean_merge(workspace)?;
        transaction.tree_update = TreeUpdate::Required(checkout);
        Ok(())
    }

    /// The state's view, unless that would send the user's later edits to another fix.
    fn view(&self, restored: &Project) -> diagnostic::Result<View> {
        let former = &self.state.view;
        let present = self.worktree.view();
        let Some(editing) = present.editing.as_ref().filter(|_| self.has_later_edits) else {
            return Ok(former.clone());
        };
        let is_kept = restored.fix(editing.id).is_ok_and(|fix| editing.is(fix));
        let is_renumbered = |was: &Editing| was.slug == editing.slug && !is_kept;
        if let Some(was) = &former.editing
            && (was == editing || is_renumbered(was))
        {
            return Ok(former.clone());
        }

        if !self.wanted.is_empty() {
            let message = format!(
                "your work on fix {} is not captured, and would be mixed with the edits that \
                 come back",
                editing.id
            );
            return Err(Diagnostic::finding(message)
                .help("take it out of the tree first; `fixstack apply --force` keeps a copy"));
        }
        if is_kept {
            return Ok(present.clone());
        }
        // The fix is gone, so `capture` will ask for another.
        Ok(View {
            editing: Some(editing.clone()),
            ..former.clone()
        })
    }

    fn keeps_trees(&self, restored: &Project) -> bool {
        let present = self.workspace.project();
        present.is_ok_and(|present| gives_same_trees(&present, restored))
    }
}
