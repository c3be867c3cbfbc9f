//! Says whose line each build error is on, and which upstream commit may have brought it.

use super::errors::BuildError;
use crate::diagnostic::Result;
use crate::drift::{DriftKind, Finding};
use crate::stack::Stack;
use crate::text::lines;
use crate::tree::TreePath;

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

/// The errors, with `likely_commit` set on each that a finding explains.
pub fn with_likely_commits(errors: &[BuildError], findings: &[Finding]) -> Vec<BuildError> {
    let with_commit = |error: &BuildError| {
        let explanations = findings.iter();
        let explanations = explanations.filter_map(|it| Some((distance(error, it)?, it)));
        let nearest = explanations.min_by_key(|(distance, _)| *distance);
        BuildError {
            likely_commit: nearest.and_then(|(_, finding)| finding.commit.clone()),
            ..error.clone()
        }
    };
    errors.iter().map(with_commit).collect()
}

/// How many lines lie between a finding and an error, if the one can explain the other.
fn distance(error: &BuildError, finding: &Finding) -> Option<usize> {
    /// A compiler may point at an argument, some lines below the name that is called.
    const MOST_LINES_BELOW: usize = 20;
    if finding.kind == DriftKind::Unported {
        return None;
    }
    if let Some(symbol) = &error.symbol {
        let name = symbol.split('(').next()?;
        // macOS puts an underscore before each name in C.
        return (name == finding.symbol || name.strip_prefix('_')? == finding.symbol).then_some(0);
    }

    let name = finding.symbol.rsplit([':', '.']).next()?;
    let is_named = lines::words(error.message.as_bytes()).any(|word| word == name.as_bytes());
    let is_in_file = error.path.as_ref() == Some(&finding.path);
    let above = finding.lines.iter().filter(|_| is_in_file);
    let below = above
        .filter_map(|own| error.line?.checked_sub(own.line))
        .min();
    match below {
        Some(0) => Some(0),
        // An error in a template stands in its header, and one in a class where it is used.
        _ if is_named => Some(below.unwrap_or(usize::MAX)),
        Some(lines) if lines <= MOST_LINES_BELOW && is_about_arguments(error) => Some(lines),
        _ => None,
    }
}

fn is_about_arguments(error: &BuildError) -> bool {
    let signs = [
        "argument",
        "convert",
        "conversion",
        "initializ",
        "mismatched types",
    ];
    signs.iter().any(|sign| error.message.contains(sign))
}
