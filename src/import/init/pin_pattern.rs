//! Writes the `match` of a `rev-from`: one that fits one place, whichever pin stands there.

use std::ops::Range;

use itertools::Itertools;

use crate::model::is_hash;
use crate::model::rev_from::RevFrom;

/// Any hash, tag or branch.
pub(super) const REVISION: &str = r"[\w.+/-]+";
/// How many lines above the pin a pattern may start.
const MOST_LINES: usize = 8;
/// The kinds of pin that a bump may write.
const LATER_PINS: [&str; 2] = ["0123456789abcdef0123456789abcdef01234567", "v99.0.0-rc.1"];

/// One place at which a file has the pin.
pub(super) struct WrittenPin<'a> {
    pub file: &'a str,
    pub text: &'a str,
    pub span: Range<usize>,
}

impl WrittenPin<'_> {
    /// A pattern that starts with the text before the pin. `group` is one for the pin itself.
    pub fn rev_from(&self, group: &str) -> Option<RevFrom> {
        // What is joined to the pin, such as `.tar.gz`, must stay out of the group.
        let after = &self.text[self.span.end..];
        let joined = after.split(|c| !is_in_revision(c)).next()?;
        let end = format!("({group}){}", regex::escape(joined));

        let leads = self.leads().into_iter();
        let mut candidates = leads.map(|lead| RevFrom {
            file: self.file.to_owned(),
            pattern: lead + &end,
        });
        candidates.find(|candidate| self.is_found_by(candidate))
    }

    /// Patterns for the text before the pin, from its own line to ever more of those above.
    fn leads(&self) -> Vec<String> {
        let before = &self.text[..self.span.start];
        let line_starts = before.rmatch_indices('\n').map(|(newline, _)| newline + 1);

        let mut leads = Vec::new();
        for start in line_starts.chain([0]).take(MOST_LINES) {
            let context = before[start..].trim_start();
            let lead = self.pattern_of(context);
            // Signs alone would fit whatever is added to the file next.
            if context.contains(char::is_alphanumeric) {
                leads.push(lead.clone());
                leads.push(format!(r"(?m)^\s*{lead}"));
            }
            if start == 0 {
                leads.push(format!(r"\A\s*{lead}"));
            }
        }
        leads
    }

    /// A pattern for this text, with any spacing, and with any pin where it has this one.
    fn pattern_of(&self, context: &str) -> String {
        let literal = |part: &str| {
            let characters = part
                .chars()
                .map(|c| if c.is_whitespace() { ' ' } else { c });
            let squeezed = characters.dedup_by(|a, b| *a == ' ' && *b == ' ');
            regex::escape(&squeezed.collect::<String>()).replace(' ', r"\s+")
        };
        let has_pin = |word: &str| {
            let pin = self.pin();
            is_hash(word) && (word.starts_with(pin) || pin.starts_with(word))
        };

        // A hash may stand there in another length.
        let words = context.split_inclusive(|c: char| !c.is_alphanumeric());
        let uniform = words.map(|piece| {
            let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
            if has_pin(word) {
                piece.replace(word, self.pin())
            } else {
                piece.to_owned()
            }
        });
        let uniform: String = uniform.collect();
        uniform.split(self.pin()).map(literal).join(REVISION)
    }

    /// Whether the pattern finds this place alone, now and after a bump.
    fn is_found_by(&self, candidate: &RevFrom) -> bool {
        let pin = self.pin();
        LATER_PINS.into_iter().chain([pin]).all(|later| {
            let before = self.text[..self.span.start].replace(pin, later);
            let after = self.text[self.span.end..].replace(pin, later);
            let found = candidate.find(format!("{before}{later}{after}").as_bytes());
            found.is_ok_and(|span| span == (before.len()..before.len() + later.len()))
        })
    }

    fn pin(&self) -> &str {
        &self.text[self.span.clone()]
    }
}

fn is_in_revision(character: char) -> bool {
    character.is_alphanumeric() || "_.+/-".contains(character)
}
