//! Finds the other places at which the host's repository has the pin.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde::Serialize;

use super::pin_pattern::{REVISION, WrittenPin};
use crate::diagnostic::Result;
use crate::git::commands::{self, Git};
use crate::limits;
use crate::model::is_hash;
use crate::model::overlay::Overlay;
use crate::model::rev_from::RevFrom;
use crate::project::{FIXES, LOCK, MANIFEST};
use crate::sys::fs;
use crate::text::{encoding, fixed_regex, lines};
use crate::tree::is_inside;

const SHORTEST_HASH: usize = 7;
const PROSE_EXTENSIONS: [&str; 10] = [
    "md", "markdown", "mdx", "rst", "adoc", "html", "tex", "log", "csv", "tsv",
];
const PROSE_NAMES: [&str; 6] = [
    "changelog",
    "changes",
    "news",
    "history",
    "readme",
    "notice",
];
const COMMENT_STARTS: [&str; 6] = ["# ", "##", "//", "/*", "* ", "<!--"];
/// The start of a line that lists several packages, up to the last one that has its version already.
static UP_TO_A_VERSION: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r".*\d\.\d[^\s,]*[\s,]"));

/// An item of `init.pins` in the JSON: one place at which the host has the pin.
#[derive(Serialize)]
pub struct PinCopy {
    pub file: String,
    pub line: usize,
    /// Why a bump will not move it, or null if it will.
    pub left: Option<Reason>,
    #[serde(skip)]
    pub rev_from: Option<RevFrom>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    #[strum(to_string = "prose")]
    Prose,
    #[strum(to_string = "in a comment")]
    Comment,
    #[strum(to_string = "in a patch or an overlay")]
    Patch,
    #[strum(to_string = "in a lock, or in another project's manifest")]
    Lock,
    #[strum(to_string = "abbreviated, within other text")]
    Abbreviated,
    #[strum(to_string = "the dependency is not named before it")]
    Unrelated,
    #[strum(to_string = "no pattern fits this place alone")]
    NoPattern,
}

/// A search for the copies of one pin.
pub(super) struct PinSearch<'a> {
    pub root: &'a Path,
    pub overlays: &'a [Overlay],
    pub dependency: &'a str,
    /// The place that decides, which is no copy.
    pub first: &'a WrittenPin<'a>,
}

impl PinSearch<'_> {
    /// The copies in the files that git tracks, in order of path and line.
    pub fn run(&self) -> Result<Vec<PinCopy>> {
        let mut copies = Vec::new();
        // The name of a branch is an ordinary word, which says nothing where it is found.
        if !is_hash(self.pin()) && !self.pin().contains(|c: char| c.is_ascii_digit()) {
            return Ok(copies);
        }

        for file in self.tracked_files()? {
            let path = self.root.join(&file);
            // A submodule, or a file too large for `rev-from`, holds no pin.
            if !path.is_symlink()
                && let Ok(Some((bytes, _))) = fs::read(&path, limits::YAML_BYTES)
                && let Some(text) = encoding::strict(&bytes)
            {
                copies.extend(self.copies_in(&file, text));
            }
        }
        Ok(copies)
    }

    /// The way to each from the project's root.
    fn tracked_files(&self) -> Result<Vec<String>> {
        let Some(around) = Git::around(self.root)? else {
            return Ok(vec![self.first.file.to_owned()]);
        };
        let top = fs::absolute(
            &self
                .root
                .join("../".repeat(around.prefix.matches('/').count())),
        );
        let tracked = commands::tracked_files(&top)?;
        let ways = tracked
            .iter()
            .map(|file| fs::way_to(self.root, &top.join(file)));
        // A file in conflict is listed once for each side.
        Ok(ways.dedup().collect())
    }

    fn copies_in(&self, file: &str, text: &str) -> Vec<PinCopy> {
        let mut copies = Vec::new();
        for span in self.spans_in(text) {
            if file == self.first.file && span == self.first.span {
                continue;
            }

            let line = lines::number_at(text.as_bytes(), span.start);
            let written = WrittenPin { file, text, span };
            let mut left = self.reason_of_file(file, text);
            left = left.or_else(|| self.reason_of_line(&written));
            let mut rev_from = None;
            if left.is_none() {
                rev_from = written.rev_from(REVISION);
                left = rev_from.is_none().then_some(Reason::NoPattern);
            }
            copies.push(PinCopy {
                file: file.to_owned(),
                line,
                left,
                rev_from,
            });
        }
        copies
    }

    /// The places at which the pin, or the start of its hash, stands as a word of its own.
    fn spans_in(&self, text: &str) -> Vec<Range<usize>> {
        let pin = self.pin();
        let needle = if is_hash(pin) {
            &pin[..SHORTEST_HASH]
        } else {
            pin
        };

        let mut spans = Vec::new();
        for (start, _) in text.match_indices(needle) {
            let pairs = text[start..].bytes().zip(pin.bytes());
            let end = start + pairs.take_while(|(ours, theirs)| ours == theirs).count();
            let before = text[..start].trim_end_matches('.');
            let after = &text[end..];
            // `1.2` is not the pin in `3.1.2`, `1.2.3` or `1.2-rc1`.
            let goes_on = after.starts_with(char::is_alphanumeric)
                || (!is_hash(pin) && after.starts_with('-'))
                || (after.starts_with('.') && after[1..].starts_with(char::is_numeric));
            if !before.ends_with(char::is_alphanumeric) && !goes_on {
                spans.push(start..end);
            }
        }
        spans
    }

    fn reason_of_file(&self, file: &str, text: &str) -> Option<Reason> {
        let lowercase = file.to_lowercase();
        let (folders, name) = lowercase.rsplit_once('/').unwrap_or(("", &lowercase));
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let is_under = |names: &[&str]| folders.split('/').any(|folder| names.contains(&folder));

        let mut overlays = self.overlays.iter();
        if overlays.any(|overlay| is_inside(file, overlay.folder()))
            || is_inside(file, FIXES)
            || is_under(&["patches"])
            || matches!(extension, "patch" | "diff")
            || name == "upstream"
        {
            return Some(Reason::Patch);
        }
        if name == MANIFEST || name == LOCK || extension == "lock" {
            return Some(Reason::Lock);
        }

        // A text file that holds just the pin is there to be read by a program.
        let is_plain_text = extension == "txt"
            && !matches!(stem, "cmakelists" | "requirements" | "conanfile")
            && text.trim().contains(char::is_whitespace);
        let is_prose = is_plain_text
            || PROSE_EXTENSIONS.contains(&extension)
            || PROSE_NAMES.contains(&name)
            || is_under(&["doc", "docs"]);
        is_prose.then_some(Reason::Prose)
    }

    fn reason_of_line(&self, written: &WrittenPin<'_>) -> Option<Reason> {
        let before = written.text[..written.span.start].rsplit('\n').next()?;
        let is_comment = COMMENT_STARTS
            .iter()
            .any(|start| before.trim_start().starts_with(start))
            || before.contains(" # ")
            || before.contains(" // ");
        // Any other dependency may have a version of the same number.
        let own_part = UP_TO_A_VERSION.replace(before, "");
        let is_ours = is_hash(self.pin()) || has_word(&own_part, self.dependency);
        // Within a sentence, a short hash tells of the past.
        let after = written.text[written.span.end..].lines().next();
        let is_value = before.trim_end().ends_with(['=', ':', '"', '\''])
            && after.is_none_or(|rest| rest.is_empty() || rest.starts_with(['"', '\'']));

        if is_comment {
            Some(Reason::Comment)
        } else if written.span.len() < self.pin().len() && !is_value {
            Some(Reason::Abbreviated)
        } else if is_ours {
            None
        } else {
            Some(Reason::Unrelated)
        }
    }

    fn pin(&self) -> &str {
        &self.first.text[self.first.span.clone()]
    }
}

/// Whether a line has this name, in any case, and not as a part of another: `json` is in
/// `JSON_TAG` and `jsonTag`, but not in `orjson` or `jsoncpp`.
fn has_word(line: &str, name: &str) -> bool {
    let lowercase = line.to_ascii_lowercase();
    lowercase
        .match_indices(&name.to_ascii_lowercase())
        .any(|(start, _)| {
            let goes_on = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
            !line[..start].ends_with(char::is_alphabetic)
                && !line[start + name.len()..].starts_with(goes_on)
        })
}
