//! All talk with git.
//!
//! Objects are read and written in this process (`objects`, `writer`), since a process for each
//! would cost more than the work. Formats that git defines are read by gix (`attributes`, `ignore`).
//! The `git` program does what needs the user's credentials, settings or index: it resolves names,
//! lists commits and fetches (`commands`), and says what it has of a folder (`folder`).
//!
//! [`commands::Git`] names a repository, and is the entry point:
//!
//! ```text
//! let git = Git::open(path)?.ok_or_else(no_repository)?;
//! let commit = git.resolve("origin/main")?;
//! objects.add(&git, RepositoryOwner::User)?;    // then `objects.find(&id)`
//! ```

pub mod attributes;
pub mod commands;
pub mod folder;
#[cfg(feature = "cli")]
pub mod host_submodules;
#[cfg(feature = "cli")]
pub mod ignore;
pub mod objects;
pub mod program;
#[cfg(feature = "cli")]
pub mod writer;
