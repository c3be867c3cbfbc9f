//! The difference between two trees.

use std::collections::BTreeMap;

use super::{Entry, TreePath};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: TreePath,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

/// At most one change for each path, in path order, and none that changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Delta(Vec<Change>);

impl Delta {
    pub fn iter(&self) -> std::slice::Iter<'_, Change> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, path: &str) -> Option<&Change> {
        self.0
            .binary_search_by(|change| change.path.as_str().cmp(path))
            .ok()
            .map(|at| &self.0[at])
    }

    pub fn paths(&self) -> impl Iterator<Item = &TreePath> {
        self.iter().map(|change| &change.path)
    }

    pub fn filtered(&self, keep: impl Fn(&TreePath) -> bool) -> Self {
        Self(
            self.iter()
                .filter(|change| keep(&change.path))
                .cloned()
                .collect(),
        )
    }
}

/// Successive changes to one path fold into one.
impl FromIterator<Change> for Delta {
    fn from_iter<I: IntoIterator<Item = Change>>(changes: I) -> Self {
        let mut folded: BTreeMap<TreePath, Change> = BTreeMap::new();
        for change in changes {
            match folded.get_mut(&change.path) {
                Some(earlier) => earlier.after = change.after,
                None => drop(folded.insert(change.path.clone(), change)),
            }
        }
        Self(
            folded
                .into_values()
                .filter(|change| change.before != change.after)
                .collect(),
        )
    }
}

impl<'a> IntoIterator for &'a Delta {
    type Item = &'a Change;
    type IntoIter = std::slice::Iter<'a, Change>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
