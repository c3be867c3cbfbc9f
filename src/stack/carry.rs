//! Carries a whole stack onto a new pin in one pass, giving every layer and fix an outcome.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::carry_fix::{Transfer, transfer};
pub use super::carry_layer::CarriedLayer;
use super::layer::Layer;
use super::merge::{Conflict, MergedDelta, Merger};
use super::step::Step;
use super::{Item, Stack, carry_layer};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::FixId;
use crate::model::fix::{Fix, Part};
use crate::model::verdict::Outcome;
use crate::text::merge::Side;
use crate::tree::{Delta, Entry, Tree, TreePath};

/// What the user has settled so far. Each delta stands in for what the item did before.
#[derive(Clone, Default)]
pub struct Decisions {
    pub layers: BTreeMap<String, BTreeMap<TreePath, Delta>>,
    pub fixes: BTreeMap<FixId, Delta>,
    pub reviewed: BTreeSet<FixId>,
}

pub struct Target<'a> {
    pub pin: &'a Tree,
    pub layers: &'a [Arc<Layer>],
    pub fixes: &'a [Arc<Fix>],
    /// Fixes that history shows upstream to have taken, with the evidence.
    pub absorbed: &'a BTreeMap<FixId, String>,
    pub decisions: &'a Decisions,
}

pub struct CarriedFix {
    pub fix: Arc<Fix>,
    pub outcome: Outcome,
    pub merged: MergedDelta,
    pub reason: Option<String>,
    pub problems: Vec<Diagnostic>,
}

/// A file that the user may edit to settle an item.
#[derive(Clone)]
pub struct OpenFile {
    pub item: Item,
    pub path: TreePath,
    pub origin: TreePath,
    /// The file without the item.
    pub before: Option<Entry>,
    pub shown: Option<Entry>,
    /// Its two sides, if `shown` has conflict markers.
    pub sides: Option<[Option<Entry>; 2]>,
}

pub struct Carried {
    pub pin: Tree,
    pub layers: Vec<CarriedLayer>,
    pub base: Tree,
    pub fixes: Vec<CarriedFix>,
    /// With everything that was carried.
    pub tree: Tree,
    /// An item is not open while an earlier one that needs a person shares a file with it.
    pub open: Vec<OpenFile>,
}

impl Carried {
    pub fn needs_a_person(&self) -> bool {
        self.outcomes().any(|(_, outcome)| outcome.needs_a_person())
    }

    pub fn outcomes(&self) -> impl Iterator<Item = (Item, Outcome)> {
        let layers = self
            .layers
            .iter()
            .map(|layer| (Item::Layer(layer.name.clone()), layer.outcome));
        layers.chain(
            self.fixes
                .iter()
                .map(|fix| (Item::Fix(fix.fix.id), fix.outcome)),
        )
    }

    pub fn conflicts(&self) -> impl Iterator<Item = (Item, &Conflict)> {
        let layers = self
            .layers
            .iter()
            .map(|layer| (Item::Layer(layer.name.clone()), &layer.merged));
        let fixes = self
            .fixes
            .iter()
            .map(|fix| (Item::Fix(fix.fix.id), &fix.merged));
        layers.chain(fixes).flat_map(|(item, merged)| {
            merged
                .conflicts
                .iter()
                .map(move |conflict| (item.clone(), conflict))
        })
    }

    /// The tree for the user. An open file stands as of its item, so that an edit of it belongs to that item alone.
    pub fn shown(&self) -> Tree {
        let mut tree = self.tree.clone();
        self.open
            .iter()
            .for_each(|file| tree.set(file.path.clone(), file.shown.clone()));
        tree
    }
}

struct Pass<'a> {
    merger: &'a Merger,
    old: &'a Stack,
    target: &'a Target<'a>,
    /// The old stack as far as the pass has come.
    was: Tree,
    tree: Tree,
    /// As `tree`, had everything that needs a person gone our way. It tells `blocked` from `conflict`.
    assumed: Tree,
    waiting: BTreeMap<TreePath, Item>,
    stopped: BTreeSet<FixId>,
    open: Vec<OpenFile>,
}

pub fn carry(merger: &Merger, old: &Stack, target: &Target<'_>) -> Result<Carried> {
    let (tree, assumed) = (target.pin.clone(), target.pin.clone());
    let mut pass = Pass {
        merger,
        old,
        target,
        was: old.pin.clone(),
        tree,
        assumed,
        waiting: BTreeMap::new(),
        stopped: BTreeSet::new(),
        open: Vec::new(),
    };
    let layers = target
        .layers
        .iter()
        .map(|layer| pass.layer(layer))
        .collect::<Result<_>>()?;
    let base = pass.tree.clone();
    pass.was = old.base.clone();
    let mut earlier = old.steps.iter().peekable();
    let mut fixes = Vec::new();
    for fix in target.fixes {
        while let Some(step) = earlier.next_if(|step| step.fix.id < fix.id) {
            pass.was.apply(&step.delta);
        }
        let step = earlier
            .peek()
            .filter(|step| step.fix.id == fix.id && step.fix.patch_digest == fix.patch_digest);
        fixes.push(pass.fix(fix, step.copied())?);
    }
    Ok(Carried {
        pin: target.pin.clone(),
        layers,
        base,
        fixes,
        tree: pass.tree,
        open: pass.open,
    })
}

impl Pass<'_> {
    fn layer(&mut self, layer: &Layer) -> Result<CarriedLayer> {
        let step = self
            .old
            .layers
            .iter()
            .find(|step| step.layer.name == layer.name);
        let decided = self.target.decisions.layers.get(&layer.name);
        let mut carried =
            carry_layer::carry(self.merger, step, layer, decided, &self.was, &self.tree)?;
        let item = Item::Layer(layer.name.clone());
        let conflicts = &carried.merged.conflicts;
        if !conflicts.is_empty()
            && conflicts
                .iter()
                .all(|conflict| self.waiting.contains_key(&conflict.path))
        {
            carried.outcome = Outcome::Blocked;
        }
        for conflict in conflicts {
            if !self.waiting.contains_key(&conflict.path) {
                self.open
                    .push(self.open_conflict(&item, conflict, &item.to_string()));
                self.waiting.insert(conflict.path.clone(), item.clone());
            }
        }
        self.assume(&carried.merged.taking(Side::Local))?;
        self.tree.apply(&carried.merged.taking(Side::Upstream));
        step.iter().for_each(|step| self.was.apply(&step.delta));
        Ok(carried)
    }

    fn fix(&mut self, fix: &Arc<Fix>, step: Option<&Step>) -> Result<CarriedFix> {
        let mut reason = None;
        let mut result = if fix.is_retired() {
            Transfer::plain(Outcome::Retired, Delta::default())
        } else if let Some(evidence) = self.target.absorbed.get(&fix.id) {
            reason = Some(evidence.clone());
            Transfer::plain(Outcome::Absorbed, Delta::default())
        } else {
            self.try_on(fix, step, &self.tree)?
        };
        if reason.is_none()
            && let Some(blocker) = self.blocker(fix, step, &result)?
        {
            reason = Some(format!("waits on {blocker}"));
            result = Transfer::plain(Outcome::Blocked, Delta::default());
        }
        if result.outcome == Outcome::Absorbed && reason.is_none() {
            let is_decided = self.target.decisions.fixes.contains_key(&fix.id);
            reason = Some(
                if is_decided {
                    "its resolution leaves the pin as it is"
                } else {
                    "the new pin has its content"
                }
                .to_owned(),
            );
        }
        if result.outcome.needs_a_person() {
            self.wait_for(fix, &result);
        }
        if result.outcome > Outcome::Review {
            self.stopped.insert(fix.id);
            let forced = self
                .try_on(fix, step, &self.assumed)?
                .merged
                .taking(Side::Local);
            self.assumed.apply(&forced);
        } else {
            self.assume(&result.merged.delta)?;
            self.tree.apply(&result.merged.delta);
        }
        Ok(CarriedFix {
            fix: fix.clone(),
            outcome: result.outcome,
            merged: result.merged,
            reason,
            problems: result.problems,
        })
    }

    fn try_on(&self, fix: &Arc<Fix>, step: Option<&Step>, onto: &Tree) -> Result<Transfer> {
        let decisions = self.target.decisions;
        if let Some(decided) = decisions.fixes.get(&fix.id) {
            let merged = self.merger.merge(decided, onto, onto)?;
            let is_empty = merged.delta.is_empty() && merged.conflicts.is_empty();
            return Ok(Transfer::new(
                if is_empty {
                    Outcome::Absorbed
                } else {
                    merged.outcome().max(Outcome::Merged)
                },
                merged,
            ));
        }
        let mut result = match step {
            Some(step) => transfer(self.merger, step, &self.was, onto)?,
            // A copy applies anywhere, so taking an edited one as written would undo what upstream has done to its file.
            None if fix
                .parts
                .iter()
                .any(|part| matches!(part, Part::Copy { .. })) =>
            {
                transfer(self.merger, &Step::new(fix, &self.was)?, &self.was, onto)?
            }
            None => Transfer::as_written(Step::new(fix, onto)?, onto),
        };
        if result.outcome == Outcome::Review && decisions.reviewed.contains(&fix.id) {
            result = Transfer::new(Outcome::Merged, result.merged);
        }
        Ok(result)
    }

    /// The earlier item without which this fix cannot be judged.
    fn blocker(
        &self,
        fix: &Arc<Fix>,
        step: Option<&Step>,
        result: &Transfer,
    ) -> Result<Option<Item>> {
        if let Some(needed) = fix
            .record
            .needs
            .iter()
            .find(|needed| self.stopped.contains(needed) && !fix.is_retired())
        {
            return Ok(Some(Item::Fix(*needed)));
        }
        let mut paths = fix.paths().into_iter().chain(
            result
                .merged
                .conflicts
                .iter()
                .map(|conflict| &conflict.path),
        );
        let Some(item) = paths
            .find_map(|path| self.waiting.get(path))
            .filter(|_| !result.outcome.is_carried())
        else {
            return Ok(None);
        };
        // A fix that only takes back part of an earlier one also changes nothing while that one is out.
        if result.outcome == Outcome::Absorbed
            && self.try_on(fix, step, &self.old.base)?.outcome != Outcome::Absorbed
        {
            return Ok(None);
        }
        let otherwise = self.try_on(fix, step, &self.assumed)?.outcome;
        if !otherwise.is_carried() && (otherwise == result.outcome || otherwise != Outcome::Review)
        {
            return Ok(None);
        }
        let shares_a_file = |id: &&FixId| {
            self.old.step(**id).is_some_and(|other| {
                fix.paths()
                    .iter()
                    .any(|path| other.delta.get(path).is_some())
            })
        };
        for id in self.stopped.iter().rev().filter(shares_a_file) {
            if self
                .old
                .without(self.merger, &BTreeSet::from([*id]))?
                .dependents
                .contains(&fix.id)
            {
                return Ok(Some(Item::Fix(*id)));
            }
        }
        Ok(Some(item.clone()))
    }

    fn wait_for(&mut self, fix: &Fix, result: &Transfer) {
        let item = Item::Fix(fix.id);
        let merged = &result.merged;
        let mut files: Vec<OpenFile> = merged
            .conflicts
            .iter()
            .map(|conflict| self.open_conflict(&item, conflict, &fix.to_string()))
            .collect();
        for file in files
            .iter_mut()
            .filter(|file| result.outcome == Outcome::Gone && file.before.is_none())
        {
            (file.shown, file.sides) = (None, None);
        }
        files.extend(merged.delta.iter().map(|change| OpenFile {
            item: item.clone(),
            path: change.path.clone(),
            origin: change.path.clone(),
            before: change.before.clone(),
            shown: change.after.clone(),
            sides: None,
        }));
        let is_open = files
            .iter()
            .all(|file| !self.waiting.contains_key(&file.path));
        for path in files.iter().map(|file| &file.path).chain(fix.paths()) {
            self.waiting
                .entry(path.clone())
                .or_insert_with(|| item.clone());
        }
        if is_open {
            self.open.extend(files);
        }
    }

    fn open_conflict(&self, item: &Item, conflict: &Conflict, label: &str) -> OpenFile {
        OpenFile {
            item: item.clone(),
            path: conflict.path.clone(),
            origin: conflict.origin.clone(),
            before: self.tree.get(&conflict.path).cloned(),
            shown: conflict.entry(Side::Marked(label)),
            sides: conflict
                .text
                .as_ref()
                .map(|_| [conflict.upstream.clone(), conflict.local.clone()]),
        }
    }

    /// Brings a change of `tree` into `assumed`.
    fn assume(&mut self, delta: &Delta) -> Result<()> {
        let forced = if self.assumed.fits(delta) {
            delta.clone()
        } else {
            self.merger
                .merge(delta, &self.tree, &self.assumed)?
                .taking(Side::Local)
        };
        self.assumed.apply(&forced);
        Ok(())
    }
}
