//! Checks that a carried fix still changes the functions that it was written for.
//!
//! A merge pairs lines, and a look-alike's lines pair just as well. The fix may then land in the
//! wrong function, or seem to be there already.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use rayon::prelude::*;

use super::rebased::RebasedFix;
use crate::diagnostic::{Result, listing};
use crate::model::verdict::Outcome;
use crate::presence::moved::FixedFunction;
use crate::presence::{Neighbours, count_copies, without};
use crate::syntax::analysis::{Analyses, Analysis};
use crate::syntax::lexer::{Language, Syntax};
use crate::syntax::scopes::{Scope, Scopes};
use crate::text::lines;
use crate::tree::{Delta, Tree, TreePath};

/// Within the right function, one token on either side tells a change from a chance match.
const NEIGHBOURS: Neighbours = Neighbours {
    before: 1,
    after: 1,
};

/// Stops a rebased fix, or asks for its review, if it does not change the same functions in `onto`
/// as it did on its old tree. `old` is the change that it made there, and `upstream_change` leads
/// from that tree to `onto`.
pub fn check(
    rebased: &mut RebasedFix,
    old: &Delta,
    upstream_change: &LazyCell<Delta, impl FnOnce() -> Delta>,
    onto: &Tree,
    analyses: &Analyses,
) -> Result<()> {
    if rebased.outcome > Outcome::Review {
        return Ok(());
    }

    let is_absorbed = rebased.outcome == Outcome::Absorbed;
    for change in old {
        let path = rebased.merged.renamed(&change.path).clone();
        let upstream = onto.get(&path);
        // No look-alike can be in a file that the fix adds, or that upstream has left alone.
        if change.before.is_none() || upstream == change.before.as_ref() {
            continue;
        }
        let result = match rebased.merged.delta.get(&path) {
            Some(new) => new.after.as_ref(),
            None => upstream,
        };

        let files = [
            analyses.of(&path, change.before.as_ref())?,
            analyses.of(&path, change.after.as_ref())?,
            analyses.of(&path, upstream)?,
            analyses.of(&path, if is_absorbed { upstream } else { result })?,
        ];
        // Code that is switched off absorbs nothing.
        let scopes_of = if is_absorbed {
            Analysis::live_scopes
        } else {
            Analysis::scopes
        };
        // This works the scopes out in parallel, and each analysis keeps its own.
        files.par_iter().for_each(|file| _ = scopes_of(file));
        let [before, after, upstream, result] = files.each_ref().map(|file| scopes_of(file));
        let versions = Versions {
            path: &path,
            syntax: files[0].syntax(),
            before,
            after,
            upstream,
            result,
        };

        versions.judge(rebased, onto);
        if is_absorbed && let Some(place) = versions.unfixed_copy(upstream_change, analyses) {
            let message = format!("{path} has the fix's result, but {place} has not");
            rebased.conflict(&path, onto, message);
        }
    }
    Ok(())
}

/// One file without and with the fix, on the old tree and on the new.
struct Versions<'a> {
    path: &'a TreePath,
    syntax: Syntax,
    before: &'a Scopes,
    after: &'a Scopes,
    upstream: &'a Scopes,
    result: &'a Scopes,
}

impl Versions<'_> {
    fn judge(&self, rebased: &mut RebasedFix, onto: &Tree) {
        let path = self.path;
        let mut missed = changed_scopes(self.before, self.after);
        let meant: BTreeSet<&str> = missed.iter().map(|scope| scope.name.as_str()).collect();
        let mut reached = changed_scopes(self.upstream, self.result);
        reached.retain(|scope| !meant.contains(scope.name.as_str()) || self.is_overload(scope));
        missed.retain(|scope| self.is_missed(scope) && !self.has_moved_to_helper(scope, &reached));

        if !missed.is_empty() && reached.is_empty() {
            let names = names(&missed);
            let message = format!("{path} has the fix's lines, but not in {names}");
            rebased.conflict(path, onto, message);
        } else if !missed.is_empty() {
            rebased.review(format!(
                "it was written for {} in {path}, and now changes {} instead",
                names(&missed),
                names(&reached)
            ));
        }

        let mut doubled = self.result.with_shared_names();
        doubled.retain(|scope| self.is_doubled(scope));
        doubled.dedup_by(|one, other| one.name == other.name);
        if !doubled.is_empty() {
            let names = names(&doubled);
            rebased.review(format!(
                "upstream has added {names} too, so {path} has it twice"
            ));
        }
    }

    /// The place, in words, at which upstream has a changed function's code once more, without the
    /// fix: in another branch of an `#if`, or in another file.
    fn unfixed_copy(
        &self,
        upstream_change: &LazyCell<Delta, impl FnOnce() -> Delta>,
        analyses: &Analyses,
    ) -> Option<String> {
        let mut changed = changed_scopes(self.before, self.after);
        // A function that the fix itself moves or overloads may well stand elsewhere.
        changed.retain(|scope| {
            scope.is_function
                && self.has_definitions()
                && self.before.count(scope) == 1
                && self.after.count(scope) == 1
        });

        changed.into_iter().find_map(|scope| {
            let function = FixedFunction {
                path: self.path,
                scope,
                before: self.before.lines_of(scope),
                after: self.after.lines_of(scope),
                upstream: self.upstream.lines_of(scope),
            };
            let copies = self.upstream.count(scope);
            if copies > 1 && self.count_changes(scope, &function.upstream) < copies {
                return Some(format!("one of its definitions of `{}`", scope.name));
            }
            function.unfixed_in(upstream_change, analyses)
        })
    }

    /// Whether a scope that looks like a function is a definition. In a build script, it is mostly
    /// a call.
    fn has_definitions(&self) -> bool {
        self.syntax.language() == Language::C || self.syntax == Syntax::Python
    }

    /// Whether upstream still has the scope, without the fix's change, and the fix leaves it so.
    fn is_missed(&self, scope: &Scope) -> bool {
        let upstream = self.upstream.lines_of(scope);
        !upstream.is_empty()
            && upstream == self.result.lines_of(scope)
            && !self.has_change_of(scope, &upstream)
    }

    /// Whether these lines have the change that the fix made to the scope.
    fn has_change_of(&self, scope: &Scope, lines: &[&[u8]]) -> bool {
        lines == self.after.lines_of(scope) || self.count_changes(scope, lines) > 0
    }

    /// How often these lines have the change that the fix made to the scope.
    fn count_changes(&self, scope: &Scope, lines: &[&[u8]]) -> usize {
        let before = self.before.lines_of(scope).concat();
        let after = self.after.lines_of(scope).concat();
        let family = self.syntax.language().into();
        count_copies([&before, &after, &lines.concat()], family, NEIGHBOURS)
    }

    /// Whether the scope only shares its name with the one that the fix changed.
    fn is_overload(&self, scope: &Scope) -> bool {
        self.upstream.count_namesakes(scope) > self.upstream.count(scope)
            && (self.before.count(scope) == 0
                || self.before.lines_of(scope) == self.after.lines_of(scope))
    }

    /// Whether upstream has moved most of the scope's code into a helper that the scope now calls,
    /// and the helper gets or has the fix. `reached` are the other scopes that the fix now changes.
    fn has_moved_to_helper(&self, scope: &Scope, reached: &[&Scope]) -> bool {
        let mut old = self.before.lines_of(scope);
        old.retain(|line| lines::has_word(line));
        let new = self.upstream.lines_of(scope);
        if without(&old, &new).len() * 2 < old.len() {
            return false;
        }

        let body = new.iter().skip(1).flat_map(|line| lines::words(line));
        let mentioned: BTreeSet<&[u8]> = body.collect();
        self.upstream.iter().any(|other| {
            mentioned.contains(other.own_name().as_bytes())
                && (reached.contains(&other)
                    || self.has_change_of(scope, &self.upstream.lines_of(other)))
        })
    }

    /// Whether the fix and upstream have each added this function, and the result has both. If the
    /// name is new, the parameters may differ.
    fn is_doubled(&self, scope: &Scope) -> bool {
        let is_twice_added = |count: fn(&Scopes, &Scope) -> usize| {
            let [before, after, upstream, result] =
                [self.before, self.after, self.upstream, self.result]
                    .map(|version| count(version, scope));
            before == 0 && after == 1 && upstream == 1 && result > 1
        };

        scope.is_function
            && (is_twice_added(|version, scope| version.count(scope))
                || (self.has_definitions()
                    && is_twice_added(|version, scope| version.count_namesakes(scope))))
    }
}

/// The scopes whose lines differ between two versions of a file.
fn changed_scopes<'s>(old: &'s Scopes, new: &'s Scopes) -> Vec<&'s Scope> {
    let mut changed = old.unequal_in(new);
    changed.retain(|scope| old.lines_of(scope) != new.lines_of(scope));
    changed
}

fn names(scopes: &[&Scope]) -> String {
    listing(scopes.iter().map(|scope| format!("`{}`", scope.name)))
}
