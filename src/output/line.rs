//! A line of text for people, as spans that get their style when they are made.
//!
//! A string becomes a plain span, so a title or a line of source is never coloured, whatever its
//! words. Spans are joined with `+`:
//!
//! ```text
//! Line::from("proof: ") + Line::result(Proof::Proven) + format!(" at {level} level")
//! ```

use std::fmt::{self, Display};
use std::ops::{Add, AddAssign};

use anstyle::Style;
use textwrap::core::display_width;

use super::styles::{self, Graded};
use crate::text::lines::printable;

/// What stands between two cells of a row.
const GAP: &str = "  ";

#[derive(Clone, Default)]
pub struct Line {
    spans: Vec<Span>,
    /// For a table's row, the column at which its last cell with text starts.
    last_cell: Option<usize>,
}

#[derive(Clone)]
pub(super) struct Span {
    pub text: String,
    pub style: Style,
}

impl Line {
    pub fn styled(style: Style, text: impl Display) -> Self {
        let text = text.to_string();
        Self {
            spans: vec![Span { text, style }],
            last_cell: None,
        }
    }

    /// A word such as `passed` or `conflict`, in the colour of its news.
    pub fn result(result: impl Graded) -> Self {
        Self::styled(result.style(), result)
    }

    /// A commit's hash, whole or short.
    pub fn commit(hash: impl Display) -> Self {
        Self::styled(styles::COMMIT, hash)
    }

    /// A sentence of our own, in which backticks mark what a person may type. Text that a user has
    /// written does not belong in it.
    pub fn markup(sentence: &str) -> Self {
        let mut line = Self::default();
        let mut rest = sentence;
        while let Some((before, opened)) = rest.split_once('`')
            && let Some((literal, after)) = opened.split_once('`')
        {
            line += before;
            line += Self::styled(styles::LITERAL, format!("`{literal}`"));
            rest = after;
        }
        line + rest
    }

    /// A remedy, which is markup.
    pub fn help(remedy: &str) -> Self {
        Self::styled(styles::HELP, "help:") + " " + Self::markup(remedy)
    }

    /// A line that another program has printed.
    pub fn quote(text: &str) -> Self {
        Self::styled(styles::ARROW, "|") + " " + text
    }

    /// A row of a table, from cells that are padded already.
    pub fn row(cells: impl IntoIterator<Item = Self>) -> Self {
        let mut row = Self::default();
        for (index, cell) in cells.into_iter().enumerate() {
            if index > 0 {
                row += GAP;
                if !cell.to_string().trim().is_empty() {
                    row.last_cell = Some(row.width());
                }
            }
            row += cell;
        }
        row
    }

    /// Fills the line with spaces, up to `width` columns.
    pub fn padded(self, width: usize) -> Self {
        let missing = width.saturating_sub(self.width());
        self + " ".repeat(missing)
    }

    /// How many columns of a terminal the line takes.
    pub(super) fn width(&self) -> usize {
        display_width(&printable(&self.to_string()))
    }

    pub(super) fn spans(&self) -> &[Span] {
        &self.spans
    }

    pub(super) fn last_cell(&self) -> Option<usize> {
        self.last_cell
    }

    /// The line without the white space at its end, such as the padding before an empty cell.
    pub(super) fn trimmed(mut self) -> Self {
        while let Some(last) = self.spans.last_mut() {
            last.text.truncate(last.text.trim_end().len());
            if !last.text.is_empty() {
                break;
            }
            self.spans.pop();
        }
        self
    }
}

impl From<&str> for Line {
    fn from(text: &str) -> Self {
        Self::styled(styles::PLAIN, text)
    }
}

impl From<String> for Line {
    fn from(text: String) -> Self {
        Self::styled(styles::PLAIN, text)
    }
}

impl<T: Into<Line>> AddAssign<T> for Line {
    fn add_assign(&mut self, more: T) {
        self.spans.extend(more.into().spans);
    }
}

impl<T: Into<Line>> Add<T> for Line {
    type Output = Self;

    fn add(mut self, more: T) -> Self {
        self += more;
        self
    }
}

/// The words, without their styles.
impl Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.spans
            .iter()
            .try_for_each(|span| f.write_str(&span.text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_styles_closed_backticks_and_keeps_every_character() {
        let sentence = "run `a b`, or `c`; a lone ` stays";

        let line = Line::markup(sentence);

        let literals = line.spans.iter().filter(|it| it.style == styles::LITERAL);
        let literals: Vec<&str> = literals.map(|it| it.text.as_str()).collect();
        assert_eq!(literals, ["`a b`", "`c`"]);
        assert_eq!(line.to_string(), sentence);
    }

    #[test]
    fn a_rows_last_cell_is_not_found_by_its_spaces() {
        let row = Line::row(["12".into(), "a  title".into(), "".into()]);

        assert_eq!(row.last_cell(), Some(4));
        assert_eq!(row.trimmed().to_string(), "12  a  title");
    }
}
