//! What the text above a diff says about it: mail headers, DEP-3 fields and Yocto's
//! `Upstream-Status`.

use super::commit::{Commit, mail_date};
use super::commit_id::is_hash;
use super::features::Features;
use super::record::Record;
use super::scalars::Strings;
use super::upstream::{Status, Upstream};
use crate::text::{encoding, lines};

/// What a patch's header gives to a record.
#[derive(Default)]
pub struct PatchHeader {
    pub title: Option<String>,
    pub description: String,
    pub author: Option<String>,
    pub date: Option<String>,
    pub links: Vec<String>,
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

impl PatchHeader {
    /// Reads what it can. A date or a status that a record could not hold is left out.
    pub fn read(header: &[u8]) -> Self {
        let header = HeaderFields::parse(&encoding::prose(header));
        let description = header.description();
        let title = header.subject().or_else(|| first_line(&description));
        let author = header.get("from").or(header.get("author"));
        let date = header.get("date").or(header.get("last-update"));
        let upstream = match header.get("upstream-status") {
            Some(value) => yocto_status(value),
            None => dep3_status(&header),
        };

        Self {
            title: title.filter(|title| !title.is_empty()),
            description,
            author: author.map(decode_words),
            date: date
                .filter(|date| mail_date(date).is_ok())
                .map(str::to_owned),
            links: header.bug_links(),
            upstream: upstream
                .filter(|upstream| upstream.validate().is_ok())
                .unwrap_or_default(),
        }
    }

    /// What a commit's message and author say.
    pub fn of_commit(commit: &Commit) -> Self {
        let lines = commit.body.lines();
        let prose: Vec<&str> = lines
            .filter(|line| !line.starts_with("Upstream-Status:"))
            .collect();
        Self {
            title: Some(commit.subject.clone()).filter(|subject| !subject.is_empty()),
            description: prose.join("\n").trim().to_owned(),
            author: Some(commit.author.clone()),
            date: Some(commit.authored.clone()),
            ..Self::read(commit.body.as_bytes())
        }
    }

    /// The record for a change with this header, in builds with these features. It has no patch yet.
    pub fn into_record(self, fallback_title: &str, origin: String, features: &Features) -> Record {
        Record {
            when: Strings(features.iter().cloned().collect()),
            title: self.title.unwrap_or_else(|| fallback_title.to_owned()),
            rationale: self.description,
            links: Strings(self.links),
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
        if !is_known {
            return None;
        }

        let value = value.trim().to_owned();
        Some(Self { key, value })
    }

    fn continue_with(&mut self, line: &str) {
        self.value.push('\n');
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
}

impl HeaderFields {
    fn parse(text: &str) -> Self {
        let lines = text
            .lines()
            .take_while(|line| line.trim_end() != "---")
            .filter(|line| !line.ends_with(MAILBOX_DATE))
            .map(uncomment);

        let mut header = Self::default();
        let mut in_field = false;
        for line in lines {
            let is_continuation = line.starts_with([' ', '\t']) && !line.trim().is_empty();
            if let Some(field) = HeaderField::parse(line) {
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
                in_field = false;
            }
        }
        header
    }

    /// The first value of this key that is not empty.
    fn get(&self, key: &str) -> Option<&str> {
        self.fields
            .iter()
            .find(|field| field.key == key && !field.value.is_empty())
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
            Some((tag, rest)) if tag.starts_with("[PATCH") => rest,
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

/// Takes off the `#`, or dpatch's `# DP:`, behind which some patches keep their header.
fn uncomment(line: &str) -> &str {
    match line.strip_prefix("# DP:").or(line.strip_prefix('#')) {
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

/// Reads the value of `Upstream-Status`, such as `Submitted [where]`.
fn yocto_status(value: &str) -> Option<Upstream> {
    let (word, rest) = value.split_once([' ', '[', '\n']).unwrap_or((value, ""));
    let rest = rest.trim();
    let rest = rest.strip_prefix('[').unwrap_or(rest);
    let rest = rest.strip_suffix(']').unwrap_or(rest);
    let detail = if rest.is_empty() { value } else { rest };

    match word.to_lowercase().as_str() {
        "pending" => Some(Upstream::with_status(Status::Candidate)),
        "submitted" => Some(with_reference(Status::Submitted, detail)),
        "accepted" => Some(with_reference(Status::Merged, detail)),
        "backport" => Some(with_reference(Status::Backport, detail)),
        "denied" => Some(with_reason(Status::Rejected, detail)),
        "inappropriate" | "inactive-upstream" => Some(with_reason(Status::Local, detail)),
        _ => None,
    }
}

/// Reads DEP-3's `Origin`, `Applied-Upstream` and `Forwarded`. The first that tells decides.
fn dep3_status(header: &HeaderFields) -> Option<Upstream> {
    if let Some(origin) = header.get("origin") {
        let category = origin.to_lowercase();
        if category.starts_with("upstream") || category.starts_with("backport") {
            return Some(with_reference(Status::Backport, origin));
        }
    }
    if let Some(applied) = header.get("applied-upstream") {
        return Some(with_reference(Status::Merged, applied));
    }

    let forwarded = header.get("forwarded")?;
    let first_word = forwarded
        .split(|c: char| c.is_whitespace() || c == ',')
        .next()?;
    let upstream = match first_word.to_lowercase().as_str() {
        "no" => Upstream::with_status(Status::Candidate),
        "not-needed" => {
            let reason = format!("its header says `Forwarded: {forwarded}`");
            with_reason(Status::Local, &reason)
        }
        _ if forwarded.contains("://") => with_reference(Status::Submitted, forwarded),
        // `Forwarded: yes` leaves it to the `Bug` field to say where.
        _ => with_reference(Status::Submitted, header.get("bug").unwrap_or(forwarded)),
    };
    Some(upstream)
}

fn with_reason(status: Status, reason: &str) -> Upstream {
    Upstream {
        reason: Some(lines::one_line(reason)),
        ..Upstream::with_status(status)
    }
}

/// Takes the URL and the commit out of free text. With neither, the text itself stands as the URL.
fn with_reference(status: Status, text: &str) -> Upstream {
    let mut upstream = Upstream::with_status(status);
    upstream.url = find_url(text).map(str::to_owned);
    // What is only submitted has no commit upstream yet.
    if status != Status::Submitted {
        upstream.commit = find_commit(text).map(str::to_owned);
    }

    if upstream.url.is_none() && upstream.commit.is_none() {
        upstream.url = Some(lines::one_line(text));
    }
    upstream
}

fn find_url(text: &str) -> Option<&str> {
    text.split([' ', ',', '\n', '[', ']', '<', '>'])
        .find(|word| word.contains("://"))
}

/// Finds a hash. A short one could be any number, so it must stand alone or be called a commit.
fn find_commit(text: &str) -> Option<&str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| is_hash(word))
        .find(|hash| hash.len() == 40 || *hash == text || text.contains("commit"))
}

/// The `Upstream-Status` line that reads back as this status.
pub fn status_line(upstream: &Upstream) -> Option<String> {
    let reference = upstream.reference();
    let reason = lines::one_line(upstream.reason.as_deref().unwrap_or_default());

    let value = match upstream.status {
        Status::Unknown => return None,
        Status::Candidate => "Pending".to_owned(),
        Status::Local => format!("Inappropriate [{reason}]"),
        Status::Rejected => format!("Denied [{reason}]"),
        Status::Submitted => format!("Submitted [{reference}]"),
        Status::Merged => format!("Accepted [{reference}]"),
        Status::Backport => format!("Backport [{reference}]"),
    };
    Some(format!("Upstream-Status: {value}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_map_to_statuses_and_back() {
        let cases = [
            ("Forwarded: no", Status::Candidate),
            ("Forwarded: not-needed", Status::Local),
            ("Forwarded: https://example.org/pull/4", Status::Submitted),
            (
                "Origin: backport, https://example.org/commit/0123abcd\nForwarded: not-needed",
                Status::Backport,
            ),
            ("Applied-Upstream: 1.2, commit:0123abcd", Status::Merged),
            ("Origin: vendor", Status::Unknown),
            ("Upstream-Status: Pending", Status::Candidate),
            ("Upstream-Status: Inappropriate [packaging]", Status::Local),
            ("Upstream-Status: Denied", Status::Rejected),
        ];
        for (fields, status) in cases {
            let text = format!("Description: Title\n More.\n{fields}\n");
            let header = PatchHeader::read(text.as_bytes());
            assert_eq!(header.title.as_deref(), Some("Title"), "{fields}");
            assert_eq!(header.upstream.status, status, "{fields}");

            let line = status_line(&header.upstream).unwrap_or_default();
            let read_back = PatchHeader::read(line.as_bytes());
            assert_eq!(read_back.upstream, header.upstream, "{line}");
        }
    }
}
