//! Patches as `git format-patch` writes them.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use itertools::Itertools;
use regex::Regex;

use super::authors::Author;
use crate::diagnostic::Result;
use crate::patch::unified;
use crate::text::fixed_regex;
use crate::text::lines::{one_line, printable};
use crate::tree::Delta;

/// A first line of a body that `git am` would take for a header.
static BODY_HEADER: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"^(?:(?i:From|Subject|Date):|\[PATCH|>From\s)"));

/// A line that would start the next mail, or that `git am` or `patch` would take for a part of
/// the diff. `patch` also finds a diff that is indented, and one in the oldest form, as in `3c3`.
static NOT_PROSE: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(concat!(
        r"^From .*\d.:\d\d|",
        r"^[\sX]*(?:---|diff -|Index:|Prereq:|@@ -|\+\+\+ |\*\*\* |\d[\d,]*[acd][\d,]*$)"
    ))
});

/// Dashes and scissors, with the gaps after them.
static PERFORATION: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"(?:(?:-|>[8%]|[8%]<)\s*)+"));

/// A line such as `Signed-off-by: A`.
static TRAILER: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"^[A-Za-z-]+: "));

/// The bytes that make a line of 76 characters in base64, the longest that MIME allows.
const BASE64_LINE_BYTES: usize = 57;

/// The characters in one encoded word. At four bytes each, they still fit its limit of 75.
const ENCODED_WORD_CHARACTERS: usize = 11;

/// The tool that is to apply a mail.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MailReader {
    /// `git am`, which decodes a body in base64.
    Git,
    /// `git am -k`, which also leaves the subject as it is.
    GitKeepingSubject,
    /// `patch` or quilt, which take the body as it stands.
    Patch,
}

impl MailReader {
    /// The form of `git am` that gives every one of these titles to its commit. Without `-k` it
    /// drops a leading `[tag]`, `Re:` or colon.
    pub fn git_for<'a>(titles: impl IntoIterator<Item = &'a str>) -> Self {
        let loses_its_start = |title: &str| {
            let title = one_line(title).to_lowercase();
            title.starts_with(['[', ':']) || title.starts_with("re:")
        };
        if titles.into_iter().any(loses_its_start) {
            Self::GitKeepingSubject
        } else {
            Self::Git
        }
    }

    pub fn command(self) -> &'static str {
        match self {
            Self::Git => "git am",
            Self::GitKeepingSubject => "git am -k",
            Self::Patch => "patch -p1",
        }
    }
}

/// One change, with what becomes its commit's message.
pub struct Mail<'a> {
    pub author: &'a str,
    pub date: &'a str,
    pub title: &'a str,
    pub message: &'a str,
    pub delta: &'a Delta,
    /// It counts from 1, and goes up when the change is sent anew.
    pub version: usize,
}

impl Mail<'_> {
    pub fn to_bytes(&self, reader: MailReader) -> Result<Vec<u8>> {
        let authors = Author::list(self.author);
        let message = with_co_authors(quote_message(self.message), &authors[1..]);
        let mut body = message.into_bytes();
        body.extend_from_slice(b"---\n");
        body.extend(unified::write(self.delta)?);

        // Splitting a mailbox drops each CR, unless it is encoded.
        let mut transfer_encoding = "8bit";
        if reader != MailReader::Patch && body.contains(&b'\r') {
            transfer_encoding = "base64";
            body = base64_lines(&body).into_bytes();
        }

        let mut mail = self
            .headers(&authors[0], reader, transfer_encoding)
            .into_bytes();
        mail.extend(body);
        Ok(mail)
    }

    /// The headers, with the empty line that ends them.
    fn headers(&self, author: &Author, reader: MailReader, transfer_encoding: &str) -> String {
        let no_commit = "0".repeat(40);
        let from = format!("{} <{}>", display_name(&author.name), author.address());
        let date = self.date;
        let subject = header_text(&one_line(self.title));
        let tag = match reader {
            MailReader::GitKeepingSubject => String::new(),
            MailReader::Git | MailReader::Patch if self.version == 1 => "[PATCH] ".to_owned(),
            MailReader::Git | MailReader::Patch => format!("[PATCH v{}] ", self.version),
        };
        format!(
            "From {no_commit} Mon Sep 17 00:00:00 2001\n\
             From: {from}\n\
             Date: {date}\n\
             Subject: {tag}{subject}\n\
             MIME-Version: 1.0\n\
             Content-Type: text/plain; charset=UTF-8\n\
             Content-Transfer-Encoding: {transfer_encoding}\n\n"
        )
    }
}

/// Puts `> ` before each line of a message that a tool would not take for prose.
fn quote_message(message: &str) -> String {
    let message = printable(&message.replace("\r\n", "\n").replace('\r', "\n"));
    let lines = message.trim_end().lines().map(str::trim_end);

    let mut quoted = String::new();
    for (index, line) in lines.skip_while(|line| line.is_empty()).enumerate() {
        if (index == 0 && BODY_HEADER.is_match(line)) || NOT_PROSE.is_match(line) {
            quoted += &without_scissors(&format!("> {line}"));
        } else {
            quoted += &without_scissors(line);
        }
        quoted.push('\n');
    }
    quoted
}

/// Names further authors in trailers, since a commit has only one author.
fn with_co_authors(mut message: String, others: &[Author]) -> String {
    for author in others {
        let trailer = format!("Co-authored-by: {} <{}>\n", author.name, author.address());
        if message.contains(&trailer) {
            continue;
        }

        // Git looks for trailers only in a last paragraph of their own.
        let last_paragraph = message.rsplit("\n\n").next().unwrap_or_default();
        if !last_paragraph.lines().all(|line| TRAILER.is_match(line)) {
            message.push('\n');
        }
        message += &trailer;
    }
    message
}

/// Opens the scissors in a line such as `-- >8 --`. With `mailinfo.scissors` set, `git am` drops
/// all that stands above a line of which a third is perforation, quoted or not.
fn without_scissors(line: &str) -> String {
    let perforation: usize = PERFORATION.find_iter(line).map(|run| run.len()).sum();
    if 3 * perforation < line.trim().len() {
        return line.to_owned();
    }
    line.replace(">8", "> 8")
        .replace("8<", "8 <")
        .replace(">%", "> %")
        .replace("%<", "% <")
}

fn base64_lines(bytes: &[u8]) -> String {
    let mut encoded = String::new();
    for chunk in bytes.chunks(BASE64_LINE_BYTES) {
        STANDARD.encode_string(chunk, &mut encoded);
        encoded.push('\n');
    }
    encoded
}

/// Quotes or encodes a person's name as a header needs it.
fn display_name(name: &str) -> String {
    let name = name.trim_matches('"');
    let has_special = name.contains(|c: char| "()[]:;@\\,.\"".contains(c));
    if name.is_ascii() && has_special {
        let escaped = name.replace('\\', "\\\\").replace('"', "\\\"");
        format!("\"{escaped}\"")
    } else {
        header_text(name)
    }
}

/// Writes text as RFC 2047 words, unless it is ASCII that cannot be taken for such a word.
fn header_text(text: &str) -> String {
    if text.is_ascii() && !text.contains("=?") {
        return text.to_owned();
    }

    let characters: Vec<char> = text.chars().collect();
    characters
        .chunks(ENCODED_WORD_CHARACTERS)
        .map(String::from_iter)
        .map(|word| format!("=?UTF-8?B?{}?=", STANDARD.encode(word)))
        .join("\n ")
}
