//! The difference between two trees.

use super::entry::Entry;
use super::path::TreePath;

/// Two versions of one path. `None` means that the file does not exist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: TreePath,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

/// A set of changes: at most one for each path, in path order, and none that changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Delta(Vec<Change>);

impl Delta {
    /// The change that takes this one back.
    pub fn backwards(&self) -> Self {
        let changes = self.iter().map(|change| Change {
            path: change.path.clone(),
            before: change.after.clone(),
            after: change.before.clone(),
        });
        changes.collect()
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Change> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, path: &str) -> Option<&Change> {
        let index = self
            .0
            .binary_search_by(|change| change.path.as_str().cmp(path))
            .ok()?;
        Some(&self.0[index])
    }

    pub fn paths(&self) -> impl Iterator<Item = &TreePath> + Clone {
        self.iter().map(|change| &change.path)
    }

    /// The changes to the paths that `keep` accepts.
    pub fn filtered(&self, keep: impl Fn(&TreePath) -> bool) -> Self {
        let kept = self.iter().filter(|change| keep(&change.path));
        Self(kept.cloned().collect())
    }
}

/// Successive changes to one path fold into one.
impl FromIterator<Change> for Delta {
    fn from_iter<I: IntoIterator<Item = Change>>(changes: I) -> Self {
        // The sort is stable, and quick for changes that are in order already.
        let mut changes: Vec<Change> = changes.into_iter().collect();
        changes.sort_by(|one, other| one.path.cmp(&other.path));
        changes.dedup_by(|later, earlier| {
            let has_same_path = later.path == earlier.path;
            if has_same_path {
                earlier.after = later.after.take();
            }
            has_same_path
        });

        changes.retain(|change| change.before != change.after);
        Self(changes)
    }
}

impl<'a> IntoIterator for &'a Delta {
    type Item = &'a Change;
    type IntoIter = std::slice::Iter<'a, Change>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
