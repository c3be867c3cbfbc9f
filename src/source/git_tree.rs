//! Turns git's tree objects into trees and deltas. No file's content is read until it is needed.

use std::collections::BTreeMap;
use std::sync::Arc;

use gix_hash::{Kind, ObjectId};
use gix_object::TreeRefIter;

use super::git_commit::root_tree;
use super::objects::Objects;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::CommitId;
use crate::tree::{Blob, BlobId, Change, Delta, Entry, Mode, Tree, TreePath, utf8_name};

/// The files of a commit.
pub fn read(objects: &Arc<Objects>, commit: &CommitId) -> Result<Tree> {
    let files = changes(objects, None, commit)?
        .into_iter()
        .filter_map(|change| Some((change.path, change.after?)));
    Tree::new(files.collect())
}

/// One file of a commit. Only the folders on the way to it are read.
pub fn file(objects: &Arc<Objects>, commit: &CommitId, path: &str) -> Result<Option<Entry>> {
    let walk = GitTreeWalk {
        objects,
        changes: Vec::new(),
    };
    let mut item = Some(GitTreeItem::Folder(root_tree(objects, commit)?));
    for name in path.split('/') {
        let folder = item.and_then(GitTreeItem::as_folder);
        item = walk.read_folder(folder)?.remove(name.as_bytes());
    }
    Ok(item.and_then(|item| walk.file_entry(item)))
}

/// What changed between two commits. Without an `old` one, every file is new.
pub fn diff(objects: &Arc<Objects>, old: Option<&CommitId>, new: &CommitId) -> Result<Delta> {
    Ok(changes(objects, old, new)?.into_iter().collect())
}

fn changes(objects: &Arc<Objects>, old: Option<&CommitId>, new: &CommitId) -> Result<Vec<Change>> {
    let old_root = old.map(|commit| root_tree(objects, commit)).transpose()?;
    let new_root = root_tree(objects, new)?;

    let mut walk = GitTreeWalk {
        objects,
        changes: Vec::new(),
    };
    walk.compare_folders("", old_root, Some(new_root))?;
    Ok(walk.changes)
}

/// What a name in a git tree stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum GitTreeItem {
    File { mode: Mode, id: ObjectId },
    Folder(ObjectId),
}

impl GitTreeItem {
    fn as_folder(self) -> Option<ObjectId> {
        match self {
            Self::Folder(id) => Some(id),
            Self::File { .. } => None,
        }
    }
}

/// Walks two trees side by side, and reads only the folders that differ.
struct GitTreeWalk<'a> {
    objects: &'a Arc<Objects>,
    changes: Vec<Change>,
}

impl GitTreeWalk<'_> {
    /// Compares two versions of the folder whose path, with its final slash, is `prefix`.
    fn compare_folders(
        &mut self,
        prefix: &str,
        old: Option<ObjectId>,
        new: Option<ObjectId>,
    ) -> Result<()> {
        let mut old_items = self.read_folder(old)?;
        let new_items = self.read_folder(new)?;

        for (name, after) in new_items {
            let before = old_items.remove(&name);
            self.compare_items(prefix, &name, before, Some(after))?;
        }
        for (name, removed) in old_items {
            self.compare_items(prefix, &name, Some(removed), None)?;
        }
        Ok(())
    }

    fn compare_items(
        &mut self,
        prefix: &str,
        name: &[u8],
        before: Option<GitTreeItem>,
        after: Option<GitTreeItem>,
    ) -> Result<()> {
        if before == after {
            return Ok(());
        }
        let path = TreePath::new(&format!("{prefix}{}", utf8_name(name)?))?;

        // A name may be a folder on one side and a file on the other, so both steps can apply.
        let old_folder = before.and_then(GitTreeItem::as_folder);
        let new_folder = after.and_then(GitTreeItem::as_folder);
        if old_folder.is_some() || new_folder.is_some() {
            self.compare_folders(&format!("{path}/"), old_folder, new_folder)?;
        }

        let before = before.and_then(|item| self.file_entry(item));
        let after = after.and_then(|item| self.file_entry(item));
        if before.is_some() || after.is_some() {
            self.changes.push(Change {
                path,
                before,
                after,
            });
        }
        Ok(())
    }

    fn file_entry(&self, item: GitTreeItem) -> Option<Entry> {
        let GitTreeItem::File { mode, id } = item else {
            return None;
        };
        let id = BlobId(id.as_bytes().try_into().ok()?);
        let blob = Blob::stored(id, self.objects.clone());
        Some(Entry { mode, blob })
    }

    /// The items of a folder by name. A folder that does not exist has none.
    fn read_folder(&self, id: Option<ObjectId>) -> Result<BTreeMap<Vec<u8>, GitTreeItem>> {
        let mut items = BTreeMap::new();
        let Some(id) = id else {
            return Ok(items);
        };

        let data = self.objects.find(&id)?;
        for entry in TreeRefIter::from_bytes(&data, Kind::Sha1) {
            let entry = entry.map_err(|_| malformed(&id))?;
            // Submodules are other repositories, and are left out.
            if entry.mode.is_commit() {
                continue;
            }

            let item = if entry.mode.is_tree() {
                GitTreeItem::Folder(entry.oid.to_owned())
            } else {
                GitTreeItem::File {
                    mode: Mode::from_unix(entry.mode.value().into()),
                    id: entry.oid.to_owned(),
                }
            };
            items.insert(entry.filename.to_vec(), item);
        }
        Ok(items)
    }
}

fn malformed(id: &ObjectId) -> Diagnostic {
    Diagnostic::environment(format!("tree {id} is malformed"))
        .help("run `git fsck` in its repository")
}
