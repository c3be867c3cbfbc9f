//! Decides by content whether a commit that history names as a fix has really absorbed it.

use std::collections::BTreeMap;

use super::rebased::RebasedFix;
use crate::diagnostic::{Result, listing};
use crate::model::verdict::Outcome;
use crate::model::{CommitId, FixId};
use crate::presence::Presence;
use crate::presence::absorption::{self, LandedFile, Losses};
use crate::stack::merge::Merger;
use crate::syntax::analysis::Analyses;
use crate::text::rename;
use crate::tree::{Change, Delta, Tree, TreePath};

/// The share of a commit's regions, in percent, that upstream may have rewritten since. Some of any
/// large change soon is.
const MOST_REWRITTEN: usize = 25;

/// For each fix, the commits that its record names, oldest first.
pub type Landings = BTreeMap<FixId, Vec<Landing>>;

/// A commit that a record names, by its hash or by its pull request.
#[derive(Clone)]
pub struct Landing {
    pub commit: CommitId,
    /// The index of the first-parent commit that brings it.
    pub index: usize,
    /// How the commit is known to be the fix, in words.
    pub evidence: String,
    pub identity: Certainty,
    /// What the commit changed.
    pub change: Delta,
}

/// How far history alone shows that a commit is the fix.
#[derive(Clone, PartialEq)]
pub enum Certainty {
    Certain,
    /// The number fits, but it may be another repository's, or stand for another fix.
    Likely,
    /// The record speaks against it, for this reason.
    Doubtful(String),
}

/// What a landing means for its fix.
pub enum Judgement {
    /// The fix stays, for this reason.
    Kept(String),
    Absorbed(Losses),
}

/// A fix on the new tree, with the change that it made on the old one.
pub struct FixOnNewTree<'a> {
    pub was: &'a Tree,
    pub old: &'a Delta,
    pub onto: &'a Tree,
    pub rebased: &'a RebasedFix,
}

impl Landing {
    /// A commit absorbs a fix if three things hold: it is that fix, its change is still in the new
    /// tree, and dropping the fix loses nothing that would merge or that the commit left out.
    pub fn judge(&self, fix: &FixOnNewTree<'_>, merger: &Merger) -> Result<Judgement> {
        let kept = |reason: &str| Ok(Judgement::Kept(reason.to_owned()));
        let files = self.files_of(fix)?;
        if files.iter().all(|file| file.theirs.is_none()) {
            return kept("that commit changes none of the fix's files");
        }
        if let Certainty::Doubtful(reason) = &self.identity {
            return kept(reason);
        }
        if fix.rebased.outcome == Outcome::Absorbed {
            return Ok(Judgement::Absorbed(Losses::default()));
        }

        let analyses = &merger.analyses;
        let all = merger.landings.compare(&files, analyses)?;
        let meets_the_fix = !all.meeting.is_empty();
        let regions = if meets_the_fix {
            &all.meeting
        } else {
            &all.elsewhere
        };
        if regions.is_empty() || (!meets_the_fix && self.identity == Certainty::Likely) {
            return kept("that commit changes none of the fix's lines");
        }
        if regions.iter().all(|it| *it == Presence::Reverted) {
            return kept("the new pin no longer has that change");
        }
        if regions.contains(&Presence::Reverted) {
            return kept("the new pin no longer has part of that change");
        }
        let rewritten = regions.iter().filter(|it| **it == Presence::Rewritten);
        if rewritten.count() * 100 > regions.len() * MOST_REWRITTEN {
            return kept("upstream has since rewritten that change");
        }
        // The fix still changes something and merges, so keeping it costs nothing.
        if meets_the_fix && fix.rebased.outcome.is_carried() {
            return kept("upstream did not take all of the fix");
        }
        // A commit that leaves all of the faulty code alone may have taken only a test.
        let leaves_the_fault = !all.removals_met.is_empty() && !all.removals_met.contains(&true);
        let is_only_a_part = !all.is_reworked || leaves_the_fault;
        if meets_the_fix && is_only_a_part && !all.losses.untaken.is_empty() {
            let places = listing(&all.losses.untaken);
            return kept(&format!("upstream did not take its change at {places}"));
        }
        // Upstream's reviewers may have had the real change made in a file that the fix does not
        // touch. If that file has been reverted since, the fault is back.
        if all.is_reworked
            && let Some(path) = self.reverted_file(fix.onto, analyses)?
        {
            return kept(&format!("the new pin no longer has its change to {path}"));
        }
        Ok(Judgement::Absorbed(all.losses))
    }

    /// A file that the commit changed, and in which all of that has been taken back since.
    fn reverted_file(&self, onto: &Tree, analyses: &Analyses) -> Result<Option<&TreePath>> {
        for theirs in self.change.iter().filter(|change| change.before.is_some()) {
            if let Some(now) = onto.get(&theirs.path)
                && theirs.after.as_ref() != Some(now)
                && absorption::is_reverted(theirs, now, analyses)?
            {
                return Ok(Some(&theirs.path));
            }
        }
        Ok(None)
    }

    fn files_of<'a>(&'a self, fix: &FixOnNewTree<'a>) -> Result<Vec<LandedFile<'a>>> {
        let mut files = Vec::new();
        for ours in fix.old {
            let path_now = fix.path_now(&ours.path)?;
            let edits = |change: &&Change| change.after.is_some() || ours.after.is_none();
            let theirs = self.change.get(&ours.path).filter(edits);
            files.push(LandedFile {
                ours,
                theirs: theirs.or(self.change.get(&path_now)),
                now: fix.onto.get(&path_now),
                path_now,
            });
        }
        Ok(files)
    }
}

impl FixOnNewTree<'_> {
    /// The path that a file of the fix has in the new tree.
    fn path_now(&self, path: &TreePath) -> Result<TreePath> {
        let renamed = self.rebased.merged.renamed(path);
        if self.onto.get(renamed).is_some() || self.was.get(path).is_none() {
            return Ok(renamed.clone());
        }
        let successor = rename::successor(&self.was.diff(self.onto), path)?;
        Ok(successor.unwrap_or_else(|| path.clone()))
    }
}
