//! A tree on disk, which the user edits and builds in.
//!
//! To write only what differs, and never to overwrite someone's work, we must know what we wrote
//! there last. A [`Worktree`] keeps that in one state file, and by it tells each file's author: we,
//! the user, or a build. `sync` is the entry point:
//!
//! ```text
//! let mut worktree = Worktree::open(&folder, &work);
//! worktree.sync(&tree, &tree.digest(), &view, OnEdit::Refuse)?;
//! let edited = worktree.uncaptured()?;
//! ```
//!
//! An edit whose file has to change is merged onto the new version (`merged_edits`), or kept in a
//! `snapshot` until it can come back.

mod archive_layout;
#[cfg(feature = "cli")]
mod build_runs;
mod folder;
mod hand_edits;
#[cfg(feature = "cli")]
pub mod ignore_rules;
pub mod in_place;
#[cfg(feature = "cli")]
mod merged_edits;
pub mod overlay;
mod plan;
#[cfg(feature = "cli")]
mod products;
#[cfg(feature = "cli")]
pub mod repository;
pub mod snapshot;
mod state;
mod stateless;
mod sync;
mod view;

pub use self::folder::Worktree;
pub use self::hand_edits::{ChangedFiles, hand_edit_error};
pub use self::in_place::{PROOF_INTERRUPTED, is_under_proof};
#[cfg(feature = "cli")]
pub use self::merged_edits::MergedEdits;
pub use self::plan::OnEdit;
#[cfg(feature = "cli")]
pub use self::products::NewFiles;
pub use self::state::{Pending, State, Tracked, UnseenRules};
pub use self::sync::Synced;
pub use self::view::{Editing, View};
