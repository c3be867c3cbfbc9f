//! Finds the commits of a range that records name. Whether one absorbs its fix is left to the
//! carry.

use std::cell::LazyCell;
use std::sync::Arc;

use crate::diagnostic::Result;
use crate::model::commit::Commit;
use crate::model::fix::Fix;
use crate::model::manifest::SOURCE;
use crate::model::pull_request::PullRequest;
use crate::model::repository::RepositoryName;
use crate::model::{CommitId, Location};
use crate::project::Project;
use crate::source::{SourceView, Sources};
use crate::stack::carry::commits::FirstParentCommit;
use crate::stack::carry::landing::{Certainty, Landing, Landings};

/// The new commits of one pin.
pub(super) struct LandingSearch<'a> {
    pub project: &'a Project,
    pub sources: &'a Sources,
    pub view: &'a SourceView<'a>,
    /// `source`, or a layer's name.
    pub name: &'a str,
    pub location: &'a Location,
    pub source_pin: Option<CommitId>,
    /// Every commit, oldest first.
    pub commits: &'a [Commit],
    pub line: &'a [FirstParentCommit],
}

impl LandingSearch<'_> {
    pub fn run(&self) -> Result<Landings> {
        // For a local clone, this asks git.
        let repositories = LazyCell::new(|| self.sources.repository_names(self.location));

        let mut landings = Landings::new();
        for fix in self.project.fixes.iter().filter(|fix| !fix.is_retired()) {
            let hash = fix.record.upstream.hash();
            let request = fix.record.upstream.pull_request();

            for commit in self.commits {
                let id = commit.id.short();
                let landing = if hash.is_some_and(|hash| commit.id.is_named_by(hash)) {
                    let evidence = format!("its commit {id} is an ancestor of the new pin");
                    self.landing(fix, commit, evidence, Certainty::Certain)?
                } else if let Some(request) = &request
                    && request.is_named_by(commit)
                    && let Some(identity) = self.identity(fix, request, commit, &repositories)
                {
                    let evidence = format!("{request} was merged as {id}");
                    self.landing(fix, commit, evidence, identity)?
                } else {
                    continue;
                };
                landings.entry(fix.id).or_default().push(landing);
            }
        }
        Ok(landings)
    }

    /// How sure it is that the commit's number is that of the fix's pull request. None if it is
    /// plainly another repository's.
    fn identity(
        &self,
        fix: &Fix,
        request: &PullRequest,
        commit: &Commit,
        repositories: &[RepositoryName],
    ) -> Option<Certainty> {
        // A fork that merges its upstream gets commits with upstream's numbers.
        if self.name != SOURCE
            && let Some(pin) = &self.source_pin
            && self.sources.is_ancestor(&commit.id, pin).unwrap_or(false)
        {
            return None;
        }

        let named = request.repository.as_ref();
        if named.is_some_and(|named| repositories.contains(named)) {
            // A clone may have a fork among its remotes, and one pull request may hold several
            // fixes. Then only the fix's own lines tell.
            let has_request =
                |other: &&Arc<Fix>| other.record.upstream.pull_request().as_ref() == Some(request);
            let is_shared = self.project.fixes.iter().filter(has_request).count() > 1;
            return Some(if repositories.len() > 1 || is_shared {
                Certainty::Likely
            } else {
                Certainty::Certain
            });
        }
        if self.project.destination_of(fix) != self.name {
            return None;
        }
        Some(match repositories.first().zip(named) {
            None => Certainty::Likely,
            Some((ours, named)) => Certainty::Doubtful(format!(
                "that is the one of {ours}, and the fix's `url` is in {named}"
            )),
        })
    }

    fn landing(
        &self,
        fix: &Fix,
        commit: &Commit,
        evidence: String,
        mut identity: Certainty,
    ) -> Result<Landing> {
        let status = fix.record.upstream.status;
        if !status.can_land() {
            identity = Certainty::Doubtful(format!("the fix's status is `{status}`"));
        }

        // A commit from a side branch arrives with the next one on the first-parent line.
        let later = self
            .commits
            .iter()
            .skip_while(|other| other.id != commit.id);
        let mut on_line = later.filter_map(|later| {
            self.line
                .iter()
                .position(|on_line| on_line.commit == later.id)
        });
        Ok(Landing {
            commit: commit.id.clone(),
            index: on_line.next().unwrap_or(0),
            evidence,
            identity,
            change: self.view.change_of(commit)?,
        })
    }
}
