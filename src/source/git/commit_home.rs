//! Finds the repository that a commit belongs to, the source or one of its submodules, so that its
//! change gets the right paths in the tree.

use super::history;
use super::tree::{Entered, GitFolder, GitTreeItem};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::shape::TreeShape;
use crate::model::{CommitId, Location};
use crate::source::view::SourceView;
use crate::text::encoding;
use crate::tree::{Change, Delta, Tree, TreePath, is_inside};

/// Reads the commits of one repository as changes of the tree.
pub struct CommitHome<'a> {
    /// Its `subdir` counts from that repository's top.
    view: SourceView<'a>,
    /// Set if the repository is a submodule inside the tree.
    mount: Option<Mount>,
}

/// The whole tree, with one repository at some commit.
pub struct TreeAtCommit {
    pub tree: Tree,
    commit: CommitId,
    /// The folder of the tree that is the repository, if that is a submodule there.
    folder: Option<TreePath>,
}

struct Mount {
    folder: TreePath,
    /// The pin's tree without that folder.
    around: Tree,
}

/// A submodule of the pin that shares history with some commit.
struct RelatedSubmodule {
    /// The way to it from the source's top.
    path: String,
    is_in_tree: bool,
}

impl<'a> SourceView<'a> {
    /// A commit that shares no history with any submodule is taken for one of the source.
    pub fn home_of(&self, location: &Location, commit: &CommitId) -> Result<CommitHome<'a>> {
        if self.submodules.objects.repository_with(commit)?.is_none() {
            self.resolve(location, commit)?;
        }
        let mut home = CommitHome {
            view: self.at(location),
            mount: None,
        };
        let (Some(pin), Some(source)) = (&self.pin, self.locations.first()) else {
            return Ok(home);
        };
        if self.shares_history(pin, commit) {
            return Ok(home);
        }

        let mut related = Vec::new();
        self.find_related(&self.trees().top(pin)?, commit, &mut related)?;
        let Some(path) = only_one(&related, commit)? else {
            return Ok(home);
        };

        let prefix = self.shape.prefix();
        let below = prefix.strip_prefix(&format!("{path}/"));
        home.view = home.view.with_shape(TreeShape {
            subdir: below.and_then(|below| TreePath::new(below.strip_suffix('/')?).ok()),
            former_subdirs: Vec::new(),
            ..self.shape.clone()
        });
        if let Some(folder) = path.strip_prefix(&prefix) {
            let tree = self.tree(source, pin)?;
            let inside = tree.files_in(folder).map(|file| tree.change(file, None));
            home.mount = Some(Mount {
                folder: TreePath::new(folder)?,
                around: tree.with(&inside.collect()),
            });
        }
        Ok(home)
    }

    /// History that is not at hand says no.
    fn shares_history(&self, one: &CommitId, other: &CommitId) -> bool {
        let objects = self.submodules.objects;
        matches!(history::merge_base(objects, other, one), Ok(Some(_)))
    }

    fn find_related(
        &self,
        folder: &GitFolder,
        commit: &CommitId,
        related: &mut Vec<RelatedSubmodule>,
    ) -> Result<()> {
        let prefix = self.shape.prefix();
        for (name, item) in &folder.items {
            let name = encoding::lossy(name);
            let path = format!("{}{name}", folder.path);
            // A submodule beside the tree is not entered, since it would be fetched.
            let meets_tree = path.starts_with(&prefix) || is_inside(&prefix, &path);
            let entered = if meets_tree || matches!(item, GitTreeItem::Folder(_)) {
                self.trees().enter(folder, &name)?
            } else {
                Entered::Nothing
            };

            if let GitTreeItem::Submodule(id) = item
                && self.shares_history(&CommitId::from_hex(id.to_string()), commit)
            {
                let is_in_tree = matches!(entered, Entered::Folder(_));
                related.push(RelatedSubmodule { path, is_in_tree });
            } else if let Entered::Folder(inner) = entered {
                self.find_related(&inner, commit, related)?;
            }
        }
        Ok(())
    }
}

/// The path of the submodule that gets the commit's change, if it is a submodule's commit.
fn only_one<'a>(related: &'a [RelatedSubmodule], commit: &CommitId) -> Result<Option<&'a str>> {
    let in_tree = related.iter().filter(|submodule| submodule.is_in_tree);
    let in_tree: Vec<&str> = in_tree.map(|submodule| submodule.path.as_str()).collect();
    let commit = commit.short();

    match (&in_tree[..], related.first()) {
        (_, None) => Ok(None),
        ([path], _) => Ok(Some(path)),
        ([], Some(RelatedSubmodule { path, .. })) => {
            let message =
                format!("commit {commit} belongs to submodule {path}, which the tree leaves out");
            Err(Diagnostic::finding(message).help(
                "set `submodules: true` under `source`, with a `subdir` that holds it if you have \
                 one; run `fixstack bump`, and take the commit again",
            ))
        }
        ([first, ..], _) => {
            let paths = listing(&in_tree);
            let message = format!("commit {commit} belongs to several submodules: {paths}");
            Err(Diagnostic::finding(message).help(format!(
                "pick a patch that names one, as `git diff --src-prefix=a/{first}/ \
                 --dst-prefix=b/{first}/ {commit}~ {commit}` writes it"
            )))
        }
    }
}

impl CommitHome<'_> {
    /// The way from the repository's top to the tree in this commit, with a final slash.
    pub fn prefix_in(&self, commit: &CommitId) -> Result<String> {
        self.view.trees().prefix_in(commit)
    }

    /// The folder of the tree that is the repository, if that is a submodule there.
    pub fn folder(&self) -> Option<&TreePath> {
        self.mount.as_ref().map(|mount| &mount.folder)
    }

    /// The change that is to become a fix, with a warning for each part that no fix can hold.
    pub fn change_to_import(
        &self,
        old: Option<&CommitId>,
        new: &CommitId,
        label: &str,
    ) -> Result<Delta> {
        self.in_tree(self.view.change_with_warnings(old, new, label)?)
    }

    /// The tree that a change was made on, given the commit before it. It shares the files that it
    /// can with `near`, and so costs only their difference.
    pub fn tree_before(
        &self,
        parent: &CommitId,
        near: Option<&TreeAtCommit>,
    ) -> Result<TreeAtCommit> {
        let folder = self.folder().cloned();
        let tree = if let Some(near) = near.filter(|near| near.folder == folder)
            && self.view.has_folder(parent)?
        {
            let change = self.view.change_between(&near.commit, parent)?;
            near.tree.with(&self.in_tree(change)?)
        } else {
            let own = self.view.tree_before(&self.view.locations[0], parent)?;
            match &self.mount {
                Some(mount) => mount
                    .around
                    .with(&self.in_tree(Tree::default().diff(&own))?),
                None => own,
            }
        };
        let commit = parent.clone();
        Ok(TreeAtCommit {
            tree,
            commit,
            folder,
        })
    }

    fn in_tree(&self, delta: Delta) -> Result<Delta> {
        let Some(folder) = self.folder() else {
            return Ok(delta);
        };
        let moved = |change: &Change| {
            Ok(Change {
                path: TreePath::new(&format!("{folder}/{}", change.path))?,
                ..change.clone()
            })
        };
        delta.iter().map(moved).collect()
    }
}
