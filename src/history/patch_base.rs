//! Finds the tree that a patch was written for, so that it can be merged three ways.
//!
//! A version of a file is taken only if the patch fits it exactly.

use std::collections::BTreeSet;

use super::file_history::FileHistories;
use crate::diagnostic::Result;
use crate::model::CommitId;
use crate::patch::unified::{FilePart, Patch};
use crate::source::{SourceView, Sources};
use crate::stack::Stack;
use crate::tree::{Entry, Mode, Tree, TreePath};
use crate::worktree::repository::Repository;

/// Where earlier versions of a file may be found.
pub struct BaseSearch<'a> {
    pub sources: &'a Sources,
    pub view: SourceView<'a>,
    pub stack: &'a Stack,
    /// The work tree's repository, which has the versions that earlier records gave.
    pub repository: Option<Repository>,
    /// The commit from which upstream's history is searched, if the source has one.
    pub pin: Option<CommitId>,
}

impl BaseSearch<'_> {
    /// The tree, with each file that the patch changes in a version that it fits. A file of which
    /// none is found stays as it is.
    pub fn base_of(&self, patch: &Patch, tree: &Tree) -> Result<Tree> {
        let mut base = tree.clone();
        let mut seen = BTreeSet::new();
        for part in patch.file_parts() {
            // A second diff of one file goes on top of the first.
            let Some(path) = part.path(tree).filter(|path| seen.insert((*path).clone())) else {
                continue;
            };
            if part.creates() {
                base.set(path.clone(), None);
            } else if let Some(version) = self.version_for(&part, path, tree)? {
                base.set(path.clone(), Some(version));
            }
        }
        Ok(base)
    }

    fn version_for(
        &self,
        part: &FilePart<'_>,
        path: &TreePath,
        tree: &Tree,
    ) -> Result<Option<Entry>> {
        let fits = |version: &Entry| {
            let mut trial = tree.clone();
            trial.set(path.clone(), Some(version.clone()));
            part.apply(&trial).is_some()
        };
        let present = tree.get(path);
        let at_hand: Vec<&Entry> = present
            .into_iter()
            .chain(self.stack.versions_of(path))
            .collect();

        // The version that the patch names is the surest: another may fit only at a look-alike.
        if let Some(id) = part.original_id() {
            let is_named = |version: &&&Entry| version.blob.id().to_string().starts_with(id);
            let mode = present.map_or(Mode::File, |entry| entry.mode);
            let named = match at_hand.iter().find(is_named) {
                Some(version) => Some((*version).clone()),
                None => {
                    let blob = self.sources.blob(id);
                    let blob = blob.or_else(|| self.repository.as_ref()?.blob_with_prefix(id));
                    blob.map(|blob| Entry { mode, blob })
                }
            };
            if let Some(version) = named.filter(fits) {
                return Ok(Some(version));
            }
        }

        if let Some(version) = at_hand.into_iter().find(|version| fits(version)) {
            return Ok(Some(version.clone()));
        }
        Ok(self.in_history(path)?.into_iter().find(fits))
    }

    /// The versions that upstream has replaced up to the pin, newest first.
    fn in_history(&self, path: &TreePath) -> Result<Vec<Entry>> {
        let Some(pin) = &self.pin else {
            return Ok(Vec::new());
        };
        let mut histories = FileHistories::read(&self.view, pin, None, [path])?;
        let commits = histories.by_path.remove(path).unwrap_or_default();
        let newest_first = commits.into_iter().rev();
        Ok(newest_first.filter_map(|it| it.change.before).collect())
    }
}
