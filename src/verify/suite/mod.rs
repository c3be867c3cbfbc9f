//! Runs cases of the source's own test suite, and reads each result from the framework's report.
//!
//! An exit code cannot say which case failed, nor whether the one that was asked for ran at all. So
//! each framework has a `Driver`, which knows how to choose cases and how to read their results.
//! [`run`] is the entry point:
//!
//! ```text
//! let TestRun { ending, cases, .. } = suite::run(&folder, &job, &tree, &log)?;
//! ```

mod cargo;
mod ctest;
mod detect;
mod doctest;
mod driver;
mod go;
mod gtest;
mod junit;
mod node;
mod programs;
mod pytest;
mod runner;
mod unittest;

pub use self::detect::detect;
pub(super) use self::runner::run;
