//! The commits between two sets of pins, and those of them that records name.

use super::landings::LandingSearch;
use crate::diagnostic::Result;
use crate::model::commit::Commit;
use crate::model::manifest::SOURCE;
use crate::model::pins::Pins;
use crate::model::{CommitId, Location};
use crate::project::Project;
use crate::source::Sources;
use crate::stack::carry::commits::CommitRange;
use crate::syntax::analysis::Analyses;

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
    location: &'a Location,
    commit: CommitId,
}

/// One history for each git pin that moves: the source's first, then the layers'.
pub fn between(
    project: &Project,
    sources: &Sources,
    old: &Pins,
    new: &Pins,
    analyses: &Analyses,
) -> Result<Vec<PinHistory>> {
    let [old, new] = &in_history(sources, old, new);
    let layers = new.layers.iter().map(|layer| layer.name.as_str());
    let mut histories = Vec::new();
    for name in [SOURCE].into_iter().chain(layers) {
        if let Some(from) = revision(old, name)
            && let Some(to) = revision(new, name)
            && from.commit != to.commit
        {
            let mut history = PinHistory::read(sources, name, &from, &to)?;
            let view = sources.view(new).at(to.location);
            if starts_alike(sources, old, new)? {
                history.range.commits =
                    view.first_parent_commits(&from.commit, &history.commits)?;
            }
            let search = LandingSearch {
                project,
                sources,
                view: &view,
                name,
                location: to.location,
                source_pin: new.source.commit(),
                commits: &history.commits,
                line: &history.range.commits,
                analyses,
            };
            history.range.landings = search.run()?;
            histories.push(history);
        }
    }
    Ok(histories)
}

/// Both pins, with the commits of their releases in the place of two archives. Without those the
/// archives can still be compared.
fn in_history(sources: &Sources, old: &Pins, new: &Pins) -> [Pins; 2] {
    if old.source.pin != new.source.pin {
        match (sources.in_history(old), sources.in_history(new)) {
            (Ok(old), Ok(new)) => return [old, new],
            (Err(error), _) | (_, Err(error)) => {
                sources.warn(error.about("upstream's commits are not searched for your fixes"));
            }
        }
    }
    [old.clone(), new.clone()]
}

/// Whether the old pin gives its tree in the new shape too. If not, no commit can be blamed for
/// what differs between the two trees.
fn starts_alike(sources: &Sources, old: &Pins, new: &Pins) -> Result<bool> {
    Ok(
        match old.source.shape.differing_keys(&new.source.shape)[..] {
            [] => true,
            ["eol"] => sources.converted_files(&old.source)?.is_empty(),
            _ => false,
        },
    )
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
        sources: &Sources,
        name: &str,
        from: &LocatedCommit<'_>,
        to: &LocatedCommit<'_>,
    ) -> Result<Self> {
        sources.resolve(from.location, from.commit.as_str(), None)?;
        sources.resolve(to.location, to.commit.as_str(), None)?;
        let commits = sources.range(&from.commit, &to.commit)?;
        Ok(Self {
            name: name.to_owned(),
            from: from.commit.clone(),
            to: to.commit.clone(),
            range: CommitRange {
                layer: (name != SOURCE).then(|| name.to_owned()),
                ..CommitRange::default()
            },
            commits,
        })
    }

    pub fn commit(&self, id: &CommitId) -> Option<&Commit> {
        self.commits.iter().find(|commit| commit.id == *id)
    }
}
