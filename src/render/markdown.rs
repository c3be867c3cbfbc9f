//! Keeps a record's text from becoming markup that its author did not mean.

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::text::lines::one_line;

/// Escapes `signs` wherever they are not code. A link in angle brackets stays one.
fn escape(text: &str, signs: &[char]) -> String {
    let is_literal = |event: &Event<'_>| {
        matches!(
            event,
            Event::Code(_)
                | Event::Start(
                    Tag::CodeBlock(_)
                        | Tag::Link {
                            link_type: pulldown_cmark::LinkType::Autolink,
                            ..
                        }
                )
        )
    };
    // With every `<` out of the way, the parser sees the code spans that the escaped text will have.
    let masked = text.replace('<', "(");
    let spans = |text: &str| {
        Parser::new_ext(text, Options::ENABLE_TABLES)
            .into_offset_iter()
            .filter(|(event, _)| is_literal(event))
            .map(|(_, span)| span)
            .collect::<Vec<_>>()
    };
    let mut literal = spans(&masked);
    literal.extend(
        spans(text)
            .into_iter()
            .filter(|span| text[span.clone()].starts_with("<http")),
    );
    let mut escaped = String::with_capacity(text.len());
    let mut after_backslash = false;
    for (at, sign) in text.char_indices() {
        if signs.contains(&sign)
            && !after_backslash
            && !literal.iter().any(|span| span.contains(&at))
        {
            escaped.push('\\');
        }
        after_backslash = sign == '\\' && !after_backslash;
        escaped.push(sign);
    }
    escaped
}

/// Markdown without HTML.
pub fn prose(text: &str) -> String {
    let is_fence_open = text
        .lines()
        .filter(|line| line.trim_start().starts_with("```"))
        .count()
        % 2
        == 1;
    escape(text.trim_end().trim_start_matches('\n'), &['<'])
        + if is_fence_open { "\n```" } else { "" }
}

/// One line, in which only code spans are markup.
pub fn inline(text: &str) -> String {
    // The prefix keeps a leading `#` or fence from being read as a block.
    escape(&format!("x {}", one_line(text)), &['<', '*', '['])[2..].to_owned()
}

pub fn cell(text: &str) -> String {
    inline(text).replace('|', "\\|")
}

pub fn code(text: &str) -> String {
    let text = text.replace(['\n', '\r'], " ");
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    let padding = if text.contains('`') { " " } else { "" };
    format!("{fence}{padding}{}{padding}{fence}", text.trim())
}

/// With a full stop, unless it ends in one or the like.
pub fn sentence(text: &str) -> String {
    let text = text.trim_end();
    if text.ends_with(['.', '!', '?']) {
        text.to_owned()
    } else {
        format!("{text}.")
    }
}

pub fn starts_with_paragraph(text: &str) -> bool {
    matches!(
        Parser::new_ext(text, Options::ENABLE_TABLES).next(),
        Some(Event::Start(Tag::Paragraph))
    )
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
