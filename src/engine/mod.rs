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
pub mod disagreements;
pub mod format_1;
pub mod host_declaration;
mod host_repository;
pub mod host_submodule;
pub mod in_place;
mod links;
pub mod log;
pub mod operation;
mod other_pins;
pub mod overlays;
pub mod plans;
mod proposal;
pub mod rebase;
pub mod records;
mod sides;
pub mod size_limits;
mod transaction;
pub mod verification;
pub mod work_tree;
mod workspace;

pub use self::proposal::{OnEditedCopy, Proposal};
pub use self::transaction::Committed;
pub use self::workspace::Workspace;
