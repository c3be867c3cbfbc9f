//! Keeps the folders of the declared overlays in step with the lock.

mod attributes;
pub mod edits;
mod survey;
mod update;

pub use self::survey::{CopyState, Difference, differences, survey};
pub(super) use self::update::update;
