//! Applies a whole patch to a tree, or none of it.

mod candidates;
mod crossing;
mod edges;
mod file;
mod heading;
mod hunks;
mod line_index;
mod neighbours;
mod outcome;
mod placement;
mod probe;
mod search;
mod strictness;
#[cfg(test)]
mod tests;
mod whole_patch;

pub use self::strictness::Strictness;
