//! Three-way merges of whole changes.
//!
//! A change that was made on one tree has to go onto another, in which its files may have been
//! edited, renamed or deleted. [`Merger::merge`] pairs the files, merges each pair, and returns
//! what did not merge as data:
//!
//! ```text
//! let merged = Merger::default().merge(&delta, &made_on, &onto)?;
//! let tree = onto.with(&merged.taking(Side::Local));
//! ```

mod conflict;
mod file;
pub mod folder_rename;
mod graft;
mod match_files;
mod merger;

pub use self::conflict::{Conflict, ConflictKind};
pub use self::file::MergeRules;
pub use self::graft::{Graft, graft};
pub use self::merger::{MergedDelta, Merger};
