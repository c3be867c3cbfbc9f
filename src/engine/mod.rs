//! All that changes a project: transactions, the log that undoes them, and rebases that can pause.

pub mod branches;
pub mod checkout;
mod commits;
pub mod draft;
pub mod edits;
pub mod evidence;
pub mod findings;
mod host_repository;
pub mod intent;
mod links;
pub mod log;
pub mod overlays;
pub mod patch_notes;
pub mod patch_paths;
pub mod placing;
mod proposal;
pub mod rebase;
pub mod record_files;
pub mod removal;
pub mod schema;
mod shelf;
mod sides;
pub mod size_limits;
pub mod stored;
mod transaction;
pub mod tree_history;
mod tree_state;
pub mod uncaptured;
mod unexplained;
pub mod verification;
mod workspace;

pub use self::proposal::{OnEditedCopy, Proposal};
pub use self::transaction::Committed;
pub use self::workspace::Workspace;
