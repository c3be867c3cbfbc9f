//! Trees of files as values: cheap to copy, compare and change.
//!
//! A stack of 500 fixes has 500 trees, and a forecast has that many for each commit. So a [`Tree`] shares
//! its listing with the tree that it was made from, and a [`Blob`] is read only when someone needs its
//! bytes. A [`Delta`] leads from one tree to another:
//!
//! ```text
//! let delta = Delta::from_iter([tree.change(&path, Some(Entry::new(Mode::File, "text")))]);
//! let next = tree.with(&delta);
//! assert_eq!(tree.diff(&next), delta);
//! ```

mod blob;
mod case;
mod delta;
mod digest;
mod entry;
mod file_tree;
mod filter;
mod join;
mod link;
mod path;
mod rope;
#[cfg(test)]
pub mod testing;

pub use self::blob::{ArchiveLayout, ArchiveOrder, Blob, BlobStore};
pub use self::case::case_clashes;
pub use self::delta::{Change, Delta};
pub use self::digest::{BlobId, Digest, Hasher, hex, sha256, short};
pub use self::entry::{Entry, FileContent, Mode, Version, content};
pub use self::file_tree::{Tree, tree_digest};
pub use self::filter::PathFilter;
pub use self::join::join;
pub use self::path::{TreePath, is_git_folder, is_inside, utf8_name};
pub use self::rope::{Rope, Splice, count_lines, line_start};
