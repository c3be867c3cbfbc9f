//! Layers and fixes over a tree: what each did, and what becomes of it on another tree.

mod absorption;
mod applied;
pub mod arrivals;
pub mod as_written;
#[cfg(feature = "cli")]
pub mod attribute;
mod authors;
mod blame;
pub mod carried;
pub mod carry;
mod carry_layer;
pub mod choice;
pub mod conflict;
pub mod dependencies;
pub mod file_commit;
mod folder_rename;
pub mod history;
pub mod hunk_lines;
pub mod hunk_names;
pub mod hunks;
mod includes;
mod item;
pub mod landing;
pub mod layer;
mod match_files;
pub mod memory;
#[cfg(feature = "cli")]
mod mentions;
pub mod merge;
pub mod merge_file;
mod move_hunks;
mod moved_away;
mod own_place;
pub mod part;
pub mod pieces;
pub mod provenance;
mod rebase_diff;
mod rebase_fix;
mod rebase_parts;
pub mod rebased;
pub mod refit;
mod remainder;
mod rename;
pub mod restore;
mod restore_lines;
pub mod shared_lines;
pub mod step;
pub mod suspects;
#[cfg(test)]
mod testing;
pub mod undoing;
mod weave;

pub use self::applied::Stack;
pub use self::item::{Item, ItemFile, ItemOutcome};
mod taken;
