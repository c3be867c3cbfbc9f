//! Where trees come from: git commits, archives and folders.

pub mod archive;
mod cache;
pub mod folder;
pub mod git;
mod network;
pub mod source_tree;
mod sources;
mod view;

pub use self::cache::CacheFolders;
pub use self::git::family::{Family, Member};
pub use self::git::tags::Tags;
pub use self::git::tree::{LeftOutSubmodule, WhyLeftOut};
#[cfg(feature = "cli")]
pub use self::git::upstream_change::OwningSubmodule;
pub use self::network::Network;
pub use self::source_tree::SourceTree;
pub use self::sources::Sources;
pub use self::view::SourceView;
