//! Reads an upstream status from the way in which an entry ends.

use std::sync::LazyLock;

use super::upstream::{Status, Upstream, is_hash};
use crate::text::fixed_regex;
use crate::text::lines::one_line;
use regex::Regex;

pub static STATUS_READER: LazyLock<StatusReader> = LazyLock::new(StatusReader::new);

pub struct StatusReader {
    standard: Regex,
    phrases: Vec<(Status, Regex)>,
    reference: Regex,
}

impl StatusReader {
    fn new() -> Self {
        // A decision to keep a fix outranks the remark that it would apply upstream.
        let phrases = [
            (
                Status::Rejected,
                r"(rejected|declined|turned down) (by|upstream|there|in)",
            ),
            (
                Status::Backport,
                r"back-?port(ed)? (of|from)|cherry-picked from",
            ),
            (
                Status::Merged,
                r"merged (upstream|there|in(to)? (the fork|upstream))",
            ),
            (
                Status::Local,
                r"not (to be )?(proposed|upstreamed|for upstream)|(kept|stays|remains) (local|in|here)\b|local[- ]only",
            ),
            (
                Status::Submitted,
                r"\b(submitted|sent|proposed (there |upstream )?(as|in))\b",
            ),
            (
                Status::Candidate,
                r"applies (to (the )?)?(fork|upstream)|to be (proposed|upstreamed)|upstream(ing)? candidate|candidate for upstream",
            ),
        ];
        Self {
            standard: fixed_regex(concat!(
                r"(?:^|\s)(?:Applies to [^;\n]+; (?P<candidate>to be proposed there|held back for now)",
                r"|Kept local: (?P<local>[^\n]+)|Rejected by [^:\n]+: (?P<rejected>[^\n]+)|(?P<unknown>Upstream status not yet decided)",
                r"|(?:Submitted to [^(\n]+\((?P<submitted>[^\n]+)|Merged in [^(\n]+\((?P<merged>[^\n]+)|Backported from [^(\n]+\((?P<backport>[^\n]+))\))\.$",
            )),
            phrases: phrases
                .into_iter()
                .map(|(status, phrase)| (status, fixed_regex(&format!("(?i){phrase}"))))
                .collect(),
            reference: fixed_regex(
                r"https?://[^\s)>`]+[^\s)>`.,;]|[\w.-]+/[\w.-]+#\d+|\b[0-9a-f]{7,40}\b",
            ),
        }
    }

    /// The status, and the text less a standard sentence, which is rendered again. Other spellings stay.
    pub fn read<'a>(&self, text: &'a str) -> (Upstream, &'a str) {
        let statuses = [
            Status::Candidate,
            Status::Local,
            Status::Rejected,
            Status::Unknown,
            Status::Submitted,
            Status::Merged,
            Status::Backport,
        ];
        if let Some(groups) = self.standard.captures(text)
            && let Some(upstream) = statuses.iter().find_map(|status| {
                self.upstream(*status, groups.name(&status.to_string())?.as_str())
            })
        {
            return (upstream, &text[..text.len() - groups[0].len()]);
        }
        let flat = one_line(text);
        let last_sentences: Vec<&str> = flat.rsplit(". ").take(2).collect();
        let found = last_sentences.iter().find_map(|sentence| {
            self.phrases
                .iter()
                .filter(|(_, phrase)| phrase.is_match(sentence))
                .find_map(|(status, _)| self.upstream(*status, sentence))
        });
        (found.unwrap_or_default(), text)
    }

    fn upstream(&self, status: Status, words: &str) -> Option<Upstream> {
        let mut upstream = Upstream::with_status(status);
        match status {
            Status::Local | Status::Rejected => upstream.reason = Some(words.to_owned()),
            Status::Submitted | Status::Merged | Status::Backport => {
                for reference in self.reference.find_iter(words).map(|found| found.as_str()) {
                    if is_hash(reference) {
                        &mut upstream.commit
                    } else {
                        &mut upstream.url
                    }
                    .get_or_insert_with(|| reference.to_owned());
                }
            }
            Status::Candidate | Status::Unknown => {}
        }
        upstream.validate().ok().map(|()| upstream)
    }
}
