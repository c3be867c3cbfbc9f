//! What a carry is to do in place of merging the old stack.

use std::collections::{BTreeMap, BTreeSet};

use super::as_written::LostPin;
use super::rebased::RebasedFix;
use crate::diagnostic::Result;
use crate::model::FixId;
use crate::model::verdict::Outcome;
use crate::stack::merge::{Conflict, MergedDelta, Merger};
use crate::tree::{Delta, Tree, TreePath};

/// What a command or the user has settled. Each delta stands in for what the item did before.
#[derive(Clone, Default)]
pub struct Decisions {
    /// For each layer by name, the resolution of each file.
    pub layers: BTreeMap<String, BTreeMap<TreePath, Delta>>,
    pub fixes: BTreeMap<FixId, Delta>,
    /// What a fix is to gain on top of its own change, as in a fold.
    pub additions: BTreeMap<FixId, Addition>,
    /// Those of `fixes` that the user has written. One that changes nothing is given up.
    pub by_user: BTreeSet<FixId>,
    /// Those of `fixes` that were resolved with other features. The user has put their lines in
    /// order, so they may touch lines that differ by feature.
    pub may_touch: BTreeSet<FixId>,
    /// The fixes whose outcome `review` is accepted.
    pub reviewed: BTreeSet<FixId>,
    /// Set if the user has chosen to do without the old pin.
    pub lost_pin: Option<LostPin>,
}

#[derive(Clone)]
pub enum Addition {
    /// A change that was made on another tree, and is merged onto the fix's result.
    Change(Delta),
    /// Files in which the addition is known to conflict with the fix.
    Conflicts(Vec<Conflict>),
}

impl Decisions {
    /// Brings the change that stands in for a fix onto a tree. None if there is no such change.
    pub(super) fn rebase(
        &self,
        merger: &Merger,
        id: FixId,
        onto: &Tree,
    ) -> Result<Option<RebasedFix>> {
        let Some(decided) = self.fixes.get(&id) else {
            return Ok(None);
        };
        let mut merged = merger.merge(decided, onto, onto)?;
        if self.may_touch.contains(&id) {
            merged.settle_touching_changes()?;
        }
        Ok(Some(of_decision(merged)))
    }

    /// Gives a fix its addition, once its own change has been carried onto the tree.
    pub(super) fn with_addition(
        &self,
        merger: &Merger,
        id: FixId,
        own: RebasedFix,
        onto: &Tree,
    ) -> Result<RebasedFix> {
        let mut merged = match self.additions.get(&id) {
            Some(_) if own.outcome.needs_a_person() => return Ok(own),
            None => return Ok(own),
            Some(Addition::Change(change)) => {
                let result = onto.with(&own.merged.delta);
                merger.merge(change, &result, &result)?
            }
            Some(Addition::Conflicts(conflicts)) => MergedDelta {
                conflicts: conflicts.clone(),
                ..MergedDelta::default()
            },
        };

        let both: Delta = own
            .merged
            .delta
            .iter()
            .chain(&merged.delta)
            .cloned()
            .collect();
        merged.delta = both.filtered(|path| merged.conflict_paths().all(|other| other != path));
        Ok(RebasedFix {
            has_addition: true,
            ..of_decision(merged)
        })
    }
}

fn of_decision(merged: MergedDelta) -> RebasedFix {
    let outcome = if merged.changes_nothing() {
        Outcome::Absorbed
    } else {
        merged.outcome().max(Outcome::Merged)
    };
    RebasedFix::new(outcome, merged)
}
