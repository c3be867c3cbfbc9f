//! `import`: adopts fixes that another tool, or none, has kept so far.

mod command;
mod commits;
mod grain;
mod host_blame;
mod host_history;
mod host_pins;
mod host_requests;
mod importer;
mod overlay;
mod overlay_folders;
mod overlay_history;
mod overlay_layers;
mod overlay_line_ends;
mod overlay_owners;
mod overlay_prefix;
mod overlay_records;
mod overlay_reverts;
mod owner;
mod quilt;
mod upstream_blame;

pub use self::command::{Args, run};
