//! Where trees come from: git commits, archives and folders.

mod archive;
mod cache;
mod download;
mod fetch;
mod folder;
mod git_commit;
mod git_tree;
mod history;
mod location;
mod objects;
mod pack;
mod remotes;
mod repositories;
mod sources;
mod unpack;

pub use self::location::{Network, is_remote};
pub use self::sources::Sources;
