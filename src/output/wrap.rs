//! Breaks a line that is too wide for the terminal. Nothing is ever cut off.

use std::sync::LazyLock;

use regex::Regex;
use textwrap::core::{Word, display_width};
use textwrap::{Options, WordSeparator, WordSplitter};

use crate::text::fixed_regex;

/// The least room in which a table's last column is still worth reading.
const NARROWEST_COLUMN: usize = 24;

/// Wraps a line, which may be coloured. A table's row goes on below its last column, and any other
/// line a little to the right of its start.
pub fn line(line: &str, columns: usize) -> String {
    let Some(last_column) = start_of_last_column(line, columns) else {
        return sentence(line, indentation(line) + 2, columns);
    };

    let indent = if last_column + NARROWEST_COLUMN <= columns {
        last_column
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

/// The column after the last gap of two spaces that the terminal's first line shows.
fn start_of_last_column(line: &str, columns: usize) -> Option<usize> {
    static GAP: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"  +"));

    // A row whose first cells are empty is indented further than any sentence.
    const DEEPEST_SENTENCE: usize = 8;

    GAP.find_iter(line)
        .filter(|gap| gap.start() > 0 || gap.end() > DEEPEST_SENTENCE)
        .map(|gap| display_width(&line[..gap.end()]))
        .take_while(|column| *column < columns)
        .last()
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
