//! Verifies a workspace's stack, and keeps the results.
//!
//! `crate::verify` builds and tests any tree. This folder decides which tree, which steps and which tests a
//! command means, and whether the results may count as evidence. [`run`] is the entry point:
//!
//! ```text
//! let verification = verification::run(&workspace, &plan, BuildIn::WorkTree)?;
//! ```

mod drift;
pub mod evidence;
pub mod findings;
pub mod link;
pub mod recorded_results;
mod run;
pub mod tree_to_verify;
mod unexplained;

pub use self::run::{BuildIn, FixResults, Plan, Verification, run, setup, test_jobs, test_paths};
