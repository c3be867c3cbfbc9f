//! The form in which the versions of a file are compared through time.

use bytes::Bytes;

use crate::diagnostic::Result;
use crate::import::provenance::{Event, Provenance};
use crate::tree::{Change, Entry, content};

/// How a file is compared: by its lines, or as one line that stands for all of it.
#[derive(Clone, Copy)]
pub(super) enum Grain {
    Lines,
    Whole,
}

impl Grain {
    pub fn text(self, file: Option<&Entry>) -> Result<Bytes> {
        match self {
            Self::Lines => content(file),
            Self::Whole => Ok(format!("{:?}\n", file.map(Entry::version)).into()),
        }
    }

    /// The step from the last known state to the files as they are now.
    pub fn now(
        self,
        last: Option<Provenance>,
        change: &Change,
        event: Event,
    ) -> Result<Provenance> {
        let parents: Vec<&Provenance> = last.iter().collect();
        let original = self.text(change.before.as_ref())?;
        let copy = self.text(change.after.as_ref())?;
        Ok(Provenance::after(&parents, original, copy, event))
    }
}
