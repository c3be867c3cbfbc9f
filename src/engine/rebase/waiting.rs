//! What a paused rebase waits for, for the commands that only look.

use super::state::RebaseState;
use crate::model::verdict::Outcome;
use crate::stack::Item;

impl RebaseState {
    /// The outcome of a layer or fix, if it needs a person.
    pub fn waiting_outcome(&self, item: &Item) -> Option<Outcome> {
        let mut waiting = self.progress.waiting.iter();
        let found = waiting.find(|waiting| waiting.item == *item)?;
        Some(found.outcome)
    }
}
