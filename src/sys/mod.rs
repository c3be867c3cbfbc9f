//! Files, locks and processes.

pub mod batch;
pub mod checksummed;
pub mod fault;
pub mod fs;
pub mod git;
pub mod git_checkout;
pub mod git_folder;
#[cfg(feature = "cli")]
pub mod git_ignore;
pub mod git_program;
#[cfg(feature = "cli")]
pub mod interrupt;
pub mod lock;
#[cfg(feature = "cli")]
pub mod process;
pub mod progress;
pub mod shell_word;
pub mod warnings;
