//! `capture`: turns edits into a fix's patch, and rebases the later fixes.

mod command;
mod from_overlay;

pub use self::command::{Args, run};
