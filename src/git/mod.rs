//! All talk with git: the program, and its formats on disk.

pub mod attributes;
pub mod checkout;
pub mod commands;
pub mod folder;
#[cfg(feature = "cli")]
pub mod ignore;
pub mod objects;
pub mod program;
