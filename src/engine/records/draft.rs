//! The record of a fix that has only just been begun.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::schema;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::features::Features;
use crate::model::record::{PatchSpec, Record, slug};
use crate::model::yaml::edit::{flow, quoted};
use crate::model::{FixId, fix, yaml};
use crate::project::{Changes, FIXES, Project};
use crate::text::lines::one_line;

/// What stands in a new record until its author writes one.
pub const RATIONALE: &str = "TODO: what is wrong, who meets it, and why this fix.";

/// What follows the rationale in a new record.
const PLACEHOLDERS: &str = r#"patch: []
# `fixstack link` finds a test in the source's suite. Or write one, such as
#   tests: [{name: old-call-gone, absent: 'old_call\(', in: ["src/**"]}]
untested: No test has been written yet.
upstream:
  status: local
  reason: Not yet reviewed for upstream.
"#;

/// A title as the user typed it, on one line.
pub fn title(typed: &str) -> Result<String> {
    let title = one_line(typed);
    if title.is_empty() {
        let error = Diagnostic::invalid("the title is empty");
        return Err(error.help("say in a line what the fix does"));
    }
    Ok(title)
}

/// The record, and the schema that it refers to.
pub fn files(id: FixId, title: &str, section: Option<&str>, features: &Features) -> Changes {
    let mut changes = schema::files();
    let file = format!("{FIXES}/{}.yaml", fix::stem(id, &slug(title)));
    changes.write(file, record(title, section, features));
    changes
}

fn record(title: &str, section: Option<&str>, features: &Features) -> String {
    let mut text = schema::RECORD_HINT.to_owned();
    text += &format!("title: {}\n", quoted(title));
    if let Some(section) = section {
        text += &format!("section: {}\n", quoted(section));
    }
    if !features.is_empty() {
        text += &format!("when: {}\n", flow(&features.iter().cloned().collect()));
    }
    text += &format!("rationale: |\n  {RATIONALE}\n");
    text + PLACEHOLDERS
}

/// A change from elsewhere that is to become a fix.
pub struct NewFix<'a> {
    pub id: FixId,
    /// What its files are named after.
    pub name: &'a str,
    pub record: Record,
    /// With no patch, the fix only keeps its prose and its number.
    pub patch: Bytes,
    /// Why it has no test.
    pub untested: &'a str,
}

/// The record and the patch of a new fix.
#[derive(Clone, Serialize, Deserialize)]
pub struct NewFixFiles {
    pub id: FixId,
    pub record_file: String,
    pub record: String,
    pub patch_file: String,
    pub patch: Bytes,
}

impl NewFix<'_> {
    pub fn files(self, project: &Project) -> Result<NewFixFiles> {
        let patch_file = project.spare_patch_file(&fix::stem(self.id, &slug(self.name)));
        self.files_with_patch_at(patch_file)
    }

    pub fn files_with_patch_at(self, patch_file: String) -> Result<NewFixFiles> {
        let stem = fix::stem(self.id, &slug(self.name));
        let mut record = self.record;
        if !self.patch.is_empty() {
            record.patch = PatchSpec::Diff(patch_file.clone());
        }
        record.untested = Some(self.untested.to_owned());
        if record.rationale.trim().is_empty() {
            record.rationale.clone_from(&record.title);
        }

        Ok(NewFixFiles {
            id: self.id,
            record_file: format!("{FIXES}/{stem}.yaml"),
            record: format!("{}{}", schema::RECORD_HINT, yaml::to_text(&record)?),
            patch_file,
            patch: self.patch,
        })
    }
}

impl NewFixFiles {
    pub fn changes(&self) -> Changes {
        let mut changes = Changes::default();
        changes.write(&self.record_file, self.record.clone());
        if !self.patch.is_empty() {
            changes.write(&self.patch_file, self.patch.clone());
        }
        changes
    }
}
