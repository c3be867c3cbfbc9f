//! What a command found and did, and how that reads as JSON, as text and as JUnit XML.
//!
//! One result goes to programs, to pipes and to terminals, and a pipe must get the same words as a
//! terminal. So a command prints nothing. It returns an [`Output`], whose fields are the JSON, and
//! whose text is made of [`Line`]s: spans that are labelled with a style as they are made. Only the
//! [`Screen`] knows whether to colour and where to wrap, and it never reads the words.
//!
//! ```text
//! let rows = vec![[Line::from(fix.title()), Line::result(Outcome::Conflict)]];
//! Output::of_stack(&stack).with_detail("name", &detail).with_lines(table(rows))
//! ```

mod answer;
pub mod bisection;
mod command_output;
pub mod drift;
pub mod help;
mod highlight_diff;
mod junit;
mod line;
mod pager;
pub mod pin_tags;
pub mod rebase;
pub mod reports;
pub mod run_summary;
mod screen;
pub mod shards;
pub mod styles;
pub mod table;
mod terminal;
pub mod workflow;
mod wrap;

pub use self::answer::{Answer, Envelope};
pub use self::command_output::Output;
pub use self::line::Line;
pub use self::pager::Pager;
pub use self::screen::Screen;
pub use self::terminal::Terminal;
