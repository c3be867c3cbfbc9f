//! Reads a patch file, and notes each sign that it is damaged or incomplete.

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
