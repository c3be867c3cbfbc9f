//! Says how much of a carried fix upstream has taken, and on what evidence.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::carried::CarriedFix;
use super::landing::{FixOnNewTree, Judgement, Landing};
use super::rebased::RebasedFix;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::fix::Fix;
use crate::model::verdict::Outcome;
use crate::presence::remainder::{self, Remainder};
use crate::stack::merge::Merger;
use crate::syntax::analysis::Analyses;
use crate::tree::Delta;

/// Looks among the commits that may be a fix for one in which it has landed. The latest counts, since
/// a change may be reverted and landed anew.
pub fn by_history(
    fix: &Arc<Fix>,
    landings: &[Landing],
    on_new_tree: &FixOnNewTree<'_>,
    merger: &Merger,
) -> Result<HistoryVerdict> {
    let mut warnings = Vec::new();
    let mut reasons = BTreeSet::new();
    let mut in_part = None;
    for landing in landings.iter().rev() {
        let (rest, is_reworked) = match landing.judge(on_new_tree, merger)? {
            Judgement::Kept(reason) => {
                // A request's commit and its merge are often kept for one reason.
                if reasons.insert(reason.clone()) {
                    warnings.push(kept_warning(fix, landing, &reason));
                }
                continue;
            }
            Judgement::Landed { rest, is_reworked } => (rest, is_reworked),
        };

        let rebased = rebase_rest(&rest, is_reworked, on_new_tree, merger)?;
        let mut carried = CarriedFix::new(fix, rebased);
        if carried.outcome == Outcome::Absorbed {
            carried.absorbed_by = Some(landing.commit.clone());
            let form = if is_reworked { ", in another form" } else { "" };
            let reason = format!("{}{form}", landing.evidence);
            return Ok(HistoryVerdict::Landed(carried.because(reason)));
        }
        let places = listing(remainder::places(&rest)?);
        let reason = format!(
            "{}, but upstream did not take its change at {places}",
            landing.evidence
        );
        let warning = Diagnostic::finding(format!("{fix} is not absorbed: {reason}"));
        carried.warnings.push(
            warning
                .at(fix.document.place("patch"))
                .help(retire_help(fix)),
        );
        in_part.get_or_insert(carried.because(reason));
    }
    Ok(in_part.map_or(HistoryVerdict::Kept(warnings), HistoryVerdict::Landed))
}

/// What history says about a fix.
pub enum HistoryVerdict {
    /// The fix is absorbed, or is carried without the part that has landed.
    Landed(CarriedFix),
    /// No commit stands in for the fix. A warning says why of each.
    Kept(Vec<Diagnostic>),
}

/// Brings the part of a fix that has not landed onto the new tree.
fn rebase_rest(
    rest: &Delta,
    is_reworked: bool,
    fix: &FixOnNewTree<'_>,
    merger: &Merger,
) -> Result<RebasedFix> {
    if rest.is_empty() {
        return Ok(RebasedFix::empty(Outcome::Absorbed));
    }
    let whole = (fix.rebase)()?;
    if whole.outcome == Outcome::Absorbed {
        return Ok(RebasedFix::empty(Outcome::Absorbed));
    }
    // A merge of the whole fix has dropped what landed as it was, and keeps anchored edits as such.
    if whole.outcome.is_carried() && !is_reworked {
        return Ok(whole);
    }

    let mut was = fix.was.with(fix.old);
    for change in rest {
        was.set(change.path.clone(), change.before.clone());
    }
    let merged = merger.merge(rest, &was, fix.onto)?;
    let outcome = if !merged.conflicts.is_empty() {
        Outcome::Conflict
    } else if merged.delta.is_empty() {
        Outcome::Absorbed
    } else {
        Outcome::Merged
    };
    Ok(RebasedFix::new(outcome, merged))
}

fn kept_warning(fix: &Fix, landing: &Landing, reason: &str) -> Diagnostic {
    let message = format!("{fix} is not absorbed: {}, but {reason}", landing.evidence);
    Diagnostic::finding(message)
        .at(fix.document.place("upstream"))
        .help(retire_help(fix))
}

/// Notes what is left of a merged fix that made the change `old`, if that is not all of it.
pub fn with_remainder(
    mut carried: CarriedFix,
    old: &Delta,
    analyses: &Analyses,
) -> Result<CarriedFix> {
    match Remainder::of(old, &carried.merged.delta, analyses)? {
        Remainder::Whole => Ok(carried),
        Remainder::Part(places) => {
            let places = listing(places);
            Ok(carried.because(format!(
                "the pin has part of it, but not its change at {places}"
            )))
        }
        Remainder::Comments => {
            let fix = &carried.fix;
            let message = format!("{fix} now changes only comments: the pin has all of its code");
            let warning = Diagnostic::finding(message)
                .at(fix.document.place("patch"))
                .help(retire_help(fix));
            let reason = format!(
                "only comments remain: `fixstack retire {}` drops them",
                fix.id
            );
            carried.warnings.push(warning);
            Ok(carried.because(reason))
        }
    }
}

fn retire_help(fix: &Fix) -> String {
    format!("if you no longer need it, run `fixstack retire {}`", fix.id)
}
