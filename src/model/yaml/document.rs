//! A YAML file of the project: its values, and the place of each key for messages.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{errors, limits, positions};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::model::format::check_format;
use crate::text::encoding::{self, Decoded};
use crate::text::line_end::LineEnd;

/// The text of a YAML file. Keys are named by dotted paths, such as `patch.2.with`.
#[derive(Clone, Debug)]
pub struct Document {
    pub file: String,
    /// The file's text, with LF line ends.
    pub text: String,
    /// The line end with which the file is saved again.
    pub line_end: LineEnd,
}

/// The one key that a file of any format has.
#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

impl Document {
    pub fn new(file: &str, bytes: &[u8]) -> Result<Self> {
        let Decoded { text, line_end } = encoding::decode(file, bytes)?;
        Ok(Self {
            file: file.to_owned(),
            text,
            line_end,
        })
    }

    /// The bytes to save, with the line ends that the file came with.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.line_end.convert(self.text.as_bytes())
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        limits::check(&self.file, &self.text)?;
        serde_yaml::from_str(&self.text)
            .map_err(|error| errors::explain(&self.file, &self.text, &error))
    }

    /// Parses a file that has a `format` key. A newer format is reported in place of any error
    /// about the keys that it brought.
    pub fn parse_versioned<T: DeserializeOwned>(
        &self,
        newest: u32,
        format_of: impl Fn(&T) -> u32,
    ) -> Result<T> {
        let parsed = self.parse::<T>();
        let format = match &parsed {
            Ok(value) => Some(format_of(value)),
            Err(_) => self.parse::<Versioned>().ok().map(|file| file.format),
        };

        if let Some(format) = format {
            self.locate("format", check_format(format, newest))?;
        }
        parsed
    }

    /// The place of a key, or else that of the nearest thing that holds it.
    pub fn place(&self, key: &str) -> Place {
        match positions::find_key(&self.text, key) {
            Some(span) => positions::place(&self.file, &span),
            None => Place::at(&self.file, 1, 1),
        }
    }

    /// An error about the value of `key`.
    pub fn invalid(&self, key: &str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::invalid(message).at(self.place(key))
    }

    /// Points the error of a failed check at `key`.
    pub fn locate<T>(&self, key: &str, checked: Result<T>) -> Result<T> {
        checked.map_err(|error| error.at(self.place(key)))
    }

    /// What is valid YAML, but hardly what its author meant.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        errors::accidental_comments(&self.file, &self.text)
    }
}

/// Writes one of our own values as YAML.
pub fn to_text(value: &impl Serialize) -> Result<String> {
    serde_yaml::to_string(value)
        .map_err(|error| Diagnostic::invalid(format!("cannot write YAML: {error}")))
}

/// One of our own values, as a part of a document.
pub fn to_value(value: &impl Serialize) -> Result<serde_yaml::Value> {
    serde_yaml::to_value(value)
        .map_err(|error| Diagnostic::invalid(format!("cannot write YAML: {error}")))
}
