//! Patches as `git format-patch` writes them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use itertools::Itertools;

use crate::diagnostic::Result;
use crate::patch::unified;
use crate::text::lines::one_line;
use crate::tree::Delta;

/// The starts of a body's first line that `git am` would take for a header.
const HEADER_STARTS: &[&str] = &["From:", "Subject:", "Date:", "[PATCH"];

/// The starts of a line that `git am` or `patch` would take for a part of the diff.
const DIFF_STARTS: &[&str] = &["---", "diff -", "Index: ", "@@ -", "+++ ", "*** "];

/// The bytes that make a line of 76 characters in base64, the longest that MIME allows.
const BASE64_LINE_BYTES: usize = 57;

/// The characters in one encoded word. At four bytes each, they still fit its limit of 75.
const ENCODED_WORD_CHARACTERS: usize = 11;

/// The tool that is to apply a mail.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MailReader {
    /// `git am`, which decodes a body in base64.
    Git,
    /// `patch` or quilt, which take the body as it stands.
    Patch,
}

/// One change, with what becomes its commit's message.
pub struct Mail<'a> {
    pub author: &'a str,
    pub date: &'a str,
    pub title: &'a str,
    pub message: &'a str,
    pub delta: &'a Delta,
}

impl Mail<'_> {
    pub fn to_bytes(&self, reader: MailReader) -> Result<Vec<u8>> {
        let mut body = quote_message(self.message).into_bytes();
        body.extend_from_slice(b"---\n");
        body.extend(unified::write(self.delta)?);

        // Splitting a mailbox drops each CR, unless it is encoded.
        let mut transfer_encoding = "8bit";
        if reader == MailReader::Git && body.contains(&b'\r') {
            transfer_encoding = "base64";
            body = base64_lines(&body).into_bytes();
        }

        let mut mail = self.headers(transfer_encoding).into_bytes();
        mail.extend(body);
        Ok(mail)
    }

    /// The headers, with the empty line that ends them.
    fn headers(&self, transfer_encoding: &str) -> String {
        let no_commit = "0".repeat(40);
        let from = mailbox(self.author);
        let date = self.date;
        let subject = header_text(&one_line(self.title));
        format!(
            "From {no_commit} Mon Sep 17 00:00:00 2001\n\
             From: {from}\n\
             Date: {date}\n\
             Subject: [PATCH] {subject}\n\
             MIME-Version: 1.0\n\
             Content-Type: text/plain; charset=UTF-8\n\
             Content-Transfer-Encoding: {transfer_encoding}\n\n"
        )
    }
}

/// Puts `> ` before each line of a message that a tool would not take for prose.
fn quote_message(message: &str) -> String {
    let mut quoted = String::new();
    for (index, line) in message.trim().lines().enumerate() {
        let looks_like_header = index == 0 && starts_with_any(line, HEADER_STARTS);
        if looks_like_header || starts_with_any(line.trim_start(), DIFF_STARTS) {
            quoted.push_str("> ");
        }
        quoted.push_str(line.trim_end());
        quoted.push('\n');
    }
    quoted
}

fn starts_with_any(line: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| line.starts_with(start))
}

fn base64_lines(bytes: &[u8]) -> String {
    let mut encoded = String::new();
    for chunk in bytes.chunks(BASE64_LINE_BYTES) {
        STANDARD.encode_string(chunk, &mut encoded);
        encoded.push('\n');
    }
    encoded
}

/// Writes an author as `Name <address>`, and makes up whichever of the two is missing.
fn mailbox(author: &str) -> String {
    let author = one_line(author);
    if let Some((name, rest)) = author.split_once('<')
        && let Some((address, _)) = rest.split_once('>')
    {
        return format!("{} <{address}>", display_name(name.trim()));
    }
    if let Some((user, _)) = author.split_once('@')
        && !author.contains(' ')
    {
        return format!("{} <{author}>", display_name(user));
    }
    format!("{} <unknown@example.invalid>", display_name(&author))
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
