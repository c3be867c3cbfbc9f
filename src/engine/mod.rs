//! All that changes a project: transactions, the log that undoes them, and rebases that can pause.

pub mod branches;
pub mod checkout;
mod commits;
pub mod draft;
pub mod edits;
pub mod evidence;
pub mod findings;
pub mod format_1;
mod host_repository;
mod links;
pub mod log;
pub mod operation;
pub mod overlays;
pub mod patch_notes;
pub mod patch_paths;
pub mod placing;
pub mod plans;
mod proposal;
pub mod rebase;
pub mod record_files;
pub mod removal;
pub mod schema;
mod sides;
pub mod size_limits;
pub mod snapshots;
mod transaction;
pub mod tree_history;
pub mod uncaptured;
mod unexplained;
pub mod verification;
mod workspace;

pub use self::proposal::{OnEditedCopy, Proposal};
pub use self::transaction::Committed;
pub use self::workspace::Workspace;
