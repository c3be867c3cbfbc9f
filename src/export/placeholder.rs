//! Finds what stands in a record's rationale only until someone writes one.

use itertools::Itertools;

use crate::diagnostic::Diagnostic;
use crate::model::fix::Fix;
use crate::render::entry::repeats_title;

/// How the texts begin that `new` writes, and that `import overlay` gives to unexplained changes.
const OUR_PLACEHOLDERS: [&str; 2] = [
    "TODO: what is wrong, who meets it",
    "No entry explains these changes of the overlay.",
];

/// The words with which people put a rationale off.
const REMINDERS: [&str; 3] = ["TODO", "TBD", "FIXME"];

const HELP: &str = "say in its place what is wrong, who meets it, and why this fix";

/// A fix's rationale, parted into the lines that are placeholders and the others.
pub(super) struct Rationale<'a> {
    fix: &'a Fix,
    placeholders: Vec<&'a str>,
    written: Vec<&'a str>,
}

impl<'a> Rationale<'a> {
    pub fn of(fix: &'a Fix) -> Self {
        let mut placeholders = Vec::new();
        let mut written = Vec::new();
        for (index, line) in fix.record.rationale.trim().lines().enumerate() {
            // Further down, a reminder may well be meant for the reader.
            let is_ours = OUR_PLACEHOLDERS.iter().any(|start| line.contains(start));
            if is_ours || (index == 0 && is_reminder(line)) {
                placeholders.push(line);
            } else {
                written.push(line);
            }
        }
        Self {
            fix,
            placeholders,
            written,
        }
    }

    pub fn has_placeholder(&self) -> bool {
        !self.placeholders.is_empty()
    }

    /// What goes below the title in a mail: the text without its placeholders, if it says more.
    pub fn written(&self) -> String {
        let text = self.written.iter().join("\n");
        if repeats_title(&text, &self.fix.record.title) {
            return String::new();
        }
        text
    }

    /// A finding that points at the rationale, and quotes its placeholders.
    pub fn finding(&self, message: String) -> Diagnostic {
        let quote = |line: &&str| format!("it says: {}", line.trim());
        Diagnostic::finding(message)
            .at(self.fix.document.place("rationale"))
            .notes(self.placeholders.iter().map(quote))
            .help(HELP)
    }
}

/// Whether a line begins with a reminder in capitals, or is nothing but one.
fn is_reminder(line: &str) -> bool {
    let mut words = line.split(|c: char| !c.is_alphanumeric() && c != '_');
    let first = words.next().unwrap_or_default();
    let is_alone = words.all(str::is_empty);
    REMINDERS.contains(&first) || (is_alone && REMINDERS.contains(&&*first.to_uppercase()))
}
