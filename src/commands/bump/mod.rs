//! `bump`: carries the stack to a new pin, all or nothing.

mod command;
mod old_pins;
mod recompressed;
mod subdir;
mod target;

pub use self::command::{Args, run};
