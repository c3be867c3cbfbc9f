//! Puts a user's text into Markdown, so that it shows as written and cannot reach outside its place.
//!
//! There is one function for each kind of place: `inline`, `cell`, `prose`, `code` and `fenced`.
//!
//! ```text
//! cell("a | b")    // a \| b
//! ```

mod blocks;
mod code;
mod line;
mod parse;
mod references;

pub use self::blocks::{closed, ends_with_paragraph, prose, starts_with_paragraph};
pub use self::code::{code, fenced};
pub use self::line::{cell, inline, sentence};
