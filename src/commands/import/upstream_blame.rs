//! Tells which of upstream's commits a copy lacks at each place.

use super::grain::Grain;
use super::owner::Owner;
use crate::diagnostic::Result;
use crate::import::pieces::{self, Piece};
use crate::import::provenance::{Cause, Event, Provenance};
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
        grain: Grain,
    ) -> Result<Self> {
        let copy = grain.text(change.after.as_ref())?;
        let version = |commit: &CommitId| {
            let file = view.file_at(commit, &change.path)?;
            grain.text(file.as_ref())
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
                Event::ANONYMOUS,
            ));
        }
        for (index, commit) in commits.iter().enumerate() {
            let event = Event {
                drift: Cause::Commit(index),
                ..Event::ANONYMOUS
            };
            let parents: Vec<&Provenance> = state.iter().collect();
            let original = version(&commit.id)?;
            state = Some(Provenance::after(&parents, original, copy.clone(), event));
        }

        let provenance = grain.now(state, change, Event::ANONYMOUS)?;
        Ok(Self {
            commits,
            provenance,
        })
    }

    /// The parts of a region, each with the commit that it undoes.
    pub fn owners(&self, region: &Region) -> Vec<(Region, Owner)> {
        let mut owners = Vec::new();
        for Piece { region, cause } in pieces::split(&self.provenance, region) {
            let owner = match cause {
                Cause::Commit(index) => Owner::Undone {
                    date: self.commits[index].date.clone(),
                    commit: self.commits[index].id.clone(),
                },
                Cause::Stale | Cause::Unknown => Owner::Nobody,
            };
            owners.push((region, owner));
        }
        owners
    }
}
