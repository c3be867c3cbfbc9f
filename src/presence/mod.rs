//! Tells whether a change is in a text.

pub mod arrivals;
pub mod fate;
pub mod file_commit;
pub mod moved_away;
pub mod remainder;
pub mod taken;
pub mod undoing;
