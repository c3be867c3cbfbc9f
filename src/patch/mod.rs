//! The two forms of a patch. Both turn a tree into a delta, or say exactly why they cannot.

pub mod anchored;
mod problem;
pub mod unified;

pub use self::problem::FileProblem;
