//! The pull request by which a commit came into the host's repository.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::blame::HostHistory;
use crate::diagnostic::Result;
use crate::git::commands::Git;
use crate::model::commit::Commit;
use crate::model::{CommitId, Location};
use crate::source::Sources;
use crate::text::fixed_regex;

pub(super) struct HostRequests<'a> {
    sources: &'a Sources,
    history: &'a HostHistory<'a>,
    repository: Option<String>,
    /// The commits along first parents, which no merge brought in.
    mainline: HashSet<CommitId>,
}

impl<'a> HostRequests<'a> {
    pub fn new(sources: &'a Sources, history: &'a HostHistory<'a>) -> Result<Self> {
        let arguments = ["--first-parent", history.head.as_str(), "--"];
        let mainline = history.git.list_commits(&arguments)?;
        Ok(Self {
            sources,
            history,
            repository: repository(&history.git)?,
            mainline: mainline.into_iter().collect(),
        })
    }

    /// The URL of the commit's request, or just its number if no remote is on a forge.
    pub fn link(&self, commit: &Commit) -> Result<Option<String>> {
        let mut number = number_in(commit);
        if number.is_none() && !self.mainline.contains(&commit.id) {
            number = self.number_of_merge(&commit.id)?;
        }
        let (Some(number), Some(repository)) = (&number, &self.repository) else {
            return Ok(number);
        };

        let page = number
            .replace('#', "pull/")
            .replace('!', "-/merge_requests/");
        Ok(Some(format!("{repository}/{page}")))
    }

    fn number_of_merge(&self, commit: &CommitId) -> Result<Option<String>> {
        let range = format!("{commit}..{}", self.history.head);
        let arguments = ["--ancestry-path", "--merges", "--topo-order", "--reverse"];
        let git = &self.history.git;

        for id in git.list_commits(&[&arguments[..], &[&range, "--"]].concat())? {
            let merge = self.sources.commit(&id)?;
            if let Some(number) = number_in(&merge)
                && let Some(target) = merge.parents.first()
                && !self.sources.is_ancestor(commit, target)?
            {
                return Ok(Some(number));
            }
            if self.mainline.contains(&id) {
                break;
            }
        }
        Ok(None)
    }
}

/// The `#12` or `!12` that a forge writes into a commit's message.
fn number_in(commit: &Commit) -> Option<String> {
    static SUBJECT: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r"\(([#!]\d+)\)$|^Merge pull request (?:'.*' \()?(#\d+)"));
    static TRAILER: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r"(?m)^See merge request \S*(!\d+)\s*$"));

    let found = SUBJECT.captures(&commit.subject);
    let found = found.or_else(|| TRAILER.captures(&commit.body))?;
    let number = found.iter().skip(1).flatten().next()?;
    Some(number.as_str().to_owned())
}

/// In a clone of a fork, the requests in the history are those of `upstream`.
fn repository(git: &Git) -> Result<Option<String>> {
    let mut remotes = git.settings(r"^remote\..*\.url$")?;
    remotes.sort_by_key(|remote| match remote.subsection("remote", "url") {
        Some("upstream") => 0,
        Some("origin") => 1,
        _ => 2,
    });
    let mut urls = remotes.iter().map(|remote| &remote.value);
    Ok(urls.find_map(|url| Location::new(url).web_address()))
}
