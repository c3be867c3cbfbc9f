//! Says whose line each build error is on, and which upstream commit may have brought it.

use super::errors::BuildError;
use super::suspects::{FailingLine, Suspects};
use crate::diagnostic::Result;
use crate::stack::Stack;
use crate::stack::carry::commits::FirstParentCommit;
use crate::tree::{Tree, TreePath, content};

/// The errors, with `owner` set on each that has a line.
pub fn with_owners(errors: &[BuildError], stack: &Stack) -> Result<Vec<BuildError>> {
    let mut errors = errors.to_vec();
    for error in &mut errors {
        if let Some(path) = &error.path
            && let Some(line) = error.line
        {
            error.owner = Some(owner(stack, path, line)?);
        }
    }
    Ok(errors)
}

fn owner(stack: &Stack, path: &TreePath, line: usize) -> Result<String> {
    let authors = stack.blame(path)?;
    let author = line.checked_sub(1).and_then(|index| authors.get(index));
    Ok(match author {
        Some(Some(item)) => item.to_string(),
        _ => "upstream".to_owned(),
    })
}

/// The errors, with `likely_commit` set on each that one of the commits seems to have brought.
pub fn with_likely_commits(
    errors: &[BuildError],
    tree: &Tree,
    commits: &[FirstParentCommit],
) -> Result<Vec<BuildError>> {
    let paths: Vec<TreePath> = errors
        .iter()
        .filter_map(|error| error.path.clone())
        .collect();
    let suspects = Suspects::new(commits, &paths)?;

    let mut errors = errors.to_vec();
    for error in &mut errors {
        let text = content(error.path.as_ref().and_then(|path| tree.get(path)))?;
        let line = match (&error.path, error.line) {
            (Some(path), Some(number)) => Some(FailingLine {
                path,
                text: &text,
                number,
            }),
            _ => None,
        };
        let commit = suspects.likely(&error.message, line, &error.related);
        error.likely_commit = commit.cloned();
    }
    Ok(errors)
}
