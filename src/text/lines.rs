//! Lines and their ends.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memrchr};

/// Each line with its newline.
pub fn split(text: &[u8]) -> Vec<&[u8]> {
    let mut start = 0;
    let mut lines: Vec<&[u8]> = memchr_iter(b'\n', text)
        .map(|end| &text[std::mem::replace(&mut start, end + 1)..=end])
        .collect();
    if start < text.len() {
        lines.push(&text[start..]);
    }
    lines
}

pub fn chomp(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}

/// The number, from 1, of the line that holds `offset`.
pub fn number_at(text: &[u8], offset: usize) -> usize {
    memchr_iter(b'\n', &text[..offset]).count() + 1
}

pub fn start_of_line(text: &[u8], offset: usize) -> usize {
    memrchr(b'\n', &text[..offset]).map_or(0, |at| at + 1)
}

/// The offset just past the newline of the line that holds `offset`.
pub fn end_of_line(text: &[u8], offset: usize) -> usize {
    memchr(b'\n', &text[offset..]).map_or(text.len(), |at| offset + at + 1)
}

pub fn is_blank(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_whitespace)
}

/// Git's test.
pub fn is_binary(text: &[u8]) -> bool {
    memchr(0, &text[..text.len().min(8000)]).is_some()
}

/// Whether there are line ends, and all of them are CRLF.
pub fn is_crlf(text: &[u8]) -> bool {
    let mut newlines = memchr_iter(b'\n', text).peekable();
    newlines.peek().is_some() && newlines.all(|at| text[..at].ends_with(b"\r"))
}

/// The line end in use at `offset`.
pub fn newline_at(text: &[u8], offset: usize) -> &'static str {
    let end = memchr(b'\n', &text[offset..])
        .map(|at| offset + at)
        .or_else(|| memrchr(b'\n', text));
    if end.is_some_and(|end| text[..end].ends_with(b"\r")) {
        "\r\n"
    } else {
        "\n"
    }
}

pub fn with_newline(text: &[u8], newline: &str) -> Vec<u8> {
    let mut result = Vec::with_capacity(text.len());
    for line in split(text) {
        if line.ends_with(b"\n") {
            result.extend_from_slice(chomp(line));
            result.extend_from_slice(newline.as_bytes());
        } else {
            result.extend_from_slice(line);
        }
    }
    result
}

/// Undoes what autocrlf or a Windows editor does. Mixed line ends are meant, and stay.
pub fn undo_crlf(text: &[u8]) -> Cow<'_, [u8]> {
    if is_crlf(text) {
        with_newline(text, "\n").into()
    } else {
        text.into()
    }
}

/// Fills lines up to `width` characters.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.chars().count() + 1 + word.chars().count() <= width => {
                line.push(' ');
                line.push_str(word);
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

pub fn one_line(text: &str) -> String {
    text.split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}
