//! Diffs as git, diff, quilt and svn write them.

mod apply;
mod base85;
mod binary;
mod hunk;
mod parts;
mod patch;
mod quoting;
mod read;
#[cfg(test)]
mod tests;
mod write;

pub use self::apply::Strictness;
pub use self::parts::FilePart;
pub use self::patch::Patch;
pub use self::read::split_mailbox;
pub use self::write::{
    ContextLines, LineCounts, hunk_header, line_counts, write, write_change, write_hunks,
};
