//! Puts under review the fixes that a bump would leave out, although the new pin has the old code.
//!
//! A carry knows two trees, and the fixes that apply. A retired fix is none of those, and only the
//! commits between the trees show a file that was first renamed and then rewritten.

use std::collections::BTreeSet;

use super::subdir_move::revived;
use crate::diagnostic::{Diagnostic, Result};
use crate::history::patch_base::BaseSearch;
use crate::history::ranges::PinHistory;
use crate::model::FixId;
use crate::model::fix::Fix;
use crate::model::test_paths;
use crate::model::verdict::Outcome;
use crate::project::Project;
use crate::stack::Stack;
use crate::stack::carry::Carried;
use crate::stack::carry::rebase_fix::rebase_onto_new_code;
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
        for each in &mut carried.fixes {
            let doubt = match each.outcome {
                _ if self.reviewed.contains(&each.fix.id) => None,
                Outcome::Retired => self.needed_again(&each.fix, &old.tree, &carried.tree)?,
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

    /// Whether a retired fix had nothing to change on the old tree, and merges onto the new one.
    fn needed_again(&self, fix: &Fix, old: &Tree, new: &Tree) -> Result<Option<String>> {
        let Some(fix) = revived(self.project, fix) else {
            return Ok(None);
        };
        if fix
            .paths()
            .iter()
            .all(|path| old.get(path) == new.get(path))
        {
            return Ok(None);
        }

        let base = match fix.only_diff() {
            Some(patch) => self.search.base_of(patch, new)?,
            None => new.clone(),
        };
        let step = Step::new(&fix, &base)?;
        // Tests and prose come and go, and count only if they are all.
        let tests = test_paths::filter(None)?;
        let is_code = |path: &TreePath| !tests.matches(path) && !test_paths::is_documentation(path);
        let has_code = fix.paths().into_iter().any(is_code);
        let applies = |tree: &Tree| -> Result<bool> {
            let rebased = rebase_onto_new_code(self.merger, &step, &base, tree)?;
            let mut paths = rebased.merged.delta.paths();
            Ok(rebased.outcome.is_carried() && paths.any(|path| is_code(path) || !has_code))
        };
        Ok((applies(new)? && !applies(old)?)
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
