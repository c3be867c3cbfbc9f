//! Gives each layer and fix its worst outcome in any combination of features.

use std::collections::{BTreeMap, BTreeSet};

use crate::diagnostic::Result;
use crate::engine::rebase::pass::{Combination, Pass};
use crate::model::{CommitId, FixId};
use crate::output::reports::{ConflictReport, FixReport, LayerReport};
use crate::stack::merge::MergedDelta;
use crate::stack::{Item, ItemFile};
use crate::tree::TreePath;

/// For each file in conflict, the upstream commit since which it is.
type Causes = BTreeMap<ItemFile, CommitId>;

#[derive(Default)]
pub(super) struct Outcomes {
    pub layers: Vec<LayerReport>,
    pub fixes: BTreeMap<FixId, FixReport>,
}

impl Outcomes {
    pub fn of(pass: &Pass) -> Result<Self> {
        let mut outcomes = Self::default();
        for combination in &pass.combinations {
            let causes = causes(pass, combination)?;
            outcomes.add_layers(combination, &causes);
            outcomes.add_fixes(combination, &causes);
        }
        Ok(outcomes)
    }

    pub fn conflicts_of(&self, item: &Item) -> &[ConflictReport] {
        let conflicts = match item {
            Item::Layer(name) => {
                let layer = self.layers.iter().find(|layer| layer.name == *name);
                layer.map(|layer| &layer.conflicts)
            }
            Item::Fix(id) => self.fixes.get(id).map(|fix| &fix.conflicts),
        };
        conflicts.map_or(&[], Vec::as_slice)
    }

    fn add_layers(&mut self, combination: &Combination, causes: &Causes) {
        for layer in &combination.carried.layers {
            let report = LayerReport {
                outcome: Some(layer.outcome),
                files: files(&layer.merged),
                conflicts: conflicts(Item::Layer(layer.name.clone()), &layer.merged, causes),
                ..LayerReport::new(&layer.name)
            };
            match self
                .layers
                .iter_mut()
                .find(|known| known.name == layer.name)
            {
                Some(known) if known.outcome < report.outcome => *known = report,
                Some(_) => {}
                None => self.layers.push(report),
            }
        }
    }

    fn add_fixes(&mut self, combination: &Combination, causes: &Causes) {
        for carried in &combination.carried.fixes {
            let id = carried.fix.id;
            let outcome = Some(carried.outcome);
            if self
                .fixes
                .get(&id)
                .is_some_and(|known| known.outcome >= outcome)
            {
                continue;
            }

            let mut report = FixReport {
                outcome,
                files: files(&carried.merged),
                conflicts: conflicts(Item::Fix(id), &carried.merged, causes),
                ..FixReport::new(&carried.fix)
            };
            if carried.reason.is_some() {
                report.reason.clone_from(&carried.reason);
            }
            self.fixes.insert(id, report);
        }
    }
}

fn causes(pass: &Pass, combination: &Combination) -> Result<Causes> {
    let files = combination.carried.conflicts().map(|found| ItemFile {
        item: found.item,
        path: found.conflict.origin.clone(),
    });
    let files: Vec<ItemFile> = files.collect();

    // Where several pins move, the source's history has the last word.
    let mut causes = Causes::new();
    for history in pass.histories.iter().rev() {
        causes.extend(
            history
                .range
                .causes(&pass.merger, &combination.old, &files)?,
        );
    }
    Ok(causes)
}

fn files(merged: &MergedDelta) -> Vec<TreePath> {
    let paths: BTreeSet<&TreePath> = merged
        .delta
        .paths()
        .chain(merged.conflict_paths())
        .collect();
    paths.into_iter().cloned().collect()
}

fn conflicts(item: Item, merged: &MergedDelta, causes: &Causes) -> Vec<ConflictReport> {
    let mut reports = Vec::new();
    for conflict in &merged.conflicts {
        let file = ItemFile {
            item: item.clone(),
            path: conflict.origin.clone(),
        };
        reports.push(ConflictReport {
            caused_by: causes.get(&file).cloned(),
            ..ConflictReport::new(conflict)
        });
    }
    reports
}
