//! One use case a file. Each fills in a report, and prints nothing.

pub mod apply;
pub mod bump;
pub mod capture;
pub mod check;
mod compute;
pub mod demo;
pub mod export;
pub mod forecast;
pub mod html;
pub mod import;
pub mod init;
mod junit;
mod memo;
pub mod merge_results;
pub mod move_hunks;
pub mod overlay;
mod pins;
pub mod read;
pub mod records;
pub mod renumber;
pub mod report;
mod results;
pub mod verify;
mod workspace;

pub use self::workspace::Settings;
