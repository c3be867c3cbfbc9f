//! All that changes a project: transactions, the log that undoes them, and rebases that can pause.

pub mod build_options;
pub mod checkout;
pub mod edits;
pub mod evidence;
pub mod findings;
pub mod intent;
pub mod log;
mod proposal;
pub mod rebase;
pub mod schema;
pub mod stored;
mod transaction;
mod tree_state;
mod unexplained;
pub mod verification;
mod workspace;

pub use self::proposal::Proposal;
pub use self::transaction::Committed;
pub use self::workspace::Workspace;
