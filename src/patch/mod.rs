//! The two forms of a patch. Both turn a tree into a delta, or say exactly why they cannot.
//!
//! A diff (`unified`) quotes the lines around its change, and so breaks when those move. An anchored edit
//! (`anchored`) names the code, and quotes none of it. Neither guesses: where two places fit, or none, the
//! result is a [`FileProblem`]. `stack::part` calls both:
//!
//! ```text
//! let applied = Patch::parse(name, bytes, 1)?.apply(&tree, Strictness::Strict)?;
//! let attempt = edit.attempt(&path, text)?;
//! ```

pub mod anchored;
mod problem;
pub mod unified;

pub use self::problem::FileProblem;
