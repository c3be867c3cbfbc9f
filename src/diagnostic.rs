//! What went wrong, where, and what to do about it.

use std::fmt;
use std::ops::Deref;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub type Result<T> = std::result::Result<T, Diagnostic>;

/// The kind of a problem, which says who has to act. The discriminant is the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// The input is sound, and something in it needs attention: a fix does not apply, or a test
    /// fails.
    Finding = 1,
    /// An argument or a file is malformed.
    Invalid = 2,
    /// The machine is at fault: a program, the network or the disk.
    Environment = 3,
}

/// What a problem is about, for code that acts on it. Such code never reads the message, which may
/// be reworded at any time. Most problems are only shown, and have no cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A stored file states a format that this version does not read.
    UnknownFormat,
    /// A merge has left conflict markers in a stored file.
    ConflictMarkers,
    /// A repository does not have a revision. The location is as messages show it.
    RevisionNotFound { location: String, revision: String },
    /// An archive is not the one that its checksum names.
    WrongChecksum,
    /// One of the errors that a compiler printed.
    CompileError,
    /// A step of the build failed, or the build was not run.
    Build,
    /// A test of the fix with this number failed, or was not run.
    Test { fix: u32, name: String },
    /// The fix with this number is not proven.
    Proof { fix: u32 },
}

/// A file, and where it is known a line and column in it, counted from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: Option<usize>,
    pub column: Option<usize>,
}

impl Place {
    pub fn file(file: impl fmt::Display) -> Self {
        Self {
            file: file.to_string(),
            line: None,
            column: None,
        }
    }

    pub fn at(file: impl fmt::Display, line: usize, column: usize) -> Self {
        Self {
            file: file.to_string(),
            line: Some(line),
            column: Some(column),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        if let Some(column) = self.column {
            write!(f, ":{column}")?;
        }
        Ok(())
    }
}

/// The parts of a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Details {
    pub kind: Kind,
    pub message: String,
    pub place: Option<Place>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    #[serde(skip)]
    pub cause: Option<Cause>,
    /// Whether a damaged cache has been cleared away, so that the same work can succeed now.
    #[serde(skip)]
    pub retry: bool,
    /// Whether the place is a file of the patched tree, and not one of the project.
    #[serde(skip)]
    pub is_in_tree: bool,
    /// How many bytes at the start of the message [`Diagnostic::about`] has put there.
    #[serde(skip)]
    subject_length: usize,
}

/// An error or a warning. It is boxed, so that a `Result` stays small.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic(Box<Details>);

impl Diagnostic {
    fn new(kind: Kind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details {
            kind,
            message,
            place: None,
            notes: Vec::new(),
            help: None,
            cause: None,
            retry: false,
            is_in_tree: false,
            subject_length: 0,
        }))
    }

    pub fn finding(message: impl Into<String>) -> Self {
        Self::new(Kind::Finding, message)
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Kind::Invalid, message)
    }

    pub fn environment(message: impl Into<String>) -> Self {
        Self::new(Kind::Environment, message)
    }

    pub fn caused_by(mut self, cause: Cause) -> Self {
        self.0.cause = Some(cause);
        self
    }

    pub fn is_caused_by(&self, cause: &Cause) -> bool {
        self.cause.as_ref() == Some(cause)
    }

    pub fn at(mut self, place: Place) -> Self {
        self.0.place = Some(place);
        self
    }

    pub fn without_place(mut self) -> Self {
        self.0.place = None;
        self
    }

    /// Says that the place is a file of the patched tree.
    pub fn in_tree(mut self) -> Self {
        self.0.is_in_tree = true;
        self
    }

    pub fn in_file(self, file: impl fmt::Display) -> Self {
        self.at(Place::file(file))
    }

    /// Sets the place unless a more exact one is known.
    pub fn or_at(mut self, place: impl FnOnce() -> Place) -> Self {
        self.0.place.get_or_insert_with(place);
        self
    }

    /// Adds a fact, which is printed below the message.
    pub fn note(self, note: impl Into<String>) -> Self {
        self.notes([note.into()])
    }

    pub fn notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.0.notes.extend(notes);
        self
    }

    /// Sets the remedy, which is printed last.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Puts the subject in front of the message.
    pub fn about(mut self, subject: impl fmt::Display) -> Self {
        let subject = format!("{subject}: ");
        self.0.subject_length = subject.len();
        self.0.message.insert_str(0, &subject);
        self
    }

    /// The message as it was before the last call of [`Self::about`].
    pub fn without_subject(&self) -> &str {
        &self.message[self.subject_length..]
    }

    /// Passes each text through a function.
    pub fn reworded(mut self, reword: impl Fn(&str) -> String) -> Self {
        self.0.message = reword(&self.0.message);
        self.0.subject_length = 0;
        self.0.notes = self.0.notes.iter().map(|note| reword(note)).collect();
        self.0.help = self.0.help.as_deref().map(&reword);
        if let Some(place) = &mut self.0.place {
            place.file = reword(&place.file);
        }
        self
    }

    /// Marks the failed work as worth one more try.
    pub fn retryable(mut self) -> Self {
        self.0.retry = true;
        self
    }
}

impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if let Some(place) = &self.place {
            write!(f, "\n  --> {place}")?;
        }
        for line in self.notes.iter().flat_map(|note| note.lines()) {
            write!(f, "\n  {line}")?;
        }
        if let Some(help) = &self.help {
            write!(f, "\n  help: {help}")?;
        }
        Ok(())
    }
}

/// The known word that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LEAST_LIKENESS: f64 = 0.78;

    let word = word.to_lowercase();
    known
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&word, candidate), candidate))
        .filter(|(likeness, _)| *likeness > LEAST_LIKENESS)
        .max_by(|(a, _), (b, _)| a.total_cmp(b))
        .map(|(_, candidate)| candidate)
}

/// A number with its noun: "1 file", "2 files", "2 fixes".
pub fn count(number: usize, noun: &str) -> String {
    let ending = if number == 1 {
        ""
    } else if noun.ends_with('x') || noun.ends_with("ch") {
        "es"
    } else {
        "s"
    };
    format!("{number} {noun}{ending}")
}

/// The first few items, and how many more there are.
pub fn listing<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 12;

    let mut items = items.into_iter();
    let shown = items.by_ref().take(SHOWN).join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
