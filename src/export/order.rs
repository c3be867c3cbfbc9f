//! Makes each package apply after those that the checklist puts before it.

use std::collections::BTreeMap;

use super::destination::DestinationTree;
use super::selection::{Group, Staying};
use crate::diagnostic::Result;
use crate::model::FixId;
use crate::patch::unified::{self, Patch, Strictness};
use crate::stack::lines::choice::Transplant;
use crate::stack::merge::Merger;
use crate::tree::{Delta, Tree};

type PackageOrReason = std::result::Result<Transplant, Staying>;

/// What each destination has, once it has taken the packages so far.
#[derive(Default)]
pub(super) struct Submissions {
    trees: BTreeMap<String, Tree>,
    /// Each fix of those packages, with its destination and what it needs.
    fixes: Vec<(FixId, String, Vec<FixId>)>,
}

impl Submissions {
    /// A package that applies next. If `alone` does not, the group comes to need the earlier packages
    /// that change its files, as where one has changed the context of its patch.
    pub fn fit(
        &self,
        group: &mut Group,
        destination: &DestinationTree,
        alone: PackageOrReason,
        merger: &Merger,
    ) -> Result<PackageOrReason> {
        match &alone {
            Ok(it) if self.with(destination, &it.deltas)?.is_none() => {}
            Err(stays) if stays.is_error => {}
            _ => return Ok(alone),
        }

        let stack = &group.home.stack;
        let paths = |id: FixId| {
            stack
                .step(id)
                .into_iter()
                .flat_map(|step| step.delta.paths())
        };
        let own: Vec<_> = group.members.iter().flat_map(|fix| paths(fix.id)).collect();
        let mut wider = group.needs.clone();
        for (id, label, needs) in &self.fixes {
            if *label == destination.label && paths(*id).any(|path| own.contains(&path)) {
                wider.insert(*id);
                wider.extend(needs);
            }
        }
        if wider == group.needs {
            return Ok(alone);
        }

        let narrow = std::mem::replace(&mut group.needs, wider);
        let Ok(on_top) = destination.transplant(group, merger)? else {
            group.needs = narrow;
            return Ok(alone);
        };
        if self.with(destination, &on_top.deltas)?.is_some() {
            return Ok(Ok(on_top));
        }
        let merged = self.merged_in_turn(destination, &on_top, merger)?;
        Ok(Ok(merged.unwrap_or(on_top)))
    }

    /// The package's changes, merged onto all that the destination has by now. Where its fixes lie on
    /// both sides of an earlier package's, the stack has no version of them that stands on that.
    fn merged_in_turn(
        &self,
        destination: &DestinationTree,
        package: &Transplant,
        merger: &Merger,
    ) -> Result<Option<Transplant>> {
        let mut tree = self.tree_of(destination).clone();
        let mut deltas = Vec::new();
        for delta in &package.deltas {
            let was = package.tree.with(&delta.backwards());
            let merged = merger.merge(delta, &was, &tree)?;
            if !merged.conflicts.is_empty() || merged.delta.is_empty() {
                return Ok(None);
            }
            tree.apply(&merged.delta);
            deltas.push(merged.delta);
        }
        Ok(Some(Transplant { tree, deltas }))
    }

    fn tree_of<'a>(&'a self, destination: &'a DestinationTree) -> &'a Tree {
        let so_far = self.trees.get(&destination.label);
        so_far.unwrap_or(&destination.tree)
    }

    /// Notes a package as taken, and says whether it applies in its turn.
    pub fn add(
        &mut self,
        group: &Group,
        destination: &DestinationTree,
        deltas: &[Delta],
    ) -> Result<bool> {
        let label = &destination.label;
        for fix in &group.members {
            self.fixes
                .push((fix.id, label.clone(), group.needs.iter().copied().collect()));
        }
        let Some(tree) = self.with(destination, deltas)? else {
            // What it needs may have been sent earlier, and so be in no package here.
            return Ok(group
                .needs
                .iter()
                .any(|need| self.fixes.iter().all(|it| it.0 != *need)));
        };
        self.trees.insert(label.clone(), tree);
        Ok(true)
    }

    /// The destination with these changes applied as patches, with no fuzz, as `git am` does.
    fn with(&self, destination: &DestinationTree, deltas: &[Delta]) -> Result<Option<Tree>> {
        let mut tree = self.tree_of(destination).clone();
        for delta in deltas {
            if tree.fits(delta) {
                tree.apply(delta);
                continue;
            }
            let patch = Patch::parse(&destination.label, &unified::write(delta)?, 1)?;
            let Ok(applied) = patch.apply(&tree, Strictness::Strict)? else {
                return Ok(None);
            };
            tree.apply(&applied.delta);
        }
        Ok(Some(tree))
    }
}
