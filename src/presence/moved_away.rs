//! Finds the code that a fix is about in another file, to which upstream has moved it.
//!
//! The fix's own file may then look as if it had the fix: a line that the fix deletes is gone from
//! it, or a look-alike stands where the function was.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::fate::without;
use crate::syntax::scopes::{Scope, Scopes};
use crate::text::lines;
use crate::tree::{Delta, TreePath, content};

/// A function that a fix changes, in the fix's file.
pub struct FixedFunction<'a> {
    pub path: &'a TreePath,
    pub scope: &'a Scope,
    pub before: Vec<&'a [u8]>,
    pub after: Vec<&'a [u8]>,
    /// Its lines on the new tree, which are none if it has left the file.
    pub upstream: Vec<&'a [u8]>,
}

impl FixedFunction<'_> {
    /// The place, in words, at which upstream's change has put this code without the fix: the
    /// function itself, or one that it calls.
    pub fn unfixed_in(&self, upstream_change: &Delta) -> Option<String> {
        let removed = without(&statements(&self.before), &statements(&self.after));
        let added = without(&statements(&self.after), &statements(&self.before));
        let names: BTreeSet<&[u8]> = if self.upstream.is_empty() {
            BTreeSet::from([self.scope.own_name().as_bytes()])
        } else if added.is_empty() {
            self.upstream[1..]
                .iter()
                .flat_map(|line| lines::words(line))
                .collect()
        } else {
            return None;
        };

        let clue = removed
            .first()
            .copied()
            .unwrap_or(self.scope.own_name().as_bytes());
        let is_unfixed = |lines: Vec<&[u8]>| {
            let lines = statements(&lines);
            !lines.is_empty()
                && without(&removed, &lines).is_empty()
                && (!removed.is_empty() || !without(&added, &lines).is_empty())
        };
        for change in upstream_change.iter().filter(|it| it.path != *self.path) {
            // A folder that was changed in place keeps only the files that the stack uses.
            let (Ok(old), Ok(new)) = (
                content(change.before.as_ref()),
                content(change.after.as_ref()),
            ) else {
                continue;
            };
            if !new.contains_str(clue) {
                continue;
            }

            let old = Scopes::new(&old);
            let new = Scopes::new(&new);
            let found = new.iter().find(|scope| {
                names.contains(scope.own_name().as_bytes())
                    && is_unfixed(new.lines_of(scope))
                    && !is_unfixed(old.lines_of(scope))
            });
            if let Some(scope) = found {
                return Some(format!("`{}` in {}", scope.name, change.path));
            }
        }
        None
    }
}

/// The lines that say something, without their indentation.
fn statements<'a>(lines: &[&'a [u8]]) -> Vec<&'a [u8]> {
    let worded = lines.iter().filter(|line| lines::has_word(line));
    worded.map(|line| line.trim_ascii()).collect()
}
