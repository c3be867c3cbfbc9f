//! Turns mistakes in YAML into messages with a place and a remedy.

use saphyr_parser::{Event, ScalarStyle, Span};

use super::positions;
use crate::diagnostic::{Cause, Diagnostic, Place, nearest};
use crate::model::links::without_secrets;
use crate::text::merge;

/// Explains why `text` could not be deserialized.
pub fn explain(file: &str, text: &str, error: &serde_yaml::Error) -> Diagnostic {
    if let Some(diagnostic) = explain_whole_file(file, text) {
        return diagnostic;
    }

    let (line, column) = match error.location() {
        Some(location) => (location.line(), location.column()),
        None => (1, 1),
    };
    let place = Place::at(file, line, column);
    let message = error
        .to_string()
        .replacen(&format!(" at line {line} column {column}"), "", 1)
        .replace("unknown field", "unknown key")
        .replace("missing field", "missing key")
        .replace("duplicate field", "duplicate key");
    // The deserializer quotes a value that stands in the wrong place, and that may be a location.
    let message = without_secrets(&message);

    if let Some(diagnostic) = explain_unknown_word(&message) {
        return diagnostic.at(place);
    }
    if message.contains("duplicate key") {
        // The deserializer points at the mapping's first key, not at the repeated one.
        let repeated = quoted_words(&message)
            .next()
            .and_then(|key| last_use_in_column(text, key, column));
        let place = repeated.map_or(place, |span| positions::place(file, &span));
        return Diagnostic::invalid(message)
            .at(place)
            .help("keep one of the two");
    }

    let faulty_line = text.lines().nth(line.saturating_sub(1));
    let help = general_help(&message, faulty_line.unwrap_or_default());
    Diagnostic::invalid(message).at(place).help(help)
}

/// Finds a cause that says more than whatever the deserializer stumbled on.
fn explain_whole_file(file: &str, text: &str) -> Option<Diagnostic> {
    if let Some(line) = merge::leftover_marker(text.as_bytes(), [b"", b""]) {
        let error = Diagnostic::invalid("the file holds conflict markers")
            .caused_by(Cause::ConflictMarkers)
            .at(Place::at(file, line, 1))
            .help(
                "`fixstack render` resolves those that a merge has left in generated files; resolve \
                 any others yourself",
            );
        return Some(error);
    }
    if text.trim().is_empty() {
        let error = Diagnostic::invalid("the file is empty")
            .in_file(file)
            .help("restore it, or delete it");
        return Some(error);
    }
    None
}

/// Rewords serde's "unknown key `a`, expected one of `b`, `c`", and the same for an enum's word.
fn explain_unknown_word(message: &str) -> Option<Diagnostic> {
    if !message.contains("unknown ") {
        return None;
    }
    let (complaint, _) = message.split_once(", expected")?;
    let words: Vec<&str> = quoted_words(message).collect();
    let (unknown, known) = words.split_first()?;
    Some(Diagnostic::invalid(complaint).help(spelling_help(unknown, known)))
}

/// Suggests the known word that was probably meant, or else lists them all.
pub fn spelling_help(word: &str, known: &[&str]) -> String {
    match nearest(word, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("use one of: {}", known.join(", ")),
    }
}

/// The words that a message has in backticks.
fn quoted_words(message: &str) -> impl Iterator<Item = &str> {
    message.split('`').skip(1).step_by(2)
}

fn last_use_in_column(text: &str, key: &str, column: usize) -> Option<Span> {
    positions::events(text)
        .filter(|(event, _)| matches!(event, Event::Scalar(name, ..) if name == key))
        .map(|(_, span)| span)
        .filter(|span| span.start.col() + 1 == column)
        .last()
}

fn general_help(message: &str, faulty_line: &str) -> &'static str {
    if message.contains("missing key") {
        "add it; `fixstack schema` lists every key"
    } else if faulty_line.trim_start_matches(' ').starts_with('\t') {
        "indent with spaces, not tabs"
    } else if message.contains("invalid ") {
        "`fixstack schema` says what each key takes"
    } else {
        "check the indentation, and quote a value that holds `: ` or starts with a sign"
    }
}

/// Warns of each line like `title: Fix #13`, where YAML takes the number for a comment.
pub fn accidental_comments(file: &str, text: &str) -> Vec<Diagnostic> {
    let is_worth_parsing = text
        .match_indices(" #")
        .any(|(space, _)| starts_with_issue_number(&text[space + 1..]));
    if !is_worth_parsing {
        return Vec::new();
    }

    let lines: Vec<&str> = text.lines().collect();
    let mut warnings = Vec::new();
    for (event, span) in positions::events(text) {
        if !matches!(event, Event::Scalar(_, ScalarStyle::Plain, ..)) {
            continue;
        }
        let Some(last_line) = lines.get(span.end.line().wrapping_sub(1)) else {
            continue;
        };

        let rest: String = last_line.chars().skip(span.end.col()).collect();
        let comment = rest.trim_start_matches([':', ' ']);
        if starts_with_issue_number(comment) {
            let warning = Diagnostic::invalid(format!("`{comment}` is read as a comment"))
                .at(positions::place(file, &span))
                .help("put the whole value in quotes");
            warnings.push(warning);
        }
    }

    // In `title: #13`, both the key and its empty value end just before the comment.
    warnings.dedup_by_key(|warning| warning.place.as_ref().map(|place| place.line));
    warnings
}

fn starts_with_issue_number(text: &str) -> bool {
    text.strip_prefix('#')
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}
