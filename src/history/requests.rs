//! Tells what has become of the commits and pull requests that fixes stand for.

use serde::Serialize;

use super::marks;
use super::ranges::PinHistory;
use super::sequels::Sequels;
use crate::model::fix::Fix;
use crate::model::upstream::Status;
use crate::model::{CommitId, FixId, Location};
use crate::project::Project;
use crate::source::Sources;

/// One thing that has happened upstream to a fix.
#[derive(Serialize)]
pub struct UpstreamNews {
    pub id: FixId,
    pub kind: NewsKind,
    pub commit: CommitId,
    /// The first tag that has the commit which merged it.
    pub release: Option<String>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum NewsKind {
    Merged,
    Reverted,
    Mended,
    /// The request has another head than the one that was picked.
    Moved,
}

pub struct NewsSearch<'a> {
    pub project: &'a Project,
    pub sources: &'a Sources,
    pub location: &'a Location,
    pub history: &'a PinHistory,
}

impl NewsSearch<'_> {
    pub fn run(&self) -> Vec<UpstreamNews> {
        let sequels = Sequels::among(&self.history.commits);
        let landings = &self.history.range.landings;
        let is_carried =
            |commit: &CommitId| landings.values().flatten().any(|it| it.commit == *commit);

        let mut news = Vec::new();
        for fix in self.project.fixes.iter().filter(|fix| !fix.is_retired()) {
            let item = |kind, commit: &CommitId| UpstreamNews {
                id: fix.id,
                kind,
                commit: commit.clone(),
                release: None,
            };
            let mut own = landings.get(&fix.id).into_iter().flatten();
            let Some(landing) =
                own.rfind(|landing| landing.doubt.is_none() || marks::is_amended(fix))
            else {
                news.extend(
                    self.moved_head(fix)
                        .map(|head| item(NewsKind::Moved, &head)),
                );
                continue;
            };

            if fix.record.upstream.status == Status::Submitted {
                news.push(UpstreamNews {
                    release: self.first_release(&landing.commit),
                    ..item(NewsKind::Merged, &landing.commit)
                });
            }
            for sequel in sequels.of(landing.commit.as_str()) {
                let kind = if sequel.is_revert {
                    NewsKind::Reverted
                } else {
                    NewsKind::Mended
                };
                if !is_carried(&sequel.commit.id) {
                    news.push(item(kind, &sequel.commit.id));
                }
            }
            let reverted_by = landing
                .turns
                .last()
                .and_then(|turn| turn.reverted_by.as_ref());
            let is_new = |it: &&CommitId| {
                !is_carried(it)
                    && sequels
                        .of(landing.commit.as_str())
                        .iter()
                        .all(|sequel| !sequel.is_revert)
            };
            news.extend(
                reverted_by
                    .filter(is_new)
                    .map(|it| item(NewsKind::Reverted, it)),
            );
        }
        news
    }

    /// The first tag of the range that has the commit. It may be on a branch that was merged back.
    fn first_release(&self, commit: &CommitId) -> Option<String> {
        let tags = self.sources.tags(self.location);
        let mut later = self
            .history
            .commits
            .iter()
            .skip_while(|it| it.id != *commit);
        later.find_map(|it| {
            let tag = tags.of(it.id.as_str())?;
            self.sources
                .is_ancestor(commit, &it.id)
                .ok()?
                .then(|| tag.to_owned())
        })
    }

    /// A request whose refs cannot be had has no news.
    fn moved_head(&self, fix: &Fix) -> Option<CommitId> {
        let upstream = &fix.record.upstream;
        let picked = fix.record.origin.as_deref()?.strip_prefix("git:")?;
        if upstream.status != Status::Submitted
            || self.project.destination_of(fix) != self.history.name
        {
            return None;
        }
        let name = upstream.pull_request()?.git_ref("head");
        let head = self.sources.resolve(self.location, &name, None).ok()?;
        (head.as_str() != picked).then_some(head)
    }
}
