//! Changes that are planned for a project's files.

use std::collections::BTreeMap;

use bytes::Bytes;

use crate::model::yaml::Document;
use crate::tree::{Entry, Mode};

/// New content for files, by their path from the project's root. A path without any is removed.
#[derive(Clone, Default)]
pub struct Changes(pub BTreeMap<String, Option<Entry>>);

impl Changes {
    pub fn set(&mut self, file: impl Into<String>, entry: Option<Entry>) {
        self.0.insert(file.into(), entry);
    }

    pub fn write(&mut self, file: impl Into<String>, bytes: impl Into<Bytes>) {
        self.set(file, Some(Entry::new(Mode::File, bytes)));
    }

    pub fn save(&mut self, document: &Document) {
        self.write(&document.file, document.to_bytes());
    }

    pub fn remove(&mut self, file: impl Into<String>) {
        self.set(file, None);
    }

    /// Adds later changes, which replace earlier ones of the same files.
    pub fn extend(&mut self, later: Self) {
        self.0.extend(later.0);
    }
}
