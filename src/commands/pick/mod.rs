//! `pick`: brings in commits, pull requests and patch files as fixes.

mod command;
mod commits;
mod git_log;
mod offer;
mod patch_files;
mod pull_request;
mod repository;

pub use self::command::{Args, run};
