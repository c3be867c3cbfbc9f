//! Undoes what mail does to a patch.

use std::borrow::Cow;
use std::fmt::Display;

use bstr::ByteSlice;
use mailparse::{MailHeaderMap, ParsedMail};

use crate::diagnostic::{Diagnostic, Result};
use crate::text::line_end::{self, LineEnd};
use crate::text::{encoding, lines};

/// Whether this is the line with which git starts each message of a mailbox.
pub fn starts_message(line: &[u8]) -> bool {
    line.starts_with(b"From ") && line_end::chomp(line).ends_with(b" Mon Sep 17 00:00:00 2001")
}

/// Decodes quoted-printable, base64 and attachments. Any other text passes unchanged.
pub fn decode(text: &[u8]) -> Result<Cow<'_, [u8]>> {
    let messages = split_mailbox(text);
    if !messages.iter().any(|message| is_encoded(message)) {
        return Ok(text.into());
    }

    let mut decoded = Vec::new();
    for message in messages {
        if is_encoded(message) {
            decoded.extend(decode_message(message)?);
        } else {
            decoded.extend_from_slice(message);
        }
    }
    Ok(decoded.into())
}

/// The messages of a mailbox. Any other text is one message.
pub fn split_mailbox(text: &[u8]) -> Vec<&[u8]> {
    let mut messages = Vec::new();
    let mut start = 0;
    for newline in text.find_iter("\nFrom ") {
        let next = newline + 1;
        if starts_message(&text[next..lines::end_of_line(text, next)]) {
            messages.push(&text[start..next]);
            start = next;
        }
    }
    messages.push(&text[start..]);
    messages
}

/// Whether a header of the message says that its body is not the plain text.
fn is_encoded(message: &[u8]) -> bool {
    for line in message.lines() {
        if lines::is_blank(line) || line.starts_with(b"diff ") || line.starts_with(b"--- ") {
            break;
        }

        let header = encoding::lossy(line).to_lowercase();
        let signs = match header.split_once(':') {
            Some(("content-transfer-encoding", _)) => ["quoted-printable", "base64"],
            Some(("content-type", _)) => ["multipart/", "flowed"],
            _ => continue,
        };
        if signs.iter().any(|sign| header.contains(sign)) {
            return true;
        }
    }
    false
}

/// The message as plain text: its `From ` line, the headers that describe a commit, and each part.
fn decode_message(message: &[u8]) -> Result<Vec<u8>> {
    const MOST_PARTS: usize = 100;

    let envelope_length = if message.starts_with(b"From ") {
        lines::end_of_line(message, 0)
    } else {
        0
    };
    let (envelope, message) = message.split_at(envelope_length);

    // The parser recurses into each nested part.
    if message.to_ascii_lowercase().find_iter("multipart/").count() > MOST_PARTS {
        return Err(undecodable(format!("it has more than {MOST_PARTS} parts")));
    }
    let mail = mailparse::parse_mail(message).map_err(undecodable)?;

    let is_plain =
        |part: &&ParsedMail<'_>| part.subparts.is_empty() && part.ctype.mimetype != "text/html";
    let parts: Vec<&ParsedMail<'_>> = mail.parts().filter(is_plain).collect();

    // The text keeps its bytes, since the diff needs them. So the headers stay encoded, and one of
    // them says what the bytes mean.
    let mut decoded = envelope.to_vec();
    for key in ["From", "Date", "Subject"] {
        if let Some(header) = mail.headers.get_first_header(key) {
            let value = LineEnd::Lf.convert(header.get_value_raw());
            decoded.extend([key.as_bytes(), b": ", &value, b"\n"].concat());
        }
    }
    if let Some(charset) = parts.first().and_then(|it| it.ctype.params.get("charset")) {
        decoded.extend(format!("Content-Type: text/plain; charset={charset}\n").bytes());
    }
    for part in parts {
        decoded.push(b'\n');
        decoded.extend(decode_part(part)?);
    }
    Ok(decoded)
}

fn decode_part(part: &ParsedMail<'_>) -> Result<Vec<u8>> {
    let mut body = part.get_body_raw().map_err(undecodable)?;
    let transfer_encoding = part.headers.get_first_value("Content-Transfer-Encoding");
    if transfer_encoding.is_some_and(|name| name.eq_ignore_ascii_case("quoted-printable")) {
        // The decoder ends every line as mail does.
        body = LineEnd::Lf.convert(&body);
    }

    let format = part.ctype.params.get("format");
    let is_flowed = format.is_some_and(|format| format.eq_ignore_ascii_case("flowed"));
    if is_flowed && body.contains_str("\n@@ -") {
        let message =
            "the mail was sent as format=flowed, which changes the white space of a patch";
        return Err(Diagnostic::invalid(message)
            .help("ask for the patch as an attachment, or from `git send-email`"));
    }
    Ok(body)
}

fn undecodable(cause: impl Display) -> Diagnostic {
    Diagnostic::invalid(format!("the mail cannot be decoded: {cause}"))
        .help("save the patch itself")
}
