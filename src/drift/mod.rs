//! What upstream has changed under our own lines, without a conflict.
//!
//! A merge sees only lines that both sides have changed. It says nothing when upstream gives a
//! function a new parameter, and our backend still calls it the old way. So a [`Passage`] holds the
//! lines that we wrote for one upstream tree against another, by their declarations:
//!
//! ```text
//! let mut suspects = passage.suspects(&present)?;     // each with leads to its commit
//! present.locate(&mut findings)?;                     // the lines that are still wrong
//! ```
//!
//! A [`Finding`] keeps what it takes to ask the second question again, after a fix has changed those
//! lines and when the old upstream tree is long gone.

mod cause;
mod codebase;
mod crossing;
mod declared;
mod finding;
mod fit;
mod missing;
mod passage;
mod present;
mod reach;
mod siblings;
mod trap;
pub mod twins;
mod usage;
mod uses;

pub use self::cause::Suspect;
pub use self::crossing::Passage;
pub use self::declared::DeclarationReader;
pub use self::finding::{CaughtBy, DriftFile, DriftKind, Finding, OwnLine, Watch};
pub use self::present::Present;
pub use self::trap::{Trap, with_traps};

#[cfg(test)]
mod tests;
