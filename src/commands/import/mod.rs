//! `import`: adopts fixes that another tool, or none, has kept so far.

mod command;
mod commits;
mod importer;
mod overlay;
mod overlay_history;
mod overlay_layers;
mod overlay_reverts;
mod quilt;

pub use self::command::{Args, run};
