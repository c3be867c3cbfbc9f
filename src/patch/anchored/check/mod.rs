//! Checks the result of an anchored edit against the file, whatever the operation was.
//!
//! An edit can match and still break the code: to delete the only statement of an `if` makes the next one
//! its body. `result` is the entry point. It compares brackets, blocks, directives and statements before
//! and after, and refuses an edit that changes more than it names.

mod balance;
mod blocks;
mod comparison;
mod controls;
mod directives;
mod functions;
mod lexing;
mod result;
mod scripts;
mod statements;

pub use self::result::result;
