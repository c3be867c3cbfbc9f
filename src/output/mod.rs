//! What a command found and did, and how that reads as JSON, as text and as JUnit XML.

mod answer;
mod command_output;
mod junit;
pub mod rebase;
pub mod reports;
pub mod run_summary;
pub mod table;
mod terminal;

pub use self::answer::Answer;
pub use self::command_output::Output;
pub use self::terminal::Terminal;
