//! Where trees come from: git commits, archives and folders.

mod archive;
mod archive_format;
mod attributes;
mod cache;
#[cfg(feature = "cli")]
mod commit_home;
mod download;
mod family;
mod fetch;
mod folder;
mod folder_changes;
mod git_commit;
mod git_tree;
mod gzip;
mod history;
mod network;
mod not_found;
mod objects;
mod offline_names;
mod pack;
mod reference;
mod remotes;
mod repositories;
mod revision;
mod snapshot;
mod sources;
mod submodule_url;
mod submodules;
mod tags;
mod unpack;
#[cfg(feature = "cli")]
mod upstream_change;
mod view;
mod zstd;

pub use self::cache::CacheFolders;
pub use self::family::{Family, Member};
pub use self::git_tree::{LeftOutSubmodule, WhyLeftOut};
pub use self::network::Network;
pub use self::snapshot::Snapshot;
pub use self::sources::Sources;
pub use self::tags::Tags;
#[cfg(feature = "cli")]
pub use self::upstream_change::OwningSubmodule;
pub use self::view::SourceView;
