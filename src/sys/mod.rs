//! Files, locks and processes.

pub mod batch;
pub mod checksummed;
pub mod fault;
pub mod fs;
pub mod git;
pub mod interrupt;
pub mod lock;
pub mod process;
pub mod progress;
pub mod warnings;
