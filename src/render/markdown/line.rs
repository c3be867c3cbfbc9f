//! Titles, names and reasons: text on one line, in which only code spans and addresses are markup.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::fixed_regex;
use crate::text::lines::one_line;

/// A web address, with or without angle brackets. Signs that end a sentence are not a part of it.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(r#"^(?:<https?://[^\s<>`|]+>|https?://[^\s<>`|]*[^\s<>`|.,;:!?'")\]])"#)
});

/// A character reference, such as `&amp;`.
static ENTITY: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"^&#?[[:alnum:]]+;"));

/// The start of a heading, a quotation, a list or a rule. Each group is the sign to escape.
static BLOCK_START: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(r"^(?:(#)#*(?: |$)|(>)|([-+])(?: |$)|(-)[- ]*$|\d+([.)])(?: |$))")
});

/// Puts text on one line, so that it reads as it was written.
pub fn inline(text: &str) -> String {
    let text = one_line(text);
    let mut shown = String::with_capacity(text.len());

    let mut offset = 0;
    while offset < text.len() {
        let (before, rest) = text.split_at(offset);
        let piece = if let Some(span) = code_span(rest) {
            shown.push_str(span);
            span
        } else if let Some(address) = ADDRESS.find(rest) {
            shown.push_str(&link(address.as_str()));
            address.as_str()
        } else {
            let run = first_run(rest);
            if is_markup(before, run, &rest[run.len()..]) {
                shown.extend(run.chars().flat_map(|sign| ['\\', sign]));
            } else {
                shown.push_str(run);
            }
            run
        };
        offset += piece.len();
    }

    if let Some(groups) = BLOCK_START.captures(&shown)
        && let Some(sign) = groups.iter().skip(1).flatten().next()
    {
        shown.insert(sign.start(), '\\');
    }
    shown
}

/// Makes text fit for a cell of a table.
pub fn cell(text: &str) -> String {
    inline(text).replace('|', "\\|")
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

/// The first character of a text, with its repetitions if it is a sign that counts by the run.
fn first_run(text: &str) -> &str {
    let rest = match text.chars().next() {
        Some(sign @ ('`' | '_' | '#' | '\\')) => text.trim_start_matches(sign),
        Some(other) => &text[other.len_utf8()..],
        None => text,
    };
    &text[..text.len() - rest.len()]
}

/// The code span with which a text starts: a run of backticks, up to the next of the same length.
fn code_span(text: &str) -> Option<&str> {
    let opening = Some(first_run(text)).filter(|run| run.starts_with('`'))?;
    let mut end = opening.len();
    loop {
        end += text[end..].find('`')?;
        let run = first_run(&text[end..]);
        end += run.len();
        if run == opening {
            return Some(&text[..end]);
        }
    }
}

/// Whether a run of signs could be markup, here or together with the text around this line.
fn is_markup(before: &str, run: &str, after: &str) -> bool {
    match run.chars().next() {
        // GitHub strikes text through between tildes, and sets a formula between dollar signs.
        Some('<' | '*' | '[' | '`' | '~' | '$') => true,
        // Inside a word, as in `read_int`, underscores are no emphasis.
        Some('_') => {
            !before.ends_with(char::is_alphanumeric) || !after.starts_with(char::is_alphanumeric)
        }
        // An address may get an angle bracket in front.
        Some('\\') => {
            run.len() > 1 || !after.starts_with(char::is_alphanumeric) || ADDRESS.is_match(after)
        }
        Some('&') => ENTITY.is_match(&format!("&{}", after.split(' ').next().unwrap_or(after))),
        // A heading drops the signs at its end.
        Some('#') => after.is_empty() && (before.is_empty() || before.ends_with(' ')),
        _ => false,
    }
}

/// An address as a link. A backslash would become a part of it, so brackets protect its signs.
fn link(address: &str) -> String {
    let needs_brackets = !address.starts_with('<')
        && address.char_indices().any(|(offset, sign)| {
            let (before, rest) = address.split_at(offset);
            let (run, after) = rest.split_at(sign.len_utf8());
            is_markup(before, run, after)
        });
    if needs_brackets {
        format!("<{address}>")
    } else {
        address.to_owned()
    }
}
