//! Colours a diff as git does, and the record that may stand above it.
//!
//! Both are files' contents, so their styles come from their syntax.

use std::sync::LazyLock;

use regex::Regex;

use super::styles::{self, paint};
use crate::text::fixed_regex;

/// The part of the text that a line is in. It decides what a line such as `--- a` means.
#[derive(Clone, Copy)]
enum DiffSection {
    Preamble,
    FileHeader,
    Hunk,
}

pub fn diff(text: &str) -> String {
    static HUNK_HEADER: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r"^(@@ -[0-9,]+ \+[0-9,]+ @@)(.*)$"));

    let mut painted = String::new();
    let mut section = DiffSection::Preamble;
    for whole_line in text.split_inclusive('\n') {
        let line = whole_line.trim_end_matches('\n');
        if line.starts_with("diff --git ") {
            section = DiffSection::FileHeader;
        }

        if let Some(header) = HUNK_HEADER.captures(line) {
            section = DiffSection::Hunk;
            painted += &paint(styles::HUNK, &header[1]);
            painted += &header[2];
        } else {
            painted += &match section {
                DiffSection::Preamble => record_line(line),
                DiffSection::FileHeader => paint(styles::STRONG, line),
                DiffSection::Hunk => paint(styles::of_hunk_line(line), line),
            };
        }
        painted += &whole_line[line.len()..];
    }
    painted
}

fn record_line(line: &str) -> String {
    static KEY: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"^[a-z-]+:"));

    if line.starts_with('#') {
        return paint(styles::FAINT, line);
    }
    let key_length = KEY.find(line).map_or(0, |key| key.end());
    paint(styles::STRONG, &line[..key_length]) + &line[key_length..]
}
