//! Writes a tree into a folder, as one step of a transaction, and brings the user's edits along.

use std::collections::BTreeSet;
use std::path::PathBuf;

use itertools::Itertools;

use super::snapshots;
use crate::diagnostic::{Diagnostic, Place, Result, listing};
use crate::engine::workspace::Workspace;
use crate::evaluate::Evaluation;
use crate::project::Project;
use crate::stack::Stack;
use crate::stack::step::Step;
use crate::sys::fs;
use crate::text::merge::first_conflict;
use crate::tree::{Digest, Entry, FileContent, Tree, TreePath, content};
use crate::worktree::snapshot::{self, Snapshot, StoredFile, UncapturedEdit};
use crate::worktree::{MergedEdits, OnEdit, View, Worktree};

/// A tree that is to be written, and what becomes of the hand edits that it meets.
pub struct Checkout {
    pub worktree: Worktree,
    pub view: View,
    pub on_edit: OnEdit,
    tree: Tree,
    digest: Digest,
    /// Whether to warn of the edits that stay in the tree.
    pub warns_of_edits: bool,
    /// The edits that may be overwritten, since they are safe elsewhere.
    pub taken: Vec<StoredFile>,
    /// The edits from a snapshot that are to come back into the tree.
    pub put_back: Vec<UncapturedEdit>,
    /// The tree that those edits were made on, if it is known. It shows which files were renamed.
    pub put_back_from: Option<Tree>,
    /// Once the tree is written: the edits that had to be merged, as they were before.
    pub merged: Vec<UncapturedEdit>,
    /// Once the tree is written: the edited files that a snapshot can give again.
    pub placed: Vec<StoredFile>,
}

/// What a checkout did.
#[derive(Clone)]
pub struct WrittenTree {
    pub folder: PathBuf,
    pub digest: Digest,
    pub written: Vec<TreePath>,
    pub removed: Vec<TreePath>,
    /// Whether some file of the tree is not as we wrote it.
    pub has_edits: bool,
}

impl Checkout {
    pub fn new(worktree: Worktree, tree: Tree, view: View, on_edit: OnEdit) -> Self {
        let digest = tree.digest();
        Self::with_digest(worktree, tree, digest, view, on_edit)
    }

    /// A checkout of what the view shows of an evaluation.
    pub fn of(worktree: Worktree, evaluation: &Evaluation, view: View, on_edit: OnEdit) -> Self {
        let tree = view.tree_of(&evaluation.stack);
        if view.upto.is_some() {
            return Self::new(worktree, tree, view, on_edit);
        }
        Self::with_digest(worktree, tree, evaluation.digest.clone(), view, on_edit)
    }

    pub fn with_digest(
        worktree: Worktree,
        tree: Tree,
        digest: Digest,
        view: View,
        on_edit: OnEdit,
    ) -> Self {
        Self {
            worktree,
            view,
            on_edit,
            tree,
            digest,
            taken: Vec::new(),
            warns_of_edits: true,
            put_back: Vec::new(),
            put_back_from: None,
            merged: Vec::new(),
            placed: Vec::new(),
        }
    }

    /// The way back to a snapshot, with these of its edits. `expected` is what the records give for
    /// its view.
    pub fn restoring(
        worktree: Worktree,
        snapshot: &Snapshot,
        expected: Tree,
        mut edits: Vec<UncapturedEdit>,
    ) -> Result<Self> {
        let written = snapshot.written_tree(&expected);
        // This tree has each base, also those that the snapshot lacks.
        if let Some(written) = &written {
            for edit in &mut edits {
                edit.base = FileContent::of(written.get(&edit.file.path))?;
            }
        }
        let tree = written.unwrap_or(expected);
        Ok(Self {
            put_back: edits,
            ..Self::new(worktree, tree, snapshot.view.clone(), OnEdit::Keep)
        })
    }

    /// Fails if an uncaptured edit would not merge, or has to be refused. It writes nothing.
    pub fn require_clean_merge(&mut self, workspace: &Workspace) -> Result<()> {
        if self.on_edit != OnEdit::Keep || self.worktree.is_lost() {
            return self.worktree.check(&self.tree, self.on_edit);
        }

        let mut edits = self.edits_in_the_way(workspace)?;
        edits.retain(|edit| !self.taken.contains(&edit.file));
        let merged = self.merge(&edits)?;
        if merged.failed_paths().next().is_none() {
            return Ok(());
        }
        let message = format!(
            "your uncaptured edits of {} would conflict, so nothing was changed",
            listing(merged.failed_paths())
        );
        let error = Diagnostic::finding(message).in_file(fs::shown(&self.worktree.folder));
        Err(error.help(
            "make them part of a fix with `fixstack capture`, or set them aside with `fixstack \
             apply --force`",
        ))
    }

    pub fn write(&mut self, workspace: &Workspace) -> Result<WrittenTree> {
        let warnings = &workspace.context.warnings;
        self.worktree.adopt(&self.taken);

        let mut with_edits = Vec::new();
        if self.on_edit == OnEdit::Keep {
            with_edits = self.merge_edits_in_the_way(workspace)?;
        }
        let mut synced = self
            .worktree
            .sync(&self.tree, &self.digest, &self.view, self.on_edit)?;
        with_edits.extend(self.put_edits_back(workspace)?);

        for file in with_edits {
            synced.written.retain(|path| *path != file.path);
            synced.removed.retain(|path| *path != file.path);
            synced.record(file.path.clone(), file.entry().as_ref());
        }
        warnings.extend(synced.warnings);
        let mut edited = self.worktree.by_author(&synced.kept).edited;
        edited.retain(|path| self.placed.iter().all(|file| file.path != *path));
        if self.warns_of_edits && !edited.is_empty() {
            let names = listing(edited);
            let message =
                format!("your edits of {names} stay in the tree, and belong to no fix yet");
            warnings.extend([
                Diagnostic::finding(message).help("`fixstack capture` makes them part of one")
            ]);
        }
        Ok(WrittenTree {
            folder: self.worktree.folder.clone(),
            digest: self.digest.clone(),
            has_edits: !synced.kept.is_empty()
                || !self.put_back.is_empty()
                || !self.placed.is_empty(),
            written: synced.written,
            removed: synced.removed,
        })
    }

    fn edits_in_the_way(&mut self, workspace: &Workspace) -> Result<Vec<UncapturedEdit>> {
        let paths = self.worktree.edits_in_the_way(&self.tree)?;
        let mut edits = Vec::new();
        for edit in snapshots::read_edits(workspace, &self.worktree, &paths)? {
            if self.is_under_new_name(&edit)? {
                self.worktree.adopt(std::slice::from_ref(&edit.file));
            } else {
                edits.push(edit);
            }
        }
        Ok(edits)
    }

    /// Whether another file of the tree has just this edit. That is so if a run was killed after it
    /// had written a renamed file, and before it removed the old one.
    fn is_under_new_name(&mut self, edit: &UncapturedEdit) -> Result<bool> {
        if edit.base.is_none() || self.tree.get(&edit.file.path).is_some() {
            return Ok(false);
        }
        for (path, found) in self.worktree.hand_edits()? {
            let mut made_on = self.tree.clone();
            made_on.set(path.clone(), None);
            let merged = MergedEdits::new(std::slice::from_ref(edit), &made_on, &self.tree)?;
            let has_taken_it = merged.tree.get(&path) != self.tree.get(&path);
            if has_taken_it && merged.tree.get(&path).map(Entry::version) == found {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn merge(&self, edits: &[UncapturedEdit]) -> Result<MergedEdits> {
        // To follow a rename, it is enough to know which files are new.
        let mut made_on = self.tree.clone();
        if !edits.is_empty() {
            for path in self.worktree.differences(&self.tree) {
                if self.worktree.written(&path).is_none() {
                    made_on.set(path, None);
                }
            }
        }
        MergedEdits::new(edits, &made_on, &self.tree)
    }

    /// Gives each edited file that has to change its new version, with the edit on top. Returns the
    /// files that it wrote.
    fn merge_edits_in_the_way(&mut self, workspace: &Workspace) -> Result<Vec<StoredFile>> {
        self.merged = self.edits_in_the_way(workspace)?;
        if self.merged.is_empty() {
            return Ok(Vec::new());
        }
        let merged = self.merge(&self.merged)?;
        let edited: BTreeSet<&TreePath> = self.merged.iter().map(|edit| &edit.file.path).collect();

        let change = self.tree.diff(&merged.tree);
        let mut files = Vec::new();
        for path in edited.iter().copied().chain(change.paths()).unique() {
            let file = StoredFile::new(path, merged.tree.get(path))?;
            // An undo merges the other edits back, but it cannot take markers out.
            if edited.contains(path) && merged.conflicts.contains(path) {
                self.placed.push(file.clone());
            }
            files.push(file);
        }
        report_failures(workspace, &self.worktree, &merged)?;
        self.worktree.write_edits(&self.tree, &files)?;
        Ok(files)
    }

    /// Merges the edits of a snapshot into the written tree, and into any edits that it has.
    /// Returns the files that it wrote.
    fn put_edits_back(&mut self, workspace: &Workspace) -> Result<Vec<StoredFile>> {
        let made_on = self.put_back_from.as_ref().unwrap_or(&self.tree);
        let alone = MergedEdits::new(&self.put_back, made_on, &self.tree)?;

        let mut on_disk = self.tree.clone();
        for change in &self.tree.diff(&alone.tree) {
            let found = self.worktree.read(&change.path)?;
            // A run that was killed may have put this edit back already.
            if found == change.before || found == change.after {
                let file = StoredFile::new(&change.path, change.after.as_ref())?;
                self.placed.push(file);
            } else {
                on_disk.set(change.path.clone(), found);
            }
        }

        let merged = MergedEdits::new(&self.put_back, made_on, &on_disk)?;
        let mut files = Vec::new();
        for change in &on_disk.diff(&merged.tree) {
            files.push(StoredFile::new(&change.path, change.after.as_ref())?);
        }
        report_failures(workspace, &self.worktree, &merged)?;
        self.worktree.write_edits(&self.tree, &files)?;
        Ok(files)
    }
}

/// Warns of the conflicts, and keeps a copy of each edit that the tree cannot hold.
fn report_failures(workspace: &Workspace, worktree: &Worktree, merged: &MergedEdits) -> Result<()> {
    if let Some(first) = merged.conflicts.first() {
        let message = format!(
            "your uncaptured edits of {} conflict with what the records now give",
            listing(&merged.conflicts)
        );
        let file = fs::shown(&worktree.folder.join(first.as_str()));
        let line = first_conflict(&content(merged.tree.get(first))?).unwrap_or(1);
        let warning = Diagnostic::finding(message).at(Place::at(file, line, 1));
        let help = "edit the conflict markers, then run `fixstack capture`";
        workspace.context.warn(warning.help(help));
    }
    workspace.keep_copies(&snapshot::copies(&merged.unmergeable))
}

/// The first steps of a stack, as far as a view goes. Its last fix may be for other features.
pub fn steps_shown<'s>(project: &Project, view: &View, stack: &'s Stack) -> &'s [Step] {
    let Some(last) = view.upto else {
        return &stack.steps;
    };
    let position = project.fixes.iter().position(|fix| fix.id == last);
    let shown = &project.fixes[..position.map_or(0, |position| position + 1)];
    let shown: BTreeSet<_> = shown.iter().map(|fix| fix.id).collect();

    let steps = &stack.steps;
    &steps[..steps.partition_point(|step| shown.contains(&step.fix.id))]
}
