//! Builds a tree, runs tests on it, and proves that fixes are needed. No other code runs a
//! project's commands.
//!
//! A result counts only for the tree that was really built. So a [`BuildFolder`] notes what its products
//! were made for, and starts over when that changes. The user's own tree is one such folder, and every
//! other tree is built in a [`Scratch`] one:
//!
//! ```text
//! let results = Scratch::new(&setup, &work).verify("bump", &tree, &jobs, Building::Always)?;
//! ```
//!
//! `engine::verification` chooses the folder and the tests for a command.

mod blame;
pub mod build;
mod build_folder;
pub mod build_options;
mod build_state;
mod cases;
mod cc_step;
mod cc_test;
mod cmake_cache;
mod cmake_step;
mod compile;
mod compiler;
mod compiler_messages;
mod ending;
pub mod errors;
mod host_workspace;
mod include_search;
mod includers;
mod log;
pub mod parallel;
pub mod probe;
pub mod proof;
mod refresh;
mod scratch;
mod setup;
mod shell;
mod shell_test;
mod signs;
mod source_test;
mod stamp;
mod strict_script;
pub mod suite;
mod symbols_step;
mod tally;
pub mod test;
mod test_job;
mod test_run;

pub use self::blame::{with_likely_commits, with_owners};
pub use self::build_folder::BuildFolder;
pub use self::scratch::Scratch;
pub use self::setup::{Setup, Trust, UNCAPTURED};
pub use self::test::{Building, Results};
pub use self::test_job::TestJob;
