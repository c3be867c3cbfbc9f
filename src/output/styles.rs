//! The colours, which follow cargo's for messages and git's for diffs.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

use crate::model::verdict::{Outcome, Proof, Verdict};

pub const PLAIN: Style = Style::new();
pub const ERROR: Style = AnsiColor::Red.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const HELP: Style = AnsiColor::Cyan.on_default().bold();
pub const ARROW: Style = AnsiColor::Blue.on_default().bold();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
/// What a person may type.
pub const LITERAL: Style = AnsiColor::Cyan.on_default();
pub const COMMIT: Style = AnsiColor::Magenta.on_default();

pub const GOOD: Style = AnsiColor::Green.on_default();
/// A result that is fine, and worth a look.
pub const NOTABLE: Style = AnsiColor::Cyan.on_default();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = ERROR;

pub const ADDED: Style = AnsiColor::Green.on_default();
pub const REMOVED: Style = AnsiColor::Red.on_default();
pub const HUNK: Style = AnsiColor::Cyan.on_default();

/// The styles of `--help`, and of errors in the arguments.
pub const USAGE: clap::builder::Styles = clap::builder::Styles::styled()
    .header(GOOD.bold())
    .usage(GOOD.bold())
    .literal(LITERAL.bold())
    .placeholder(LITERAL)
    .error(ERROR)
    .valid(LITERAL.bold())
    .invalid(WARNING);

/// A result whose word is coloured by how good its news is.
pub trait Graded: Display {
    fn style(&self) -> Style;
}

impl Graded for Outcome {
    fn style(&self) -> Style {
        match self {
            Self::Retired => FAINT,
            Self::Clean | Self::Moved => GOOD,
            Self::Absorbed | Self::Merged => NOTABLE,
            Self::GivenUp | Self::Review | Self::Blocked => WARNING,
            Self::Gone | Self::Conflict => BAD,
        }
    }
}

impl Graded for Verdict {
    fn style(&self) -> Style {
        match self {
            Self::Passed => GOOD,
            Self::NotRun => DOUBTFUL,
            Self::Failed | Self::TimedOut => BAD,
        }
    }
}

impl Graded for Proof {
    fn style(&self) -> Style {
        match self {
            Self::Proven => GOOD,
            Self::NotRun | Self::Unviable => DOUBTFUL,
            Self::PassesWithout => BAD,
        }
    }
}

/// The style of a line of a hunk, by its sign.
pub fn of_hunk_line(line: &str) -> Style {
    match line.chars().next() {
        Some('+') => ADDED,
        Some('-') => REMOVED,
        Some('\\') => FAINT,
        _ => PLAIN,
    }
}

pub fn paint(style: Style, text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    format!("{style}{text}{style:#}")
}
