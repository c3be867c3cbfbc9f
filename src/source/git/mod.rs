//! Trees and history from git repositories: the cache's own, and the user's reference clones.
//!
//! A commit may be at hand in any of several repositories, or have to be fetched. `repositories`
//! finds it, and `tree` reads it as a checkout would have it, with its submodules and line ends.

pub mod commit;
#[cfg(feature = "cli")]
pub mod commit_home;
pub mod fetch;
pub mod forks;
pub mod history;
pub mod not_found;
pub mod offline_names;
pub mod reference;
pub mod remotes;
pub mod repositories;
pub mod revision;
pub mod submodule_url;
pub mod submodules;
pub mod tags;
pub mod tree;
#[cfg(feature = "cli")]
pub mod upstream_change;
