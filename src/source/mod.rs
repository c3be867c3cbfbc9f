//! Where trees come from: git commits, archives and folders.
//!
//! The rest of the program must not care which of the three a pin names, or whether it had to be fetched.
//! [`Sources`] is the entry point, and gives each as a `Tree`. History is read through a [`SourceView`], which
//! sees every commit with the pin's `subdir`, submodules and line ends:
//!
//! ```text
//! let tree = sources.tree(&pins.source)?;
//! let delta = sources.view(&pins).change_between(&old, &new)?;
//! ```

pub mod archive;
mod cache;
pub mod folder;
pub mod git;
mod network;
#[cfg(feature = "cli")]
pub mod releases;
pub mod source_tree;
mod sources;
mod view;

pub use self::cache::CacheFolders;
pub use self::git::forks::{ForkSet, PinnedRepository};
pub use self::git::tags::Tags;
pub use self::git::tree::{LeftOutSubmodule, WhyLeftOut};
#[cfg(feature = "cli")]
pub use self::git::upstream_change::OwningSubmodule;
pub use self::network::Network;
pub use self::source_tree::SourceTree;
pub use self::sources::Sources;
pub use self::view::SourceView;
