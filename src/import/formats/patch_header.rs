//! What the text above a diff says about it: mail headers, DEP-3 fields, Yocto's `Upstream-Status`
//! and Buildroot's `Upstream`.

use itertools::Itertools;

use crate::model::advisories;
use crate::model::commit::{Commit, mail_date};
use crate::model::features::Features;
use crate::model::record::Record;
use crate::model::references::starts_with_url;
use crate::model::scalars::Strings;
use crate::model::status_fields;
use crate::model::upstream::Upstream;
use crate::text::{encoding, lines};

/// What a patch's header gives to a record.
#[derive(Default)]
pub struct PatchHeader {
    pub title: Option<String>,
    pub description: String,
    pub author: Option<String>,
    pub date: Option<String>,
    pub links: Vec<String>,
    pub advisories: Vec<String>,
    pub upstream: Upstream,
}

/// The keys of fields, besides `Bug` and `Bug-*`. Any other line with a colon is prose.
const FIELD_KEYS: &[&str] = &[
    "applied-upstream",
    "author",
    "content-transfer-encoding",
    "content-type",
    "date",
    "description",
    "forwarded",
    "from",
    "last-update",
    "last-updated",
    "message-id",
    "mime-version",
    "origin",
    "patch-name",
    "subject",
    "upstream-status",
];

/// The fixed date that ends the `From` line with which `git format-patch` starts a mail.
const MAILBOX_DATE: &str = " Mon Sep 17 00:00:00 2001";

/// What dpatch, and the packages that once used it, put before each line of a description.
const DPATCH_MARK: &str = "# DP:";

impl PatchHeader {
    /// Reads what it can. A date or a status that a record could not hold is left out.
    pub fn read(header: &[u8]) -> Self {
        let charset = HeaderFields::parse(&encoding::lossy(header)).charset();
        let text = encoding::as_declared(charset.as_deref().map(str::as_bytes), header);
        Self::of_text(&text)
    }

    fn of_text(text: &str) -> Self {
        let header = HeaderFields::parse(text);
        let description = header.description();
        let title = header.subject().or_else(|| first_line(&description));
        // Yocto's authors often put their line among a mail's notes, to keep it out of the commit.
        let notes = text
            .lines()
            .skip_while(|line| line.trim_end() != "---")
            .skip(1);
        let notes = HeaderFields::parse(&notes.collect::<Vec<_>>().join("\n"));
        let in_notes = |key: &str| notes.get(key).filter(|_| key == "upstream-status");
        let upstream = status_fields::read(&|key| header.get(key).or_else(|| in_notes(key)));

        Self {
            title: title.filter(|title| !title.is_empty()),
            description,
            author: header.author(),
            date: header
                .date()
                .filter(|date| mail_date(date).is_ok())
                .map(str::to_owned),
            links: header.bug_links(),
            advisories: advisories::in_trailers(text),
            upstream: upstream
                .filter(|upstream| upstream.validate().is_ok())
                .unwrap_or_default(),
        }
    }

    /// What a commit's message and author say.
    pub fn of_commit(commit: &Commit) -> Self {
        let lines: Vec<&str> = commit.body.lines().collect();
        let mut rest = &lines[..];
        let mut prose = Vec::new();
        while let Some(&line) = rest.split_off_first() {
            if let Some(value) = line.strip_prefix("Upstream-Status:") {
                take_wrapped_status(value.trim(), &mut rest);
            } else if !line.starts_with("Applied-Upstream:") {
                prose.push(line);
            }
        }

        Self {
            title: Some(commit.subject.clone()).filter(|subject| !subject.is_empty()),
            description: prose.join("\n").trim().to_owned(),
            author: Some(commit.author.clone()),
            date: Some(commit.authored.clone()),
            ..Self::of_text(&commit.body)
        }
    }

    /// The record, still without a patch, for a change with this header and these features.
    pub fn into_record(self, fallback_title: &str, origin: String, features: &Features) -> Record {
        Record {
            when: Strings(features.iter().cloned().collect()),
            title: self.title.unwrap_or_else(|| fallback_title.to_owned()),
            rationale: self.description,
            links: Strings(self.links),
            advisories: Strings(self.advisories),
            author: self.author,
            date: self.date,
            origin: Some(origin),
            upstream: self.upstream,
            ..Record::default()
        }
    }
}

/// One `Key: value`, with the lines that continue it.
struct HeaderField {
    /// The key, in lower case.
    key: String,
    value: String,
}

impl HeaderField {
    fn parse(line: &str) -> Option<Self> {
        let (key, value) = line.split_once(':')?;
        let key = key.to_lowercase();
        let is_known =
            FIELD_KEYS.contains(&key.as_str()) || key == "bug" || key.starts_with("bug-");
        // Prose may start with this word too.
        let is_buildroots = key == "upstream" && status_fields::buildroot_status(value).is_some();
        if !is_known && !is_buildroots {
            return None;
        }

        let value = value.trim().to_owned();
        Some(Self { key, value })
    }

    fn continue_with(&mut self, line: &str) {
        if !self.value.is_empty() {
            self.value.push('\n');
        }
        // In DEP-3 a lone full stop stands for an empty line.
        if line.trim() != "." {
            self.value.push_str(line.trim());
        }
    }
}

/// A header, split into its fields and the prose between them.
#[derive(Default)]
struct HeaderFields {
    fields: Vec<HeaderField>,
    prose: String,
    /// Whether the prose, or the body of a mail, has begun.
    is_in_text: bool,
}

impl HeaderFields {
    fn parse(text: &str) -> Self {
        let lines: Vec<&str> = text
            .lines()
            .take_while(|line| line.trim_end() != "---")
            .filter(|line| !(line.starts_with("From ") && line.ends_with(MAILBOX_DATE)))
            .collect();
        let is_comment = is_written_as_comment(&lines);

        let lines: Vec<&str> = lines
            .into_iter()
            .map(|line| {
                if is_comment || line.starts_with(DPATCH_MARK) {
                    uncomment(line)
                } else {
                    line
                }
            })
            .collect();

        let mut header = Self::default();
        let mut in_field = false;
        let mut rest = &lines[..];
        while let Some(&line) = rest.split_off_first() {
            let is_continuation = line.starts_with([' ', '\t']) && !line.trim().is_empty();
            let field = HeaderField::parse(line).filter(|field| header.takes(field, in_field));
            if let Some(mut field) = field {
                if field.key == "upstream-status" {
                    for line in take_wrapped_status(&field.value, &mut rest) {
                        field.continue_with(line);
                    }
                }
                header.fields.push(field);
                in_field = true;
            } else if in_field
                && is_continuation
                && let Some(field) = header.fields.last_mut()
            {
                field.continue_with(line);
            } else {
                header.prose.push_str(line);
                header.prose.push('\n');
                header.is_in_text |= !line.trim().is_empty() || header.get("subject").is_some();
                in_field = false;
            }
        }
        header
    }

    /// Whether a line is a field here. Once the text has begun, it is one only if it tells what
    /// the header has not yet told. Any other line is a part of the text, as in a quoted mail.
    fn takes(&self, field: &HeaderField, follows_field: bool) -> bool {
        if !self.is_in_text {
            return true;
        }

        let is_new = self.get(&field.key).is_none();
        match field.key.as_str() {
            // `git send-email` repeats these at the top of the body.
            "from" | "date" | "subject" if self.prose.trim().is_empty() => true,
            "from" | "author" => self.author().is_none(),
            "date" | "last-update" | "last-updated" => {
                self.date().is_none() && mail_date(&field.value).is_ok()
            }
            "description" => is_new && self.get("subject").is_none(),
            "patch-name" => is_new && !field.value.contains(' '),
            "content-transfer-encoding" | "content-type" | "message-id" | "mime-version" => {
                is_new && follows_field
            }
            key if key.starts_with("bug") => starts_with_url(&field.value),
            _ => is_new,
        }
    }

    /// The encoding that a mail declares for its text.
    fn charset(&self) -> Option<String> {
        let content_type = mailparse::parse_content_type(self.get("content-type")?);
        content_type.params.get("charset").cloned()
    }

    /// The sender, or else every `Author`, since DEP-3 repeats that field for each person.
    fn author(&self) -> Option<String> {
        if let Some(sender) = self.get("from") {
            return Some(decode_words(sender));
        }
        let authors = self.values("author").map(decode_words).join(", ");
        Some(authors).filter(|authors| !authors.is_empty())
    }

    fn date(&self) -> Option<&str> {
        let keys = ["date", "last-update", "last-updated"];
        keys.into_iter().find_map(|key| self.get(key))
    }

    /// The first value of this key that is not empty.
    fn get(&self, key: &str) -> Option<&str> {
        self.values(key).next()
    }

    fn values<'a>(&'a self, key: &str) -> impl Iterator<Item = &'a str> {
        self.fields
            .iter()
            .filter(move |field| field.key == key && !field.value.is_empty())
            .map(|field| field.value.as_str())
    }

    /// The `Description` field, followed by the prose.
    fn description(&self) -> String {
        let field = self.get("description").unwrap_or_default();
        let both = format!("{}\n\n{}", field.trim(), self.prose.trim());
        both.trim().to_owned()
    }

    /// The `Subject` field, without a tag such as `[PATCH 1/2]`.
    fn subject(&self) -> Option<String> {
        let subject = decode_words(self.get("subject")?);
        let untagged = match subject.split_once(']') {
            Some((tag, rest)) if tag.starts_with('[') && tag.contains("PATCH") => rest,
            _ => &subject,
        };
        Some(untagged.trim().to_owned())
    }

    fn bug_links(&self) -> Vec<String> {
        self.fields
            .iter()
            .filter(|field| field.key.starts_with("bug") && field.value.contains("://"))
            .map(|field| lines::one_line(&field.value))
            .collect()
    }
}

/// Takes from `rest` the lines onto which this value of `Upstream-Status` was wrapped.
fn take_wrapped_status<'a, 'b>(value: &str, rest: &mut &'a [&'b str]) -> &'a [&'b str] {
    let paragraph = rest
        .iter()
        .take_while(|line| !line.trim().is_empty() && HeaderField::parse(line).is_none());
    let length = status_fields::wrapped_lines(value, &rest[..paragraph.count()]);
    rest.split_off(..length).unwrap_or_default()
}

/// Whether the whole header stands behind `#`. In any other, such a line is text: `#include`.
fn is_written_as_comment(lines: &[&str]) -> bool {
    let is_field = |line: &str| HeaderField::parse(line).is_some();
    if lines.iter().any(|line| is_field(line)) {
        return false;
    }
    let first = lines.iter().find(|line| !line.trim().is_empty());
    let first_word = first.and_then(|line| line.split_whitespace().next());
    first_word.is_some_and(|word| word.trim_start_matches('#').is_empty() || word.starts_with("#!"))
        || lines.iter().any(|line| is_field(uncomment(line)))
}

/// Takes off the `#`, or dpatch's `# DP:`, behind which some patches keep their header.
fn uncomment(line: &str) -> &str {
    match line.strip_prefix(DPATCH_MARK).or(line.strip_prefix('#')) {
        Some(rest) => rest.strip_prefix(' ').unwrap_or(rest),
        None => line,
    }
}

/// The first line of a description, as a title.
fn first_line(description: &str) -> Option<String> {
    let line = description.lines().next()?;
    Some(line.trim().trim_end_matches(['.', ':']).to_owned())
}

/// Decodes the RFC 2047 words in a field's value, and puts it on one line.
fn decode_words(value: &str) -> String {
    let value = lines::one_line(value);
    match mailparse::parse_header(format!("Key: {value}").as_bytes()) {
        Ok((header, _)) => header.get_value(),
        Err(_) => value,
    }
}
