//! fixstack carries local fixes on someone else's source. Most people use the program of that name.
//!
//! The library has one job: giving a host crate's build script the patched tree.
//!
//! ```no_run
//! // build.rs
//! fn main() -> Result<(), fixstack::Error> {
//!     let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
//!     let tree = fixstack::Apply::new("vendor").feature("gpu").run(out.join("vendor"))?;
//!     cc::Build::new().include(&tree).file(tree.join("src/lib.c")).compile("vendored");
//!     Ok(())
//! }
//! ```
//!
//! Depend on it with `default-features = false`, which leaves the program out.

// The groups that both use hold helpers for the program too. The full build finds what is dead.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod build_script;
#[cfg(feature = "cli")]
mod commands;
mod diagnostic;
#[cfg(feature = "cli")]
mod drift;
#[cfg(feature = "cli")]
mod engine;
mod evaluate;
#[cfg(feature = "cli")]
mod export;
mod git;
#[cfg(feature = "cli")]
mod history;
mod host_build;
#[cfg(feature = "cli")]
mod import;
mod limits;
mod memo;
mod migrate;
mod model;
#[cfg(feature = "cli")]
mod output;
#[cfg(feature = "cli")]
mod overlay;
mod patch;
mod presence;
mod project;
#[cfg(feature = "cli")]
mod render;
mod source;
mod stack;
mod syntax;
mod sys;
mod text;
mod tree;
#[cfg(feature = "cli")]
mod verify;
mod worktree;

#[cfg(fuzzing)]
pub mod fuzzing;

pub use build_script::{Apply, Error};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use commands::main;
