//! Where trees come from: git commits, archives and folders.

mod archive;
mod archive_format;
mod cache;
mod download;
mod family;
mod fetch;
mod folder;
mod folder_changes;
mod git_commit;
mod git_tree;
mod history;
mod location;
mod not_found;
mod objects;
mod offline_names;
mod pack;
mod reference;
mod remotes;
mod repositories;
mod revision;
mod sources;
mod tags;
mod unpack;
mod zstd;

pub use self::cache::CacheFolders;
pub use self::family::{Family, Member};
pub use self::location::{Network, is_remote};
pub use self::sources::Sources;
pub use self::tags::Tags;
