//! Files, locks and processes.

pub mod batch;
pub mod fault;
pub mod fs;
#[cfg(feature = "cli")]
pub mod interrupt;
pub mod lock;
#[cfg(feature = "cli")]
pub mod process;
pub mod progress;
pub mod shell_word;
pub mod state;
pub mod warnings;
