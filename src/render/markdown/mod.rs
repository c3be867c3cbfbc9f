//! Keeps a record's text from becoming markup that its author did not mean.

mod blocks;
mod code;
mod line;
mod parse;
mod references;

pub use self::blocks::{closed, prose, starts_with_paragraph};
pub use self::code::{code, fenced};
pub use self::line::{cell, inline, sentence};
