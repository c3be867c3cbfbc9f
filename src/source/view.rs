//! The commits of the source and its forks as the project's tree has them: with its folder, its
//! submodules and its line ends.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::git::history::{self, FileLog};
use super::git::submodules::Submodules;
use super::git::tree::{Entered, GitTrees, TreeComparison, WhyLeftOut};
use super::source_tree::{SourceTree, ignore_files_above, no_folder};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::memo::Memo;
use crate::model::commit::Commit;
use crate::model::pins::commit_label;
use crate::model::shape::{Eol, TreeShape};
use crate::model::{CommitId, Location};
use crate::stack::carry::commits::FirstParentCommit;
use crate::sys::warnings::Warnings;
use crate::tree::{Delta, Entry, Tree, TreePath, is_inside};

/// The commits that this run has listed.
#[derive(Default)]
pub struct Snapshots(Memo<(CommitId, TreeShape), Arc<SourceTree>>);

pub struct PastChange {
    pub delta: Delta,
    /// The error for a submodule whose change is missing, since its commit is not at hand.
    pub unreadable: Option<Diagnostic>,
}

#[derive(Clone)]
pub struct SourceView<'a> {
    pub(super) submodules: Submodules<'a>,
    pub(super) snapshots: &'a Snapshots,
    pub(super) warnings: &'a Warnings,
    pub(super) shape: TreeShape,
    /// The repositories that the commits may come from.
    pub(super) locations: Vec<Location>,
    /// The source's commit, which tells what submodules there are.
    pub(super) pin: Option<CommitId>,
}

impl SourceView<'_> {
    /// The same view, for the commits of one repository above all.
    pub fn at(&self, location: &Location) -> Self {
        let mut view = self.clone();
        view.locations.insert(0, location.clone());
        view
    }

    pub(super) fn with_shape(&self, shape: TreeShape) -> Self {
        Self {
            shape,
            ..self.clone()
        }
    }

    pub(super) fn with_eol(&self, eol: Eol) -> Self {
        self.with_shape(TreeShape {
            eol,
            ..self.shape.clone()
        })
    }

    pub(super) fn trees(&self) -> GitTrees<'_> {
        GitTrees {
            submodules: self.submodules,
            shape: &self.shape,
            locations: &self.locations,
        }
    }

    /// The tree of a commit, which is fetched from `location` if need be.
    pub fn tree(&self, location: &Location, commit: &CommitId) -> Result<Tree> {
        Ok(self.snapshot(location, commit)?.tree.clone())
    }

    /// The same as `tree`, for the commit before a change. That need not have the tree's folder.
    pub fn tree_before(&self, location: &Location, commit: &CommitId) -> Result<Tree> {
        let found = self.resolve(location, commit)?;
        match self.at(location).trees().tree_folder(&found)? {
            Entered::Nothing => Ok(Tree::default()),
            _ => self.tree(location, commit),
        }
    }

    /// Whether a commit has a folder at this path from the source's top.
    pub fn has_path(&self, location: &Location, commit: &CommitId, path: &str) -> Result<bool> {
        let commit = self.resolve(location, commit)?;
        self.at(location).trees().has(&commit, path)
    }

    pub fn snapshot(&self, location: &Location, commit: &CommitId) -> Result<Arc<SourceTree>> {
        let key = (commit.clone(), self.shape.clone());
        self.snapshots.0.get_or_make(&key, || {
            let commit = self.resolve(location, commit)?;
            Ok(Arc::new(self.at(location).read(&commit)?))
        })
    }

    pub(super) fn resolve(&self, location: &Location, commit: &CommitId) -> Result<CommitId> {
        let repositories = self.submodules.repositories;
        repositories.resolve(location, commit.as_str(), None)
    }

    fn read(&self, commit: &CommitId) -> Result<SourceTree> {
        let trees = self.trees();
        let prefix = trees.prefix_in(commit)?;
        let top = trees.descend(commit, &prefix)?;
        let outer_attributes = match &top {
            Entered::Folder(folder) => folder.attributes.clone(),
            Entered::Unreadable(error) => return Err(error.clone()),
            Entered::LeftOut(WhyLeftOut::NotAsked) => {
                let error = self
                    .no_folder(commit)
                    .note("it is a submodule, or lies in one");
                return Err(error.help("set `submodules: true` under `source`"));
            }
            Entered::LeftOut(_) | Entered::Nothing => return Err(self.no_folder(commit)),
        };

        let mut all = TreeComparison::default();
        trees.compare_folders("", Entered::Nothing, top, &mut all)?;
        let all = whole(all)?;
        let files = all.changes.into_iter();
        let files = files.filter_map(|change| Some((change.path, change.after?)));
        Ok(SourceTree {
            tree: Tree::new(files.collect())?,
            left_out: all.left_out,
            outer_ignore_files: ignore_files_above(&prefix, |path| trees.file(commit, path))?,
            prefix,
            outer_attributes,
        })
    }

    fn no_folder(&self, commit: &CommitId) -> Diagnostic {
        let location = &self.locations.first().cloned().unwrap_or_default();
        let subdir = self.shape.subdir.as_deref().unwrap_or_default();
        no_folder(subdir, &commit_label(location, commit))
    }

    pub(super) fn has_folder(&self, commit: &CommitId) -> Result<bool> {
        if self.shape.subdir.is_none() {
            return Ok(true);
        }
        let top = self.trees().tree_folder(commit)?;
        Ok(!matches!(top, Entered::Nothing))
    }

    /// The files of a commit to which a checkout gives other line ends than git stores.
    pub fn converted_files(&self, location: &Location, commit: &CommitId) -> Result<Vec<TreePath>> {
        let stored = self.with_eol(Eol::Stored).snapshot(location, commit)?;
        if !stored.attributes_of(&stored.tree)?.mention_crlf() {
            return Ok(Vec::new());
        }
        let checked_out = self.with_eol(Eol::Checkout).tree(location, commit)?;
        Ok(stored.tree.diff(&checked_out).paths().cloned().collect())
    }

    /// What changed between two commits. It is an error if the new one cannot be a pin.
    pub fn change_between(&self, old: &CommitId, new: &CommitId) -> Result<Delta> {
        if !self.has_folder(new)? {
            return Err(self.no_folder(new));
        }
        let comparison = whole(self.trees().compare(Some(old), new)?)?;
        Ok(comparison.changes.into_iter().collect())
    }

    /// What a commit of the history changed, against its first parent.
    pub fn change_of(&self, commit: &Commit) -> Result<Delta> {
        Ok(self.past_change(commit)?.delta)
    }

    /// The same as `change_of`, and tells what is missing from it.
    pub fn past_change(&self, commit: &Commit) -> Result<PastChange> {
        // A pin's submodules came with their history. What that lacks, the server lacks as well.
        let mut trees = self.trees();
        trees.submodules.may_fetch = false;

        let mut comparison = trees.compare(commit.parents.first(), &commit.id)?;
        Ok(PastChange {
            unreadable: comparison.unreadable.pop(),
            delta: comparison.changes.into_iter().collect(),
        })
    }

    /// A change of the tree, with a warning for each part that no fix can hold.
    pub(super) fn change_with_warnings(
        &self,
        old: Option<&CommitId>,
        new: &CommitId,
        label: &str,
    ) -> Result<Delta> {
        let comparison = whole(self.trees().compare(old, new)?)?;
        for submodule in &comparison.left_out {
            let message = format!(
                "{label} changes submodule {}, which is left out",
                submodule.path
            );
            let help = match submodule.why {
                WhyLeftOut::NotAsked => {
                    "to have that change too, run `fixstack undo` if a fix was made, set \
                     `submodules: true` under `source`, run `fixstack bump`, and take it again"
                }
                WhyLeftOut::Undeclared | WhyLeftOut::Skipped => {
                    "carry the submodule as a project of its own"
                }
            };
            self.warnings.push(Diagnostic::finding(message).help(help));
        }

        let prefix = self.trees().prefix_in(new)?;
        if let Some(subdir) = prefix.strip_suffix('/') {
            let all = self
                .with_shape(TreeShape::default())
                .trees()
                .compare(old, new)?;
            let files = all.changes.iter().map(|change| &change.path);
            let outside: Vec<&TreePath> = files
                .chain(all.left_out.iter().map(|submodule| &submodule.path))
                .filter(|path| !is_inside(path, subdir) && !is_inside(&prefix, path))
                .collect();
            if !outside.is_empty() {
                let paths = listing(outside);
                let message =
                    format!("{label} is taken without its changes outside {subdir}: {paths}");
                let help = "to have those too, run `fixstack undo` if a fix was made, set a wider \
                            `subdir`, run `fixstack bump`, and take it again";
                self.warnings.push(Diagnostic::finding(message).help(help));
            }
        }
        Ok(comparison.changes.into_iter().collect())
    }

    /// One file of a commit, if it has one at that path.
    pub fn file_at(&self, commit: &CommitId, path: &str) -> Result<Option<Entry>> {
        let trees = self.trees();
        trees.file(commit, &format!("{}{path}", trees.prefix_in(commit)?))
    }

    /// The commits up to `tip`, and after `base` if that is given, that may change these files. A
    /// file of a submodule changes with the commits that move the submodule.
    pub fn log_of_files(
        &self,
        tip: &CommitId,
        base: Option<&CommitId>,
        paths: &BTreeSet<&TreePath>,
    ) -> Result<FileLog> {
        let mut in_source = BTreeSet::new();
        for path in paths {
            let former = self.shape.former_subdirs.iter();
            in_source.extend(former.map(|subdir| format!("{subdir}/{path}")));

            let mut path = self.shape.source_path(path)?.to_string();
            if self.shape.submodules {
                path = self.outermost_submodule(tip, &path)?.unwrap_or(path);
            }
            in_source.insert(path);
        }
        history::log_of_files(self.submodules.objects, tip, base, &in_source)
    }

    fn outermost_submodule(&self, commit: &CommitId, path: &str) -> Result<Option<String>> {
        let bare = self.with_shape(TreeShape::default());
        let trees = bare.trees();
        let mut folder = trees.top(commit)?;
        for name in path.split('/') {
            match trees.enter(&folder, name)? {
                Entered::Folder(inner) => folder = inner,
                Entered::LeftOut(_) => return Ok(Some(format!("{}{name}", folder.path))),
                Entered::Unreadable(_) | Entered::Nothing => break,
            }
        }
        Ok(None)
    }

    /// The change of each commit on the first-parent line of a range that starts at `old`. A commit
    /// whose submodules cannot be had is passed over, and the next one gets its change.
    pub fn first_parent_commits(
        &self,
        old: &CommitId,
        range: &[Commit],
    ) -> Result<Vec<FirstParentCommit>> {
        let mut ids = history::first_parents(range);
        ids.insert(0, old);
        let compare = |pair: &[&CommitId]| self.trees().compare(Some(pair[0]), pair[1]);
        // Submodules may have to be fetched, and one fetch brings the commits for many.
        let steps: Result<Vec<TreeComparison>> = if self.shape.submodules {
            ids.windows(2).map(compare).collect()
        } else {
            ids.par_windows(2).map(compare).collect()
        };

        let mut line: Vec<FirstParentCommit> = Vec::new();
        let mut last = old;
        for (pair, mut step) in ids.windows(2).zip(steps?) {
            let commit = pair[1];
            if last != pair[0] {
                step = compare(&[last, commit])?;
            }
            if let Some(error) = step.unreadable.pop() {
                if Some(&commit) == ids.last() {
                    return Err(error);
                }
                let subject = format!("commit {} is passed over", commit.short());
                self.warnings.push(error.about(subject));
                continue;
            }

            if !step.changes.is_empty() && !self.has_folder(commit)? {
                self.warnings.push(self.no_folder(commit));
            }
            last = commit;
            line.push(FirstParentCommit {
                commit: commit.clone(),
                delta: step.changes.into_iter().collect(),
            });
        }
        Ok(line)
    }
}

/// The comparison, unless it lacks a submodule.
fn whole(mut comparison: TreeComparison) -> Result<TreeComparison> {
    if comparison.unreadable.is_empty() {
        return Ok(comparison);
    }
    Err(comparison.unreadable.swap_remove(0))
}
