//! Puts under review the fixes that a bump would leave out, although the new pin has the old code.
//!
//! A carry knows two trees, and the fixes that apply. A retired fix is none of those, and only the
//! commits between the trees show a file that was first renamed and then rewritten.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use super::subdir_move::revived;
use crate::diagnostic::{Diagnostic, Result};
use crate::history::patch_base::BaseSearch;
use crate::history::ranges::PinHistory;
use crate::model::FixId;
use crate::model::fix::Fix;
use crate::model::verdict::Outcome;
use crate::presence::{LaterCommit, Trail};
use crate::project::Project;
use crate::stack::Stack;
use crate::stack::carry::Carried;
use crate::stack::merge::Merger;
use crate::stack::step::Step;
use crate::text::rename;
use crate::tree::{Change, Tree, TreePath};

pub(super) struct SecondLook<'a> {
    pub project: &'a Project,
    pub histories: &'a [PinHistory],
    pub search: &'a BaseSearch<'a>,
    pub merger: &'a Merger,
    /// The fixes that the user has accepted as they are.
    pub reviewed: &'a BTreeSet<FixId>,
}

/// A bump as two commits, for the trail of a retired fix. An archive has no others.
struct WholeBump {
    /// It leads to the old tree from the text that a fix was written for, whatever that was. Code may
    /// have moved meanwhile, and that matters if it went to a file that the bump changes.
    to_old: LaterCommit,
    to_new: LaterCommit,
    new: Tree,
}

impl WholeBump {
    fn new(project: &Project, old: &Tree, new: &Tree) -> Self {
        let bump = old.diff(new);
        let retired = project.fixes.iter().filter(|fix| fix.is_retired());
        let revived: Vec<_> = retired.filter_map(|fix| revived(project, fix)).collect();
        let of_fixes = revived.iter().flat_map(|fix| fix.paths());
        let paths: BTreeSet<&TreePath> = bump.paths().chain(of_fixes).collect();
        let written = paths.into_iter().map(|path| Change {
            path: path.clone(),
            before: None,
            after: old.get(path).cloned(),
        });
        Self {
            to_old: LaterCommit::new(written.collect()),
            to_new: LaterCommit::new(bump),
            new: new.clone(),
        }
    }
}

impl SecondLook<'_> {
    pub fn take(&self, old: &Stack, carried: &mut Carried) -> Result<()> {
        // A tree that lacks some fixes may have any old code.
        if carried.needs_a_person() {
            return Ok(());
        }
        let bump = LazyCell::new(|| WholeBump::new(self.project, &old.tree, &carried.tree));
        for each in &mut carried.fixes {
            let doubt = match each.outcome {
                _ if self.reviewed.contains(&each.fix.id) => None,
                Outcome::Retired => self.needed_again(&each.fix, &old.tree, &bump)?,
                Outcome::Absorbed if each.absorbed_by.is_none() => {
                    self.surviving_file(old.step(each.fix.id), &carried.tree)?
                }
                _ => None,
            };
            if let Some(doubt) = doubt {
                each.outcome = Outcome::Review;
                each.reason = None;
                each.problems.push(Diagnostic::finding(doubt));
            }
        }
        Ok(())
    }

    /// Whether the old tree had a retired fix's change, and the new one has taken it back.
    fn needed_again(&self, fix: &Fix, old: &Tree, bump: &WholeBump) -> Result<Option<String>> {
        let Some(fix) = revived(self.project, fix) else {
            return Ok(None);
        };
        let base = match fix.only_diff() {
            Some(patch) => self.search.base_of(patch, old)?,
            None => bump.new.clone(),
        };
        let step = Step::new(&fix, &base)?;

        let mut trail = Trail::of(&step.delta, &self.merger.analyses)?;
        trail.follow(&bump.to_old)?;
        let was_undone = trail.is_undone();
        trail.follow(&bump.to_new)?;
        Ok((!was_undone && trail.is_undone())
            .then(|| "it is retired, but the new pin no longer has its change".to_owned()))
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
