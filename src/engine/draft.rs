//! The record of a fix that has only just been begun.

use super::schema;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::features::Features;
use crate::model::record::slug;
use crate::model::yaml::edit::{flow, quoted};
use crate::model::{FixId, fix};
use crate::project::{Changes, FIXES};
use crate::text::lines::one_line;

/// What stands in a new record until its author writes one.
pub const RATIONALE: &str = "TODO: what is wrong, who meets it, and why this fix.";

/// What follows the rationale in a new record.
const PLACEHOLDERS: &str = r#"patch: []
# Link a test in its place, such as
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
