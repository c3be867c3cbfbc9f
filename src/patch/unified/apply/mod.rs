//! Applies a whole patch to a tree, or none of it.

mod file;
mod hunks;
mod outcome;
mod probe;
mod search;
mod strictness;
mod whole_patch;

pub use self::strictness::Strictness;
