//! Finds the commits of a range in which fixes may have landed. How much of a fix is in one is left to
//! the carry.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::marks::{self, FixMarks};
use super::take_backs::TakeBacks;
use crate::diagnostic::Result;
use crate::model::commit::Commit;
use crate::model::fix::Fix;
use crate::model::manifest::SOURCE;
use crate::model::pull_request::PullRequest;
use crate::model::repository::RepositoryName;
use crate::model::{CommitId, Location};
use crate::project::Project;
use crate::source::{SourceView, Sources};
use crate::stack::carry::commits::FirstParentCommit;
use crate::stack::carry::landing::{AMENDED, Landing, Landings, Turn};
use crate::syntax::analysis::Analyses;
use crate::tree::Delta;

/// The new commits of one pin.
pub(super) struct LandingSearch<'a> {
    pub project: &'a Project,
    pub sources: &'a Sources,
    pub view: &'a SourceView<'a>,
    /// `source`, or a layer's name.
    pub name: &'a str,
    pub location: &'a Location,
    pub source_pin: Option<CommitId>,
    /// Every commit, oldest first.
    pub commits: &'a [Commit],
    pub line: &'a [FirstParentCommit],
    pub analyses: &'a Analyses,
}

/// How a commit is known to be a fix, and what in the record speaks against it.
type Recognition = (String, Option<String>);

impl LandingSearch<'_> {
    pub fn run(&self) -> Result<Landings> {
        // For a local clone, this asks git.
        let repositories = LazyCell::new(|| self.sources.repository_names(self.location));
        let of_side_branches = self.changes_of_side_branches()?;
        let on_line = self.line.iter().map(|it| (&it.commit, &it.delta));
        let changes: HashMap<&CommitId, &Delta> = on_line
            .chain(of_side_branches.iter().map(|(id, delta)| (*id, delta)))
            .collect();

        let positions = self.line.iter().enumerate();
        let positions: HashMap<_, _> = positions.map(|(at, it)| (&it.commit, at)).collect();

        let take_backs = LazyCell::new(|| TakeBacks::new(self.commits, self.line, self.analyses));
        let mut landings = Landings::new();
        // A commit that an earlier fix names is that fix. The revert of a change that only moves lines has
        // the same patch id.
        let mut named = HashSet::default();
        for fix in self.project.fixes.iter().filter(|fix| !fix.is_retired()) {
            let marks = FixMarks::of(fix, self.sources);
            let request = fix.record.upstream.pull_request();
            for commit in self.commits {
                let request = request.as_ref().filter(|it| it.is_named_by(commit));
                let by_request =
                    request.and_then(|it| self.by_request(fix, it, commit, &repositories));
                let change = changes
                    .get(&commit.id)
                    .filter(|_| !named.contains(&commit.id));
                let by_marks = by_marks(&marks, commit, change.copied())?;
                if marks.names(commit) {
                    named.insert(&commit.id);
                }

                // A mark of the change itself outweighs a doubt about its number.
                let recognition = match (by_marks, by_request) {
                    (Some(_), Some((evidence, None))) if !marks.names(commit) => {
                        Some((evidence, None))
                    }
                    (Some(evidence), _) => Some((evidence, None)),
                    (None, by_request) => by_request.or_else(|| self.by_title(fix, &marks, commit)),
                };
                let ((evidence, mut doubt), change) = match recognition {
                    Some(recognition) => (recognition, self.view.change_of(commit)?),
                    None if let Some(run) = self.run_ending_in(commit, &marks, &positions)? => run,
                    None => continue,
                };
                if marks::is_amended(fix) && !marks::is_present_version(fix, &change)? {
                    doubt.get_or_insert(AMENDED.to_owned());
                }
                landings.entry(fix.id).or_default().push(Landing {
                    commit: commit.id.clone(),
                    index: take_backs.index_of(&commit.id),
                    evidence,
                    doubt,
                    is_origin: marks.origin.as_ref() == Some(&commit.id),
                    change,
                    turns: Vec::new(),
                });
            }
        }

        if !landings.is_empty() {
            let take_backs = &*take_backs;
            let all: Vec<&mut Landing> = landings.values_mut().flatten().collect();
            all.into_par_iter().try_for_each(|landing| -> Result<()> {
                landing.turns = take_backs.of_landing(landing, self.view)?;
                Ok(())
            })?;
        }

        landings.values_mut().for_each(share_turns);
        self.forget_wanted_reverts(&mut landings);
        Ok(landings)
    }

    /// A revert that is a later fix was wanted, and lands together with what it reverts. A fix that follows
    /// the revert makes the change anew.
    fn forget_wanted_reverts(&self, landings: &mut Landings) {
        let mut later: Vec<(CommitId, &Fix)> = Vec::new();
        for fix in self.project.fixes.iter().rev() {
            let Some(own) = landings.get_mut(&fix.id) else {
                continue;
            };
            for landing in own.iter_mut() {
                let is_wanted = |revert: &CommitId| {
                    let mut fixes = later.iter().filter(|(commit, _)| commit == revert);
                    fixes.any(|(_, fix)| marks::shares_a_line(fix, &landing.change.backwards()))
                };
                (landing.turns).retain(|turn| !turn.reverted_by.as_ref().is_some_and(is_wanted));
            }
            later.extend(own.iter().map(|landing| (landing.commit.clone(), &**fix)));
        }
    }

    fn changes_of_side_branches(&self) -> Result<Vec<(&CommitId, Delta)>> {
        let on_line: HashSet<&CommitId> = self.line.iter().map(|it| &it.commit).collect();
        let is_wanted = |it: &&Commit| it.parents.len() == 1 && !on_line.contains(&it.id);
        let commits = self.commits.par_iter().filter(is_wanted);
        commits
            .map(|it| Ok((&it.id, self.view.past_change(it)?.delta)))
            .collect()
    }

    /// Several commits in a row that together are the fix, as those of a request that was merged by a
    /// rebase.
    fn run_ending_in(
        &self,
        last: &Commit,
        marks: &FixMarks,
        positions: &HashMap<&CommitId, usize>,
    ) -> Result<Option<(Recognition, Delta)>> {
        const LONGEST_RUN: usize = 20;

        let (Some((paths, _)), Some(end)) = (&marks.patch, positions.get(&last.id)) else {
            return Ok(None);
        };
        let is_within = |it: &&FirstParentCommit| it.delta.paths().all(|path| paths.contains(path));
        let earlier = self.line[..=*end].iter().rev().take(LONGEST_RUN);
        for start in (*end + 1 - earlier.take_while(is_within).count()..*end).rev() {
            let changes = self.line[start..=*end].iter().flat_map(|it| &it.delta);
            let change: Delta = changes.cloned().collect();
            if marks.has_patch_id_of(&change)? {
                let (first, last) = (self.line[start].commit.short(), last.id.short());
                let evidence = format!("the commits from {first} to {last} make the same change");
                return Ok(Some(((evidence, None), change)));
            }
        }
        Ok(None)
    }

    /// None if the commit's number is plainly another repository's.
    fn by_request(
        &self,
        fix: &Fix,
        request: &PullRequest,
        commit: &Commit,
        repositories: &[RepositoryName],
    ) -> Option<Recognition> {
        let evidence = format!("{request} was merged as {}", commit.id.short());
        let named = request.repository.as_ref();
        if self.is_upstreams_in_a_fork(commit) {
            return None;
        }
        if named.is_some_and(|named| repositories.contains(named)) {
            return Some((evidence, None));
        }

        let doubt = repositories.first().zip(named).map(|(ours, named)| {
            format!("that is the one of {ours}, and the fix's `url` is in {named}")
        });
        (self.project.destination_of(fix) == self.name).then_some((evidence, doubt))
    }

    /// A number in a title may be any repository's, so the rest of the title must agree too, and some
    /// of the content.
    fn by_title(&self, fix: &Fix, marks: &FixMarks, commit: &Commit) -> Option<Recognition> {
        let request = marks
            .numbered
            .as_ref()
            .filter(|it| it.is_named_by(commit))?;
        let title = fix.title();
        let own_words = title.split_whitespace();
        let shared = own_words
            .clone()
            .filter(|word| commit.subject.contains(word))
            .count();
        let evidence = format!("{request} was merged as {}", commit.id.short());
        let has_content = || {
            self.view
                .change_of(commit)
                .is_ok_and(|it| marks::shares_a_line(fix, &it))
        };
        (shared * 2 > own_words.count() && has_content()).then_some((evidence, None))
    }

    /// A fork that merges its upstream gets commits with upstream's numbers.
    fn is_upstreams_in_a_fork(&self, commit: &Commit) -> bool {
        let pin = self.source_pin.as_ref().filter(|_| self.name != SOURCE);
        pin.is_some_and(|pin| self.sources.is_ancestor(&commit.id, pin).unwrap_or(false))
    }
}

/// Makes one history of the landings of one fix.
fn share_turns(own: &mut Vec<Landing>) {
    // The revert of a change that only moves lines has the same patch id.
    let mut reverts = Vec::new();
    own.retain(|landing| {
        let is_revert = reverts.contains(&landing.commit);
        let turns = landing.turns.iter().filter(|_| !is_revert);
        reverts.extend(turns.filter_map(|turn| turn.reverted_by.clone()));
        !is_revert
    });

    // A change that came in twice, as on two branches, is reverted once.
    let mut all: Vec<_> = own.iter().flat_map(|it| it.turns.clone()).collect();
    all.sort_by_key(Turn::order);
    for landing in own {
        landing.turns = all
            .iter()
            .filter(|turn| {
                turn.index > landing.index
                    || (turn.index == landing.index && !landing.turns.is_empty())
            })
            .cloned()
            .collect();
    }
}

/// The evidence that a commit is a fix, by something that only that change has.
fn by_marks(marks: &FixMarks, commit: &Commit, change: Option<&Delta>) -> Result<Option<String>> {
    let id = commit.id.short();
    Ok(if marks.names(commit) {
        Some(format!("its commit {id} is an ancestor of the new pin"))
    } else if marks.is_copied_by(commit) {
        Some(format!("{id} was cherry-picked from its commit"))
    } else if marks.shares_change_id(commit) {
        Some(format!("{id} has its Change-Id"))
    } else if let Some(change) = change
        && marks.has_patch_id_of(change)?
    {
        Some(format!("{id} makes the same change"))
    } else {
        None
    })
}
