//! `init`: starts a project.

mod cmake;
mod cmake_source;
mod command;
mod fetch_content;
mod overlay_option;
mod pin_copies;
mod pin_pattern;
mod upstream_file;

pub use self::command::{Args, run};
