//! Runs a command in a process group of its own, which ends with its time or with us.

mod capture;
mod exit;
mod group;
mod run;

pub use self::capture::LiveOutput;
pub use self::exit::Exit;
pub use self::run::{Finished, Streams, run};
pub use super::shell_word::quote;
