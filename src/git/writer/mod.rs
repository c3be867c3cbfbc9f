//! Writes a repository's objects and index in this process.
//!
//! To start git for each commit of a long stack would take longer than to apply the stack, and the
//! user's settings and hooks could change the result. A [`History`] is the entry point:
//!
//! ```text
//! let mut store = ObjectStore::for_folder(&objects)?;
//! let commits = history.add_to(&mut store);
//! store.store(Storage::Compressed)?;
//! ```

mod folders;
mod history;
pub mod index;
mod pack;
mod store;

pub use self::history::{Description, History, HistoryCommit, Identity, UnmergedFile};
pub use self::store::{ObjectStore, Storage};
