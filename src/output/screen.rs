//! Fits text to the stream that it goes to: its width, and whether it shows colour.

use std::borrow::Cow;
use std::os::fd::AsFd;

use anstream::AutoStream;
use anstream::stream::RawStream;
use anstyle::Style;
use clap::ColorChoice;
use terminal_size::{Height, Width, terminal_size_of};
use textwrap::core::display_width;

use super::line::Line;
use super::{highlight_diff, styles, wrap};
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
pub(super) enum MessageLevel {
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

    /// A line, coloured and wrapped as the stream allows, with a final newline.
    pub fn line(&self, line: &Line) -> String {
        let painted = self.painted(&line.clone().trimmed());
        let Some(columns) = self.columns else {
            return painted + "\n";
        };

        // How wide a tab is depends on where it lands.
        let painted = painted.replace('\t', "    ");
        let wrapped = |part| wrap::line(part, line.last_cell(), columns) + "\n";
        painted.split('\n').map(wrapped).collect()
    }

    /// A text of whole lines, which is not wrapped.
    pub(super) fn verbatim(&self, text: &Line) -> Vec<u8> {
        let mut shown = Vec::new();
        for span in text.spans() {
            let safe = self.document(span.text.as_bytes());
            shown.extend(self.paint(span.style, &encoding::lossy(&safe)).into_bytes());
        }
        shown
    }

    /// A file's content. A pipe gets its very bytes, and a person gets none that drive a terminal.
    fn document<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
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
    pub(super) fn problem(&self, severity: MessageLevel, problem: &Diagnostic) -> String {
        let label = format!("{severity}:");
        let label_style = match severity {
            MessageLevel::Warning => styles::WARNING,
            MessageLevel::Error => styles::ERROR,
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
            let line = Line::from("  ") + Line::help(help);
            shown += &self.sentence(&self.painted(&line), "  help: ".len());
        }
        shown
    }

    fn sentence(&self, line: &str, indent: usize) -> String {
        match self.columns {
            Some(columns) => wrap::sentence(line, indent, columns) + "\n",
            None => format!("{line}\n"),
        }
    }

    /// The line's words, in colour if the stream shows it, and with nothing that drives a terminal.
    fn painted(&self, line: &Line) -> String {
        let spans = line.spans().iter();
        spans
            .map(|span| self.paint(span.style, &printable(&span.text)))
            .collect()
    }

    fn paint(&self, style: Style, text: &str) -> String {
        if self.has_colour {
            return styles::paint(style, text);
        }
        text.to_owned()
    }
}
