//! Takes a change of the tree back to the repository that owns its files.

use super::submodules::RepositoryOrigin;
use super::tree::{Entered, GitFolder, item};
use crate::diagnostic::Result;
use crate::model::{CommitId, Location};
use crate::source::view::SourceView;
use crate::text::line_end::LineEnd;
use crate::tree::{Change, Delta, Entry, Mode, TreePath, content};

/// A submodule, as a commit of the source records it.
#[derive(Clone, PartialEq)]
pub struct OwningSubmodule {
    /// The way to it from the source's top.
    pub path: String,
    /// Where its repository is.
    pub location: Location,
    /// None if the tree leaves it out.
    pub commit: Option<CommitId>,
}

/// The part of a change that belongs to one repository, with the paths and line ends stored there.
pub struct UpstreamChange {
    /// None for the source itself, or a fork.
    pub submodule: Option<OwningSubmodule>,
    pub delta: Delta,
}

impl SourceView<'_> {
    /// Splits a change that was made on the tree of `commit`, which is None for an archive or a
    /// folder.
    pub fn upstream_changes(
        &self,
        commit: Option<&CommitId>,
        delta: &Delta,
    ) -> Result<Vec<UpstreamChange>> {
        let mut parts: Vec<(Option<OwningSubmodule>, Vec<Change>)> = Vec::new();
        let prefix = self.prefix_in(commit)?;
        for change in delta {
            let mut change = Change {
                path: TreePath::new(&format!("{prefix}{}", change.path))?,
                ..change.clone()
            };
            let mut owner = None;
            if let Some(commit) = commit {
                owner = self.take_home(commit, &mut change)?;
            }

            match parts.iter_mut().find(|(known, _)| *known == owner) {
                Some((_, changes)) => changes.push(change),
                None => parts.push((owner, vec![change])),
            }
        }

        let parts = parts
            .into_iter()
            .map(|(submodule, changes)| UpstreamChange {
                submodule,
                delta: changes.into_iter().collect(),
            });
        Ok(parts.collect())
    }

    /// The way from the source's top to the tree in this commit, with a final slash.
    pub fn prefix_in(&self, commit: Option<&CommitId>) -> Result<String> {
        match commit {
            Some(commit) => self.trees().prefix_in(commit),
            None => Ok(self.shape.prefix()),
        }
    }

    /// Gives a change the path and the line ends that it has in its own repository.
    fn take_home(&self, commit: &CommitId, change: &mut Change) -> Result<Option<OwningSubmodule>> {
        let trees = self.trees();
        let mut folder = trees.top(commit)?;
        for name in change.path.split('/') {
            match trees.enter(&folder, name)? {
                Entered::Folder(inner) if inner.path.len() <= change.path.len() => folder = inner,
                Entered::LeftOut(_) | Entered::Unreadable(_) => {
                    return Ok(Some(OwningSubmodule {
                        path: format!("{}{name}", folder.path),
                        location: Location::default(),
                        commit: None,
                    }));
                }
                Entered::Folder(_) | Entered::Nothing => break,
            }
        }
        if !self.shape.eol.is_stored() {
            self.take_crlf_back(&folder, change)?;
        }

        let mounted = &folder.repository;
        let RepositoryOrigin::Submodule { parent, url } = &mounted.origin else {
            return Ok(None);
        };
        change.path = TreePath::new(&change.path[mounted.mount.len()..])?;
        let locations = self.submodules.locations_of(&parent.origin, url)?;
        let location = locations.first().unwrap_or(url).clone();
        Ok(Some(OwningSubmodule {
            path: mounted.mount.trim_end_matches('/').to_owned(),
            location,
            commit: Some(mounted.commit.clone()),
        }))
    }

    /// Does what `git add` does. `folder` is the last that exists on the way to the file.
    fn take_crlf_back(&self, folder: &GitFolder, change: &mut Change) -> Result<()> {
        let Some(rule) = folder.attributes.crlf_rule(&change.path)? else {
            return Ok(());
        };
        let name = &change.path[folder.path.len()..];
        let stored = item(Some(folder), name.as_bytes());
        let stored = stored.and_then(|item| self.trees().stored_entry(item));
        if content(stored.as_ref())?.contains(&b'\r') {
            return Ok(());
        }

        let with_lf = |entry: &Option<Entry>| -> Result<Option<Entry>> {
            let text = LineEnd::Lf.convert(&content(entry.as_ref())?);
            Ok(match entry {
                Some(entry) if entry.mode != Mode::Link && rule.converts(&text) => {
                    Some(Entry::new(entry.mode, text))
                }
                other => other.clone(),
            })
        };
        change.before = with_lf(&change.before)?;
        change.after = with_lf(&change.after)?;
        Ok(())
    }
}
