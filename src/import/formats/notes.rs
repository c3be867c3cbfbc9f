//! Reads a LOCAL_FIXES.md as people write it: sections of prose and numbered entries.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::status_phrases::read_status;
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::model::notes::{GENERATED_MARK, Section, is_fence, push_line, sections};
use crate::model::record::Rejected;
use crate::model::upstream::Upstream;
use crate::model::{FixId, is_hash};
use crate::text::fixed_regex;
use crate::text::lines::one_line;

/// An item of a numbered list: its number, and the rest of the line.
static NUMBERED_ITEM: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"^(\d{1,9})[.)]\s+(.+)$"));

/// A numbered item, on any line, that starts in bold.
static BOLD_ITEM: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"(?m)^\d+[.)]\s+(\*\*|__)"));

/// The bold words with which an entry starts. They may span lines.
static BOLD_TITLE: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"(?s)^(?:\*\*|__)(.+?)(?:\*\*|__)(?:[\s.:,]|$)"));

/// A parsed LOCAL_FIXES.md.
#[derive(Default)]
pub struct Notes {
    /// The prose around the entries. The first section has no heading.
    pub sections: Vec<Section>,
    /// The entries, sorted by number.
    pub entries: Vec<NoteEntry>,
}

/// One numbered entry, taken apart into the keys of a record.
#[derive(Clone, Default)]
pub struct NoteEntry {
    pub number: FixId,
    pub section: Option<String>,
    pub title: String,
    /// All that follows a bold title, as written.
    pub text: String,
    pub rationale: String,
    pub rejected: Vec<Rejected>,
    pub revisit: Option<String>,
    pub links: Vec<String>,
    pub reverts: Vec<String>,
    pub retired: Option<String>,
    pub upstream: Upstream,
}

impl Notes {
    /// Reads a LOCAL_FIXES.md that a person wrote or fixstack generated.
    pub fn read(file: &str, text: &str) -> Result<Self> {
        let is_generated = text.contains(GENERATED_MARK);
        let mut collector = EntryCollector {
            file,
            text,
            has_bold_titles: BOLD_ITEM.is_match(text),
            finished: Vec::new(),
            open: None,
        };

        let mut notes = Self::default();
        for section in sections(text) {
            let mut prose = collector.take_entries(&section)?;
            if is_generated {
                prose = prose_from_notes_file(&prose);
            }
            notes.sections.push(Section {
                heading: section.heading,
                prose: prose.trim().to_owned(),
            });
        }

        for item in collector.finished {
            let mut entry = if is_generated {
                NoteEntry::of_generated(item)
            } else {
                NoteEntry::new(item)
            };
            // A title is plain text, and the page is Markdown, whoever wrote it.
            entry.title = unescape_inline(&entry.title);
            if entry.rationale.is_empty() {
                entry.rationale.clone_from(&entry.title);
            }
            notes.entries.push(entry);
        }
        notes.entries.sort_by_key(|entry| entry.number);
        Ok(notes)
    }

    /// All that is not an entry, as the notes file holds it.
    pub fn prose(&self) -> String {
        self.sections
            .iter()
            .filter(|section| !section.prose.is_empty())
            .map(|section| match &section.heading {
                Some(heading) => format!("## {heading}\n\n{}\n", section.prose),
                None => format!("{}\n", section.prose),
            })
            .join("\n")
    }
}

/// The text that a generated file took from the notes file. The rest comes from the records.
fn prose_from_notes_file(generated: &str) -> String {
    generated
        .split("<!-- notes -->")
        .skip(1)
        .filter_map(|rest| rest.split("<!-- end of notes -->").next())
        .collect()
}

/// The lines of one entry, without its number and indentation.
struct NumberedItem {
    number: FixId,
    section: Option<String>,
    text: String,
    ends_in_blank_line: bool,
}

impl NumberedItem {
    /// Whether the line belongs to the item. As in Markdown, a paragraph may go on unindented.
    fn continues_with(&self, line: &str) -> bool {
        let continues_paragraph = !self.ends_in_blank_line && !line.starts_with(['#', '<']);
        line.trim().is_empty() || line.starts_with([' ', '\t']) || continues_paragraph
    }

    fn push(&mut self, line: &str) {
        let marker_width = self.number.to_string().len() + ". ".len();
        let indentation = line.len() - line.trim_start_matches(' ').len();
        push_line(&mut self.text, &line[indentation.min(marker_width)..]);
        self.ends_in_blank_line = line.trim().is_empty();
    }
}

/// Separates a file's entries from the prose around them, a section at a time.
struct EntryCollector<'a> {
    file: &'a str,
    /// The whole file, in which the line of an error is looked up.
    text: &'a str,
    has_bold_titles: bool,
    finished: Vec<NumberedItem>,
    /// The entry to which the next line may belong.
    open: Option<NumberedItem>,
}

impl EntryCollector<'_> {
    /// Collects a section's entries, and returns the rest of its text.
    fn take_entries(&mut self, section: &Section) -> Result<String> {
        let mut prose = String::new();
        let mut in_fence = false;

        for line in section.prose.lines() {
            if is_fence(line) {
                in_fence = !in_fence;
            }

            if !in_fence && let Some(item) = self.entry_started_by(line, section) {
                self.finish_entry();
                self.check_number(item.number, line)?;
                self.open = Some(item);
            } else if let Some(item) = &mut self.open
                && item.continues_with(line)
            {
                item.push(line);
            } else {
                self.finish_entry();
                // An empty comment only keeps two lists apart.
                if line.trim() != "<!-- -->" {
                    push_line(&mut prose, line);
                }
            }
        }

        self.finish_entry();
        Ok(prose)
    }

    fn entry_started_by(&self, line: &str, section: &Section) -> Option<NumberedItem> {
        let (_, [number, rest]) = NUMBERED_ITEM.captures(line)?.extract();

        // Among bold titles, a plain item is an entry only where it takes the next number.
        if self.has_bold_titles && !rest.starts_with(['*', '_']) {
            let next_number = self.open.as_ref()?.number + 1;
            if number != next_number.to_string() {
                return None;
            }
        }

        Some(NumberedItem {
            number: number.parse().unwrap_or_default(),
            section: section.heading.clone(),
            text: format!("{rest}\n"),
            ends_in_blank_line: false,
        })
    }

    fn finish_entry(&mut self) {
        if let Some(item) = self.open.take() {
            self.finished.push(item);
        }
    }

    fn check_number(&self, number: FixId, line: &str) -> Result<()> {
        let is_taken = self.finished.iter().any(|item| item.number == number);
        if number != 0 && !is_taken {
            return Ok(());
        }

        let line_index = self.text.lines().position(|other| other == line);
        Err(
            Diagnostic::invalid(format!("the number {number} is 0 or used twice"))
                .at(Place::at(self.file, line_index.unwrap_or(0) + 1, 1))
                .help("give each entry its own number"),
        )
    }
}

impl NoteEntry {
    /// Finds the title, the rationale and the upstream status in an entry's text.
    fn new(item: NumberedItem) -> Self {
        let whole = item.text.as_str();
        let bold = BOLD_TITLE.captures(whole).and_then(|groups| groups.get(1));
        let (title, text) = match bold {
            Some(title) => (title.as_str(), &whole[title.end() + "**".len()..]),
            // The first sentence serves as the title, and stays in the text.
            None => (whole.split(". ").next().unwrap_or(whole), whole),
        };
        let text = text.trim_start_matches([':', '.', ' ']);
        let reading = read_status(text.trim());

        Self {
            number: item.number,
            section: item.section,
            title: without_final_stop(&one_line(title)).to_owned(),
            text: text.to_owned(),
            rationale: reading.rest.trim().to_owned(),
            upstream: reading.upstream,
            ..Self::default()
        }
    }

    /// The same as `new`, without what the template put in: its escapes, and the list of details.
    fn of_generated(mut item: NumberedItem) -> Self {
        // The details start with a tag or a comment, and a record's own `<` is escaped.
        static DETAILS: LazyLock<Regex> = LazyLock::new(|| {
            fixed_regex(
                r"(?m)^(?:<details><summary>.*\n\n|<!-- details -->\n)(?:(?:- \*|  <!|</details>).*\n)*",
            )
        });
        let details = DETAILS.find(&item.text).map(|found| found.range());
        let details: String = item.text.drain(details.unwrap_or(0..0)).collect();

        let mut entry = Self::new(item);
        // The details name the files, by which the entry claims its hunks.
        entry.text += &details;
        entry.rationale = entry.rationale.replace("\\<", "<").replace("\\://", "://");
        entry.upstream.reason = entry.upstream.reason.as_deref().map(unescape_inline);
        for detail in details.lines().filter_map(|line| line.strip_prefix("- *")) {
            if let Some((label, value)) = detail.split_once(":* ") {
                entry.set_detail(label, unescape_inline(value));
            }
        }
        entry
    }

    fn set_detail(&mut self, label: &str, value: String) {
        match label {
            "Rejected" => {
                if let Some((option, why)) = value.split_once(" — ") {
                    self.rejected.push(Rejected {
                        option: option.to_owned(),
                        why: why.to_owned(),
                    });
                }
            }
            "Revisit" => self.revisit = Some(value),
            "Reverts" => {
                let hashes = value.split([',', '`', ' ']).filter(|word| is_hash(word));
                self.reverts = hashes.map(str::to_owned).collect();
            }
            "Retired" => self.retired = Some(value),
            "Links" => self.links = value.split(", ").map(str::to_owned).collect(),
            _ => {}
        }
    }
}

/// Drops a title's closing full stop or colon, but leaves an ellipsis whole.
fn without_final_stop(title: &str) -> &str {
    match title.strip_suffix(['.', ':']) {
        Some(rest) if !rest.ends_with('.') => rest,
        _ => title,
    }
}

/// Undoes the escapes of the templates' `inline` filter.
fn unescape_inline(text: &str) -> String {
    // A backslash in a code span, or in a link in angle brackets, is no escape.
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r"\\([[:punct:]])|(``.+?``|`[^`]+`)|<(https?://[^\s<>]+)>"));
    // An address without a scheme is written as a link to itself.
    static WWW_LINK: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r"\[(www\.\S+?)\]\(http://www\.(?:\\.|[^\s\\)])+\)"));

    let text = WWW_LINK.replace_all(text, "$1");
    ESCAPE.replace_all(&text, "$1$2$3").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::upstream::Status;

    #[test]
    fn wrapped_and_plain_titles_are_entries_too() {
        let text = concat!(
            "1. **One `a**b`.** x\n",
            "2. **Two,\n   wrapped.** y\n",
            "3. Three. z\n",
            "\nSteps:\n\n",
            "1. first\n",
        );

        let notes = Notes::read("n.md", text).unwrap();

        let titles: Vec<&String> = notes.entries.iter().map(|entry| &entry.title).collect();
        assert_eq!(titles, ["One `a**b`", "Two, wrapped", "Three"]);
        assert_eq!(notes.prose(), "Steps:\n\n1. first\n");
    }

    #[test]
    fn statuses_are_read_from_the_end_of_an_entry() {
        let endings = [
            (
                "Applies to the fork; to be proposed there.",
                Status::Candidate,
            ),
            ("Build glue; applies to the fork.", Status::Candidate),
            (
                "Applies to the fork; kept in our tree, not proposed there (a/b#1).",
                Status::Local,
            ),
            ("Local-only.", Status::Local),
            (
                "Submitted as https://example.org/a/pull/3.",
                Status::Submitted,
            ),
            ("Backported from 0123abcd.", Status::Backport),
            ("It was submitted once.", Status::Unknown),
            ("Nothing more.", Status::Unknown),
        ];
        for (ending, status) in endings {
            let text =
                format!("## S\n\n4. **T.** The value is kept in a cache. One. Two. {ending}\n");
            let notes = Notes::read("n.md", &text).unwrap();
            assert_eq!(notes.entries[0].upstream.status, status, "{ending}");
        }
    }
}
