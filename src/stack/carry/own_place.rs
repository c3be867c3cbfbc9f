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
use crate::presence::fate::{occurrences, without};
use crate::presence::moved_away::FixedFunction;
use crate::syntax::lexer::{Language, Source};
use crate::syntax::live;
use crate::syntax::scopes::{Scope, Scopes};
use crate::text::{diff, lines};
use crate::tree::{Delta, Tree, TreePath, content};

/// Worsens the outcome of a fix that made `old` on `was`, unless it is at home on `onto` too.
pub fn check(rebased: &mut RebasedFix, old: &Delta, was: &Tree, onto: &Tree) -> Result<()> {
    if rebased.outcome > Outcome::Review {
        return Ok(());
    }

    let is_absorbed = rebased.outcome == Outcome::Absorbed;
    let upstream_change = LazyCell::new(|| was.diff(onto));
    for change in old {
        let path = rebased.merged.renamed(&change.path).clone();
        let upstream = onto.get(&path);
        // A new file is a place of its own.
        if change.before.is_none() || upstream == change.before.as_ref() {
            continue;
        }
        let result = match rebased.merged.delta.get(&path) {
            Some(new) => new.after.as_ref(),
            None => upstream,
        };

        let mut texts = [
            content(change.before.as_ref())?,
            content(change.after.as_ref())?,
            content(upstream)?,
            content(result)?,
        ];
        // Code that is switched off absorbs nothing. The result is then upstream's text.
        if is_absorbed {
            let own = texts[..3].par_iter_mut();
            own.for_each(|text| *text = live::text(&path, text).into());
            texts[3] = texts[2].clone();
        }

        let [before, after, upstream, result] = &texts;
        let ((before, after), (upstream, result)) = rayon::join(
            || (Scopes::new(before), Scopes::new(after)),
            || (Scopes::new(upstream), Scopes::new(result)),
        );
        let versions = Versions {
            path: &path,
            before,
            after,
            upstream,
            result,
        };

        versions.judge(rebased, onto);
        if is_absorbed && let Some(place) = versions.unfixed_copy(&upstream_change) {
            let message = format!("{path} has the fix's result, but {place} has not");
            rebased.conflict(&path, onto, message);
        }
    }
    Ok(())
}

/// One file without and with the fix, on the old tree and on the new.
struct Versions<'a> {
    path: &'a TreePath,
    before: Scopes<'a>,
    after: Scopes<'a>,
    upstream: Scopes<'a>,
    result: Scopes<'a>,
}

impl Versions<'_> {
    fn judge(&self, rebased: &mut RebasedFix, onto: &Tree) {
        let path = self.path;
        let mut missed = changed_scopes(&self.before, &self.after);
        let meant: BTreeSet<&str> = missed.iter().map(|scope| scope.name.as_str()).collect();
        let mut reached = changed_scopes(&self.upstream, &self.result);
        reached.retain(|scope| !meant.contains(scope.name.as_str()) || self.is_overload(scope));
        missed.retain(|scope| self.is_missed(scope) && !self.has_handed_over(scope, &reached));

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
    ) -> Option<String> {
        let mut changed = changed_scopes(&self.before, &self.after);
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
            function.unfixed_in(upstream_change)
        })
    }

    /// In a build script, what looks like a function is mostly a call.
    fn has_definitions(&self) -> bool {
        Language::of(self.path) == Language::C || self.path.extension() == "py"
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
        self.count_changes(scope, lines) > 0
    }

    /// How often they have it.
    fn count_changes(&self, scope: &Scope, lines: &[&[u8]]) -> usize {
        let texts = [
            lines.concat(),
            self.before.lines_of(scope).concat(),
            self.after.lines_of(scope).concat(),
        ];
        let language = Language::of(self.path);
        let [text, before, after] = texts.each_ref().map(|text| Source::new(text, language));
        count_change(&text, &before, &after)
    }

    /// Whether the scope is a namesake of one that the fix changed, and is not that one.
    fn is_overload(&self, scope: &Scope) -> bool {
        self.upstream.count_namesakes(scope) > self.upstream.count(scope)
            && (self.before.count(scope) == 0
                || self.before.lines_of(scope) == self.after.lines_of(scope))
    }

    /// Whether most of the scope's code has gone to a function that it now calls, and the fix with
    /// it. `reached` are the other scopes that the fix now changes.
    fn has_handed_over(&self, scope: &Scope, reached: &[&Scope]) -> bool {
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
        let is_twice_added = |count: fn(&Scopes<'_>, &Scope) -> usize| {
            let [before, after, upstream, result] =
                [&self.before, &self.after, &self.upstream, &self.result]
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
fn changed_scopes<'s>(old: &'s Scopes<'_>, new: &'s Scopes<'_>) -> Vec<&'s Scope> {
    let mut changed = old.unequal_in(new);
    changed.retain(|scope| old.lines_of(scope) != new.lines_of(scope));
    changed
}

/// How often each run of tokens in which `after` differs from `before` stands in `text`, at least,
/// between the same neighbours.
fn count_change(text: &Source<'_>, before: &Source<'_>, after: &Source<'_>) -> usize {
    let keys = [text, before, after].map(Source::keys);
    let [text, old, new] = keys
        .each_ref()
        .map(|keys| keys.iter().map(AsRef::as_ref).collect::<Vec<&[u8]>>());

    let counts = diff::regions(&old, &new).into_iter().map(|region| {
        let start = region.new.start.saturating_sub(1);
        let end = new.len().min(region.new.end + 1);
        occurrences(&text, &new[start..end])
    });
    counts.min().unwrap_or(usize::MAX)
}

fn names(scopes: &[&Scope]) -> String {
    listing(scopes.iter().map(|scope| format!("`{}`", scope.name)))
}
