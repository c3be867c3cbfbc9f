//! Says how much of a carried fix upstream has taken, and on what evidence.

use std::sync::Arc;

use super::carried::CarriedFix;
use super::landing::{FixOnNewTree, Judgement, Landing};
use super::rebased::RebasedFix;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::fix::Fix;
use crate::model::verdict::Outcome;
use crate::presence::absorption::{Losses, Remainder};
use crate::stack::merge::Merger;
use crate::syntax::analysis::Analyses;
use crate::tree::Delta;

/// Looks among the commits that a record names for one that stands in for its fix.
pub fn by_history(
    fix: &Arc<Fix>,
    landings: &[Landing],
    on_new_tree: &FixOnNewTree<'_>,
    merger: &Merger,
) -> Result<HistoryVerdict> {
    let mut warnings = Vec::new();
    for landing in landings {
        match landing.judge(on_new_tree, merger)? {
            Judgement::Kept(reason) => warnings.push(kept_warning(fix, landing, &reason)),
            Judgement::Absorbed(losses) => {
                return Ok(HistoryVerdict::Absorbed(absorbed(fix, landing, &losses)));
            }
        }
    }
    Ok(HistoryVerdict::Kept(warnings))
}

/// What history says about a fix.
pub enum HistoryVerdict {
    Absorbed(CarriedFix),
    /// No commit stands in for the fix. A warning says why of each.
    Kept(Vec<Diagnostic>),
}

fn absorbed(fix: &Arc<Fix>, landing: &Landing, losses: &Losses) -> CarriedFix {
    let mut lost = Vec::new();
    if !losses.untaken.is_empty() {
        lost.push(format!(
            "did not take its change at {}",
            listing(&losses.untaken)
        ));
    }
    if !losses.changed.is_empty() {
        lost.push(format!("has since changed {}", listing(&losses.changed)));
    }

    let mut carried = CarriedFix::new(fix, RebasedFix::empty(Outcome::Absorbed));
    carried.absorbed_by = Some(landing.commit.clone());
    if lost.is_empty() {
        return carried.because(&landing.evidence);
    }

    let but = format!("but upstream {}", lost.join(", and "));
    let warning = Diagnostic::finding(format!("{fix} is absorbed, {but}"))
        .at(fix.document.place("patch"))
        .help("its patch stays in the project: if you need that part, make it a new fix");
    carried.warnings.push(warning);
    carried.because(format!("{}, {but}", landing.evidence))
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
