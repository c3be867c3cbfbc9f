//! Reads an upstream status from the way in which an entry ends.

use std::sync::LazyLock;

use regex::Regex;
use strum::IntoEnumIterator;

use crate::model::is_hash;
use crate::model::upstream::{Status, Upstream};
use crate::text::fixed_regex;
use crate::text::lines::one_line;

/// The sentences that `Upstream::sentence` writes, at the end of a text. Each has one group, which
/// is named after its status and holds the details.
static STANDARD_SENTENCE: LazyLock<Regex> = LazyLock::new(|| {
    let sentences = [
        r"Applies to [^;\n]+; (?P<candidate>to be proposed there|held back for now)",
        r"Kept local: (?P<local>[^\n]+)",
        r"Rejected by [^:\n]+: (?P<rejected>[^\n]+)",
        r"(?P<unknown>Upstream status not yet decided)",
        r"Submitted to [^(\n]+\((?P<submitted>[^\n]+)\)",
        r"Merged in [^(\n]+\((?P<merged>[^\n]+)\)",
        r"Backported from [^(\n]+\((?P<backport>[^\n]+)\)",
    ];
    fixed_regex(&format!(r"(?:^|\s)(?:{})\.$", sentences.join("|")))
});

/// The ways in which people say each status. The first that fits wins, so a decision to keep a
/// fix outranks the remark that it would apply upstream.
static PHRASES: LazyLock<[StatusPhrases; 6]> = LazyLock::new(|| {
    let rejected = [r"(rejected|declined|turned down) (by|upstream|there|in)"];
    let backport = [r"back-?port(ed)? (of|from)", r"cherry-picked from"];
    let merged = [r"merged (upstream|there|in(to)? (the fork|upstream))"];
    let local = [
        r"not (to be )?(proposed|upstreamed|for upstream)",
        r"(kept|stays|remains) (local|in|here)\b",
        r"local[- ]only",
    ];
    let submitted = [r"\b(submitted|sent|proposed (there |upstream )?(as|in))\b"];
    let candidate = [
        r"applies (to (the )?)?(fork|upstream)",
        r"to be (proposed|upstreamed)",
        r"upstream(ing)? candidate",
        r"candidate for upstream",
    ];

    [
        StatusPhrases::new(Status::Rejected, &rejected),
        StatusPhrases::new(Status::Backport, &backport),
        StatusPhrases::new(Status::Merged, &merged),
        StatusPhrases::new(Status::Local, &local),
        StatusPhrases::new(Status::Submitted, &submitted),
        StatusPhrases::new(Status::Candidate, &candidate),
    ]
});

/// A URL, an `owner/name#12`, or a commit's hash.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(concat!(
        r"https?://(?:[^\s()>`]|\([^\s()]*\))*(?:[^\s()>`.,;]|\([^\s()]*\))",
        r"|[\w.-]+/[\w.-]+#\d+|\b[0-9a-f]{7,40}\b"
    ))
});

/// A status, and a pattern for any of its phrases in any letter case.
struct StatusPhrases {
    status: Status,
    pattern: Regex,
}

impl StatusPhrases {
    fn new(status: Status, phrases: &[&str]) -> Self {
        let pattern = fixed_regex(&format!("(?i){}", phrases.join("|")));
        Self { status, pattern }
    }
}

/// An entry's status, and the text that is left for its rationale.
pub struct StatusReading<'a> {
    pub upstream: Upstream,
    pub rest: &'a str,
}

/// Reads the status of an entry. A last sentence that will be rendered again is taken off the text:
/// a standard one, one that becomes the reason, and one that says no more than the status.
pub fn read_status(text: &str) -> StatusReading<'_> {
    /// As many as "Applies to the fork too" has.
    const MOST_BARE_WORDS: usize = 5;
    if let Some(reading) = read_standard_sentence(text) {
        return reading;
    }

    let upstream = read_phrases(text).unwrap_or_default();
    let start = [". ", ".\n"]
        .iter()
        .filter_map(|stop| text.rfind(stop))
        .max();
    let (rest, last) = text.split_at(start.map_or(0, |stop| stop + 1));
    let is_bare =
        upstream.status == Status::Candidate && last.split_whitespace().count() <= MOST_BARE_WORDS;
    let is_repeated =
        read_phrases(last).as_ref() == Some(&upstream) && (is_bare || upstream.reason.is_some());
    StatusReading {
        upstream,
        rest: if is_repeated && !rest.is_empty() {
            rest
        } else {
            text
        },
    }
}

fn read_standard_sentence(text: &str) -> Option<StatusReading<'_>> {
    let groups = STANDARD_SENTENCE.captures(text)?;
    let rest = &text[..text.len() - groups[0].len()];

    for status in Status::iter() {
        if let Some(details) = groups.name(&status.to_string()) {
            let upstream = with_details(status, details.as_str())?;
            return Some(StatusReading { upstream, rest });
        }
    }
    None
}

/// Looks for a known phrase in the last sentence, and then in the one before it.
fn read_phrases(text: &str) -> Option<Upstream> {
    for sentence in one_line(text).rsplit(". ").take(2) {
        for phrases in PHRASES.iter() {
            if phrases.pattern.is_match(sentence)
                && let Some(upstream) = with_details(phrases.status, sentence)
            {
                return Some(upstream);
            }
        }
    }
    None
}

/// The status with the reason or references that it needs, or `None` if `words` lacks them.
fn with_details(status: Status, words: &str) -> Option<Upstream> {
    let mut upstream = Upstream::with_status(status);
    match status {
        Status::Local | Status::Rejected => upstream.reason = Some(words.to_owned()),
        Status::Submitted | Status::Merged | Status::Backport => {
            let references = || REFERENCE.find_iter(words).map(|found| found.as_str());
            upstream.commit = references().find(|text| is_hash(text)).map(str::to_owned);
            upstream.url = references().find(|text| !is_hash(text)).map(str::to_owned);
        }
        Status::Candidate | Status::Unknown => {}
    }

    upstream.validate().ok()?;
    Some(upstream)
}
