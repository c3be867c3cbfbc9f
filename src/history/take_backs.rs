//! Finds the commits that take back what has landed, and those that bring it again.

use super::sequels::Sequels;
use crate::diagnostic::Result;
use crate::model::CommitId;
use crate::model::commit::Commit;
use crate::presence::{LaterCommit, Trail};
use crate::source::SourceView;
use crate::stack::carry::commits::FirstParentCommit;
use crate::stack::carry::landing::{Landing, Turn};
use crate::syntax::analysis::Analyses;

/// The new commits of one pin, as what may come after a landing.
pub(super) struct TakeBacks<'a> {
    /// Every commit, oldest first.
    commits: &'a [Commit],
    line: Vec<(&'a CommitId, LaterCommit)>,
    sequels: Sequels<'a>,
    analyses: &'a Analyses,
}

impl<'a> TakeBacks<'a> {
    pub fn new(
        commits: &'a [Commit],
        line: &'a [FirstParentCommit],
        analyses: &'a Analyses,
    ) -> Self {
        let line = line.iter();
        Self {
            commits,
            line: Vec::from_iter(line.map(|it| (&it.commit, LaterCommit::new(it.delta.clone())))),
            sequels: Sequels::among(commits),
            analyses,
        }
    }

    /// A commit from a side branch arrives with the next one on the first-parent line.
    pub fn index_of(&self, commit: &CommitId) -> usize {
        let mut later = self.commits.iter().skip_while(|other| other.id != *commit);
        let on_line = later.find_map(|later| self.line.iter().position(|it| *it.0 == later.id));
        on_line.unwrap_or(0)
    }

    pub fn of_landing(&self, landing: &Landing, view: &SourceView<'_>) -> Result<Vec<Turn>> {
        // Where the tree's shape changes there is no line, and all commits count as one.
        let merge = self.line.get(landing.index).map(|it| it.0);
        let merge = merge.or(self.commits.last().map(|it| &it.id));
        let merge = merge.unwrap_or(&landing.commit);
        let to_merge = LaterCommit::new(view.change_between(&landing.commit, merge)?);

        let mut trail = Trail::of(&landing.change, self.analyses)?;
        let mut turns = Vec::from_iter(turn(&mut trail, landing.index, merge, &to_merge)?);
        turns.extend(self.along_line(trail, landing.index + 1, &[landing.commit.to_string()])?);
        turns.sort_by_key(Turn::order);
        Ok(turns)
    }

    /// The commits that say that they revert one of `hashes`.
    pub fn stated_reverts(&self, hashes: &[String]) -> Vec<Turn> {
        let sequels = hashes.iter().flat_map(|hash| self.sequels.of(hash));
        let turns = sequels.filter(|it| it.is_revert).map(|sequel| Turn {
            index: self.index_of(&sequel.commit.id),
            reverted_by: Some(sequel.commit.id.clone()),
            place: None,
        });
        turns.collect()
    }

    /// The turns from the commit at `start` on. A commit takes a change back if it brings the old code,
    /// or says that it reverts one of `hashes`.
    pub fn along_line(
        &self,
        mut trail: Trail<'_>,
        start: usize,
        hashes: &[String],
    ) -> Result<Vec<Turn>> {
        let stated = self.stated_reverts(hashes);
        let mut turns = stated.clone();
        for (index, (id, commit)) in self.line.iter().enumerate().skip(start) {
            if stated.iter().any(|revert| revert.index + 1 == index) {
                trail.note_revert();
            }
            turns.extend(turn(&mut trail, index, id, commit)?);
        }
        turns.sort_by_key(Turn::order);
        Ok(turns)
    }
}

fn turn(
    trail: &mut Trail<'_>,
    index: usize,
    id: &CommitId,
    commit: &LaterCommit,
) -> Result<Option<Turn>> {
    let was_undone = trail.undone_at().is_some();
    trail.follow(commit)?;
    let place = trail.undone_at();
    Ok((place.is_some() != was_undone).then(|| Turn {
        index,
        reverted_by: place.is_some().then(|| id.clone()),
        place,
    }))
}
