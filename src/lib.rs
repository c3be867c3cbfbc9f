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

mod build_script;
mod commands;
mod cxx;
mod diagnostic;
mod engine;
mod evaluate;
mod limits;
mod model;
mod output;
mod patch;
mod project;
mod render;
mod runner;
mod source;
mod stack;
mod sys;
mod text;
mod tree;
mod worktree;

#[cfg(fuzzing)]
pub mod fuzzing;

pub use build_script::{Apply, Error};
#[doc(hidden)]
pub use commands::main;
