//! The work tree's part in a transaction.
//!
//! The tree follows the records, and must never lose the user's edits on the way. A `checkout` writes it and
//! merges those edits, `snapshots` notes what an undo or an abort needs, and `tree_history` has git in the
//! tree follow:
//!
//! ```text
//! let checkout = Checkout::new(workspace.worktree(), tree, view, OnEdit::Keep);
//! transaction.tree_update = TreeUpdate::Required(checkout);
//! ```

pub mod checkout;
pub mod commits;
pub mod edits;
pub mod snapshots;
pub mod tree_history;
pub mod uncaptured;
