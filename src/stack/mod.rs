//! Layers and fixes over a tree: what each did, and what becomes of it on another tree.

mod absorption;
mod applied;
pub mod attribute;
mod authors;
mod blame;
pub mod carried;
pub mod carry;
mod carry_layer;
pub mod conflict;
pub mod dependencies;
mod folder_rename;
pub mod history;
pub mod hunks;
mod item;
pub mod landing;
pub mod layer;
mod match_files;
mod mentions;
pub mod merge;
mod merge_file;
mod move_hunks;
mod own_place;
pub mod part;
mod rebase_diff;
mod rebase_fix;
mod rebase_parts;
pub mod rebased;
pub mod refit;
mod remainder;
mod rename;
pub mod restore;
pub mod step;
pub mod suspects;
pub mod undoing;

pub use self::applied::Stack;
pub use self::item::{Item, ItemFile, ItemOutcome};
