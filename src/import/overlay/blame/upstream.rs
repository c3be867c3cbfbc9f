//! Tells which of upstream's commits a copy lacks at each place.

use super::pieces::{self, Piece};
use super::provenance::{Granularity, HistoryStep, LineCause, Provenance};
use crate::diagnostic::Result;
use crate::model::CommitId;
use crate::model::commit::Commit;
use crate::source::SourceView;
use crate::text::diff::Region;
use crate::tree::Change;

/// The copy as it is now, held against each version that upstream has had.
pub(super) struct UpstreamBlame {
    commits: Vec<Commit>,
    provenance: Provenance,
}

impl UpstreamBlame {
    /// `commits` are upstream's that change the file, oldest first.
    pub fn new(
        view: &SourceView<'_>,
        commits: Vec<Commit>,
        change: &Change,
        granularity: Granularity,
    ) -> Result<Self> {
        let copy = granularity.text(change.after.as_ref())?;
        let version = |commit: &CommitId| {
            let file = view.file_at(commit, &change.path)?;
            granularity.text(file.as_ref())
        };
        let mut state = None;
        if let Some(start) = commits.first().and_then(|first| first.parents.first())
            && view.file_at(start, &change.path)?.is_some()
        {
            let original = version(start)?;
            state = Some(Provenance::after(
                &[],
                original,
                copy.clone(),
                HistoryStep::ANONYMOUS,
            ));
        }
        for (index, commit) in commits.iter().enumerate() {
            let step = HistoryStep {
                drift: LineCause::Commit(index),
                ..HistoryStep::ANONYMOUS
            };
            let parents: Vec<&Provenance> = state.iter().collect();
            let original = version(&commit.id)?;
            state = Some(Provenance::after(&parents, original, copy.clone(), step));
        }

        let provenance = granularity.now(state, change, HistoryStep::ANONYMOUS)?;
        Ok(Self {
            commits,
            provenance,
        })
    }

    /// The parts of a region, each with the commit that it undoes, if it undoes one.
    pub fn undone(&self, region: &Region) -> Vec<(Region, Option<&Commit>)> {
        let with_commit = |Piece { region, cause }| match cause {
            LineCause::Commit(index) => (region, Some(&self.commits[index])),
            LineCause::Stale | LineCause::Unknown => (region, None),
        };
        pieces::split(&self.provenance, region)
            .into_iter()
            .map(with_commit)
            .collect()
    }
}
