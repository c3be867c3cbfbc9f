//! Proves that a fix is needed: its tests fail without it, and pass with it.
//!
//! A test can fail for the wrong reason, as when it no longer compiles. So an `experiment` changes one thing
//! at a time, and `failure` reads why a test failed. A test can pass for the wrong reason too, which
//! `controls` rule out. [`Prover`] is the entry point:
//!
//! ```text
//! let results = Prover { stack, scratch, in_place, progress }.prove_all(&subjects)?;
//! ```

mod controls;
mod drift;
mod experiment;
mod failure;
mod inline_tests;
mod interface;
mod link;
mod parting;
mod prover;
mod reach;
mod report;
mod site;
mod subject;
mod taken_out;
mod test_lines;
mod touched;
mod trial;
mod verdict;

pub use self::link::Link;
pub use self::parting::{PartedFix, TestPaths};
pub use self::prover::Prover;
pub use self::reach::is_read;
pub use self::report::ProofReport;
pub use self::site::InPlace;
pub use self::subject::ProofSubject;
