//! Runs a project's commands, so that none outlives its time or this program.
//!
//! A build starts processes of its own, and a test may print without end. So each command gets a process
//! group, and its output a limit. [`run`] is the entry point:
//!
//! ```text
//! let finished = process::run(command, Some(timeout), &streams)?;
//! ```

mod capture;
mod exit;
mod group;
mod run;

pub use self::capture::LiveOutput;
pub use self::exit::Exit;
pub use self::run::{Finished, Streams, run};
pub use super::shell_word::quote;
