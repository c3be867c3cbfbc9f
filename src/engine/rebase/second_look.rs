//! Puts under review the fixes that a command would leave out, although the new tree has the old code.
//!
//! A carry knows two trees, and the fixes that apply. A retired fix is none of those, and only the
//! commits between the trees show a file that was first renamed and then rewritten.

use std::collections::{BTreeMap, BTreeSet};

use crate::diagnostic::{Diagnostic, Result};
use crate::history::patch_base::BaseSearch;
use crate::history::ranges::PinHistory;
use crate::history::retired::{RetiredLoss, RetiredSearch};
use crate::model::verdict::Outcome;
use crate::model::{CommitId, FixId};
use crate::project::Project;
use crate::stack::Stack;
use crate::stack::carry::commits::{CommitRange, FirstParentCommit};
use crate::stack::carry::{Carried, CarriedFix};
use crate::stack::held::HeldChange;
use crate::stack::merge::Merger;
use crate::stack::step::Step;
use crate::text::rename;
use crate::tree::{Tree, TreePath};

pub(super) struct SecondLook<'a> {
    pub project: &'a Project,
    pub histories: &'a [PinHistory],
    pub search: &'a BaseSearch<'a>,
    pub merger: &'a Merger,
    /// The fixes that the user has accepted as they are.
    pub reviewed: &'a BTreeSet<FixId>,
}

impl SecondLook<'_> {
    pub fn take(&self, old: &Stack, carried: &mut Carried) -> Result<()> {
        // A tree that lacks some fixes may have any old code.
        if carried.needs_a_person() {
            return Ok(());
        }
        let mut taken_back = self.taken_back(old, &carried.pin)?;
        for each in &mut carried.fixes {
            let doubt = match each.outcome {
                _ if self.reviewed.contains(&each.fix.id) => None,
                Outcome::Retired => taken_back.remove(&each.fix.id).map(|loss| {
                    let detail = loss.detail;
                    format!("it is retired, but the new pin no longer has its change{detail}")
                }),
                Outcome::Absorbed if each.absorbed_by.is_none() => {
                    self.surviving_file(old.step(each.fix.id), &carried.tree)?
                }
                _ => None,
            };
            if let Some(doubt) = doubt {
                put_under_review(each, doubt);
            }
        }
        Ok(())
    }

    /// The retired fixes whose old code is back.
    fn taken_back(&self, old: &Stack, new_pin: &Tree) -> Result<BTreeMap<FixId, RetiredLoss>> {
        if !self.project.fixes.iter().any(|fix| fix.is_retired()) {
            return Ok(BTreeMap::new());
        }
        let search = RetiredSearch {
            project: self.project,
            bases: self.search,
            analyses: &self.merger.analyses,
        };
        let mut losses = BTreeMap::new();
        for history in self.histories {
            losses.extend(search.run(&history.range, &history.from, &history.commits)?);
        }

        // For a file that no commit changes, such as one that only an archive has, the whole bump
        // counts as one.
        let ranges = self.histories.iter().map(|history| &history.range);
        let commits = ranges
            .filter(|it| it.layer.is_none())
            .flat_map(|it| &it.commits);
        let in_history: BTreeSet<&TreePath> = commits.flat_map(|it| it.delta.paths()).collect();
        let delta = old
            .pin
            .diff(new_pin)
            .filtered(|it| !in_history.contains(it));
        if !delta.is_empty() {
            let whole = CommitRange {
                commits: vec![FirstParentCommit {
                    commit: CommitId::default(),
                    delta,
                }],
                ..CommitRange::default()
            };
            losses.extend(search.run(&whole, &CommitId::default(), &[])?);
        }
        Ok(losses)
    }

    /// Whether a file that a fix deletes lives on under another name.
    fn surviving_file(&self, step: Option<&Step>, new: &Tree) -> Result<Option<String>> {
        let changes = step.iter().flat_map(|step| &step.delta);
        for deleted in changes.filter(|change| change.after.is_none()) {
            let name = self.last_name(&deleted.path)?;
            let is_own_rename = step.is_some_and(|step| step.delta.get(&name).is_some());
            if !is_own_rename && new.get(&name).is_some() {
                return Ok(Some(format!(
                    "it deletes {}, which upstream has renamed to {name} and rewritten",
                    deleted.path
                )));
            }
        }
        Ok(None)
    }

    fn last_name(&self, path: &TreePath) -> Result<TreePath> {
        let mut name = path.clone();
        for commit in self.histories.iter().flat_map(|it| &it.range.commits) {
            if commit.delta.get(&name).is_some_and(|it| it.after.is_none()) {
                name = rename::successor(&commit.delta, &name)?.unwrap_or(name);
            }
        }
        Ok(name)
    }
}

/// Puts under review each fix that other fixes had absorbed, if those no longer have its change. If the
/// pin has absorbed them, it goes with them.
pub(super) fn at_fixes_in_others(
    project: &Project,
    accepted: &BTreeSet<FixId>,
    old: &Stack,
    carried: &mut Carried,
) -> Result<()> {
    if carried.needs_a_person() {
        return Ok(());
    }
    let is_taken = |it: &&CarriedFix| it.outcome == Outcome::Absorbed && !it.is_in_earlier_fixes;
    let taken = carried.fixes.iter().filter(is_taken);
    let taken: Vec<_> = taken
        .filter_map(|it| Some(&old.step(it.fix.id)?.delta))
        .collect();

    for index in 0..carried.fixes.len() {
        let fix = &carried.fixes[index].fix;
        let Some(revived) = project.held_by_others(fix) else {
            continue;
        };
        if HeldChange::of(&revived).is_part_of(&taken, &old.tree)? {
            carried.fixes[index].outcome = Outcome::Absorbed;
            carried.fixes[index].reason =
                Some("the fix that had its change is absorbed".to_owned());
        } else if !accepted.contains(&fix.id) && carried.has_lost(&revived)? {
            let doubt = "it is retired, but the other fixes no longer have its change";
            put_under_review(&mut carried.fixes[index], doubt.to_owned());
        }
    }
    Ok(())
}

fn put_under_review(fix: &mut CarriedFix, doubt: String) {
    fix.outcome = Outcome::Review;
    fix.reason = None;
    fix.problems.push(Diagnostic::finding(doubt));
}
