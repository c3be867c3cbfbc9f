//! Fits text to the stream that it goes to: its width, and whether it shows colour.

use std::borrow::Cow;
use std::os::fd::AsFd;

use anstream::AutoStream;
use anstream::stream::RawStream;
use anstyle::Style;
use clap::ColorChoice;
use terminal_size::{Height, Width, terminal_size_of};
use textwrap::core::display_width;

use super::{highlight, highlight_diff, styles, wrap};
use crate::diagnostic::Diagnostic;
use crate::text::encoding;
use crate::text::lines::printable;

/// The height of a terminal that does not tell its own.
const USUAL_ROWS: usize = 24;

/// What is known of standard output or standard error.
#[derive(Clone, Copy)]
pub struct Screen {
    is_terminal: bool,
    has_colour: bool,
    /// The width, if the stream is a terminal that tells it.
    columns: Option<usize>,
    rows: usize,
}

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Severity {
    Warning,
    Error,
}

impl Screen {
    pub fn of(stream: &(impl RawStream + AsFd), colour: ColorChoice) -> Self {
        let size = terminal_size_of(stream);
        Self {
            is_terminal: stream.is_terminal(),
            has_colour: match colour {
                ColorChoice::Always => true,
                ColorChoice::Never => false,
                ColorChoice::Auto => AutoStream::choice(stream) != anstream::ColorChoice::Never,
            },
            columns: size.map(|(Width(columns), _)| columns.into()),
            rows: size.map_or(USUAL_ROWS, |(_, Height(rows))| rows.into()),
        }
    }

    pub(super) fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    /// Whether the start of a text would have scrolled out of sight once the prompt is back.
    pub fn is_overflowed_by(&self, text: &[u8]) -> bool {
        let rows_of = |line: &str| match self.columns {
            Some(columns) => display_width(line).div_ceil(columns).max(1),
            None => 1,
        };
        self.is_terminal && encoding::lossy(text).lines().map(rows_of).sum::<usize>() >= self.rows
    }

    /// Messages and rows of tables, with a final newline.
    pub fn prose(&self, text: &str) -> String {
        self.lines(text, highlight::prose)
    }

    /// Each line of a text, coloured by `highlight`, wrapped, and ended with a newline.
    pub fn lines(&self, text: &str, highlight: impl Fn(&str) -> String) -> String {
        let mut shown = String::new();
        for line in printable(text.trim_end()).split('\n') {
            let line = self.coloured(line, &highlight);
            match self.columns {
                // How wide a tab is depends on where it lands.
                Some(columns) => shown += &wrap::line(&line.replace('\t', "    "), columns),
                None => shown += &line,
            }
            shown.push('\n');
        }
        shown
    }

    /// A file's content. A pipe gets its very bytes, and a person gets none that drive a terminal.
    pub(super) fn document<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        if !self.is_terminal && !self.has_colour {
            return bytes.into();
        }
        let text = encoding::lossy(bytes).replace("\r\n", "^M\n");
        printable(&text).into_bytes().into()
    }

    /// A document that holds a diff.
    pub(super) fn diff<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let document = self.document(bytes);
        if !self.has_colour {
            return document;
        }
        let painted = highlight_diff::diff(&encoding::lossy(&document));
        painted.into_bytes().into()
    }

    /// A warning or an error. Without colour or width, it reads as the diagnostic displays itself.
    pub(super) fn problem(&self, severity: Severity, problem: &Diagnostic) -> String {
        let label = format!("{severity}:");
        let label_style = match severity {
            Severity::Warning => styles::WARNING,
            Severity::Error => styles::ERROR,
        };
        let headline = format!(
            "{} {}",
            self.paint(label_style, &label),
            self.paint(styles::STRONG, &printable(&problem.message))
        );
        let mut shown = self.sentence(&headline, label.len() + 1);

        if let Some(place) = &problem.place {
            let arrow = self.paint(styles::ARROW, "-->");
            shown += &format!("  {arrow} {}\n", printable(&place.to_string()));
        }
        for note in problem.notes.iter().flat_map(|note| note.lines()) {
            let line = format!("  {}", printable(note));
            shown += &self.sentence(&line, wrap::indentation(&line) + 2);
        }
        if let Some(help) = &problem.help {
            let line = format!("  help: {}", printable(help));
            shown += &self.sentence(&self.coloured(&line, highlight::prose), "  help: ".len());
        }
        shown
    }

    fn sentence(&self, line: &str, indent: usize) -> String {
        match self.columns {
            Some(columns) => wrap::sentence(line, indent, columns) + "\n",
            None => format!("{line}\n"),
        }
    }

    fn paint(&self, style: Style, text: &str) -> String {
        self.coloured(text, |text| styles::paint(style, text))
    }

    fn coloured(&self, line: &str, highlight: impl Fn(&str) -> String) -> String {
        if self.has_colour {
            return highlight(line);
        }
        line.to_owned()
    }
}
