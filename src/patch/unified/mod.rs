//! Unified diffs, with git's extensions: reading, applying and writing them.
//!
//! Patches come from mailers, editors and other tools, and a damaged one must be refused, not half applied.
//! [`Patch`] is the entry point, and [`write`] makes the text of one:
//!
//! ```text
//! let patch = Patch::parse("fix.patch", &unified::write(&delta)?, 1)?;
//! let applied = patch.apply(&tree, Strictness::Strict)?;
//! ```

mod apply;
mod base85;
mod binary;
mod hunk;
mod parts;
mod patch;
mod prefixes;
mod quoting;
mod read;
#[cfg(test)]
mod tests;
mod write;

pub use self::apply::Strictness;
pub use self::parts::FilePart;
pub use self::patch::Patch;
pub use self::prefixes::NamePrefixes;
pub use self::read::split_mailbox;
pub use self::write::{
    ContextLines, LineCounts, hunk_header, line_counts, write, write_change, write_hunks,
    write_rename,
};
