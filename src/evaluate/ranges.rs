//! The commits between two sets of pins, and the fixes that upstream took in them.

use crate::diagnostic::Result;
use crate::model::CommitId;
use crate::model::commit::{AbsorbingCommit, Commit, RangeOwner, absorbing_commit};
use crate::model::fix::Fix;
use crate::model::lock::Pins;
use crate::model::manifest::SOURCE;
use crate::project::Project;
use crate::source::Sources;
use crate::stack::history::{Absorption, CommitRange};

/// The history between the old and the new commit of one git pin.
#[derive(Default)]
pub struct PinHistory {
    /// `source`, or a layer's name.
    pub name: String,
    pub from: CommitId,
    pub to: CommitId,
    /// Every new commit, side branches included, oldest first.
    pub commits: Vec<Commit>,
    /// The first-parent line.
    pub range: CommitRange,
}

/// A commit, and the repository that has it.
struct LocatedCommit<'a> {
    location: &'a str,
    commit: CommitId,
}

/// One history for each git pin that moves: the source's first, then the layers'.
pub fn between(
    project: &Project,
    sources: &Sources,
    old: &Pins,
    new: &Pins,
) -> Result<Vec<PinHistory>> {
    let layers = new.layers.iter().map(|layer| layer.name.as_str());
    let mut histories = Vec::new();
    for name in [SOURCE].into_iter().chain(layers) {
        if let Some(from) = revision(old, name)
            && let Some(to) = revision(new, name)
            && from.commit != to.commit
        {
            histories.push(PinHistory::read(project, sources, name, &from, &to)?);
        }
    }
    Ok(histories)
}

fn revision<'a>(pins: &'a Pins, name: &str) -> Option<LocatedCommit<'a>> {
    if name != SOURCE {
        return pins.layer(name).map(|layer| LocatedCommit {
            location: &layer.git,
            commit: layer.commit.clone(),
        });
    }
    Some(LocatedCommit {
        location: &pins.source.location,
        commit: pins.source.commit()?,
    })
}

impl PinHistory {
    fn read(
        project: &Project,
        sources: &Sources,
        name: &str,
        from: &LocatedCommit<'_>,
        to: &LocatedCommit<'_>,
    ) -> Result<Self> {
        sources.resolve(from.location, from.commit.as_str(), None)?;
        sources.resolve(to.location, to.commit.as_str(), None)?;
        let commits = sources.range(&from.commit, &to.commit)?;
        let mut history = Self {
            name: name.to_owned(),
            from: from.commit.clone(),
            to: to.commit.clone(),
            range: CommitRange {
                layer: (name != SOURCE).then(|| name.to_owned()),
                commits: sources.first_parent_commits(&from.commit, &commits)?,
                ..CommitRange::default()
            },
            commits,
        };

        for fix in &project.fixes {
            if let Some(absorption) = history.absorption(project, sources, fix, to)? {
                history.range.absorbed.insert(fix.id, absorption);
            }
        }
        Ok(history)
    }

    /// Where upstream took the fix, if it did so in this history.
    fn absorption(
        &self,
        project: &Project,
        sources: &Sources,
        fix: &Fix,
        to: &LocatedCommit<'_>,
    ) -> Result<Option<Absorption>> {
        let owner = if project.destination_of(fix) == self.name {
            RangeOwner::Destination
        } else {
            RangeOwner::Other
        };
        let found = absorbing_commit(&fix.record.upstream, owner, &self.commits);
        let Some(AbsorbingCommit { commit, evidence }) = found else {
            return Ok(None);
        };

        // If every file is as it was before the commit, it was reverted, whatever subjects say.
        let change = sources.change_of(commit).unwrap_or_default();
        if !change.is_empty() && sources.git_tree(to.location, &to.commit)?.fits(&change) {
            return Ok(None);
        }

        // A commit from a side branch arrives with the next one on the first-parent line.
        let line = &self.range.commits;
        let index = self
            .commits
            .iter()
            .skip_while(|other| other.id != commit.id)
            .find_map(|later| line.iter().position(|on_line| on_line.commit == later.id));
        Ok(Some(Absorption {
            index: index.unwrap_or(0),
            evidence,
        }))
    }

    pub fn commit(&self, id: &CommitId) -> Option<&Commit> {
        self.commits.iter().find(|commit| commit.id == *id)
    }
}
