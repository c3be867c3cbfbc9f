//! `export`: packages for upstream, or the whole stack for another tool. It never pushes or posts.

mod args;
mod command;
mod destination;
mod earlier;
mod exported;
mod order;
mod package;
mod packages;
mod placeholder;
mod quilt_limits;
mod selection;
mod series;
mod signature;
mod tree_place;
mod upstream;

pub use self::args::Args;
pub use self::command::run;
