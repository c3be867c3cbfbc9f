//! Why work on a project has stopped.

use crate::diagnostic::{Diagnostic, Kind};
use crate::stack::Stack;

pub type Result<T> = std::result::Result<T, Failure>;

/// One error or several, since a stack that does not apply has one for each failing fix.
pub struct Failure {
    pub errors: Vec<Diagnostic>,
    /// The stack as far as it applied, if the work got that far.
    pub stack: Option<Box<Stack>>,
}

impl Failure {
    pub fn new(errors: Vec<Diagnostic>) -> Self {
        Self {
            errors,
            stack: None,
        }
    }

    /// Passes if there are no errors.
    pub fn unless_empty(errors: Vec<Diagnostic>) -> Result<()> {
        if errors.is_empty() {
            return Ok(());
        }
        Err(Self::new(errors))
    }

    /// Passes if every layer and fix of the stack applies.
    pub fn unless_sound(stack: &Stack) -> Result<()> {
        Self::unless_empty(stack.problems()).map_err(|failure| failure.with_stack(stack))
    }

    pub fn with_stack(mut self, stack: &Stack) -> Self {
        self.stack = Some(Box::new(stack.clone()));
        self
    }

    /// Adds a note that concerns all of the errors, under the last one.
    pub fn note(mut self, note: &str) -> Self {
        if let Some(last) = self.errors.pop() {
            self.errors.push(last.note(note));
        }
        self
    }

    /// Whether the cause lies outside the project, as with a source that is out of reach.
    pub fn is_environmental(&self) -> bool {
        self.errors
            .iter()
            .any(|error| error.kind == Kind::Environment)
    }

    /// Whether the cause was a damaged cache, which has been cleared away since.
    pub fn is_worth_a_retry(&self) -> bool {
        self.errors.iter().any(|error| error.retry)
    }

    /// The first error as a warning, for work that goes on with this consequence.
    pub fn into_warning(self, consequence: &str) -> Diagnostic {
        match self.errors.into_iter().next() {
            Some(error) => error.about(consequence),
            None => Diagnostic::finding(consequence),
        }
    }
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        Self::new(vec![error])
    }
}
