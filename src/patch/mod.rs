//! The two forms of a patch. Both turn a tree into a delta, or say exactly why they cannot.

pub mod anchored;
pub mod unified;
