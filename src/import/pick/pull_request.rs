//! Picks a pull request as one fix, from the refs that its forge publishes.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::offer::Offer;
use super::repository::PickRepository;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::rebase::PickedFrom;
use crate::evaluate::Context;
use crate::import::formats::patch_header::PatchHeader;
use crate::model::CommitId;
use crate::model::commit::Commit;
use crate::model::pull_request::PullRequest;
use crate::model::upstream::{Status, Upstream};
use crate::patch::unified;
use crate::source::{SourceView, Sources};
use crate::tree::Delta;

/// A pull request, and the repository that has it.
pub(super) struct RequestSearch<'a> {
    pub sources: &'a Sources,
    pub view: &'a SourceView<'a>,
    pub repository: &'a PickRepository,
    pub request: &'a PullRequest,
}

/// How a pull request lies to the branch that it is for.
struct Branching {
    /// The last commit that it shares with that branch.
    base: CommitId,
    /// Its own commits, oldest first.
    commits: Vec<Commit>,
    /// The commit that has brought it into the branch, if one has.
    landing: Option<Commit>,
}

impl RequestSearch<'_> {
    pub fn offer(&self, context: &Context) -> Result<Offer> {
        let head = self.head()?;
        let branching = self.branching(&head)?;
        let location = &self.repository.location;
        let label = self.request.to_string();
        let home = self.view.home_of(location, &head)?;
        let change = home.change_to_import(Some(&branching.base), &head, &label)?;

        let origin = format!("git:{head}");
        let mut record =
            header(self.request, &branching).into_record(&label, origin, &context.features);
        let landing = branching.landing.map(|commit| commit.id);
        record.upstream = Upstream {
            to: self.repository.layer.clone(),
            url: Some(self.url()),
            commit: Some(landing.as_ref().unwrap_or(&head).to_string()),
            ..Upstream::with_status(match landing {
                Some(_) => Status::Backport,
                None => Status::Submitted,
            })
        };

        Ok(Offer {
            label,
            record,
            patch: unified::write(&change)?.into(),
            change: Some(change),
            from: PickedFrom::Commits {
                twins: Default::default(),
                location: location.clone(),
                parent: Some(branching.base),
            },
            commit: landing,
        })
    }

    fn head(&self) -> Result<CommitId> {
        let name = self.request.git_ref("head");
        let found = self.repository.resolve(self.sources, &name);
        found.map_err(|error| {
            error.about(self.request).help(format!(
                "check the number, which is `#N` on GitHub and `!N` on GitLab; a clone gets it \
                 with `git fetch origin {name}:{name}`"
            ))
        })
    }

    /// The page that was given, or else that of the number in the request's repository. A folder
    /// that was cloned from nowhere has no pages, so its own name has to stand for them.
    fn url(&self) -> String {
        if let Some(page) = &self.request.page {
            return page.clone();
        }
        let location = &self.repository.location;
        let address = self.sources.web_address(location);
        self.request
            .url_at(address.as_deref().unwrap_or(location.public()))
    }

    /// Without a forge's API, only the branch tells where a pull request begins. Of all that is
    /// known of that branch, the latest leaves the fewest of upstream's commits in the request.
    fn branching(&self, head: &CommitId) -> Result<Branching> {
        let mut found = Vec::new();
        // A request for a release's branch may well have been made on the main one.
        let named = self.repository.branch.as_deref();
        let usual = match named {
            // A clone's HEAD may be the request itself, at an earlier commit.
            Some(_) if !self.repository.location.is_remote() => &["main", "master"][..],
            _ => &["HEAD", "main", "master"],
        };
        for branch in usual {
            found.extend(self.branchings(head, branch)?);
            if !found.is_empty() {
                break;
            }
        }
        if let Some(branch) = named {
            found.splice(..0, self.branchings(head, branch)?);
        }
        // The forge's trial merge also knows a request that is for another branch.
        let target = format!("{}^1", self.request.git_ref("merge"));
        if let Ok(tip) = self.repository.resolve(self.sources, &target) {
            found.extend(self.branching_from(head, &tip)?);
        }
        if let Some(pin) = self.repository.pin.as_ref().filter(|_| !found.is_empty()) {
            found.extend(self.branching_from(head, pin)?);
        }

        let best = found.into_iter().min_by_key(|it| it.commits.len());
        best.ok_or_else(|| {
            Diagnostic::finding(format!("git does not show where {} begins", self.request))
                .note("it was merged by a fast-forward, or the branch that it is for is unknown")
                .help(format!(
                    "pick its commits, as in `fixstack pick {0}~2..{0}`",
                    head.short()
                ))
        })
    }

    fn branchings(&self, head: &CommitId, branch: &str) -> Result<Vec<Branching>> {
        let tips = self.sources.tips(&self.repository.location, branch)?;
        let found = tips
            .commits
            .iter()
            .map(|tip| self.branching_from(head, tip));
        found.flatten_ok().collect()
    }

    /// All that the request changed when it had this head.
    pub fn change_at(&self, head: &CommitId) -> Result<Delta> {
        let home = self.view.home_of(&self.repository.location, head)?;
        let base = self.branching(head)?.base;
        home.change_to_import(Some(&base), head, &self.request.to_string())
    }

    fn branching_from(&self, head: &CommitId, tip: &CommitId) -> Result<Option<Branching>> {
        let sources = self.sources;
        let Some(mut base) = sources.merge_base(head, tip)? else {
            return Ok(None);
        };

        let landing = if base == *head {
            let Some(merge) = self.merge_of(head, tip)? else {
                return Ok(None);
            };
            match sources.merge_base(head, &merge.parents[0])? {
                Some(fork) if fork != *head => base = fork,
                _ => return Ok(None),
            }
            Some(merge)
        } else {
            self.rewritten_landing(&sources.commit(head)?, sources.range(&base, tip)?)
        };

        let mut commits = sources.range(&base, head)?;
        commits.retain(|commit| commit.parents.len() < 2);
        Ok(Some(Branching {
            base,
            commits,
            landing,
        }))
    }

    /// The commit as which a request was squashed, or its head was rebased, among the `later` ones.
    fn rewritten_landing(&self, head: &Commit, later: Vec<Commit>) -> Option<Commit> {
        let is_rebased_head = |commit: &Commit| {
            commit.authored == head.authored
                && commit.author == head.author
                && commit.subject == head.subject
        };
        let mut later = later.into_iter();
        later.find(|commit| self.request.is_named_by(commit) || is_rebased_head(commit))
    }

    /// The first commit on the branch's own line that descends from `head`.
    fn merge_of(&self, head: &CommitId, tip: &CommitId) -> Result<Option<Commit>> {
        let mut descendants: BTreeMap<CommitId, Commit> = BTreeMap::new();
        for commit in self.sources.range(head, tip)? {
            let mut parents = commit.parents.iter();
            if parents.any(|parent| parent == head || descendants.contains_key(parent)) {
                descendants.insert(commit.id.clone(), commit);
            }
        }

        let first_parent = |commit: &&Commit| descendants.get(commit.parents.first()?);
        let own_line = std::iter::successors(descendants.get(tip), first_parent);
        Ok(own_line.last().cloned())
    }
}

/// The title, prose and author. A forge keeps the request's title only in the commit that lands it.
fn header(request: &PullRequest, branching: &Branching) -> PatchHeader {
    let mut header = match branching.commits.first() {
        Some(first) => PatchHeader::of_commit(first),
        None => PatchHeader::default(),
    };

    if branching.commits.len() > 1 {
        let message = |commit: &Commit| format!("{}\n\n{}", commit.subject, commit.body);
        let messages = branching.commits.iter().map(message);
        header.description = messages.map(|text| text.trim().to_owned()).join("\n\n");
    }
    let landing = branching.landing.as_ref();
    if let Some(title) = landing
        .filter(|it| request.is_named_by(it))
        .and_then(request_title)
    {
        header.title = Some(title);
    }
    header
}

fn request_title(landing: &Commit) -> Option<String> {
    let subject = &landing.subject;
    let title = if let Some(quoted) = subject.strip_prefix("Merge pull request '") {
        // Gitea and Forgejo put it into the subject, and GitHub and GitLab below that.
        quoted.rsplit_once("' (")?.0
    } else if PullRequest::of_subject(subject).is_some() {
        subject.rsplit_once(" (")?.0
    } else {
        landing.body.lines().next()?
    };
    let title = title.trim();
    (!title.is_empty() && !title.starts_with("See merge request")).then(|| title.to_owned())
}
