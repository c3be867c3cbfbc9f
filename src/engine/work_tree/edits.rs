//! Checks on the user's edits of the work tree, and how they join a fix.

use std::path::Path;

use super::snapshots;
use crate::diagnostic::{Diagnostic, Place, Result, listing};
use crate::engine::workspace::Workspace;
use crate::model::FixId;
use crate::model::fix::Fix;
use crate::stack::merge::Merger;
use crate::sys::fs;
use crate::text::merge::{first_conflict, new_conflict};
use crate::tree::{Change, Delta, Tree, TreePath, content};
use crate::worktree::Worktree;

pub fn refuse_retired(fix: &Fix) -> Result<()> {
    if !fix.is_retired() {
        return Ok(());
    }
    let error = fix.document.invalid("retired", format!("{fix} is retired"));
    Err(error.help(format!("run `fixstack restore {}` first", fix.id)))
}

/// Fails if a change adds conflict markers to a file. The files lie in `folder`.
pub fn refuse_markers(delta: &Delta, folder: &Path) -> Result<()> {
    for change in delta {
        if let Some(line) = new_marker(change)? {
            let file = folder.join(change.path.as_str());
            return Err(
                Diagnostic::finding(format!("{} has conflict markers", change.path))
                    .at(Place::at(fs::shown(&file), line, 1))
                    .help("resolve them, then run the command again"),
            );
        }
    }
    Ok(())
}

/// Those of the edited files that have gained conflict markers.
pub fn with_markers(
    workspace: &Workspace,
    worktree: &Worktree,
    edited: &[TreePath],
) -> Result<Vec<TreePath>> {
    // Only a file with markers is worth a search for the version that we wrote.
    let mut candidates = Vec::new();
    for path in edited {
        if first_conflict(&content(worktree.read(path)?.as_ref())?).is_some() {
            candidates.push(path);
        }
    }

    let mut marked = Vec::new();
    for edit in snapshots::read_edits(workspace, worktree, candidates)? {
        if new_marker(&edit.change())?.is_some() {
            marked.push(edit.file.path);
        }
    }
    Ok(marked)
}

/// The line of the first conflict that a change adds.
fn new_marker(change: &Change) -> Result<Option<usize>> {
    let before = content(change.before.as_ref())?;
    let after = content(change.after.as_ref())?;
    Ok(new_conflict(&after, &before))
}

/// Fails if the tree has work that `edit` began for another fix than `next`, and that would end up
/// in that one.
pub fn refuse_uncaptured(worktree: &mut Worktree, next: FixId) -> Result<()> {
    let view = worktree.view();
    let Some(current) = view.editing_id() else {
        return Ok(());
    };
    if current == next || view.upto.is_none() {
        return Ok(());
    }

    let files = worktree.uncaptured()?;
    if files.is_empty() {
        return Ok(());
    }
    let message = format!(
        "your work on fix {current} is not captured: {}",
        listing(files)
    );
    Err(Diagnostic::finding(message).help("run `fixstack capture` first, or take the edits back"))
}

/// A fix's own change to `before`, together with edits that were made on `shown`.
pub fn fold_edits(
    id: FixId,
    edits: &Delta,
    shown: &Tree,
    before: &Tree,
    own_change: &Delta,
) -> Result<Delta> {
    let merged = Merger::default().merge(edits, shown, &before.with(own_change))?;
    if merged.conflicts.is_empty() {
        return Ok(own_change.iter().chain(&merged.delta).cloned().collect());
    }

    let files = listing(merged.conflict_paths());
    let message = format!("your edits of {files} touch lines of a fix other than {id}");
    Err(Diagnostic::finding(message).help(
        "capture them into that fix, or into a new one; `fixstack blame FILE` shows whose lines \
         they are",
    ))
}
