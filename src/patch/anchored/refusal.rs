//! Why an edit that matches is not made.

use crate::diagnostic::Diagnostic;

/// The remedy that is always there.
pub const USE_A_DIFF: &str = "make the change in the tree, and `fixstack capture` it as a diff";

/// Whether an edit that matches may still be refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checks {
    Made,
    /// A lock of format 1 may hold the result of an edit that nothing checked.
    Waived,
}

/// The reason why an edit's result would be wrong, or cannot be known to be right.
#[derive(Debug)]
pub struct Refusal {
    /// The place in the file as it was before the edit.
    pub offset: usize,
    /// What follows the edit's name in the message, such as "would empty a block".
    pub reason: String,
    pub help: &'static str,
}

impl Refusal {
    pub fn new(offset: usize, reason: impl Into<String>, help: &'static str) -> Self {
        Self {
            offset,
            reason: reason.into(),
            help,
        }
    }
}

pub type Tried<T> = Result<T, EditFailure>;

/// What ends an attempt early.
pub enum EditFailure {
    /// The edit is at fault, whatever the file holds.
    Invalid(Diagnostic),
    Refused(Refusal),
}

impl From<Diagnostic> for EditFailure {
    fn from(error: Diagnostic) -> Self {
        Self::Invalid(error)
    }
}

impl From<Refusal> for EditFailure {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}
