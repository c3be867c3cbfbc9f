//! What one upstream commit did to one file.

use crate::diagnostic::Result;
use crate::model::CommitId;
use crate::text::rename;
use crate::tree::{Change, Delta, TreePath};

#[derive(Clone)]
pub struct FileCommit {
    pub commit: CommitId,
    /// For a file that the commit renamed, `before` is its version under the former name.
    pub change: Change,
    pub former_name: Option<TreePath>,
    /// Whether there is other cause to look at the commit. Its added lines then count as undone
    /// even where our own stand in their place, which any rewrite of old code would also give.
    pub is_suspect: bool,
}

impl FileCommit {
    /// `change` is one of `delta`, which is all that the commit changed.
    pub fn new(commit: &CommitId, delta: &Delta, change: &Change) -> Result<Self> {
        let mut change = change.clone();
        let mut former_name = None;
        if change.before.is_none() {
            former_name = rename::successor(&backwards(delta), &change.path)?;
        }
        if let Some(deletion) = former_name.as_ref().and_then(|name| delta.get(name)) {
            change.before.clone_from(&deletion.before);
        }

        Ok(Self {
            commit: commit.clone(),
            change,
            former_name,
            is_suspect: false,
        })
    }
}

fn backwards(delta: &Delta) -> Delta {
    let changes = delta.iter().map(|change| Change {
        path: change.path.clone(),
        before: change.after.clone(),
        after: change.before.clone(),
    });
    changes.collect()
}
