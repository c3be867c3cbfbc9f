//! Follows code from one file to another.
//!
//! Within one file, a move looks like a deletion. So an audit asks [`MovedLines`] whether a fix has
//! taken upstream's lines out or has only moved them. And a bump asks [`FixedFunction`] whether a
//! file looks fixed only because its unfixed function has gone to another file.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use foldhash::{HashSet, HashSetExt};

use super::changed_lines::{ChangedLines, statements, without, worded};
use crate::diagnostic::Result;
use crate::syntax::analysis::Analyses;
use crate::syntax::scopes::Scope;
use crate::text::lines::{self, is_space};
use crate::text::rename;
use crate::tree::{Delta, Entry, TreePath, content};

/// This many old lines in a row were brought from elsewhere. Fewer may have been written anew.
const SHORTEST_BLOCK: usize = 3;

/// The lines that a change has moved: one of its files had them, and another has gained them. They
/// are kept without their indentation.
pub struct MovedLines(HashSet<Vec<u8>>);

impl MovedLines {
    pub fn of(delta: &Delta) -> Result<Self> {
        Self::of_amended(delta, &BTreeMap::new())
    }

    /// The moved lines if some of the delta's files had these `results` instead.
    pub fn of_amended(delta: &Delta, results: &BTreeMap<TreePath, Option<Entry>>) -> Result<Self> {
        // The lines of a renamed file have stayed where they were.
        let mut renamed = BTreeMap::new();
        for change in delta.iter().filter(|change| change.after.is_none()) {
            if let Some(name) = rename::successor(delta, &change.path)? {
                renamed.insert(name, &change.before);
            }
        }

        let mut befores = Vec::new();
        let mut afters = Vec::new();
        for change in delta {
            let before = renamed.remove(&change.path).unwrap_or(&change.before);
            let after = results.get(&change.path).unwrap_or(&change.after);
            befores.push(content(before.as_ref())?);
            afters.push(content(after.as_ref())?);
        }
        let befores: Vec<_> = befores
            .iter()
            .map(|text| statements(&lines::split(text)))
            .collect();
        let known = befores.iter().flatten().copied().collect();

        let mut arrived = HashSet::new();
        for (before, after) in befores.iter().zip(&afters) {
            let gained = without(&inherited(&lines::split(after), &known), before);
            arrived.extend(gained.into_iter().map(<[u8]>::to_vec));
        }
        Ok(Self(arrived))
    }

    /// Whether most of the lines have arrived somewhere. A move often changes a few.
    pub fn has_most_of(&self, lines: &[&[u8]]) -> bool {
        let lines = statements(lines);
        let arrived = lines.iter().filter(|line| self.0.contains(**line));
        arrived.count() * 2 > lines.len()
    }
}

/// The lines that a change takes out of a file, without their indentation. A line that it only
/// moves or indents within the file is not among them.
pub(super) fn dropped<'a>(before: &[&'a [u8]], after: &[&[u8]]) -> HashSet<&'a [u8]> {
    let before = statements(before);
    let kept = inherited(after, &before.iter().copied().collect());
    without(&before, &kept).into_iter().collect()
}

/// The lines of a text that come from the `known` lines. In a new definition, only a whole block of
/// known lines counts: any function may have a null check, so a new function's null check has not
/// come from an old function.
fn inherited<'a>(text: &[&'a [u8]], known: &HashSet<&[u8]>) -> Vec<&'a [u8]> {
    let is_known = |line: &[u8]| known.contains(line.trim_ascii());
    let is_indented = |line: &[u8]| line.first().is_some_and(|byte| is_space(*byte));

    let mut found = Vec::new();
    for definition in worded(text).chunk_by(|_, next| is_indented(next)) {
        let is_new = !is_known(definition[0]);
        for run in definition.chunk_by(|a, b| is_known(a) == is_known(b)) {
            if is_known(run[0]) && (!is_new || run.len() >= SHORTEST_BLOCK) {
                found.extend(statements(run));
            }
        }
    }
    found
}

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
    /// Where upstream's change has put this code without the fix, in words. The code may be in the
    /// function itself, or in one that the function now calls.
    pub fn unfixed_in(
        &self,
        upstream_change: &LazyCell<Delta, impl FnOnce() -> Delta>,
        analyses: &Analyses,
    ) -> Option<String> {
        let fix = ChangedLines::between(&statements(&self.before), &statements(&self.after));
        let names: BTreeSet<&[u8]> = if self.upstream.is_empty() {
            BTreeSet::from([self.scope.own_name().as_bytes()])
        } else if fix.added.is_empty() {
            self.upstream[1..]
                .iter()
                .flat_map(|line| lines::words(line))
                .collect()
        } else {
            return None;
        };

        let clue = fix
            .removed
            .first()
            .copied()
            .unwrap_or(self.scope.own_name().as_bytes());
        let is_unfixed = |lines: Vec<&[u8]>| fix.is_missing_from(&statements(&lines));
        for change in upstream_change.iter().filter(|it| it.path != *self.path) {
            // A folder that was changed in place keeps only the files that the stack uses, so a
            // file may be unreadable.
            if !content(change.after.as_ref()).is_ok_and(|new| new.contains_str(clue)) {
                continue;
            }
            let versions = [&change.before, &change.after];
            let [Ok(old), Ok(new)] = versions.map(|it| analyses.of(&change.path, it.as_ref()))
            else {
                continue;
            };

            let old = old.scopes();
            let new = new.scopes();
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::testing::tree_of;

    const BODY: &str = "  check(p);\n  use(p);\n  free(p);\n";

    /// Whether `BODY` has moved, once it is gone from its file and a new file has this function.
    fn has_moved_to(body: &str) -> bool {
        let before = tree_of(&[("a.c", &format!("void f() {{\n{BODY}}}\n"))]);
        let new = format!("void g() {{\n{body}}}\n");
        let after = tree_of(&[("a.c", "void f() {\n}\n"), ("b.c", &new)]);

        let moved = MovedLines::of(&before.diff(&after)).unwrap();
        moved.has_most_of(&lines::split(BODY.as_bytes()))
    }

    #[test]
    fn a_block_has_moved_but_common_lines_in_a_new_function_have_not() {
        assert!(has_moved_to(&BODY.replace("  ", "\t")));
        assert!(!has_moved_to("  check(p);\n  other(p);\n  free(p);\n"));
    }
}
