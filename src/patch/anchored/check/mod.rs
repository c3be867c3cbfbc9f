//! Compares a file with an edit's result, and refuses one that changes more than the edit says.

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
