//! Applies a patch to a tree.
//!
//! A hunk's lines may have moved, and may stand in the file twice. A hunk is placed only where all of its
//! context fits and no other place is as likely. `whole_patch` is the entry point, `search` finds the
//! candidates, and `placement` chooses:
//!
//! ```text
//! match patch.apply(&tree, Strictness::Strict)? {
//!     Ok(applied) => tree.apply(&applied.delta),
//!     Err(rejection) => /* says which hunk, and what stands there */,
//! }
//! ```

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
