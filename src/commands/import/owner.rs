//! The kinds of owner that a hunk of an overlay can have.

use crate::model::{CommitId, FixId};

/// Whom a hunk goes to. Records are made in this order.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Owner {
    /// The entry of the notes with this number.
    Entry(FixId),
    /// The commit with this index in the host's history.
    Commit(usize),
    /// The commit of upstream's that the hunk undoes.
    Undone {
        date: String,
        commit: CommitId,
    },
    Nobody,
}
