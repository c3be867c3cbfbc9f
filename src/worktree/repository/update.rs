//! Makes the repository show a history, and keeps what the user has committed there.

use std::fs::Metadata;

use gix_hash::ObjectId;

use super::head::{APPLIED, BRANCH, HEAD_ON_BRANCH, UPSTREAM};
use super::setup::{Repository, RepositoryStamp};
use crate::diagnostic::{Diagnostic, Result};
use crate::git::objects::{Objects, object_id};
use crate::git::writer::{History, ObjectStore, Storage, index};
use crate::model::CommitId;
use crate::project::WORK;
use crate::sys::fs::Stat;
use crate::tree::{Entry, TreePath};
use crate::worktree::folder::Worktree;

/// Whether the command has written or removed files of the tree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TreeFiles {
    Rewritten,
    Untouched,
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
        let metadata_of = |path: &_, entry: &_| metadata_if_unedited(worktree, path, entry);
        let mut index = Vec::new();
        let commits = rayon::in_place_scope(|scope| {
            scope.spawn(|_| index = index::encode(&history.top(), &history.unmerged, metadata_of));
            let commits = history.add_to(&mut objects);
            objects.store(storage).map(|()| commits)
        })?;

        let last = self.stamp();
        let stamp = RepositoryStamp {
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
            if !has_tree(&self.objects(), commit, commits.top_tree) {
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

fn metadata_if_unedited(worktree: &Worktree, path: &TreePath, entry: &Entry) -> Option<Metadata> {
    let tracked = worktree.state.files.get(path)?;
    let metadata = std::fs::symlink_metadata(worktree.folder.join(path.as_str())).ok()?;
    let is_unedited =
        tracked.version == entry.version() && tracked.stat == Some(Stat::new(&metadata));
    is_unedited.then_some(metadata)
}

fn has_tree(objects: &Objects, commit: &CommitId, tree: ObjectId) -> bool {
    let content = object_id(commit).and_then(|id| objects.find(&id));
    content.is_ok_and(|content| content.starts_with(format!("tree {tree}\n").as_bytes()))
}

fn kept_warning(branch: &str) -> Diagnostic {
    Diagnostic::finding(format!(
        "git in {WORK}/tree follows the records again; what you committed there is on the branch \
         {branch}"
    ))
}
