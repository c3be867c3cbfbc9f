//! The one way to change a project's committed files.
//!
//! A transaction is planned in memory. Committing it writes the work tree, and then the
//! records, the lock, the overlays, LOCAL_FIXES.md and the log entry as one journalled change.

mod tree_step;

use std::collections::BTreeSet;
use std::sync::Arc;

use super::operation::{ChangedFile, Operation, PutBack, Role};
use super::proposal::Proposal;
use super::rebase::pause;
use super::work_tree::checkout::{Checkout, WrittenTree};
use super::work_tree::tree_history::Detail;
use super::workspace::Workspace;
use super::{format_1, links, log, overlays, size_limits};
use crate::diagnostic::Result;
use crate::evaluate::{self, Evaluation, Failure, lock};
use crate::model::notes::GENERATED_MARK;
use crate::project::journal::{self, Durability};
use crate::project::rescue::DisplacedFile;
use crate::project::{Changes, Files, LOCAL_FIXES_MD, LOCK, Project, WORK, ignored};
use crate::render::LOCAL_FIXES;
use crate::stack::by_file::StackResult;
use crate::sys::fs;
use crate::tree::{Entry, FileContent, Mode};
use crate::worktree::snapshot::{Snapshot, StoredFile};
use crate::worktree::{OnEdit, View};

#[must_use = "a transaction changes nothing until it is committed"]
pub struct Transaction<'a> {
    workspace: &'a Workspace,
    /// The project's files, with all that is planned laid over them.
    files: Files,
    /// Those of the planned files that are copies in an overlay.
    copies: BTreeSet<String>,
    /// The project afterwards, if it loads.
    project: Option<Arc<Project>>,
    finished: Option<Evaluation<StackResult>>,
    evaluation: Option<Evaluation>,
    durability: Durability,
    /// Whether this is a plain `apply`, which has no time to spare. It does not search the tree for
    /// new files to put into the log's snapshot, and its command stores the index.
    pub(super) is_plain_apply: bool,
    pub(super) role: Role,
    pub(super) tree_update: TreeUpdate,
    pub(super) tree_before: TreeBefore,
    pub(super) history_detail: Detail,
    /// The user's files that the transaction replaces, of which it keeps a copy.
    pub(super) displaced: Vec<DisplacedFile>,
    written: Option<WrittenTree>,
    /// The edited files that writing the tree has placed in it.
    placed: Vec<StoredFile>,
}

/// What a transaction does to the work tree.
pub(super) enum TreeUpdate {
    Nothing,
    /// The files stay, and count as this view from now on.
    View(View),
    /// If the tree cannot be written, nothing is changed.
    Required(Checkout),
    /// If the tree cannot be written, the committed files change all the same.
    IfPossible(Checkout),
}

/// The work tree that an undo of the transaction goes back to.
pub(super) enum TreeBefore {
    /// It is the tree as the transaction finds it.
    AsFound,
    /// A rebase noted it as it began, and has the tree until its paused state is removed.
    Paused(Snapshot),
    Known(Snapshot),
    /// The tree is in the hands of a paused rebase, and so not this transaction's to restore.
    NotOurs,
}

/// What a transaction did.
pub struct Committed {
    /// The committed files that changed.
    pub updated: Vec<String>,
    pub tree: Option<WrittenTree>,
    /// What the stack comes to afterwards, if the transaction had to work that out.
    pub finished: Option<Evaluation<StackResult>>,
    /// The whole stack, if that has been worked out too.
    pub evaluation: Option<Evaluation>,
}

impl<'a> Transaction<'a> {
    /// Stores a proposal with its lock and LOCAL_FIXES.md.
    pub(super) fn new(workspace: &'a Workspace, proposal: Proposal) -> evaluate::Result<Self> {
        let project = proposal.project.clone();
        let lock = proposal.lock.clone();
        let mut transaction = Self::without_page(workspace, proposal)?;
        transaction.durability = Durability::Flushed;

        let page = project.local_fixes(&lock)?;
        let old_page = project.files.text(LOCAL_FIXES_MD)?;
        let is_new = old_page.as_ref() != Some(&page);
        if is_new {
            transaction.files.changes.write(LOCAL_FIXES_MD, page);
        }
        // A capture saves its state before it commits, and a refusal must come sooner than that.
        transaction.check_files()?;

        // Only the project's own template can give a page of ours without our mark.
        if is_new
            && let Some(old_page) = old_page
            && !old_page.contains(GENERATED_MARK)
            && !project.files.exists(LOCAL_FIXES.file)
        {
            let copy = Entry::new(Mode::File, old_page);
            transaction
                .displaced
                .push(DisplacedFile::new(LOCAL_FIXES_MD, copy));
        }
        Ok(transaction)
    }

    /// The same as `new`, and the work tree follows with this view if it has been written.
    pub(super) fn with_tree(
        workspace: &'a Workspace,
        proposal: Proposal,
        view: View,
    ) -> evaluate::Result<Self> {
        let worktree = workspace.worktree();
        let tree_update = if !worktree.is_written() {
            TreeUpdate::View(view)
        } else {
            match proposal.tree(workspace, &view) {
                Ok(tree) => {
                    TreeUpdate::IfPossible(Checkout::new(worktree, tree, view, OnEdit::Keep))
                }
                Err(failure) => {
                    workspace
                        .context
                        .warn(failure.into_warning("the tree is not updated"));
                    TreeUpdate::View(view)
                }
            }
        };
        Ok(Self {
            tree_update,
            ..Self::new(workspace, proposal)?
        })
    }

    /// Stores the lock and the overlays. Those can be made again, so it does not wait for the disk.
    pub(super) fn of_lock(workspace: &'a Workspace, proposal: Proposal) -> evaluate::Result<Self> {
        // A migration may rewrite records, which cannot be made again.
        if !workspace.migration().0.is_empty() && !workspace.context.is_locked {
            return Self::new(workspace, proposal);
        }
        Self::without_page(workspace, proposal)
    }

    fn without_page(workspace: &'a Workspace, proposal: Proposal) -> evaluate::Result<Self> {
        let mut changes = Changes::default();
        let lock_changes = proposal.changes_lock(workspace)?;
        if lock_changes {
            let text = proposal.lock.to_text()?;
            workspace.index().note_lock(text.as_bytes(), &proposal.lock);
            changes.write(LOCK, text);
        }
        changes.extend(proposal.rechecked_drift(workspace, lock_changes)?);

        let overlays = overlays::update(workspace, &proposal)?;
        changes.extend(overlays.changes);

        proposal.keep_source_folder(workspace)?;

        let files = proposal.project.files.with(&changes);
        Ok(Self {
            finished: proposal.finished,
            evaluation: proposal.evaluation,
            durability: Durability::Cached,
            copies: overlays.copies,
            displaced: overlays.displaced,
            ..Self::of_files(workspace, files, Some(proposal.project))
        })
    }

    /// Stores a project's planned changes as they are, where no lock can be worked out for them.
    pub(super) fn of_records(workspace: &'a Workspace, project: Arc<Project>) -> Self {
        let files = project.files.clone();
        Self::of_files(workspace, files, Some(project))
    }

    /// Stores planned files that need not make a project.
    pub(super) fn of_files(
        workspace: &'a Workspace,
        mut files: Files,
        project: Option<Arc<Project>>,
    ) -> Self {
        // Under `--locked` the lock keeps its format, and so the migration stays in memory.
        if workspace.context.is_locked {
            let migration = workspace.migration();
            let planned = &mut files.changes.0;
            planned.retain(|file, entry| migration.0.get(file) != Some(entry));
        }

        let tree_before = if pause::exists(workspace.root()) {
            TreeBefore::NotOurs
        } else {
            TreeBefore::AsFound
        };
        Self {
            workspace,
            files,
            copies: BTreeSet::new(),
            project,
            finished: None,
            evaluation: None,
            durability: Durability::Flushed,
            is_plain_apply: false,
            role: Role::Change,
            tree_update: TreeUpdate::Nothing,
            tree_before,
            history_detail: Detail::Full,
            displaced: Vec::new(),
            written: None,
            placed: Vec::new(),
        }
    }

    pub(super) fn evaluation(&self) -> Option<&Evaluation> {
        self.evaluation.as_ref()
    }

    /// Removes a file of the work folder in the same step as the rest.
    pub(super) fn remove_state(&mut self, file: &str) {
        self.files.changes.remove(file);
    }

    /// Makes the change, and logs it under this description if a committed file changes.
    pub fn commit(mut self, description: &str) -> evaluate::Result<Committed> {
        match self.write(description) {
            Ok(updated) => Ok(Committed {
                updated,
                tree: self.written,
                finished: self.finished,
                evaluation: self.evaluation,
            }),
            Err(error) => Err(Failure {
                errors: vec![error],
                stack: self.evaluation.map(|evaluation| Box::new(evaluation.stack)),
            }),
        }
    }

    /// Returns the committed files that changed.
    fn write(&mut self, description: &str) -> Result<Vec<String>> {
        if matches!(self.role, Role::Change) {
            ignored::plan_exceptions(&mut self.files)?;
        }
        if let Some(project) = self.project.as_ref().filter(|_| !self.is_plain_apply) {
            project.save_index();
        }
        self.write_tree()?;

        let updated = self.updated()?;
        if let Err(error) = self.write_files(description, &updated) {
            // A change that has reached the journal is finished by the next run.
            if !journal::is_pending(self.workspace.root()) {
                _ = self.put_tree_back();
            }
            return Err(error);
        }

        if !pause::exists(self.workspace.root()) {
            format_1::clear_shelf(self.workspace)?;
        }
        Ok(updated)
    }

    /// Refuses what could not be read again, and finds the real place of each planned file. An undo
    /// or a redo needs neither, since it restores what the log has seen at real places.
    fn check_files(&mut self) -> Result<()> {
        if !matches!(self.role, Role::Change) {
            return Ok(());
        }
        size_limits::check(&self.files, self.project.as_deref(), &self.copies)?;
        links::follow(self.workspace, &mut self.files, &self.copies)
    }

    /// The committed files that are to change.
    fn updated(&self) -> Result<Vec<String>> {
        let changed = self.files.changed()?.into_iter();
        let committed = changed.filter(|file| !file.starts_with(&format!("{WORK}/")));
        Ok(committed.map(str::to_owned).collect())
    }

    fn write_files(&mut self, description: &str, updated: &[String]) -> Result<()> {
        let workspace = self.workspace;
        workspace.keep_copies(&self.displaced)?;

        if updated.is_empty() {
            return journal::commit(&self.files, self.durability);
        }

        let mut operation = self.operation(description, updated)?;
        if let Some(earlier) = workspace.logged.get()
            && let Some(earlier) = log::read(workspace.root(), earlier)
        {
            operation = earlier.join(operation);
        }
        let entry = log::encode(&operation)?;
        log::make_room(workspace.root(), operation.id, entry.len())?;
        self.files.changes.write(log::file(operation.id), entry);

        journal::commit(&self.files, self.durability)?;
        workspace.logged.set(Some(operation.id));
        workspace.forget_project();
        Ok(())
    }

    fn operation(&self, description: &str, updated: &[String]) -> Result<Operation> {
        let mut files = Vec::new();
        for path in updated {
            files.push(self.changed_file(path)?);
        }
        let tree = match &self.tree_before {
            TreeBefore::Known(snapshot) | TreeBefore::Paused(snapshot) => Some(snapshot.clone()),
            TreeBefore::AsFound | TreeBefore::NotOurs => None,
        };
        let put_back = self.placed.iter().map(|file| PutBack {
            path: file.path.clone(),
            version: file.version(),
        });

        Ok(Operation {
            id: log::newest_id(self.workspace.root())? + 1,
            description: description.to_owned(),
            time: jiff::Timestamp::now().as_second(),
            role: self.role,
            files,
            patches: self.project.as_deref().map(lock::patches_digest),
            tree,
            put_back: put_back.collect(),
        })
    }

    fn changed_file(&self, path: &str) -> Result<ChangedFile> {
        let after = self.files.changes.0[path].as_ref();
        let before = fs::read_entry(&self.workspace.root().join(path))?;
        Ok(ChangedFile {
            path: path.to_owned(),
            before: FileContent::of(before.as_ref())?,
            after: after.map(Entry::version),
        })
    }
}
