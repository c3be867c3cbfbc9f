//! What a command found and did, and how that reads as JSON, as text and as JUnit XML.

mod answer;
mod command_output;
pub mod help;
mod highlight;
mod highlight_diff;
mod junit;
mod pager;
pub mod pin_tags;
pub mod rebase;
pub mod reports;
pub mod run_summary;
mod screen;
pub mod styles;
pub mod table;
mod terminal;
pub mod workflow;
mod wrap;

pub use self::answer::Answer;
pub use self::command_output::Output;
pub use self::pager::Pager;
pub use self::screen::Screen;
pub use self::terminal::Terminal;
