//! The repository in which commits and pull requests are looked for.

use crate::diagnostic::{Diagnostic, Result};
use crate::evaluate::Context;
use crate::model::pins::Pins;
use crate::model::pull_request::PullRequest;
use crate::model::repository::RepositoryName;
use crate::model::{CommitId, Location};
use crate::project::Project;
use crate::source::Sources;

#[derive(Clone)]
pub(super) struct PickRepository {
    pub location: Location,
    /// The branch that pull requests are made against, if the manifest names it.
    pub branch: Option<String>,
    /// The project's pin in this repository, if it has one.
    pub pin: Option<CommitId>,
    /// The layer that comes from it, if one does.
    pub layer: Option<String>,
    /// The repository that was asked for, if `location` is a clone that answers for it offline.
    server: Option<Location>,
}

impl PickRepository {
    fn at(location: Location) -> Self {
        Self {
            location,
            branch: None,
            pin: None,
            layer: None,
            server: None,
        }
    }

    pub fn resolve(&self, sources: &Sources, rev: &str) -> Result<CommitId> {
        match &self.server {
            Some(server) => sources.resolve_in_clone(&self.location, server, rev),
            None => sources.resolve(&self.location, rev, self.pin.as_ref()),
        }
    }
}

/// Chooses among the project's repositories and the one that `--from` names.
pub(super) struct RepositoryChoice<'a> {
    context: &'a Context,
    sources: &'a Sources,
    /// The source, if it is a git repository, and then the layers.
    own: Vec<PickRepository>,
    named: Option<PickRepository>,
}

impl<'a> RepositoryChoice<'a> {
    pub fn new(
        context: &'a Context,
        sources: &'a Sources,
        project: &Project,
        pins: &Pins,
        from: Option<&str>,
    ) -> Result<Self> {
        let mut own = Vec::new();
        if let Some(location) = pins.source.history() {
            own.push(PickRepository {
                branch: project.manifest.source.branch.clone(),
                pin: sources.pinned_commit(pins),
                ..PickRepository::at(location.clone())
            });
        }
        for pin in &pins.layers {
            own.push(PickRepository {
                location: pin.git.clone(),
                branch: project.layer(&pin.name)?.branch.clone(),
                pin: Some(pin.commit.clone()),
                layer: Some(pin.name.clone()),
                server: None,
            });
        }

        let mut choice = Self {
            context,
            sources,
            own,
            named: None,
        };
        if let Some(from) = from {
            Location::new(from).check()?;
            choice.named = Some(choice.by_argument(from));
        }
        Ok(choice)
    }

    /// The repository for an argument that does not name one itself.
    pub fn usual(&self) -> Result<PickRepository> {
        let chosen = self.named.as_ref().or(self.own.first());
        chosen.cloned().ok_or_else(|| {
            Diagnostic::invalid("the source is no git repository, so it has no commits").help(
                "name upstream's `repository` under `source` or with --from, or pick a patch file",
            )
        })
    }

    /// The repository that has a pull request.
    pub fn of_request(&self, request: &PullRequest) -> Result<PickRepository> {
        match request.repository.as_ref().zip(request.location.as_ref()) {
            Some((name, location)) => Ok(self.hosted(name, location)),
            None => self.usual(),
        }
    }

    /// The repository for the URL of one of its pages, which starts with `location`.
    pub fn hosted(&self, name: &RepositoryName, location: &Location) -> PickRepository {
        if let Some(named) = &self.named {
            return named.clone();
        }
        if let Some(own) = self.own_named(name) {
            return self.at_server(own, location.clone());
        }

        // A plain folder does not tell where it is published.
        if let Some(local) = self.own.first()
            && self.sources.repository_names(&local.location).is_empty()
        {
            let message = format!("{} is taken for a copy of {name}", local.location);
            let help = "if it is not, name the right repository with --from";
            self.context.warn(Diagnostic::finding(message).help(help));
            return local.clone();
        }

        let message = format!("{name} is neither the source nor a layer of this project");
        let help = "check that the change is the one you meant: offline, a reference clone that \
                    has no remote answers for any repository";
        self.context.warn(Diagnostic::finding(message).help(help));
        PickRepository::at(location.clone())
    }

    fn own_named(&self, name: &RepositoryName) -> Option<&PickRepository> {
        let mut own = self.own.iter();
        own.find(|it| self.sources.repository_names(&it.location).contains(name))
    }

    /// `--from` takes a layer's name, a URL or a path.
    fn by_argument(&self, from: &str) -> PickRepository {
        let mut own = self.own.iter();
        if let Some(layer) = own.find(|it| it.layer.as_deref() == Some(from)) {
            return layer.clone();
        }

        let location = self.context.location(from);
        let known = RepositoryName::of(&location).and_then(|name| self.own_named(&name));
        match known {
            Some(own) => self.at_server(own, location),
            None => PickRepository::at(location),
        }
    }

    /// One of the project's repositories, which the user has named by its `server`. If the project
    /// has only a clone, that has branches of its own, and may be behind.
    fn at_server(&self, own: &PickRepository, server: Location) -> PickRepository {
        let mut repository = own.clone();
        if !own.location.is_remote() && self.context.is_offline {
            repository.server = Some(server);
        } else if !own.location.is_remote() {
            repository.location = server;
        }
        repository
    }
}
