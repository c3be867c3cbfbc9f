//! Finds the commits that take a landing back, and those that bring it again.
//!
//! The new pin alone cannot show a revert once upstream has also changed the lines around it.

use std::cell::LazyCell;

use super::marks::patch_id_of;
use super::sequels::Sequels;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::CommitId;
use crate::model::test_paths::{self, is_documentation};
use crate::stack::carry::commits::FirstParentCommit;
use crate::stack::carry::landing::{Landing, Turn};
use crate::tree::Delta;

/// A commit takes a landing back if it says so by its hash, or does just the opposite to its code.
pub(super) fn turns(
    landing: &Landing,
    line: &[FirstParentCommit],
    sequels: &Sequels<'_>,
    index_of: impl Fn(&CommitId) -> usize,
) -> Result<Vec<Turn>> {
    let tests = test_paths::filter(None)?;
    let code = landing
        .change
        .filtered(|path| !tests.matches(path) && !is_documentation(path));
    let mut turns = Vec::new();

    let ids = LazyCell::new(|| -> Result<_> {
        Ok([patch_id_of(&code)?, patch_id_of(&code.backwards())?])
    });
    for (index, later) in line.iter().enumerate().skip(landing.index + 1) {
        if code.is_empty() || code.paths().any(|path| later.delta.get(path).is_none()) {
            continue;
        }
        let own: Delta = later.delta.filtered(|path| code.get(path).is_some());
        let [again, opposite] = ids.as_ref().map_err(Diagnostic::clone)?;
        let id = patch_id_of(&own)?;
        if id.is_some() && (id == *again || id == *opposite) {
            let reverted_by = (id != *again).then(|| later.commit.clone());
            turns.push(Turn { index, reverted_by });
        }
    }

    for sequel in sequels.of(landing.commit.as_str()) {
        if sequel.is_revert && sequel.is_by_hash {
            turns.push(Turn {
                index: index_of(&sequel.commit.id),
                reverted_by: Some(sequel.commit.id.clone()),
            });
        }
    }
    // Where a commit's content and its message disagree, the content counts.
    turns.sort_by_key(|turn| (turn.index, turn.reverted_by.is_none()));
    Ok(turns)
}
