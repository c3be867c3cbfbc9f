//! The filters as the first release had them. They serve only to recognise a page that it wrote.

use pulldown_cmark::{Event, Tag};

use super::blocks::escape;
use super::parse::parser;
use crate::text::lines::one_line;

pub fn prose(text: &str) -> String {
    let mut escaped = escape(text.trim_end().trim_start_matches('\n'), &['<']);

    let fences = text
        .lines()
        .filter(|line| line.trim_start().starts_with("```"));
    if fences.count() % 2 == 1 {
        escaped.push_str("\n```");
    }
    escaped
}

pub fn inline(text: &str) -> String {
    // The prefix keeps a leading `#` or fence from being read as a block.
    const PREFIX: &str = "x ";

    let escaped = escape(&format!("{PREFIX}{}", one_line(text)), &['<', '*', '[']);
    escaped[PREFIX.len()..].to_owned()
}

pub fn cell(text: &str) -> String {
    inline(text).replace('|', "\\|")
}

pub fn code(text: &str) -> String {
    if text.trim().is_empty() {
        return "``".to_owned();
    }
    super::code::code(text)
}

pub fn starts_with_paragraph(text: &str) -> bool {
    matches!(parser(text).next(), Some(Event::Start(Tag::Paragraph)))
}
