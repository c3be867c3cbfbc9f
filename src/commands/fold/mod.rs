//! `fold`: joins one fix to another, with its change, its prose and its tests.

mod command;
mod record;

pub use self::command::{Args, run};
