//! Reads a patch, whichever tool wrote it.
//!
//! Prose may stand above and between the files, so a line that is no diff is not always an error. But a
//! change that is passed over in silence would be lost. `parse` is the entry point, and `stray_lines` decides
//! which lines may be passed over:
//!
//! ```text
//! let patch = Patch::parse("0001-fix.patch", bytes, 1)?;    // strips `a/` and `b/`
//! ```

mod binary_block;
mod context_hunks;
mod files;
mod git_file;
mod mail;
mod names;
mod parse;
mod plain_file;
mod reader;
mod stray_lines;
mod svn_properties;
mod translated;
mod unified_hunks;

pub use self::mail::split_mailbox;
