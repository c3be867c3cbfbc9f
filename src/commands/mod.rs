//! The program: its arguments, and one file for each command.
//!
//! A command has its `Args`, and a `run` that makes a call and puts the result into words. The logic lies in
//! the groups before this one, so no command imports another. `program` is the entry point:
//!
//! ```text
//! pub fn run(context: &Context, args: &Args) -> Result<Output>
//! ```

mod apply;
mod audit;
mod bisect;
mod blame;
mod bump;
mod capture;
mod check;
mod cli;
mod cmake;
mod completions;
mod demo;
mod diff;
mod drift;
mod drop;
mod edit;
mod every_project;
mod export;
mod fold;
mod forecast;
mod import;
mod init;
mod link;
mod list;
mod log;
mod man;
mod mark;
mod merge;
mod move_hunks;
mod new;
mod outdated;
mod overlay;
mod pick;
mod program;
mod render;
mod renumber;
mod reorder;
mod report;
mod restore;
mod retire;
mod schema;
mod show;
mod stack_edit;
mod status;
mod undo;
mod verify;

pub use self::program::main;
