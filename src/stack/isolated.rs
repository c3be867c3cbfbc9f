//! Moves the fixes that meet no other by their lines alone, with no merge.
//!
//! A merge reads the whole file, so one for each of a file's fixes would cost their square.

use std::collections::BTreeMap;

use crate::diagnostic::Result;
use crate::model::FixId;
use crate::tree::{Blob, Delta, Entry, Splice, Tree, TreePath};

/// The diffs of a stack whose lines no other fix changes or adjoins.
#[derive(Default)]
pub struct IsolatedFixes {
    changes: BTreeMap<FixId, Vec<IsolatedChange>>,
}

/// What such a fix does to one file.
pub(super) struct IsolatedChange {
    pub path: TreePath,
    /// The file without any fix.
    pub base: Entry,
    /// Makes the change there.
    pub into_base: Vec<Splice>,
    /// Takes the change out of the file with all fixes.
    pub out_of_tree: Vec<Splice>,
}

impl IsolatedFixes {
    pub(super) fn add(&mut self, id: FixId, change: IsolatedChange) {
        self.changes.entry(id).or_default().push(change);
    }

    /// What a fix does to `onto`, if it is isolated and `onto` has its files without any fix.
    pub fn alone_on(&self, id: FixId, onto: &Tree) -> Result<Option<Delta>> {
        let Some(changes) = self.changes.get(&id) else {
            return Ok(None);
        };
        let mut made = Vec::new();
        for change in changes {
            if onto.get(&change.path) != Some(&change.base) {
                return Ok(None);
            }
            let after = spliced(&change.base, &change.into_base)?;
            made.push(onto.change(&change.path, Some(after)));
        }
        Ok(Some(made.into_iter().collect()))
    }

    /// The stack's `tree` without a fix, if that is isolated. The files that `staying` changes keep it.
    pub(super) fn without(&self, id: FixId, tree: &Tree, staying: &Delta) -> Result<Option<Tree>> {
        let Some(changes) = self.changes.get(&id) else {
            return Ok(None);
        };
        let mut tree = tree.clone();
        for change in changes {
            if staying.get(&change.path).is_none()
                && let Some(with_fix) = tree.get(&change.path)
            {
                let without_fix = spliced(with_fix, &change.out_of_tree)?;
                tree.set(change.path.clone(), Some(without_fix));
            }
        }
        Ok(Some(tree))
    }
}

fn spliced(file: &Entry, splices: &[Splice]) -> Result<Entry> {
    Ok(Entry {
        mode: file.mode,
        blob: Blob::from_rope(file.blob.rope()?.spliced(splices)),
    })
}
