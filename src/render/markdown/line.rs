//! Titles, names and reasons: text on one line, in which only code spans and addresses are markup.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::fixed_regex;
use crate::text::lines::one_line;

/// A web address, with or without angle brackets. Signs that end a sentence are not a part of it.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(concat!(
        r"^(?:<https?://[^\s<>`|]+>|",
        r#"(?:(?i:https?|ftp)://|www\.)[^\s<>`|]*[^\s<>`|.,;:!?'")\]])"#
    ))
});

/// The signs that may follow a bare address, and are known not to be a part of it.
const PUNCTUATION: &str = ".,;:!?'\")]";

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
        } else if let Some(address) = address(before, rest) {
            shown.push_str(&link(address, &rest[address.len()..]));
            address
        } else if rest.starts_with("www.") && !ends_word(&rest["www.".len()..]) {
            // GitHub would start a link here, and take the next backslash into it.
            shown.push_str("www\\.");
            "www."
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

/// The address with which `rest` starts. One without a scheme counts only where GitHub links it.
fn address<'a>(before: &str, rest: &'a str) -> Option<&'a str> {
    let address = ADDRESS.find(rest)?.as_str();
    let starts_word = before.is_empty() || before.ends_with([' ', '*', '_', '~', '(']);
    (starts_word || !address.starts_with("www.")).then_some(address)
}

/// Whether nothing but punctuation is left of the current word.
fn ends_word(after: &str) -> bool {
    let mut word = after.chars().take_while(|sign| *sign != ' ');
    word.all(|sign| PUNCTUATION.contains(sign))
}

/// An address as a link. A backslash in it or right after it would become a part of it, so
/// brackets protect its signs and mark its end.
fn link(address: &str, after: &str) -> String {
    let has_markup = address.char_indices().any(|(offset, sign)| {
        let (before, rest) = address.split_at(offset);
        let (run, after) = rest.split_at(sign.len_utf8());
        is_markup(before, run, after)
    });
    if address.starts_with('<') || (!has_markup && ends_word(after)) {
        return address.to_owned();
    }
    if !address.starts_with("www.") {
        return format!("<{address}>");
    }

    // Angle brackets make a link only of an address with a scheme.
    let mut escaped = String::new();
    for sign in address.chars() {
        if r"\[]()*_~$&".contains(sign) {
            escaped.push('\\');
        }
        escaped.push(sign);
    }
    format!("[{escaped}](http://{escaped})")
}
