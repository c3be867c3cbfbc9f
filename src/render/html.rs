//! A record's Markdown as HTML that runs nothing and loads nothing.

use base64::prelude::{BASE64_STANDARD, Engine};
use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, html};
use sha2::{Digest, Sha256};

use crate::text::lines::one_line;

const SAFE_SCHEMES: [&str; 3] = ["http", "https", "mailto"];

/// Renders Markdown. Raw HTML stays text, an image becomes a link, and a link that could run
/// something loses its target.
pub fn blocks(markdown: &str) -> String {
    to_html(harmless_events(markdown))
}

/// The same as `blocks`, but a lone paragraph has no tags, so that it can follow a label.
pub fn phrase(markdown: &str) -> String {
    let events = harmless_events(markdown);
    let is_paragraph = |event: &Event<'_>| *event == Event::Start(Tag::Paragraph);
    match &events[..] {
        [first, inner @ .., Event::End(TagEnd::Paragraph)]
            if is_paragraph(first) && !inner.iter().any(is_paragraph) =>
        {
            to_html(inner.to_vec())
        }
        _ => to_html(events),
    }
}

/// Renders a title or a reason, in which only code spans are markup.
pub fn title(text: &str) -> String {
    let text = one_line(text);
    let mut events = Vec::new();
    let mut done = 0;
    for (event, span) in Parser::new(&text).into_offset_iter() {
        if matches!(event, Event::Code(_)) {
            events.push(Event::Text(text[done..span.start].into()));
            events.push(event);
            done = span.end;
        }
    }
    events.push(Event::Text(text[done..].into()));
    to_html(events)
}

/// The name by which a page's security policy allows this script, and no other.
pub fn script_hash(script: &str) -> String {
    format!(
        "'sha256-{}'",
        BASE64_STANDARD.encode(Sha256::digest(script))
    )
}

/// Whether the text is just the address of a web page.
pub fn is_web_address(text: &str) -> bool {
    (text.starts_with("https://") || text.starts_with("http://"))
        && !text.contains(char::is_whitespace)
}

fn to_html(events: Vec<Event<'_>>) -> String {
    let mut text = String::new();
    html::push_html(&mut text, events.into_iter());
    text
}

fn harmless_events(markdown: &str) -> Vec<Event<'_>> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;

    let mut events = Vec::new();
    // For each link or image that is open, whether it is written as a link.
    let mut open_links: Vec<bool> = Vec::new();
    for event in Parser::new_ext(markdown, options) {
        match event {
            Event::Start(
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
            ) => {
                let is_safe = link_type == LinkType::Email || is_safe_target(&dest_url);
                let is_written = is_safe && !open_links.contains(&true);
                open_links.push(is_written);
                if is_written {
                    events.push(Event::Start(Tag::Link {
                        link_type,
                        dest_url,
                        title,
                        id,
                    }));
                }
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                if open_links.pop() == Some(true) {
                    name_bare_link(&mut events);
                    events.push(Event::End(TagEnd::Link));
                }
            }
            other => events.push(without_markup_of_its_own(other)),
        }
    }
    events
}

/// Gives a link that has just begun, and has no text, its target as that.
fn name_bare_link(events: &mut Vec<Event<'_>>) {
    if let Some(Event::Start(Tag::Link { dest_url, .. })) = events.last() {
        events.push(Event::Text(dest_url.clone()));
    }
}

/// Turns raw HTML into text, and puts headings below those of the page.
fn without_markup_of_its_own(mut event: Event<'_>) -> Event<'_> {
    if let Event::Start(Tag::Heading { level, .. }) | Event::End(TagEnd::Heading(level)) =
        &mut event
    {
        *level = match level {
            HeadingLevel::H1 | HeadingLevel::H2 => HeadingLevel::H4,
            _ => HeadingLevel::H5,
        };
    }

    match event {
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
        other => other,
    }
}

/// Whether a target is a web or mail address, or plainly a path from the page.
fn is_safe_target(target: &str) -> bool {
    match target.split_once(':') {
        Some((scheme, _)) => SAFE_SCHEMES.contains(&&*scheme.to_ascii_lowercase()),
        // Two slashes would name a host, whose files a page on the disk could open.
        None => target.starts_with(|c: char| c.is_alphanumeric() || c == '.' || c == '#'),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_that_could_run_or_open_something_keeps_only_its_text() {
        for target in [
            "javascript:x",
            "JaVaScRiPt:x",
            "java&#9;script&colon;x",
            "< javascript:x>",
            "data:text/html,x",
            "file:///x",
            "//host/x",
            r"\\\\host/x",
        ] {
            assert_eq!(phrase(&format!("[a]({target})")), "a", "{target}");
            assert_eq!(phrase(&format!("![a]({target})")), "a", "{target}");
            assert_eq!(phrase(&format!("[a][r]\n\n[r]: {target}")), "a", "{target}");
        }
        assert_eq!(phrase("<javascript:x>"), "javascript:x");
    }

    #[test]
    fn an_image_is_one_link() {
        assert_eq!(phrase("![](p.png)"), r#"<a href="p.png">p.png</a>"#);
        assert_eq!(phrase("[![a](p.png)](q)"), r#"<a href="q">a</a>"#);
    }

    #[test]
    fn only_a_lone_paragraph_loses_its_tags() {
        assert_eq!(phrase("*a*"), "<em>a</em>");
        assert_eq!(phrase("a\n\nb"), "<p>a</p>\n<p>b</p>\n");
    }

    #[test]
    fn a_title_has_code_and_no_other_markup() {
        assert_eq!(
            title("# Call __init__ of `v<T>` on *p*"),
            "# Call __init__ of <code>v&lt;T&gt;</code> on *p*"
        );
    }
}
