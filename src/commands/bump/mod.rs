//! `bump`: carries the stack to a new pin, all or nothing.

mod command;
mod target;

pub use self::command::{Args, run};
