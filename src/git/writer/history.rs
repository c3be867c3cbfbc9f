//! A line of commits, and the conflicts on top of it.

use gix_hash::ObjectId;
use gix_object::Kind;
use rayon::prelude::*;

use super::folders::TreeObject;
use super::store::ObjectStore;
use crate::tree::{Delta, Entry, Tree, TreePath};

/// A line of commits. The last one holds the files that we wrote into the tree.
pub struct History {
    pub root: Tree,
    pub root_description: Description,
    pub commits: Vec<HistoryCommit>,
    pub unmerged: Vec<UnmergedFile>,
}

/// A commit after the first.
pub struct HistoryCommit {
    pub description: Description,
    pub delta: Delta,
}

pub struct Description {
    pub author: Identity,
    pub committer: Identity,
    pub message: String,
}

/// Who made a commit, and when.
#[derive(Clone)]
pub struct Identity {
    /// `Name <address>`, or a name alone.
    pub person: String,
    pub unix_seconds: i64,
}

/// A file in conflict, with its three versions. Each is None where the file does not exist.
pub struct UnmergedFile {
    pub path: TreePath,
    pub base: Option<Entry>,
    pub upstream: Option<Entry>,
    pub local: Option<Entry>,
    /// The file as the user got it. It is stored too, as what their edits start from.
    pub shown: Option<Entry>,
}

/// The two ends of a history.
pub struct Commits {
    pub root: ObjectId,
    pub top: ObjectId,
    pub top_tree: ObjectId,
}

impl History {
    /// Adds the commits with all their files, and the versions of the files in conflict.
    pub fn add_to(&self, objects: &mut ObjectStore) -> Commits {
        // Each blob remembers its id, and hashing them is most of the work.
        self.commits.par_iter().for_each(|commit| {
            let entries = commit
                .delta
                .iter()
                .filter_map(|change| change.after.as_ref());
            entries.for_each(|entry| _ = entry.blob.id());
        });

        let mut files = TreeObject::default();
        for (path, entry) in self.root.iter() {
            files.set(path, Some(entry));
        }
        let mut top_tree = files.add_to(objects);
        let root = self.root_description.commit(top_tree, None);
        let root = objects.add(Kind::Commit, root);

        let mut top = root;
        for commit in &self.commits {
            for change in &commit.delta {
                files.set(&change.path, change.after.as_ref());
            }
            top_tree = files.add_to(objects);
            top = objects.add(Kind::Commit, commit.description.commit(top_tree, Some(top)));
        }

        for file in &self.unmerged {
            for entry in file.stages().into_iter().flatten().chain(&file.shown) {
                objects.add_blob(&entry.blob);
            }
        }
        Commits {
            root,
            top,
            top_tree,
        }
    }

    /// The files of the last commit.
    pub fn top(&self) -> Tree {
        let mut tree = self.root.clone();
        for commit in &self.commits {
            tree.apply(&commit.delta);
        }
        tree
    }
}

impl Description {
    /// The content of a commit object.
    pub(super) fn commit(&self, tree: ObjectId, parent: Option<ObjectId>) -> Vec<u8> {
        let mut text = format!("tree {tree}\n");
        if let Some(parent) = parent {
            text += &format!("parent {parent}\n");
        }
        text += &format!("author {}\n", self.author.line());
        text += &format!("committer {}\n\n", self.committer.line());
        text += self.message.replace('\0', "").trim_end();
        text.push('\n');
        text.into_bytes()
    }
}

impl Identity {
    /// A record's author is free text, and git takes only one form.
    fn line(&self) -> String {
        let tidy = |text: &str| text.replace(['<', '>', '\n', '\0'], " ").trim().to_owned();
        let (name, address) = self.person.split_once('<').unwrap_or((&self.person, ""));
        let seconds = self.unix_seconds.max(0);
        format!("{} <{}> {seconds} +0000", tidy(name), tidy(address))
    }
}

impl UnmergedFile {
    /// The versions in the order of git's stages 1 to 3. As in a rebase, "ours" is upstream.
    pub(super) fn stages(&self) -> [Option<&Entry>; 3] {
        [&self.base, &self.upstream, &self.local].map(Option::as_ref)
    }
}
