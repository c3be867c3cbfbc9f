//! A tree on disk, and the record of what we wrote there, which tells a hand edit from our work.

mod archive_layout;
mod folder;
mod hand_edits;
#[cfg(feature = "cli")]
pub mod ignore_rules;
pub mod ledger;
mod loan;
mod on_edit;
pub mod overlay;
mod plan;
#[cfg(feature = "cli")]
mod products;
#[cfg(feature = "cli")]
mod provenance;
#[cfg(feature = "cli")]
pub mod repository;
mod rewritten;
mod state;
mod stateless;
mod sync;
mod synced;
#[cfg(feature = "cli")]
pub mod unseen_rules;
mod view;

pub use self::folder::Worktree;
pub use self::hand_edits::hand_edit_error;
pub use self::loan::{RECALLED, is_lent};
pub use self::on_edit::OnEdit;
#[cfg(feature = "cli")]
pub use self::products::NewFiles;
pub use self::rewritten::ChangedFiles;
pub use self::view::{Editing, FirstView, View};
