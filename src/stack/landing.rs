//! Decides by content whether a commit that history names as a fix has really absorbed it.

use std::collections::BTreeMap;
use std::ops::Range;

use super::rebased::RebasedFix;
use super::rename;
use crate::diagnostic::Result;
use crate::model::verdict::Outcome;
use crate::model::{CommitId, FixId};
use crate::text::diff::{self, Region};
use crate::text::fate::{Fate, LaterText};
use crate::text::lines;
use crate::tree::{Change, Delta, Tree, TreePath, content};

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
    pub identity: Identity,
    /// What the commit changed.
    pub change: Delta,
}

/// How far history alone shows that a commit is the fix.
#[derive(Clone, PartialEq)]
pub enum Identity {
    Certain,
    /// The number fits, but nothing says which repository this is.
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

/// The places at which the new tree lacks what an absorbed fix did.
#[derive(Default)]
pub struct Losses {
    /// Those that the commit left as they were.
    pub untaken: Vec<String>,
    /// Those that it changed, and that upstream has rewritten since.
    pub rewritten: Vec<String>,
}

/// A fix on the new tree, with the change that it made on the old one.
pub struct FixOnNewTree<'a> {
    pub was: &'a Tree,
    pub old: &'a Delta,
    pub onto: &'a Tree,
    pub rebased: &'a RebasedFix,
}

/// How a fix compares with the commit's change to its files.
#[derive(Default)]
struct Comparison {
    /// The fates of the commit's regions that meet the fix's lines.
    meeting: Vec<Fate>,
    /// The fates of its other regions.
    elsewhere: Vec<Fate>,
    losses: Losses,
}

impl Landing {
    pub fn judge(&self, fix: &FixOnNewTree<'_>) -> Result<Judgement> {
        let mut all = Comparison::default();
        for ours in fix.old {
            self.compare(ours, fix, &mut all)?;
        }

        let meets_the_fix = !all.meeting.is_empty();
        let fates = if meets_the_fix {
            all.meeting
        } else {
            all.elsewhere
        };
        let kept = |reason: &str| Ok(Judgement::Kept(reason.to_owned()));

        if fates.is_empty() {
            return kept("that commit changes none of the fix's files");
        }
        if let Identity::Doubtful(reason) = &self.identity {
            return kept(reason);
        }
        if fix.rebased.outcome == Outcome::Absorbed {
            return Ok(Judgement::Absorbed(Losses::default()));
        }

        if !meets_the_fix && self.identity == Identity::Likely {
            return kept("that commit changes none of the fix's lines");
        }
        if fates.contains(&Fate::Reverted) {
            return kept("the new pin no longer has that change");
        }
        let rewritten = fates.iter().filter(|fate| **fate == Fate::Rewritten);
        if rewritten.count() * 100 > fates.len() * MOST_REWRITTEN {
            return kept("upstream has since rewritten that change");
        }
        // What is left of the fix merges, so nothing has to be dropped.
        if meets_the_fix && fix.rebased.outcome.is_carried() {
            return kept("upstream did not take all of the fix");
        }
        Ok(Judgement::Absorbed(all.losses))
    }

    fn compare(
        &self,
        ours: &Change,
        fix: &FixOnNewTree<'_>,
        comparison: &mut Comparison,
    ) -> Result<()> {
        let path = fix.path_now(&ours.path)?;
        let edits = |change: &&Change| change.after.is_some() || ours.after.is_none();
        let theirs = self.change.get(&ours.path).filter(edits);
        let theirs = theirs.or(self.change.get(&path));

        let texts = [
            content(ours.before.as_ref())?,
            content(ours.after.as_ref())?,
            content(theirs.and_then(|change| change.before.as_ref()))?,
            content(theirs.and_then(|change| change.after.as_ref()))?,
            content(fix.onto.get(&path))?,
        ];
        let [base, fixed, parent, landed, now] = texts.each_ref().map(|text| lines::split(text));

        // The fix's regions, and where their lines stood when the commit was made.
        let our_regions = diff::regions(&base, &fixed);
        let drift = diff::regions(&base, &parent);
        let our_places: Vec<Range<usize>> = our_regions
            .iter()
            .map(|region| diff::follow(&region.old, &drift).new)
            .collect();
        let their_regions = diff::regions(&parent, &landed);
        let meet = |place: &Range<usize>, theirs: &Region| diff::touches(place, &theirs.old);

        let since_landing = LaterText::new(&parent, &landed, &now);
        for region in &their_regions {
            let fate = since_landing.fate(region);
            if our_places.iter().any(|place| meet(place, region)) {
                if fate == Fate::Rewritten {
                    let line = since_landing.place_of(region).start + 1;
                    comparison.losses.rewritten.push(format!("{path}:{line}"));
                }
                comparison.meeting.push(fate);
            } else {
                comparison.elsewhere.push(fate);
            }
        }

        let since_fix = LaterText::new(&base, &fixed, &now);
        for (region, place) in our_regions.iter().zip(&our_places) {
            let is_met = their_regions.iter().any(|theirs| meet(place, theirs));
            let is_untaken = match since_fix.fate(region) {
                Fate::Stands => false,
                Fate::Reverted => true,
                Fate::Rewritten => !is_met,
            };
            if is_untaken {
                let line = region.new.start + 1;
                comparison
                    .losses
                    .untaken
                    .push(format!("{}:{line}", ours.path));
            }
        }
        Ok(())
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
