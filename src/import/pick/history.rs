//! Looks at upstream's history around the commits that are picked.

use super::offer::Offer;
use super::repository::PickRepository;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::rebase::PickedFrom;
use crate::history::file_history::FileHistories;
use crate::history::sequels::Sequels;
use crate::model::CommitId;
use crate::model::commit::Commit;
use crate::model::upstream::Status;
use crate::source::{SourceView, Sources};
use crate::stack::merge::Merger;
use crate::tree::{Tree, TreePath};

pub(super) struct PickHistory<'a> {
    pub sources: &'a Sources,
    pub view: &'a SourceView<'a>,
    pub repository: &'a PickRepository,
}

impl PickHistory<'_> {
    /// What is known of the tip of the branch that the project follows.
    fn tips(&self) -> Vec<CommitId> {
        let branch = self.repository.branch.as_deref().unwrap_or("HEAD");
        let tips = self.sources.tips(&self.repository.location, branch);
        tips.map(|tips| tips.commits).unwrap_or_default()
    }

    /// Upstream has not taken a commit that only a request, or nothing, points to.
    pub fn demote_unpublished(&self, offers: &mut [Offer]) -> Result<()> {
        let is_plain = |offer: &&mut Offer| {
            let upstream = &offer.record.upstream;
            upstream.status == Status::Backport && upstream.url.is_none()
        };
        let plain: Vec<&mut Offer> = offers.iter_mut().filter(is_plain).collect();
        let commits: Vec<&CommitId> = plain.iter().filter_map(|it| it.commit.as_ref()).collect();
        let mut stray = self.sources.on_no_branch(&commits)?;
        if !stray.is_empty() {
            // A clone's branches may be behind the server's.
            for tip in self.tips().iter().chain(&self.repository.pin) {
                stray.retain(|commit| !self.sources.is_ancestor(commit, tip).unwrap_or(false));
            }
        }

        for offer in plain {
            if offer.commit.as_ref().is_some_and(|it| stray.contains(it)) {
                offer.record.upstream.status = Status::Unknown;
            }
        }
        Ok(())
    }

    /// A warning for each later commit that reverts or mends a picked one, and is not `carried`.
    pub fn sequels(
        &self,
        offers: &[Offer],
        is_carried: impl Fn(&Commit) -> bool,
    ) -> Vec<Diagnostic> {
        let Some(pin) = &self.repository.pin else {
            return Vec::new();
        };
        if offers.iter().all(|offer| offer.commit.is_none()) {
            return Vec::new();
        }
        // History that is not at hand has nothing to tell.
        let ranges = self
            .tips()
            .into_iter()
            .map(|tip| self.sources.range(pin, &tip));
        let later: Vec<Commit> = ranges.flatten().max_by_key(Vec::len).unwrap_or_default();
        let sequels = Sequels::among(&later);

        let mut warnings = Vec::new();
        for offer in offers {
            let found = offer
                .commit
                .iter()
                .flat_map(|commit| sequels.of(commit.as_str()));
            for sequel in found.filter(|sequel| !is_carried(sequel.commit)) {
                let warning = Diagnostic::finding(format!("{}: {sequel}", offer.label));
                warnings.push(warning.help(sequel.help()));
            }
        }
        warnings
    }

    /// The last commit to a file, between the pin and a picked one, without which that conflicts.
    pub fn missing_commit(&self, offer: &Offer, path: &TreePath) -> Result<Option<Commit>> {
        let head = offer
            .record
            .origin
            .as_deref()
            .and_then(|it| it.strip_prefix("git:"));
        let (
            PickedFrom::Commits {
                parent: Some(parent),
                ..
            },
            Some(head),
            Some(pin),
        ) = (&offer.from, head, &self.repository.pin)
        else {
            return Ok(None);
        };
        let view = self.view.at(&self.repository.location);
        let change = view.change_between(parent, &CommitId::from_hex(head))?;
        let own = change.filtered(|other| other == path);
        let with = |version| {
            let mut tree = Tree::default();
            tree.set(path.clone(), version);
            tree
        };
        let was = with(own.get(path).and_then(|it| it.before.clone()));

        let mut histories = FileHistories::read(&view, parent, Some(pin), [path])?;
        let merger = Merger::default();
        for earlier in histories.by_path.remove(path).into_iter().flatten().rev() {
            let merged = merger.merge(&own, &was, &with(earlier.change.before))?;
            if !merged.conflicts.is_empty() {
                return self.sources.commit(&earlier.commit).map(Some);
            }
        }
        Ok(None)
    }
}
