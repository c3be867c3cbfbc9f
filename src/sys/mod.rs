//! Files, locks and processes.
//!
//! Any write can be cut short by a kill or a full disk. So files are changed through `fs` and `batch`, where
//! `fault` lets tests stop the program at every write in turn. `state` stores a value with the name of its
//! layout and a checksum:
//!
//! ```text
//! Batch { root, files: vec![("a.c", Some(&entry))], owner: Owner::User }.write()?;
//! ```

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
