//! Rationales and notes: Markdown of their author's, which must not reach beyond its own end.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use pulldown_cmark::{CodeBlockKind, Event, LinkType, Tag, TagEnd};
use regex::Regex;

use super::parse::parser;
use super::references::without_definitions;
use crate::text::fixed_regex;

/// The start of what GitHub takes for a link. The group is the sign that makes it one.
static BARE_ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"(?i:https?|ftp)(:)//|www(\.)"));

/// The definition of one of GitHub's footnotes. The group is its first sign.
static FOOTNOTE: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"(?m)^[ >]*(\[)\^[^\]\s]+\]:"));

/// Keeps Markdown as it is, but escapes HTML, closes a code fence that was left open, and leaves
/// no definition that would hold for the rest of the page.
pub fn prose(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let text = without_leading_tabs(text.trim_end().trim_start_matches('\n'));

    // Escaped HTML can bring a fence to light, and an escaped fence can bring HTML to light.
    let mut shown = text;
    loop {
        let safer = escape(&without_definitions(&shown), &['<']);
        let safer = escape_extensions(&closed(&safer));
        if safer == shown {
            return shown;
        }
        shown = safer;
    }
}

/// Keeps Markdown and HTML as they are, but for a block that would swallow the rest of the page.
pub fn closed(text: &str) -> String {
    let mut text = text.to_owned();
    while let Some(start) = open_block(&text) {
        let line = text[start..].lines().next().unwrap_or_default();
        let sign = line.chars().next().unwrap_or_default();
        let (opening, language) = line.split_at(line.len() - line.trim_start_matches(sign).len());

        let is_name = |c: char| c.is_alphanumeric() || "+#-_,.".contains(c);
        if sign != '<' && language.trim().chars().all(is_name) {
            return format!("{text}\n{opening}");
        }
        // This is no fence, but text such as the `~~~^~~` that a compiler puts under a line.
        let escaped = format!("\\{sign}").repeat(opening.len());
        text.replace_range(start..start + opening.len(), &escaped);
    }
    text
}

/// Whether the text can go on in a line that has begun, as a list or a code block cannot.
pub fn starts_with_paragraph(text: &str) -> bool {
    let shown = prose(text);
    let Some((first, span)) = parser(&shown).into_offset_iter().next() else {
        return false;
    };
    // The definition of a link gives no event, and shows only by the room that it takes.
    first == Event::Start(Tag::Paragraph) && shown[..span.start].trim_matches(' ').is_empty()
}

/// Whether a sentence can be added to the text's last line.
pub fn ends_with_paragraph(text: &str) -> bool {
    let continued = format!("{} more", prose(text).trim_end());
    let mut last_two = parser(&continued).tail(2);
    matches!(
        (last_two.next(), last_two.next()),
        (Some(Event::Text(end)), Some(Event::End(TagEnd::Paragraph))) if end.ends_with(" more")
    )
}

/// The offset of the fence or the tag that opens a block which a further paragraph would join.
fn open_block(text: &str) -> Option<usize> {
    let continued = format!("{text}\n\nmore");
    let (_, span) = parser(&continued)
        .into_offset_iter()
        .find(|(event, span)| {
            let is_raw = matches!(event, Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock));
            is_raw && span.end == continued.len()
        })?;
    Some(span.start + text.get(span.start..)?.find(['`', '~', '<'])?)
}

/// Indents with spaces, outside fenced code. A tab is narrower once the text is in a list's item.
fn without_leading_tabs(text: &str) -> String {
    let is_fenced = |event: &Event<'_>| {
        matches!(
            event,
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)))
        )
    };
    let fenced: Vec<Range<usize>> = spans(text, is_fenced).collect();

    let mut spaced = String::with_capacity(text.len());
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let is_code = fenced.iter().any(|span| span.contains(&offset));
        offset += line.len();

        let is_lead = |c: char| c.is_ascii_digit() || " \t>-+*.)".contains(c);
        let content = line.trim_start_matches(is_lead);
        if is_code && !content.starts_with(['`', '~']) {
            spaced.push_str(line);
            continue;
        }

        let start = spaced.len();
        for character in line[..line.len() - content.len()].chars() {
            match character {
                '\t' => spaced.push_str(&" ".repeat(4 - (spaced.len() - start) % 4)),
                other => spaced.push(other),
            }
        }
        spaced.push_str(content);
    }
    spaced
}

/// Escapes `signs` wherever they are not code. A link in angle brackets stays one.
pub(super) fn escape(text: &str, signs: &[char]) -> String {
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

/// Turns two of GitHub's extensions into text. A footnote's label would be shared with every other
/// rationale. A bare address would swallow the backslash or backtick that keeps HTML text.
fn escape_extensions(text: &str) -> String {
    let runs_into_markup = |start: &usize| {
        let word = text[*start..].split_ascii_whitespace().next();
        word.is_some_and(|word| word.contains(['<', '`']))
    };
    let signs = |pattern: &Regex| {
        let groups = pattern.captures_iter(text);
        let signs = groups.filter_map(|groups| groups.iter().skip(1).flatten().next());
        signs.map(|sign| sign.start()).collect_vec()
    };
    let mut offsets = signs(&FOOTNOTE);
    offsets.extend(signs(&BARE_ADDRESS).into_iter().filter(runs_into_markup));

    let untouched = spans_to_keep(text);
    let mut escaped = text.to_owned();
    for offset in offsets.into_iter().sorted().rev() {
        if !untouched.iter().any(|span| span.contains(&offset)) {
            escaped.insert(offset, '\\');
        }
    }
    escaped
}

/// The code and the web links of a text, in which a backslash would show.
fn spans_to_keep(text: &str) -> Vec<Range<usize>> {
    // With every `<` out of the way, the parser sees the code that the escaped text will have.
    let without_html = text.replace('<', "(");
    let code = spans(&without_html, is_literal);
    let links = spans(text, is_literal).filter(|span| text[span.clone()].starts_with("<http"));
    code.chain(links).collect_vec()
}

fn spans(text: &str, is_wanted: fn(&Event<'_>) -> bool) -> impl Iterator<Item = Range<usize>> {
    parser(text)
        .into_offset_iter()
        .filter(move |(event, _)| is_wanted(event))
        .map(|(_, span)| span)
}

fn is_literal(event: &Event<'_>) -> bool {
    match event {
        Event::Code(_) | Event::Start(Tag::CodeBlock(_)) => true,
        Event::Start(Tag::Link { link_type, .. }) => *link_type == LinkType::Autolink,
        _ => false,
    }
}
