//! Colours a line of plain text by its wording.
//!
//! Commands write plain text, so a pipe and a terminal get the same words, and the only escape
//! sequences are those that are added here.

use std::ops::Range;
use std::sync::LazyLock;

use anstyle::Style;
use regex::Regex;
use serde::de::DeserializeOwned;

use super::styles::{self, paint};
use crate::model::verdict::{Outcome, Proof, Verdict};
use crate::text::fixed_regex;

/// What the first group of a pattern stands for, wherever it is found.
struct Rule {
    pattern: Regex,
    style: Style,
}

struct StyledRange {
    range: Range<usize>,
    style: Style,
}

/// Where two matches overlap, the one that starts first holds.
static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let rule = |pattern, style| Rule {
        pattern: fixed_regex(pattern),
        style,
    };
    vec![
        rule(r"^(\$ .*)", styles::STRONG),
        rule(r"^(fix [0-9]+ \([^ ]*\))(?:, retired)?$", styles::STRONG),
        rule(r"^ *(help:) ", styles::HELP),
        rule(r"^ *(\|) ", styles::ARROW),
        rule(r"(`[^`]+`)", styles::LITERAL),
        rule(
            r"(?:^|[ (@.])([0-9a-f]{40}|[0-9a-f]{8})(?-u:\b)",
            styles::COMMIT,
        ),
        rule(r"([^ ]*[^ )]) → ", styles::STRONG),
        rule(r" → ([^ ,]+)", styles::STRONG),
    ]
});

/// Colours a message or a table's row.
pub fn prose(line: &str) -> String {
    let mut found = Vec::new();
    for Rule { pattern, style } in RULES.iter() {
        let groups = pattern.captures_iter(line).filter_map(|each| each.get(1));
        found.extend(groups.map(|group| StyledRange {
            range: group.range(),
            style: *style,
        }));
    }
    found.extend(results(line));
    found.sort_by_key(|styled| styled.range.start);

    let mut painted = String::new();
    let mut end = 0;
    for StyledRange { range, style } in found {
        if range.start >= end {
            painted += &line[end..range.start];
            end = range.end;
            painted += &paint(style, &line[range]);
        }
    }
    painted + &line[end..]
}

/// Colours the owner and the number that stand before a line of source, and nothing in that line.
pub fn blamed_line(line: &str) -> String {
    static MARGIN: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"^(.+?)(  +[0-9]+)(.*)$"));

    let Some(parts) = MARGIN.captures(line) else {
        return line.to_owned();
    };
    let (_, [owner, number, source]) = parts.extract();
    let style = match owner.split(' ').next() {
        Some("fix") => styles::GOOD,
        Some("layer") => styles::NOTABLE,
        _ => styles::FAINT,
    };
    paint(style, owner) + &paint(styles::FAINT, number) + source
}

/// The results in a line. A word such as `failed` is one only where it stands alone, in a cell or
/// between punctuation. Within a sentence or a title it is a word like any other.
fn results(line: &str) -> Vec<StyledRange> {
    static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"  +|[:,;] +|$"));
    static RESULT: LazyLock<Regex> = LazyLock::new(|| {
        fixed_regex(r"^(?:[0-9/]+ |build )?([a-z -]+?)(?: at [a-z]+ level| with features .*)?$")
    });

    let mut found = Vec::new();
    let mut start = 0;
    for separator in SEPARATOR.find_iter(line) {
        let phrase = &line[start..separator.start()];
        if let Some(words) = RESULT.captures(phrase).and_then(|phrase| phrase.get(1))
            && let Some(style) = style_of_result(words.as_str())
        {
            let range = start + words.start()..start + words.end();
            found.push(StyledRange { range, style });
        }
        start = separator.end();
    }
    found
}

fn style_of_result(words: &str) -> Option<Style> {
    if let Some(outcome) = parse(words) {
        return Some(match outcome {
            Outcome::Retired => styles::FAINT,
            Outcome::Clean | Outcome::Moved => styles::GOOD,
            Outcome::Absorbed | Outcome::Merged => styles::NOTABLE,
            Outcome::GivenUp | Outcome::Review | Outcome::Blocked => styles::WARNING,
            Outcome::Gone | Outcome::Conflict => styles::BAD,
        });
    }
    if let Some(verdict) = parse(words) {
        return Some(match verdict {
            Verdict::Passed => styles::GOOD,
            Verdict::NotRun => styles::DOUBTFUL,
            Verdict::Failed | Verdict::TimedOut => styles::BAD,
        });
    }
    if let Some(proof) = parse(words) {
        return Some(match proof {
            Proof::Proven => styles::GOOD,
            Proof::NotRun | Proof::Unviable => styles::DOUBTFUL,
            Proof::PassesWithout => styles::BAD,
        });
    }

    match words {
        "merged and verified" | "current" | "intended" | "good" => Some(styles::GOOD),
        "not verified" | "stale" | "outdated" | "missing" | "partial" | "edited" | "waiting"
        | "skipped" => Some(styles::DOUBTFUL),
        "stopped" | "undone" | "bad" => Some(styles::BAD),
        _ => None,
    }
}

/// The value that is stored as this word.
fn parse<T: DeserializeOwned>(word: &str) -> Option<T> {
    serde_json::from_value(word.into()).ok()
}
