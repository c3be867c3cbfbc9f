//! Finds the lines of a text, and the way around them.

use itertools::Itertools;
use memchr::{memchr, memchr_iter, memrchr};

use super::line_end;

/// The lines of a text, each with its newline.
pub fn split(text: &[u8]) -> Vec<&[u8]> {
    let mut lines = Vec::new();
    let mut start = 0;
    for newline in memchr_iter(b'\n', text) {
        lines.push(&text[start..=newline]);
        start = newline + 1;
    }
    if start < text.len() {
        lines.push(&text[start..]);
    }
    lines
}

/// The number, from 1, of the line that holds `offset`.
pub fn number_at(text: &[u8], offset: usize) -> usize {
    count_newlines(&text[..offset]) + 1
}

pub fn count_newlines(text: &[u8]) -> usize {
    memchr_iter(b'\n', text).count()
}

/// The offset of the first byte of the line that holds `offset`.
pub fn start_of_line(text: &[u8], offset: usize) -> usize {
    memrchr(b'\n', &text[..offset]).map_or(0, |at| at + 1)
}

/// The offset just past the newline of the line that holds `offset`.
pub fn end_of_line(text: &[u8], offset: usize) -> usize {
    memchr(b'\n', &text[offset..]).map_or(text.len(), |at| offset + at + 1)
}

/// The offset at which the line that holds `offset` stops, before its line end.
pub fn end_of_content(text: &[u8], offset: usize) -> usize {
    offset + line_end::chomp(&text[offset..end_of_line(text, offset)]).len()
}

/// The spaces and tabs that start the line that holds `offset`.
pub fn indentation(text: &[u8], offset: usize) -> &[u8] {
    let line = &text[start_of_line(text, offset)..];
    let width = line.iter().take_while(|byte| is_space(**byte)).count();
    &line[..width]
}

/// Whether only white space stands before `offset` on its line.
pub fn starts_its_line(text: &[u8], offset: usize) -> bool {
    text[..offset]
        .iter()
        .rev()
        .take_while(|byte| **byte != b'\n')
        .all(u8::is_ascii_whitespace)
}

/// Whether only white space stands from `offset` to the end of its line.
pub fn ends_its_line(text: &[u8], offset: usize) -> bool {
    is_blank(&text[offset..end_of_line(text, offset)])
}

/// Whether only white space with one line break lies between `end` and `start`.
pub fn on_next_line(text: &[u8], end: usize, start: usize) -> bool {
    text.get(end..start)
        .is_some_and(|gap| is_blank(gap) && count_newlines(gap) == 1)
}

/// Whether a byte is white space within a line.
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub fn is_blank(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_whitespace)
}

/// Whether a line says something, unlike a blank one or a lone `}`.
pub fn has_word(line: &[u8]) -> bool {
    line.iter().any(is_letter)
}

/// The words of a line. Each sign is a word of its own.
pub fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.chunk_by(|a, b| is_letter(a) && is_letter(b))
        .filter(|word| !is_blank(word))
}

fn is_letter(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii()
}

/// Whether git would call the content binary: it has a NUL byte near its start.
pub fn is_binary(text: &[u8]) -> bool {
    const SEARCHED_BYTES: usize = 8000;

    memchr(0, &text[..text.len().min(SEARCHED_BYTES)]).is_some()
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

/// The words of a text on one line, without control characters.
pub fn one_line(text: &str) -> String {
    text.split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .join(" ")
}

/// Replaces control characters, since a record's text must not drive the terminal.
pub fn printable(text: &str) -> String {
    let is_unsafe = |c: char| c.is_control() && c != '\n' && c != '\t';
    text.replace(is_unsafe, "\u{fffd}")
}
