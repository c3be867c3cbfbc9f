//! The colours, which follow cargo's for messages and git's for diffs.

use anstyle::{AnsiColor, Style};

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

pub fn paint(style: Style, text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    format!("{style}{text}{style:#}")
}
