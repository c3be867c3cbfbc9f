//! `bisect`: finds the fix, or the upstream commit, at which a command begins to fail.

mod command;
mod result;

pub use self::command::{Args, run};
