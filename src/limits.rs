//! Bounds on input, well above real use. docs/guarantees.md lists them.

use std::fmt::Display;

use crate::diagnostic::Diagnostic;

const MIB: u64 = 1 << 20;

pub const YAML_BYTES: u64 = 4 * MIB;
pub const LOCK_BYTES: u64 = 64 * MIB;
pub const YAML_DEPTH: usize = 32;
/// The size of a YAML file with its aliases written out.
pub const YAML_EXPANDED_BYTES: u64 = 16 * MIB;

pub const PATCH_BYTES: u64 = 128 * MIB;
pub const PATCH_LINES: usize = 5_000_000;

/// The size of one file of a tree.
pub const FILE_BYTES: u64 = 512 * MIB;
pub const PATH_BYTES: usize = 4000;
pub const PATH_DEPTH: usize = 200;

/// The size of an archive once it is unpacked.
pub const ARCHIVE_BYTES: u64 = 16 * 1024 * MIB;
pub const ARCHIVE_ENTRIES: usize = 1_000_000;
/// An archive may grow to this many times its size, or to `ARCHIVE_FREE_BYTES` if that is more.
pub const ARCHIVE_RATIO: u64 = 200;
pub const ARCHIVE_FREE_BYTES: u64 = 128 * MIB;

pub const PATTERN_WILDCARDS: usize = 64;
/// The work that one search for a token pattern may take, beyond one step a token.
pub const PATTERN_STEPS: usize = 20_000_000;
/// The size of a regular expression once it is compiled.
pub const REGEX_BYTES: usize = 10 * MIB as usize;
pub const TEMPLATE_STEPS: u64 = 50_000_000;

/// A command that prints more is ended.
pub const OUTPUT_BYTES: u64 = 2048 * MIB;
/// A log keeps this much of the start of a command's output, and as much of its end.
pub const LOG_BYTES: usize = 4 * MIB as usize;

/// The error for something of more than `limit` bytes.
pub fn too_large(what: impl Display, limit: u64) -> Diagnostic {
    let mebibytes = limit / MIB;
    Diagnostic::invalid(format!(
        "{what} is larger than the limit of {mebibytes} MiB"
    ))
    .help("check that this is the file that you meant; if it is, split it")
}
/// How far back from the pin, along first parents, commits are searched for those that are undone.
pub const SEARCHED_COMMITS: usize = 5000;
