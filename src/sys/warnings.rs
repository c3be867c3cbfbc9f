//! Where work leaves its warnings, for whoever prints the result.

use std::sync::{Mutex, PoisonError};

use crate::diagnostic::Diagnostic;

#[derive(Default)]
pub struct Warnings(Mutex<Vec<Diagnostic>>);

impl Warnings {
    /// Adds a warning, unless the same one has been given already.
    pub fn push(&self, warning: Diagnostic) {
        let mut warnings = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn extend(&self, warnings: impl IntoIterator<Item = Diagnostic>) {
        for warning in warnings {
            self.push(warning);
        }
    }

    /// Hands the warnings so far to a caller that makes errors of them.
    pub fn take_all(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// The warnings so far, oldest first.
    pub fn to_vec(&self) -> Vec<Diagnostic> {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }
}
