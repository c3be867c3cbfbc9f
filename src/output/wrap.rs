//! Breaks a line that is too wide for the terminal. Nothing is ever cut off.

use std::sync::LazyLock;

use regex::Regex;
use textwrap::core::Word;
use textwrap::{Options, WordSeparator, WordSplitter};

use crate::text::fixed_regex;

/// The least room in which a table's last column is still worth reading.
const NARROWEST_COLUMN: usize = 24;

/// Wraps a line, which may be coloured. A table's row goes on below its last cell, which starts at
/// the column `last_cell`. Any other line goes on a little to the right of its start.
pub fn line(line: &str, last_cell: Option<usize>, columns: usize) -> String {
    let Some(last_cell) = last_cell else {
        return sentence(line, indentation(line) + 2, columns);
    };

    let indent = if last_cell + NARROWEST_COLUMN <= columns {
        last_cell
    } else {
        indentation(line) + 4
    };
    let indent = " ".repeat(indent.min(columns / 4 * 3));
    textwrap::fill(line, options(&indent, columns).break_words(true))
}

/// Wraps a line, which goes on at the column `indent`. A word that is too long for a line stays
/// whole, since it is a path or a hash that someone may copy.
pub fn sentence(line: &str, indent: usize, columns: usize) -> String {
    let indent = " ".repeat(indent.min(columns / 2));
    textwrap::fill(line, options(&indent, columns).break_words(false))
}

pub fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn options(indent: &str, columns: usize) -> Options<'_> {
    Options::new(columns)
        .subsequent_indent(indent)
        .word_separator(WordSeparator::Custom(words))
        .word_splitter(WordSplitter::NoHyphenation)
}

/// The words of a line. A short command in backticks is one word, so that it can be copied.
fn words(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r"(?:`[^` ][^`]{0,50}`|[^ ])+ *| +"));

    Box::new(WORD.find_iter(line).map(|word| Word::from(word.as_str())))
}
