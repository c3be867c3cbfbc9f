//! A short way to write an edit and what it should come to.

use crate::diagnostic::Result;
use crate::patch::anchored::edit::{Attempt, Edit};
use crate::patch::anchored::operation::EditOperation;
use crate::tree::TreePath;

/// An edit of `x.cpp` that expects one match, until it is told otherwise.
#[derive(Clone, Copy, Debug)]
pub struct TestEdit {
    file: &'static str,
    operation: EditOperation,
    subject: &'static str,
    within: Option<&'static str>,
    with: &'static str,
    count: usize,
}

pub fn edit(operation: EditOperation, subject: &'static str, with: &'static str) -> TestEdit {
    TestEdit {
        file: "x.cpp",
        operation,
        subject,
        within: None,
        with,
        count: 1,
    }
}

pub fn delete(function: &'static str) -> TestEdit {
    edit(EditOperation::DeleteFunction, function, "")
}

impl TestEdit {
    pub fn of(self, file: &'static str) -> Self {
        Self { file, ..self }
    }

    pub fn within(self, function: &'static str) -> Self {
        let within = Some(function);
        Self { within, ..self }
    }

    pub fn count(self, count: usize) -> Self {
        Self { count, ..self }
    }

    pub fn attempt(self, file: &str, text: &str) -> Result<Attempt> {
        let path = TreePath::new(file).unwrap();
        let edit = Edit::new(
            path.clone(),
            self.operation,
            self.subject,
            self.within,
            self.with,
            self.count,
        );
        edit.unwrap().attempt(&path, text.as_bytes())
    }

    /// The edited text, `done`, or the message that says why the edit does not apply.
    pub fn outcome(self, file: &str, text: &str) -> String {
        match self.attempt(file, text).unwrap() {
            Attempt::Applied { text, .. } => String::from_utf8(text).unwrap(),
            Attempt::Done => "done".to_owned(),
            Attempt::Missing(problem) | Attempt::Miscounted(problem) => problem.message.clone(),
            Attempt::Refused(problem) => format!("refused: {}", problem.message),
        }
    }

    #[track_caller]
    pub fn check(self, text: &str, expected: &str) {
        assert_eq!(self.outcome(self.file, text), expected, "{self:?}");
    }

    /// Checks that the edit takes these bytes out of the text, and nothing else.
    #[track_caller]
    pub fn removes(self, before: &str, removed: &str, after: &str) {
        self.check(
            &[before, removed, after].concat(),
            &[before, after].concat(),
        );
    }

    /// Checks that the edit is refused, with a message that ends in `reason`.
    #[track_caller]
    pub fn refuses(self, text: &str, reason: &str) {
        let outcome = self.outcome(self.file, text);
        let is_refused = outcome.starts_with("refused: ") && outcome.ends_with(reason);
        assert!(is_refused, "{self:?} gives {outcome:?}");
    }

    /// Checks that nothing matches, and returns the note on the nearest candidate.
    #[track_caller]
    pub fn misses(self, text: &str) -> Option<String> {
        let Attempt::Missing(problem) = self.attempt(self.file, text).unwrap() else {
            panic!("{self:?} gives {:?}", self.outcome(self.file, text));
        };
        let mut notes = problem.notes.iter();
        notes.find_map(|note| Some(note.strip_prefix("nearest: ")?.to_owned()))
    }
}
