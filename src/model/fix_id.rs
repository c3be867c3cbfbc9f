//! How fixes are told apart.

/// A fix's number, with which the name of its record starts.
pub type FixId = u32;
