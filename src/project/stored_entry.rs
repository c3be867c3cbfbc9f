//! A file as state files hold it.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::diagnostic::Result;
use crate::tree::{Entry, Mode};

/// An entry with its content in memory, so that it can be serialised.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredEntry {
    pub(super) mode: Mode,
    pub(super) bytes: Bytes,
}

impl StoredEntry {
    pub fn new(entry: Option<&Entry>) -> Result<Option<Self>> {
        let Some(entry) = entry else {
            return Ok(None);
        };
        Ok(Some(Self {
            mode: entry.mode,
            bytes: entry.blob.bytes()?,
        }))
    }

    pub fn entry(&self) -> Entry {
        Entry::new(self.mode, self.bytes.clone())
    }
}
