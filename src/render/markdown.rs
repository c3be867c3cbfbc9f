//! Keeps a record's text from becoming markup that its author did not mean.

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};

use crate::text::lines::one_line;

/// Keeps Markdown as it is, but escapes HTML and closes a code fence that was left open.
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

/// Puts text on one line, in which only code spans are markup.
pub fn inline(text: &str) -> String {
    // The prefix keeps a leading `#` or fence from being read as a block.
    const PREFIX: &str = "x ";

    let escaped = escape(&format!("{PREFIX}{}", one_line(text)), &['<', '*', '[']);
    escaped[PREFIX.len()..].to_owned()
}

/// Makes text fit for a cell of a table.
pub fn cell(text: &str) -> String {
    inline(text).replace('|', "\\|")
}

/// Makes text a code span, with more backticks around it than any run inside it.
pub fn code(text: &str) -> String {
    let text = text.replace(['\n', '\r'], " ");
    let longest_run = most_backticks(&text);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 { " " } else { "" };
    format!("{fence}{padding}{}{padding}{fence}", text.trim())
}

/// Makes text a code block in this language, with a fence that nothing inside it can close.
pub fn fenced(text: &str, language: &str) -> String {
    let fence = "`".repeat(most_backticks(text).max(2) + 1);
    format!(
        "{fence}{language}\n{}\n{fence}",
        text.trim_end_matches('\n')
    )
}

/// The length of the longest run of backticks.
fn most_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// Adds a full stop, unless the text ends in one or the like.
pub fn sentence(text: &str) -> String {
    let text = text.trim_end();
    if text.ends_with(['.', '!', '?']) {
        text.to_owned()
    } else {
        format!("{text}.")
    }
}

/// Whether the text can go on in a line that has begun, as a list or a code block cannot.
pub fn starts_with_paragraph(text: &str) -> bool {
    matches!(parser(text).next(), Some(Event::Start(Tag::Paragraph)))
}

fn parser(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES)
}

/// Escapes `signs` wherever they are not code. A link in angle brackets stays one.
fn escape(text: &str, signs: &[char]) -> String {
    let untouched = spans_to_keep(text);
    let is_untouched = |offset: usize| untouched.iter().any(|span| span.contains(&offset));

    let mut escaped = String::with_capacity(text.len());
    let mut is_already_escaped = false;
    for (offset, character) in text.char_indices() {
        if signs.contains(&character) && !is_already_escaped && !is_untouched(offset) {
            escaped.push('\\');
        }
        escaped.push(character);
        is_already_escaped = character == '\\' && !is_already_escaped;
    }
    escaped
}

/// The code and the web links of a text, in which a backslash would show.
fn spans_to_keep(text: &str) -> Vec<Range<usize>> {
    // With every `<` out of the way, the parser sees the code that the escaped text will have.
    let without_html = text.replace('<', "(");
    let code = literal_spans(&without_html);
    let links = literal_spans(text).filter(|span| text[span.clone()].starts_with("<http"));
    code.chain(links).collect()
}

fn literal_spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    parser(text)
        .into_offset_iter()
        .filter(|(event, _)| is_literal(event))
        .map(|(_, span)| span)
}

fn is_literal(event: &Event<'_>) -> bool {
    match event {
        Event::Code(_) | Event::Start(Tag::CodeBlock(_)) => true,
        Event::Start(Tag::Link { link_type, .. }) => *link_type == LinkType::Autolink,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_escaped_outside_code() {
        assert_eq!(
            cell("a|b <i>\n`v<T> *p` **x**"),
            r"a\|b \<i> `v<T> *p` \*\*x\*\*"
        );
        assert_eq!(
            prose("<script>\n`a<b`\n\n```\n<c>\n```\n"),
            "\\<script>\n`a<b`\n\n```\n<c>\n```"
        );
        assert_eq!(code("a`b"), "`` a`b ``");
    }
}
