//! Fills a snapshot of the work tree: the user's edits, and the files that the records do not give.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use crate::diagnostic::{Diagnostic, Result};
use crate::engine::workspace::Workspace;
use crate::evaluate::{lock, pins};
use crate::model::features;
use crate::project::{Project, WORK};
use crate::stack::Stack;
use crate::sys::fs::Stat;
use crate::tree::{Entry, FileContent, Tree, TreePath, Version};
use crate::worktree::repository::Repository;
use crate::worktree::snapshot::{Snapshot, StoredFile, UncapturedEdit};
use crate::worktree::{View, Worktree};

/// The largest uncaptured edit to store, if the operation leaves it alone.
const LARGEST_UNTOUCHED_EDIT: u64 = 1 << 20;

/// The edits of these files, each with the version that it was made on.
pub fn read_edits<'p>(
    workspace: &Workspace,
    worktree: &Worktree,
    paths: impl IntoIterator<Item = &'p TreePath>,
) -> Result<Vec<UncapturedEdit>> {
    read_edits_of(&Tree::default(), workspace, worktree, paths)
}

/// The same as `read_edits`, given a tree that we may have written and that no records give yet.
pub fn read_edits_of<'p>(
    tree: &Tree,
    workspace: &Workspace,
    worktree: &Worktree,
    paths: impl IntoIterator<Item = &'p TreePath>,
) -> Result<Vec<UncapturedEdit>> {
    let repository = Repository::in_work_folder(&workspace.work());
    let stack =
        LazyCell::new(|| stack_on_locked_pins(workspace, &*workspace.project()?, worktree.view()));

    // The repository has each version that we wrote, unless the user has deleted it.
    let find = |path: &TreePath, version: Version| {
        let in_tree = tree.get(path).filter(|entry| entry.version() == version);
        in_tree
            .cloned()
            .or_else(|| repository.entry(version))
            .or_else(|| {
                let mut versions = stack.as_ref().ok()?.versions_of(path);
                versions.find(|entry| entry.version() == version).cloned()
            })
    };
    let find_in_source = |version: Version| {
        let sources = &workspace.evaluator().ok()?.sources;
        let blob = sources.blob(&version.blob.to_string())?;
        let mode = version.mode;
        Some(Entry { mode, blob })
    };

    let mut edits = Vec::new();
    for path in paths {
        let written = worktree.written(path);
        let base = written.and_then(|it| find(path, it).or_else(|| find_in_source(it)));
        if written.is_some() && base.is_none() {
            let message = format!(
                "the version of {path} that you edited is lost, so all of the file counts as your edit"
            );
            let help = format!(
                "it was in {WORK}/.git; go back to the records that gave it, and capture there"
            );
            workspace
                .context
                .warn(Diagnostic::finding(message).help(help));
        }
        edits.push(UncapturedEdit {
            file: worktree.stored(path)?,
            base: FileContent::of(base.as_ref())?,
        });
    }
    Ok(edits)
}

/// Adds to a snapshot those of the edits at `paths` that it has not taken.
pub fn add_uncaptured(
    snapshot: &mut Snapshot,
    workspace: &Workspace,
    worktree: &Worktree,
    mut paths: BTreeSet<TreePath>,
) -> Result<()> {
    for taken in &snapshot.taken {
        paths.remove(&taken.file.path);
    }
    paths.retain(|path| too_large_to_store(worktree, path).is_none());
    snapshot.uncaptured = read_edits(workspace, worktree, &paths)?;
    Ok(())
}

/// The files in which the work tree has fallen behind the project.
pub fn outdated_files(
    workspace: &Workspace,
    project: &Project,
    worktree: &Worktree,
) -> Result<Vec<StoredFile>> {
    if !worktree.is_written() || is_current(project, worktree) {
        return Ok(Vec::new());
    }
    // What cannot be evaluated now cannot be restored later either.
    match expected_tree(workspace, project, worktree.view()) {
        Ok(expected) => worktree.outdated_files(&expected),
        Err(_) => Ok(Vec::new()),
    }
}

/// The metadata of an edit that is too large to be stored without need.
pub fn too_large_to_store(worktree: &Worktree, path: &TreePath) -> Option<Stat> {
    Stat::of(&worktree.folder.join(path.as_str())).filter(|stat| stat.size > LARGEST_UNTOUCHED_EDIT)
}

/// The tree that a project gives for a view, on its locked pins, whether or not all of it applies.
pub fn expected_tree(workspace: &Workspace, project: &Project, view: &View) -> Result<Tree> {
    Ok(view.tree_of(&stack_on_locked_pins(workspace, project, view)?))
}

fn stack_on_locked_pins(workspace: &Workspace, project: &Project, view: &View) -> Result<Stack> {
    let evaluator = workspace.evaluator()?;
    let pins = pins::locked(project, &evaluator.sources)?;
    evaluator.stack(project, &pins, &view.features)
}

/// Whether the lock shows that the work tree has the whole stack as the records give it.
fn is_current(project: &Project, worktree: &Worktree) -> bool {
    let Some(lock) = &project.lock else {
        return false;
    };
    let view = worktree.view();

    view.upto.is_none()
        && worktree.has_locked_tree(lock, &features::label(&view.features))
        && lock::is_for_patches_of(lock, project)
}
