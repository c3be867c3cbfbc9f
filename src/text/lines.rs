//! Lines and their ends.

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
