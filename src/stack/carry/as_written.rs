//! Brings a fix onto a new pin when the old one cannot be had, so that nothing can be merged.
//!
//! Whatever only the old pin could show to be right is left to a person.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::rebased::RebasedFix;
use crate::diagnostic::Result;
use crate::model::FixId;
use crate::model::fix::Fix;
use crate::model::verdict::Outcome;
use crate::stack::step::Step;
use crate::tree::{Digest, Tree};

/// All that is known of the old pin.
#[derive(Clone, Default)]
pub struct LostPin {
    /// The digests of the code that each fix removed there, as the lock has them.
    pub removes: BTreeMap<FixId, Vec<Digest>>,
}

impl LostPin {
    /// Applies a fix as it is written. One that `is_reviewed` has had its doubts settled.
    pub(super) fn rebase(
        &self,
        fix: &Arc<Fix>,
        onto: &Tree,
        is_reviewed: bool,
    ) -> Result<RebasedFix> {
        let step = Step::new(fix, onto)?;
        let doubt = self.doubt(&step).filter(|_| !is_reviewed);

        let mut rebased = RebasedFix::in_part(step, onto);
        if let Some(doubt) = doubt {
            rebased.review(doubt.to_owned());
        }
        Ok(rebased)
    }

    fn doubt(&self, step: &Step) -> Option<&'static str> {
        if step.outcome == Outcome::Absorbed {
            return Some(
                "the new pin seems to have its change, but without the old pin that could be a \
                 look-alike; accepting it retires the fix",
            );
        }

        // An edit or a copy applies whatever upstream has done to the code that it takes out.
        let removed = step.parts.iter().filter_map(|part| part.removed.as_ref());
        let removed = removed.map(|removed| &removed.digest);
        let locked = self.removes.get(&step.fix.id).into_iter().flatten();
        (step.problems.is_empty() && !removed.eq(locked))
            .then_some("it removes or overwrites other code than the lock has for the old pin")
    }
}
