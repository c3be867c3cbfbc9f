//! Checks that a carried fix still changes the functions that it was written for.
//!
//! A merge pairs lines, and a look-alike's lines pair just as well. The fix may then land in the
//! wrong function, or seem to be there already.

use std::collections::BTreeSet;

use super::rebased::RebasedFix;
use crate::cxx::lexer::{Language, Source};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::verdict::Outcome;
use crate::text::fate::{occurrences, without};
use crate::text::scopes::{Scope, Scopes};
use crate::text::{diff, lines};
use crate::tree::{Delta, Tree, TreePath, content};

/// Worsens the outcome of a fix that made `old` where it was written, unless it is at home on
/// `onto` too.
pub fn check(rebased: &mut RebasedFix, old: &Delta, onto: &Tree) -> Result<()> {
    if rebased.outcome > Outcome::Review {
        return Ok(());
    }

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

        let before = content(change.before.as_ref())?;
        let after = content(change.after.as_ref())?;
        let upstream = content(upstream)?;
        let result = content(result)?;
        let versions = Versions {
            path: &path,
            before: Scopes::new(&before),
            after: Scopes::new(&after),
            upstream: Scopes::new(&upstream),
            result: Scopes::new(&result),
        };
        versions.judge(rebased, onto);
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
            rebased.problems.push(Diagnostic::finding(message));
            rebased.mark_failed(path, onto);
            rebased.outcome = Outcome::Conflict;
        } else if !missed.is_empty() {
            rebased.review(format!(
                "it was written for {} in {path}, and now changes {} instead",
                names(&missed),
                names(&reached)
            ));
        }

        let mut doubled: Vec<&Scope> = self.result.iter().collect();
        doubled.retain(|scope| self.is_doubled(scope));
        if !doubled.is_empty() {
            let names = names(&doubled);
            rebased.review(format!(
                "upstream has added {names} too, so {path} has it twice"
            ));
        }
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
        let texts = [
            lines.concat(),
            self.before.lines_of(scope).concat(),
            self.after.lines_of(scope).concat(),
        ];
        let language = Language::of(self.path);
        let [text, before, after] = texts.each_ref().map(|text| Source::new(text, language));
        has_change(&text, &before, &after)
    }

    /// Whether the scope is a namesake of one that the fix changed, and is not that one.
    fn is_overload(&self, scope: &Scope) -> bool {
        let is_other = |other: &Scope| other.name == scope.name && other != scope;
        self.upstream.iter().any(is_other)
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
            let own_name = other.name.rsplit([':', '.']).next().unwrap_or_default();
            mentioned.contains(own_name.as_bytes())
                && (reached.contains(&other)
                    || self.has_change_of(scope, &self.upstream.lines_of(other)))
        })
    }

    /// Whether the fix and upstream have each added this function, and the result has both.
    fn is_doubled(&self, scope: &Scope) -> bool {
        scope.is_function
            && self.before.count(scope) == 0
            && self.upstream.count(scope) == 1
            && self.after.count(scope) == 1
            && self.result.count(scope) > 1
    }
}

/// The scopes whose lines differ between two versions of a file.
fn changed_scopes<'s>(old: &'s Scopes<'_>, new: &'s Scopes<'_>) -> Vec<&'s Scope> {
    let all: BTreeSet<&Scope> = old.iter().chain(new.iter()).collect();
    all.into_iter()
        .filter(|scope| old.lines_of(scope) != new.lines_of(scope))
        .collect()
}

/// Whether each run of tokens in which `after` differs from `before` stands in `text`, between the
/// same neighbours.
fn has_change(text: &Source<'_>, before: &Source<'_>, after: &Source<'_>) -> bool {
    let keys = [text, before, after].map(Source::keys);
    let [text, old, new] = keys
        .each_ref()
        .map(|keys| keys.iter().map(AsRef::as_ref).collect::<Vec<&[u8]>>());

    diff::regions(&old, &new).iter().all(|region| {
        let start = region.new.start.saturating_sub(1);
        let end = new.len().min(region.new.end + 1);
        occurrences(&text, &new[start..end]) > 0
    })
}

fn names(scopes: &[&Scope]) -> String {
    listing(scopes.iter().map(|scope| format!("`{}`", scope.name)))
}
