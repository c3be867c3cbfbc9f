//! Writes a tree into a folder, as one step of a transaction.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::stored::{self, StoredFile};
use crate::diagnostic::Result;
use crate::evaluate::{Context, Evaluation};
use crate::project::Project;
use crate::stack::Stack;
use crate::stack::step::Step;
use crate::tree::{Digest, Tree, TreePath};
use crate::worktree::{OnEdit, View, Worktree};

/// A tree that is to be written, and what becomes of the hand edits that it meets.
pub struct Checkout {
    pub worktree: Worktree,
    pub view: View,
    pub on_edit: OnEdit,
    tree: Tree,
    digest: Digest,
    /// The hand edits that may be overwritten, since they are safe elsewhere.
    pub(super) taken: Vec<StoredFile>,
    /// The files to leave on top of the tree, as hand edits.
    pub(super) put_back: Vec<StoredFile>,
}

/// What a checkout did.
#[derive(Clone)]
pub struct WrittenTree {
    pub folder: PathBuf,
    pub digest: Digest,
    pub written: Vec<TreePath>,
    pub removed: Vec<TreePath>,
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

    fn with_digest(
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
            put_back: Vec::new(),
        }
    }

    /// Fails as `write` would, and writes nothing.
    pub(super) fn check(&mut self) -> Result<()> {
        self.worktree.check(&self.tree, self.on_edit)
    }

    pub(super) fn write(&mut self, context: &Context) -> Result<WrittenTree> {
        let worktree = &mut self.worktree;
        stored::adopt(worktree, &self.taken);

        let synced = if self.put_back.is_empty() {
            worktree.sync(&self.tree, &self.digest, &self.view, self.on_edit)?
        } else {
            let edited = stored::laid_over(&self.tree, &self.put_back);
            let synced = worktree.sync(&edited, &edited.digest(), &self.view, self.on_edit)?;
            worktree.disown_differences(&self.tree)?;
            synced
        };

        context.warnings.extend(synced.warnings);
        Ok(WrittenTree {
            folder: worktree.folder.clone(),
            digest: self.digest.clone(),
            written: synced.written,
            removed: synced.removed,
        })
    }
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
