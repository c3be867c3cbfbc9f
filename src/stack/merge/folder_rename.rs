//! Finds where a file belongs whose folder the other side has renamed.

use std::collections::BTreeMap;

use crate::diagnostic::Result;
use crate::text::rename::Renames;
use crate::tree::{Delta, Tree, TreePath};

/// The files of a large folder all tell the same, so only this many of them are followed.
const MOST_FILES_FOLLOWED: usize = 40;

/// What became of the folder that holds a new file.
pub enum FolderMove {
    /// It is still there, or its files were deleted.
    None,
    /// It was renamed, and this is the file's path in it.
    To(TreePath),
    /// Its files went to several folders, and as many to one as to another.
    Split,
}

/// Follows folders from one tree to another. It remembers its answers.
pub struct FolderRenames<'a> {
    was: &'a Tree,
    now: &'a Tree,
    renames: &'a Renames,
    /// The change from `was` to `now`, which is needed only once a folder has gone.
    change: Option<Delta>,
    /// For each folder that has gone, the folders that got most of its files.
    successors: BTreeMap<String, Vec<String>>,
}

impl<'a> FolderRenames<'a> {
    pub fn new(was: &'a Tree, now: &'a Tree, renames: &'a Renames) -> Self {
        Self {
            was,
            now,
            renames,
            change: None,
            successors: BTreeMap::new(),
        }
    }

    /// Where a file goes that the other side adds at `path`.
    pub fn follow(&mut self, path: &TreePath) -> Result<FolderMove> {
        let Some(folder) = lost_folder(path, self.was, self.now) else {
            return Ok(FolderMove::None);
        };
        if !self.successors.contains_key(folder) {
            let successors = self.find_successors(folder)?;
            self.successors.insert(folder.to_owned(), successors);
        }

        Ok(match &self.successors[folder][..] {
            [] => FolderMove::None,
            [prefix] => {
                let inner = &path[folder.len() + 1..];
                FolderMove::To(TreePath::new(&format!("{prefix}{inner}"))?)
            }
            _ => FolderMove::Split,
        })
    }

    /// The folders, each with its final slash, to which most of the folder's files were renamed.
    fn find_successors(&mut self, folder: &str) -> Result<Vec<String>> {
        let change = self.change.get_or_insert_with(|| self.was.diff(self.now));
        let files: Vec<&TreePath> = self.was.files_in(folder).collect();
        let stride = files.len().div_ceil(MOST_FILES_FOLLOWED);

        let mut votes: BTreeMap<String, usize> = BTreeMap::new();
        for old in files.into_iter().step_by(stride) {
            if let Some(new) = self.renames.successor(change, old)?
                && let Some(prefix) = new_prefix(&old[folder.len() + 1..], &new)
            {
                *votes.entry(prefix.to_owned()).or_default() += 1;
            }
        }

        let most = votes.values().copied().max();
        votes.retain(|_, count| Some(*count) == most);
        Ok(votes.into_keys().collect())
    }
}

/// The innermost folder above `path` that `was` has, if `now` does not have it.
pub fn lost_folder<'p>(path: &'p TreePath, was: &Tree, now: &Tree) -> Option<&'p str> {
    innermost_folder(path, was).filter(|folder| !has_folder(now, folder))
}

/// The innermost folder above `path` that the tree has.
pub fn innermost_folder<'p>(path: &'p TreePath, tree: &Tree) -> Option<&'p str> {
    path.folders().rfind(|folder| has_folder(tree, folder))
}

fn has_folder(tree: &Tree, folder: &str) -> bool {
    tree.files_in(folder).next().is_some()
}

/// What stands in `new` before the subfolders and name that the file had in its old folder.
fn new_prefix<'n>(inner: &str, new: &'n TreePath) -> Option<&'n str> {
    let old_subfolders = &inner[..inner.rfind('/').map_or(0, |slash| slash + 1)];
    let new_folders = new.strip_suffix(new.file_name())?;
    let prefix = new_folders.strip_suffix(old_subfolders)?;
    (prefix.is_empty() || prefix.ends_with('/')).then_some(prefix)
}
