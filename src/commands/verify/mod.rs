//! `verify`: applies the stack, builds it, runs the tests, and renders LOCAL_FIXES.md.

mod command;
mod prepare;

pub use self::command::{Args, run};
