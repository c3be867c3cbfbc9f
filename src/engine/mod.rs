//! All that changes a project: transactions, the log that undoes them, and rebases that can pause.
//!
//! Records, lock, overlays, LOCAL_FIXES.md and the work tree have to change together, or not at all. So a
//! command opens a [`Workspace`], has a function of `plans` work out a transaction in memory, and commits it:
//!
//! ```text
//! let workspace = Workspace::to_write(context)?;
//! let committed = plans::edit_records(&workspace, &changes)?.commit("mark fix 3")?;
//! ```
//!
//! A change that later fixes have to be merged past goes through `rebase`, which ends in a transaction too.

pub mod branches;
pub mod bump;
pub mod capture_from_overlay;
pub mod checkout;
mod commits;
pub mod draft;
pub mod edits;
pub mod evidence;
pub mod findings;
pub mod format_1;
mod host_repository;
pub mod hunk_choice;
mod links;
pub mod log;
pub mod operation;
pub mod overlays;
pub mod patch_notes;
pub mod placing;
pub mod plans;
mod proposal;
pub mod rebase;
pub mod record_files;
pub mod recorded_results;
pub mod removal;
pub mod schema;
mod sides;
pub mod size_limits;
pub mod snapshots;
mod transaction;
pub mod tree_history;
pub mod tree_to_verify;
pub mod uncaptured;
mod unexplained;
pub mod verification;
mod workspace;

pub use self::proposal::{OnEditedCopy, Proposal};
pub use self::transaction::Committed;
pub use self::workspace::Workspace;
