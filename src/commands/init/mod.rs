//! `init`: starts a project.

mod command;
mod upstream_file;

pub use self::command::{Args, run};
