//! `audit`: lists the upstream commits that the stack undoes, and puts one back.

mod command;
mod restore;

pub use self::command::{Args, run};
