//! Makes the repository show a history, and keeps what the user has committed there.

use gix_hash::ObjectId;
use gix_object::Kind;
use rayon::prelude::*;

use super::folders::GitFolder;
use super::head::{APPLIED, BRANCH, HEAD_ON_BRANCH, UPSTREAM};
use super::history::History;
use super::index;
use super::objects::{ObjectStore, Storage};
use super::setup::{Repository, Stamp};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::CommitId;
use crate::project::WORK;
use crate::worktree::folder::Worktree;

/// Whether the command has written or removed files of the tree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TreeFiles {
    Rewritten,
    Untouched,
}

/// The two ends of a history.
struct Commits {
    root: ObjectId,
    top: ObjectId,
    top_tree: ObjectId,
}

impl Repository {
    /// Returns a warning for each commit of the user's that is no longer on the branch.
    pub fn show(
        &self,
        worktree: &mut Worktree,
        history: &History,
        files: TreeFiles,
        storage: Storage,
    ) -> Result<Vec<Diagnostic>> {
        self.create()?;
        let mut objects = ObjectStore::for_folder(&self.folder.join("objects"))?;
        let mut index = Vec::new();
        let commits = rayon::in_place_scope(|scope| {
            scope.spawn(|_| index = index::encode(worktree, &history.top(), &history.unmerged));
            let commits = add_history(history, &mut objects);
            objects.store(storage).map(|()| commits)
        })?;

        let last = self.stamp();
        let stamp = Stamp {
            commit: Some(CommitId::from_hex(commits.top.to_string())),
            digest: worktree.digest().cloned(),
            has_conflicts: !history.unmerged.is_empty(),
        };
        // What the user has staged or committed stays for as long as it stands on the same files.
        if files == TreeFiles::Untouched
            && stamp.commit == last.commit
            && !stamp.has_conflicts
            && !last.has_conflicts
        {
            self.save_stamp(&stamp)?;
            return Ok(Vec::new());
        }

        let moves = self.moves()?;
        let mut warnings = Vec::new();
        for commit in &moves.own_commits {
            let branch = self.keep(commit)?;
            if !has_tree(&objects, commit, commits.top_tree) {
                warnings.push(kept_warning(&branch));
            }
        }

        match moves.astray {
            // While files of that checkout are in the tree, HEAD is what tells them from edits.
            Some(head) if !worktree.uncaptured()?.is_empty() => {
                self.write("HEAD", format!("{head}\n"))?;
            }
            _ => {
                self.write("index", index)?;
                self.write("HEAD", HEAD_ON_BRANCH)?;
            }
        }
        self.write(UPSTREAM, format!("{}\n", commits.root))?;
        self.write(APPLIED, format!("{}\n", commits.top))?;
        self.write(BRANCH, format!("{}\n", commits.top))?;
        self.save_stamp(&stamp)?;
        Ok(warnings)
    }
}

fn add_history(history: &History, objects: &mut ObjectStore) -> Commits {
    // Each blob remembers its id, and hashing them is most of the work.
    history.revisions.par_iter().for_each(|revision| {
        let entries = revision
            .delta
            .iter()
            .filter_map(|change| change.after.as_ref());
        entries.for_each(|entry| _ = entry.blob.id());
    });

    let mut files = GitFolder::default();
    for (path, entry) in history.root.iter() {
        files.set(path, Some(entry));
    }
    let mut top_tree = files.add_to(objects);
    let root = history.root_description.commit(top_tree, None);
    let root = objects.add(Kind::Commit, root);

    let mut top = root;
    for revision in &history.revisions {
        for change in &revision.delta {
            files.set(&change.path, change.after.as_ref());
        }
        top_tree = files.add_to(objects);
        let commit = revision.description.commit(top_tree, Some(top));
        top = objects.add(Kind::Commit, commit);
    }

    for file in &history.unmerged {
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

fn has_tree(objects: &ObjectStore, commit: &CommitId, tree: ObjectId) -> bool {
    let id = ObjectId::from_hex(commit.as_str().as_bytes()).ok();
    let content = id.and_then(|id| objects.find(id)).unwrap_or_default();
    content.starts_with(format!("tree {tree}\n").as_bytes())
}

fn kept_warning(branch: &str) -> Diagnostic {
    Diagnostic::finding(format!(
        "git in {WORK}/tree follows the records again; what you committed there is on the branch \
         {branch}"
    ))
}
