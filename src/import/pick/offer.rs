//! A change that the arguments name, before it is known whether the tree needs it.

use bytes::Bytes;

use crate::diagnostic::Result;
use crate::engine::rebase::{PickedFix, PickedFrom};
use crate::engine::records::draft::NewFix;
use crate::model::record::Record;
use crate::model::{CommitId, FixId};
use crate::project::Project;
use crate::tree::Delta;

pub(super) struct Offer {
    /// What messages call it, such as `commit 1234abcd`.
    pub label: String,
    pub record: Record,
    /// It is empty for a commit that changes no file.
    pub patch: Bytes,
    /// What `patch` was written from, unless it is a file's.
    pub change: Option<Delta>,
    pub from: PickedFrom,
    /// The upstream commit that has the change, if one is known.
    pub commit: Option<CommitId>,
}

impl Offer {
    /// The files that make it the fix with this number.
    pub fn as_fix(&self, project: &Project, id: FixId) -> Result<PickedFix> {
        let new = NewFix {
            id,
            name: &self.record.title,
            record: self.record.clone(),
            patch: self.patch.clone(),
            untested: "Picked without a test.",
        };
        Ok(PickedFix {
            files: new.files(project)?,
            from: self.from.clone(),
            is_refresh: false,
            in_place: None,
        })
    }
}
