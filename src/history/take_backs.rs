//! Finds the commits that take a landing back, and those that bring it again.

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
    view: &'a SourceView<'a>,
    /// Every commit, oldest first.
    commits: &'a [Commit],
    line: Vec<(&'a CommitId, LaterCommit)>,
    sequels: Sequels<'a>,
    analyses: &'a Analyses,
}

impl<'a> TakeBacks<'a> {
    pub fn new(
        view: &'a SourceView<'a>,
        commits: &'a [Commit],
        line: &'a [FirstParentCommit],
        analyses: &'a Analyses,
    ) -> Self {
        let line = line.iter();
        Self {
            view,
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

    /// A commit takes a landing back if it brings the old code, or says so by the landing's hash.
    pub fn turns(&self, landing: &Landing) -> Result<Vec<Turn>> {
        let mut turns = self.by_content(landing)?;
        for sequel in self.sequels.of(landing.commit.as_str()) {
            if sequel.is_revert && sequel.is_by_hash {
                turns.push(Turn {
                    index: self.index_of(&sequel.commit.id),
                    reverted_by: Some(sequel.commit.id.clone()),
                });
            }
        }
        // Where a commit's content and its message disagree, the content counts.
        turns.sort_by_key(|turn| (turn.index, turn.reverted_by.is_none()));
        Ok(turns)
    }

    fn by_content(&self, landing: &Landing) -> Result<Vec<Turn>> {
        // Where the tree's shape changes there is no line, and all commits count as one.
        let merge = self.line.get(landing.index).map(|it| it.0);
        let merge = merge.or(self.commits.last().map(|it| &it.id));
        let merge = merge.unwrap_or(&landing.commit);
        let to_merge = LaterCommit::new(self.view.change_between(&landing.commit, merge)?);
        let later = self.line.iter().skip(landing.index + 1);
        let steps = [(merge, &to_merge)].into_iter();

        let mut trail = Trail::of(&landing.change, self.analyses)?;
        let mut turns = Vec::new();
        for (index, (id, commit)) in
            (landing.index..).zip(steps.chain(later.map(|it| (it.0, &it.1))))
        {
            let was_undone = trail.is_undone();
            trail.follow(commit)?;
            let is_undone = trail.is_undone();
            if is_undone != was_undone {
                let reverted_by = is_undone.then(|| id.clone());
                turns.push(Turn { index, reverted_by });
            }
        }
        Ok(turns)
    }
}
