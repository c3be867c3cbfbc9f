//! A tree as git's nested tree objects. After a change, only the folders above it are hashed again.

use std::collections::BTreeMap;

use gix_hash::ObjectId;
use gix_object::Kind;

use super::store::{ObjectStore, id_of};
use crate::tree::Entry;

#[derive(Default)]
pub struct TreeObject<'a> {
    /// A subfolder's name ends with its slash, which gives the order that git requires.
    members: BTreeMap<&'a str, FolderMember<'a>>,
    /// The tree object, unless something in the folder has changed since that was added.
    id: Option<ObjectId>,
}

enum FolderMember<'a> {
    File(&'a Entry),
    Folder(TreeObject<'a>),
}

impl<'a> TreeObject<'a> {
    /// Writes a file, or deletes it if there is no entry.
    pub fn set(&mut self, path: &'a str, entry: Option<&'a Entry>) {
        self.id = None;
        let Some(slash) = path.find('/') else {
            match entry {
                Some(entry) => self.members.insert(path, FolderMember::File(entry)),
                None => self.members.remove(path),
            };
            return;
        };

        let (name, rest) = path.split_at(slash + 1);
        let empty = FolderMember::Folder(Self::default());
        if let FolderMember::Folder(folder) = self.members.entry(name).or_insert(empty) {
            folder.set(rest, entry);
            if folder.members.is_empty() {
                self.members.remove(name);
            }
        }
    }

    /// Adds the folder and all that it holds to the objects, and returns its id.
    pub fn add_to(&mut self, objects: &mut ObjectStore) -> ObjectId {
        if let Some(id) = self.id {
            return id;
        }

        let mut content = Vec::new();
        for (name, member) in &mut self.members {
            let (mode, id) = match member {
                FolderMember::File(entry) => (entry.mode.git(), entry.blob.id().0.into()),
                FolderMember::Folder(folder) => ("40000", folder.add_to(objects)),
            };
            let name = name.trim_end_matches('/');
            for part in [mode.as_bytes(), b" ", name.as_bytes(), b"\0", id.as_bytes()] {
                content.extend_from_slice(part);
            }
        }

        // Files are stored before their folder, so a folder that is there has them all.
        let id = id_of(Kind::Tree, &content);
        if !objects.has(id) {
            for member in self.members.values() {
                if let FolderMember::File(entry) = member {
                    objects.add_blob(&entry.blob);
                }
            }
            objects.add(Kind::Tree, content);
        }
        *self.id.insert(id)
    }
}
