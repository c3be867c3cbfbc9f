//! Links such as `[1]`. Their definitions hold for a whole page, where another text may have the
//! same label.

use std::collections::BTreeSet;
use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Tag};

use super::parse::parser;
use crate::text::lines::one_line;

struct LinkReplacement {
    span: Range<usize>,
    text: String,
}

/// Writes each target into the links that use it, and drops its definition. A definition that no
/// link uses becomes text.
pub(super) fn without_definitions(text: &str) -> String {
    let mut replacements = Vec::new();
    let mut labels = Vec::new();
    let mut events = parser(text).into_offset_iter();
    for (event, span) in events.by_ref() {
        if let Event::Start(
            Tag::Link {
                link_type,
                dest_url,
                title,
                id,
            }
            | Tag::Image {
                link_type,
                dest_url,
                title,
                id,
            },
        ) = event
            && let Some(span) = label_span(text, span, link_type)
        {
            let text = inline_target(&dest_url, &title);
            replacements.push(LinkReplacement { span, text });
            labels.push(id);
        }
    }

    let definitions = events.reference_definitions();
    let used = labels.iter().filter_map(|label| definitions.get(label));
    let used: BTreeSet<usize> = used.map(|definition| definition.span.start).collect();
    for (_, definition) in definitions.iter() {
        let span = definition.span.clone();
        let text = if used.contains(&span.start) {
            String::new()
        } else {
            text[span.clone()].replacen('[', "\\[", 1)
        };
        replacements.push(LinkReplacement { span, text });
    }
    if replacements.is_empty() {
        return text.to_owned();
    }

    replacements.sort_by_key(|replacement| replacement.span.start);
    let mut replaced = text.to_owned();
    for LinkReplacement { span, text } in replacements.into_iter().rev() {
        replaced.replace_range(span, &text);
    }
    replaced.trim_end().trim_start_matches('\n').to_owned()
}

/// The place after a link's text where its label stands, or would stand.
fn label_span(text: &str, link: Range<usize>, link_type: LinkType) -> Option<Range<usize>> {
    match link_type {
        LinkType::Shortcut => Some(link.end..link.end),
        // The parser leaves the empty label out of the link's span.
        LinkType::Collapsed if text[link.end..].starts_with("[]") => Some(link.end..link.end + 2),
        LinkType::Collapsed | LinkType::Reference => {
            Some(text[..link.end].rfind("][")? + 1..link.end)
        }
        _ => None,
    }
}

/// A target and its title, as they follow a link's text.
fn inline_target(target: &str, title: &str) -> String {
    let mut written = String::from("(");
    for sign in target.chars() {
        match sign {
            '(' | ')' | '\\' => written.extend(['\\', sign]),
            '\0'..=' ' | '<' | '>' | '|' | '`' => written += &format!("%{:02X}", u32::from(sign)),
            _ => written.push(sign),
        }
    }

    if !title.is_empty() {
        written += " \"";
        for sign in one_line(title).chars() {
            if "\"\\|`".contains(sign) {
                written.push('\\');
            }
            written.push(sign);
        }
        written.push('"');
    }
    written + ")"
}
