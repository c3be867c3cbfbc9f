//! `bisect`: finds the fix, or the upstream commit, at which a command begins to fail.

mod bisection;
mod command;
mod commits;
mod fixes;
mod history;
mod result;
mod search;

pub use self::command::{Args, run};
