//! Finds the commits that a repository records for its submodules.

use std::sync::Arc;

use gix_hash::ObjectId;
use itertools::Itertools;

use super::repositories::Repositories;
use super::submodule_url;
use crate::diagnostic::{Diagnostic, Result};
use crate::git::commands::Git;
use crate::git::objects::{Objects, RepositoryOwner};
use crate::memo::Memo;
use crate::model::{CommitId, Location};
use crate::tree::TreePath;

pub const FILE: &str = ".gitmodules";

/// One commit of a repository, at its place in the source.
pub struct MountedCommit {
    pub commit: CommitId,
    /// The way to it from the source's top, with a final slash. It is empty for the source itself.
    pub mount: String,
    /// The blob of its `.gitmodules`.
    pub modules: Option<ObjectId>,
    pub origin: RepositoryOrigin,
}

#[derive(Clone)]
pub enum RepositoryOrigin {
    /// The source and its forks, at these locations.
    Project(Vec<Location>),
    Submodule {
        parent: Arc<MountedCommit>,
        url: Location,
    },
}

/// One section of a `.gitmodules`.
#[derive(Clone, Default)]
pub struct SubmoduleSection {
    name: String,
    path: String,
    pub url: Option<Location>,
    /// With `update = none`, a recursive clone leaves the submodule out.
    pub is_skipped: bool,
}

/// The sections of each `.gitmodules` that this run has read, by its blob.
#[derive(Default)]
pub struct Declarations(Memo<ObjectId, Arc<Vec<SubmoduleSection>>>);

#[derive(Clone, Copy)]
pub struct Submodules<'a> {
    pub objects: &'a Arc<Objects>,
    pub repositories: &'a Repositories,
    pub declarations: &'a Declarations,
    /// Whether a commit that is not at hand is looked for at the submodule's URL.
    pub may_fetch: bool,
}

impl Submodules<'_> {
    /// What the parent says of the submodule at this path from the source's top.
    pub fn declaration(
        &self,
        parent: &MountedCommit,
        path: &str,
    ) -> Result<Option<SubmoduleSection>> {
        let Some(blob) = parent.modules else {
            return Ok(None);
        };
        let read = || Ok(Arc::new(self.read_declarations(parent, blob)?));
        let sections = self.declarations.0.get_or_make(&blob, read)?;

        let inner = path.strip_prefix(&parent.mount).unwrap_or(path);
        Ok(sections.iter().rfind(|it| it.path == inner).cloned())
    }

    fn read_declarations(
        &self,
        parent: &MountedCommit,
        blob: ObjectId,
    ) -> Result<Vec<SubmoduleSection>> {
        let Some(git) = self.objects.repository_with(&parent.commit)? else {
            return Ok(Vec::new());
        };
        let settings = git.settings_in(&blob.to_string());
        let settings = settings.map_err(|error| parent.blame(error))?;

        let mut declarations = Vec::new();
        for setting in &settings {
            let Some(name) = setting.subsection("submodule", "path") else {
                continue;
            };
            let value = |variable: &str| {
                let mut all = settings.iter();
                let last = all.rfind(|it| it.subsection("submodule", variable) == Some(name))?;
                Some(last.value.clone())
            };
            declarations.push(SubmoduleSection {
                name: name.to_owned(),
                path: setting.value.trim_end_matches('/').to_owned(),
                url: value("url").map(Location::new),
                is_skipped: value("update").as_deref() == Some("none"),
            });
        }
        Ok(declarations)
    }

    /// Makes a submodule's commit readable. It is looked for in the repositories at hand, then in
    /// the submodules of the parent's clones, and last at its URL.
    pub fn open(
        &self,
        parent: &MountedCommit,
        declared: &SubmoduleSection,
        commit: &CommitId,
    ) -> Result<()> {
        let url = &declared.url.clone().unwrap_or_default();
        let subject = format!("submodule {}{}", parent.mount, declared.path);
        if let Some(objection) = submodule_url::objection(url.as_written()) {
            let error = Diagnostic::invalid(format!("{subject}: its URL {url:?} {objection}"));
            return Err(parent.blame(error));
        }

        let is_at_hand = || {
            self.objects
                .repository_with(commit)
                .map(|git| git.is_some())
        };
        if !is_at_hand()? {
            self.open_in_clones(parent, declared)?;
        }
        if is_at_hand()? {
            return Ok(());
        }

        let mut error = Diagnostic::environment(format!("cannot find `{commit}` of {url}"));
        if self.may_fetch {
            error = error.note("that URL leads away from the parent's server, and is not followed");
            for location in self.locations_of(&parent.origin, url)? {
                match self.repositories.resolve(&location, commit.as_str(), None) {
                    Ok(_) => return Ok(()),
                    Err(failure) => error = failure,
                }
            }
        }
        if error.retry {
            return Err(error);
        }
        Err(error
            .about(subject)
            .note(format!("commit {} records it", parent.commit.short()))
            .help(
                "name a clone of the submodule that has the commit with --reference; \
                 `submodules: false` leaves all submodules out",
            ))
    }

    /// Opens the submodule wherever `git submodule` has put it in a clone of the parent.
    fn open_in_clones(&self, parent: &MountedCommit, declared: &SubmoduleSection) -> Result<()> {
        for clone in self.objects.clones_with(&parent.commit)? {
            let mut folders = Vec::new();
            if let Ok(name) = TreePath::new(&declared.name) {
                folders.push(clone.folder.join("modules").join(name.as_str()));
            }
            if let Some(top) = clone
                .folder
                .parent()
                .filter(|_| clone.folder.ends_with(".git"))
            {
                folders.push(top.join(&declared.path));
            }

            for folder in folders {
                if let Some(git) = Git::open(&folder)? {
                    self.objects.add(&git, RepositoryOwner::User)?;
                }
            }
        }
        Ok(())
    }

    /// The places that a URL may name. A relative one starts at each place of the parent.
    pub fn locations_of(&self, parent: &RepositoryOrigin, url: &Location) -> Result<Vec<Location>> {
        let mut starts = Vec::new();
        match parent {
            RepositoryOrigin::Project(locations) => {
                for location in locations {
                    starts.push(location.clone());
                    starts.extend(self.repositories.remote_urls(location)?);
                }
            }
            RepositoryOrigin::Submodule { parent, url } => {
                starts = self.locations_of(&parent.origin, url)?;
            }
        }

        let resolved = starts
            .iter()
            .filter_map(|start| submodule_url::resolve(start, url));
        Ok(resolved
            .unique_by(|it| it.as_written().to_owned())
            .collect())
    }
}

impl MountedCommit {
    /// Points an error at this commit's `.gitmodules`.
    fn blame(&self, error: Diagnostic) -> Diagnostic {
        error
            .in_file(format!("{}:{}{FILE}", self.commit.short(), self.mount))
            .help("pin another commit, or leave all submodules out with `submodules: false`")
    }
}
