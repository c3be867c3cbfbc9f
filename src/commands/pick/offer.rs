//! A change that the arguments name, before it is known whether the tree needs it.

use crate::diagnostic::Result;
use crate::engine::rebase::{PickedFix, PickedFrom};
use crate::engine::schema;
use crate::model::record::{PatchSpec, Record, slug};
use crate::model::{CommitId, FixId, fix, yaml};
use crate::project::{FIXES, Project};

pub(super) struct Offer {
    /// What messages call it, such as `commit 1234abcd`.
    pub label: String,
    pub record: Record,
    /// It is empty for a commit that changes no file.
    pub patch: Vec<u8>,
    pub from: PickedFrom,
    /// The upstream commit that has the change, if one is known.
    pub commit: Option<CommitId>,
}

impl Offer {
    /// The files that make it the fix with this number.
    pub fn as_fix(&self, project: &Project, id: FixId) -> Result<PickedFix> {
        let stem = fix::stem(id, &slug(&self.record.title));
        let patch_file = project.spare_patch_file(&stem);

        let mut record = self.record.clone();
        record.patch = PatchSpec::Diff(patch_file.clone());
        record.untested = Some("Picked without a test.".to_owned());
        if record.rationale.trim().is_empty() {
            record.rationale.clone_from(&record.title);
        }

        Ok(PickedFix {
            id,
            record_file: format!("{FIXES}/{stem}.yaml"),
            record: format!("{}{}", schema::RECORD_HINT, yaml::to_text(&record)?),
            patch_file,
            patch: self.patch.clone(),
            from: self.from.clone(),
        })
    }
}
