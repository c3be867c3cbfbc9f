//! Undoes what mail does to a patch.

use std::borrow::Cow;

use mailparse::{MailHeaderMap, ParsedMail};

use crate::diagnostic::{Diagnostic, Result};
use crate::text::encoding;
use crate::text::line_end::{self, LineEnd};
use crate::text::lines;

/// The line with which git starts each message of a mailbox.
pub fn starts_message(line: &[u8]) -> bool {
    line.starts_with(b"From ") && line_end::chomp(line).ends_with(b" Mon Sep 17 00:00:00 2001")
}

/// Decodes quoted-printable, base64 and attachments. Any other text passes unchanged.
pub fn decode<'a>(name: &str, text: &'a [u8]) -> Result<Cow<'a, [u8]>> {
    let mut starts: Vec<usize> = memchr::memmem::find_iter(text, b"\nFrom ")
        .map(|at| at + 1)
        .collect();
    starts.retain(|at| starts_message(&text[*at..lines::end_of_line(text, *at)]));
    let bounds = [&[0], &starts[..], &[text.len()]].concat();
    let messages: Vec<&[u8]> = bounds
        .windows(2)
        .map(|pair| &text[pair[0]..pair[1]])
        .collect();
    if !messages.iter().any(|message| is_encoded(message)) {
        return Ok(text.into());
    }
    let mut decoded = Vec::new();
    for message in messages {
        if is_encoded(message) {
            decode_message(message, &mut decoded).map_err(|error| error.in_file(name))?;
        } else {
            decoded.extend_from_slice(message);
        }
    }
    Ok(decoded.into())
}

fn is_encoded(message: &[u8]) -> bool {
    let mut headers = message.split(|byte| *byte == b'\n').take_while(|line| {
        !lines::is_blank(line) && !line.starts_with(b"diff ") && !line.starts_with(b"--- ")
    });
    headers.any(|line| {
        let line = encoding::lossy(line).to_lowercase();
        let says = |key: &str, values: &[&str]| {
            line.starts_with(key) && values.iter().any(|value| line.contains(value))
        };
        says(
            "content-transfer-encoding:",
            &["quoted-printable", "base64"],
        ) || says("content-type:", &["multipart/", "flowed"])
    })
}

fn decode_message(message: &[u8], decoded: &mut Vec<u8>) -> Result<()> {
    const MOST_PARTS: usize = 100;
    let unreadable = |why: String| {
        Diagnostic::invalid(format!("the mail cannot be decoded: {why}"))
            .help("save the patch itself")
    };
    let (envelope, message) = message.split_at(if message.starts_with(b"From ") {
        lines::end_of_line(message, 0)
    } else {
        0
    });
    if memchr::memmem::find_iter(&message.to_ascii_lowercase(), b"multipart/").count() > MOST_PARTS
    {
        return Err(unreadable(format!("it has more than {MOST_PARTS} parts")));
    }
    let mail = mailparse::parse_mail(message).map_err(|error| unreadable(error.to_string()))?;
    decoded.extend_from_slice(envelope);
    for key in ["From", "Date", "Subject"] {
        decoded.extend(
            mail.headers
                .get_first_value(key)
                .iter()
                .flat_map(|value| format!("{key}: {value}\n").into_bytes()),
        );
    }
    for part in mail
        .parts()
        .filter(|part| part.subparts.is_empty() && part.ctype.mimetype != "text/html")
    {
        let mut body = part
            .get_body_raw()
            .map_err(|error| unreadable(error.to_string()))?;
        if part
            .headers
            .get_first_value("Content-Transfer-Encoding")
            .is_some_and(|name| name.eq_ignore_ascii_case("quoted-printable"))
        {
            // The decoder ends every line as mail does.
            body = LineEnd::Lf.convert(&body);
        }
        if is_flowed(part) && memchr::memmem::find(&body, b"\n@@ -").is_some() {
            return Err(Diagnostic::invalid(
                "the mail was sent as format=flowed, which changes the white space of a patch",
            )
            .help("ask for the patch as an attachment, or from `git send-email`"));
        }
        decoded.push(b'\n');
        decoded.extend(body);
    }
    Ok(())
}

fn is_flowed(part: &ParsedMail<'_>) -> bool {
    part.ctype
        .params
        .get("format")
        .is_some_and(|format| format.eq_ignore_ascii_case("flowed"))
}
