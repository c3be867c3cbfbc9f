//! Carries a whole stack onto a new pin in one pass, giving every layer and fix an outcome.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::absorption::{self, HistoryVerdict};
use super::carried::{Carried, CarriedFix, CarriedLayer, ConflictSides, OpenFile};
use super::decisions::Decisions;
use super::landing::{FixOnNewTree, Landings};
use super::layer::LayerCarry;
use super::rebase_fix::{RebaseCache, rebase_onto_new_code};
use super::rebased::RebasedFix;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::FixId;
use crate::model::fix::{Fix, Part};
use crate::model::verdict::Outcome;
use crate::stack::applied::Stack;
use crate::stack::item::Item;
use crate::stack::layer::ForkLayer;
use crate::stack::lines::shared_lines::SharedLines;
use crate::stack::merge::{Conflict, Merger};
use crate::stack::step::Step;
use crate::text::merge::Side;
use crate::tree::{Delta, Tree, TreePath};

/// What the new stack is to be made from.
pub struct CarryInput<'a> {
    pub pin: &'a Tree,
    pub layers: &'a [Arc<ForkLayer>],
    pub fixes: &'a [Arc<Fix>],
    /// The new commits that records name.
    pub landings: &'a Landings,
    pub decisions: &'a Decisions,
    /// For each fix that the old stack cannot account for, the tree that it was written for.
    pub written_for: &'a BTreeMap<FixId, Tree>,
    /// What earlier carries of the same stack have made of its fixes.
    pub rebases: &'a RebaseCache,
    /// Whether outcomes get their full reasons: what is left of a merged fix, and the very fix that
    /// a blocked one waits on. Both take a pass over lines.
    pub explains: bool,
}

/// Brings each layer and fix onto the new pin, merging from what it did in `old`.
pub fn carry(merger: &Merger, old: &Stack, input: &CarryInput<'_>) -> Result<Carried> {
    let mut carrier = Carrier {
        merger,
        old,
        input,
        was: old.pin.clone(),
        steps_in_was: 0,
        tree: input.pin.clone(),
        base: input.pin.clone(),
        assumed: input.pin.clone(),
        waiting: BTreeMap::new(),
        stopped: BTreeSet::new(),
        open: Vec::new(),
        has_new_base: false,
        shared_lines: OnceCell::new(),
    };

    let mut layers = Vec::new();
    for layer in input.layers {
        layers.push(carrier.carry_layer(layer)?);
    }
    carrier.base = carrier.tree.clone();
    carrier.has_new_base = !old.base.diff(&carrier.base).is_empty();

    // The old base also has the layers that have been taken out since.
    carrier.was = old.base.clone();
    let mut fixes = Vec::new();
    for fix in input.fixes {
        // The old step says nothing about a patch that has been edited since.
        let old_step = carrier
            .go_to_old_place(fix.id)
            .filter(|step| step.fix.patch_digest == fix.patch_digest);
        fixes.push(carrier.carry_fix(fix, old_step)?);
    }

    Ok(Carried {
        pin: input.pin.clone(),
        layers,
        base: carrier.base,
        fixes,
        tree: carrier.tree,
        open: carrier.open,
    })
}

/// The state of a carry, between two items.
struct Carrier<'a> {
    merger: &'a Merger,
    old: &'a Stack,
    input: &'a CarryInput<'a>,
    /// The old pin with the items so far.
    was: Tree,
    /// How many of the old stack's steps `was` has.
    steps_in_was: usize,
    /// The new pin with those of the items so far that could be carried.
    tree: Tree,
    /// What `tree` was before the first fix.
    base: Tree,
    /// What `tree` would be, had every conflict gone our way. It tells `blocked` from `conflict`.
    assumed: Tree,
    /// For each file of an item that needs a person, the first such item.
    waiting: BTreeMap<TreePath, Item>,
    /// The fixes that `tree` lacks because they need a person.
    stopped: BTreeSet<FixId>,
    open: Vec<OpenFile>,
    /// Whether the pin or a layer has changed, rather than only some fixes.
    has_new_base: bool,
    /// Which fixes of the old stack meet. That matters only once a fix has stopped.
    shared_lines: OnceCell<Result<SharedLines>>,
}

impl<'a> Carrier<'a> {
    /// Makes `was` the tree that the old stack had before this fix, and returns its step there.
    fn go_to_old_place(&mut self, id: FixId) -> Option<&'a Step> {
        let old = self.old;
        let precedes = |step: &Step| old.order.precedes(step.fix.id, id);

        // A fix that has been moved down the stack lies behind us.
        if !old.steps[..self.steps_in_was].last().is_none_or(precedes) {
            self.was = old.base.clone();
            self.steps_in_was = 0;
        }
        while let Some(step) = old.steps.get(self.steps_in_was).filter(|it| precedes(it)) {
            self.was.apply(&step.delta);
            self.steps_in_was += 1;
        }
        let next = old.steps.get(self.steps_in_was);
        next.filter(|step| step.fix.id == id)
    }

    fn carry_layer(&mut self, layer: &ForkLayer) -> Result<CarriedLayer> {
        let old_step = self.old.layer_step(&layer.name);
        let layer_carry = LayerCarry {
            merger: self.merger,
            layer,
            old: old_step,
            decided: self.input.decisions.layers.get(&layer.name),
            was: &self.was,
            onto: &self.tree,
        };
        let mut carried = layer_carry.run()?;

        let merged = &carried.merged;
        let is_waiting = |path: &TreePath| self.waiting.contains_key(path);
        if !merged.conflicts.is_empty() && merged.conflict_paths().all(is_waiting) {
            carried.outcome = Outcome::Blocked;
        }
        let item = Item::Layer(layer.name.clone());
        for conflict in &merged.conflicts {
            if !self.waiting.contains_key(&conflict.path) {
                let file = self.open_conflict(&item, conflict, &item.to_string());
                self.open.push(file);
                self.waiting.insert(conflict.path.clone(), item.clone());
            }
        }

        self.assume(&merged.taking(Side::Local))?;
        self.tree.apply(&merged.taking(Side::Upstream));
        if let Some(old_step) = old_step {
            self.was.apply(&old_step.delta);
        }
        Ok(carried)
    }

    fn carry_fix(&mut self, fix: &Arc<Fix>, old_step: Option<&Step>) -> Result<CarriedFix> {
        let carried = self.judge(fix, old_step)?;
        if carried.outcome.needs_a_person() {
            self.wait_for(&carried);
        }

        // A fix under review still applies, so the later ones go on top of it.
        if carried.outcome <= Outcome::Review {
            self.assume(&carried.merged.delta)?;
            self.tree.apply(&carried.merged.delta);
        } else {
            self.stopped.insert(fix.id);
            let forced = self.rebase(fix, old_step, &self.assumed)?;
            self.assumed.apply(&forced.merged.taking(Side::Local));
        }
        Ok(carried)
    }

    /// Decides what becomes of a fix, given what became of the items before it.
    fn judge(&self, fix: &Arc<Fix>, old_step: Option<&Step>) -> Result<CarriedFix> {
        if fix.is_retired() {
            return Ok(CarriedFix::new(fix, RebasedFix::empty(Outcome::Retired)));
        }

        let verdict = match self.ask_history(fix, old_step)? {
            HistoryVerdict::Landed(carried) if carried.outcome <= Outcome::Merged => {
                return Ok(carried);
            }
            verdict => verdict,
        };
        let rebased = self.rebase(fix, old_step, &self.tree)?;
        let warnings = match verdict {
            HistoryVerdict::Landed(carried) if self.blocker(fix, old_step, &rebased)?.is_none() => {
                return Ok(carried);
            }
            HistoryVerdict::Landed(_) => Vec::new(),
            HistoryVerdict::Kept(warnings) => warnings,
        };
        if let Some(blocker) = self.blocker(fix, old_step, &rebased)? {
            let blocked = CarriedFix::new(fix, RebasedFix::empty(Outcome::Blocked));
            return Ok(blocked.because(format!("waits on {blocker}")));
        }

        let mut carried = CarriedFix::new(fix, rebased);
        if carried.outcome == Outcome::Absorbed {
            if self.input.decisions.by_user.contains(&fix.id) {
                carried.outcome = Outcome::GivenUp;
                return Ok(carried.because("its resolution leaves the pin as it is"));
            }
            if self.follows_changes_to_its_files(fix)
                && self.rebase(fix, old_step, &self.base)?.outcome != Outcome::Absorbed
            {
                carried.is_in_earlier_fixes = true;
                return Ok(carried.because("the fixes before it have its content"));
            }
            return Ok(carried.because("the new pin has its content"));
        }

        carried.warnings = warnings;
        // What the user has made of a fix tells nothing of what the pin has.
        let is_resolved = self.input.decisions.by_user.contains(&fix.id);
        let may_be_taken_in_part = self.input.explains && self.has_new_base && !is_resolved;
        match old_step {
            Some(old) if carried.outcome == Outcome::Merged && may_be_taken_in_part => {
                absorption::with_remainder(carried, &old.delta, &self.merger.analyses)
            }
            _ => Ok(carried),
        }
    }

    fn ask_history(&self, fix: &Arc<Fix>, old_step: Option<&Step>) -> Result<HistoryVerdict> {
        let Some(landings) = self.input.landings.get(&fix.id) else {
            return Ok(HistoryVerdict::Kept(Vec::new()));
        };
        // What the user has made of the fix in the tree is not overruled.
        if self.input.decisions.fixes.contains_key(&fix.id) {
            return Ok(HistoryVerdict::Kept(Vec::new()));
        }

        let written_for = self.input.written_for.get(&fix.id);
        let was = written_for.unwrap_or(&self.was);
        let old = match old_step.filter(|_| written_for.is_none()) {
            Some(step) => step.delta.clone(),
            None => Step::new(fix, was)?.delta,
        };
        let on_new_tree = FixOnNewTree {
            was,
            old: &old,
            onto: &self.tree,
            rebase: &|| self.rebase(fix, old_step, &self.tree),
        };
        match absorption::by_history(fix, landings, &on_new_tree, self.merger)? {
            HistoryVerdict::Landed(_) if self.is_undone_by_earlier_fixes(fix, old_step)? => {
                Ok(HistoryVerdict::Kept(Vec::new()))
            }
            verdict => Ok(verdict),
        }
    }

    /// History tells only what the pin has. A fix that stays may bring back the code that this one takes out.
    fn is_undone_by_earlier_fixes(&self, fix: &Arc<Fix>, old_step: Option<&Step>) -> Result<bool> {
        let is_carried_onto = |tree: &Tree| -> Result<bool> {
            Ok(self.rebase(fix, old_step, tree)?.outcome.is_carried())
        };
        Ok(self.follows_changes_to_its_files(fix)
            && is_carried_onto(&self.tree)?
            && !is_carried_onto(&self.base)?)
    }

    fn follows_changes_to_its_files(&self, fix: &Fix) -> bool {
        let is_changed = |path: &&TreePath| self.tree.get(path) != self.base.get(path);
        fix.paths().iter().any(is_changed)
    }

    /// Brings a fix onto a tree, with what has been decided for it.
    fn rebase(&self, fix: &Arc<Fix>, old_step: Option<&Step>, onto: &Tree) -> Result<RebasedFix> {
        let decisions = self.input.decisions;
        let own = match decisions.rebase(self.merger, fix.id, onto)? {
            Some(decided) => decided,
            None => self.rebase_patch(fix, old_step, onto)?,
        };
        decisions.with_addition(self.merger, fix.id, own, onto)
    }

    fn rebase_patch(
        &self,
        fix: &Arc<Fix>,
        old_step: Option<&Step>,
        onto: &Tree,
    ) -> Result<RebasedFix> {
        let decisions = self.input.decisions;
        if let Some(lost_pin) = &decisions.lost_pin {
            return lost_pin.rebase(fix, onto, decisions.reviewed.contains(&fix.id));
        }

        let rebased = if let Some(was) = self.input.written_for.get(&fix.id) {
            let step = Step::new(fix, was)?;
            if step.problems.is_empty() {
                rebase_onto_new_code(self.merger, &step, was, onto)?
            } else {
                RebasedFix::in_part(Step::new(fix, onto)?, onto)
            }
        } else if let Some(old_step) = old_step {
            self.input
                .rebases
                .onto_new_code(self.merger, old_step, &self.was, onto)?
        } else {
            self.rebase_edited(fix, onto)?
        };

        if rebased.outcome == Outcome::Review && decisions.reviewed.contains(&fix.id) {
            return Ok(RebasedFix::new(Outcome::Merged, rebased.merged));
        }
        Ok(rebased)
    }

    /// Brings a fix that is new, or whose patch has been edited, onto a tree. It may have been
    /// written for that tree, or for the old one.
    fn rebase_edited(&self, fix: &Arc<Fix>, onto: &Tree) -> Result<RebasedFix> {
        // A copy applies anywhere, so taking one as written would undo what upstream has done to
        // its file.
        let is_copy = |part: &Part| matches!(part, Part::Copy { .. });
        if !fix.parts.iter().any(is_copy) {
            let step = Step::new(fix, onto)?;
            if step.outcome != Outcome::Conflict {
                return Ok(RebasedFix::as_written(step, onto));
            }
        }
        rebase_onto_new_code(self.merger, &Step::new(fix, &self.was)?, &self.was, onto)
    }

    /// The earlier item without which this fix cannot be judged.
    fn blocker(
        &self,
        fix: &Arc<Fix>,
        old_step: Option<&Step>,
        rebased: &RebasedFix,
    ) -> Result<Option<Item>> {
        let needs = &fix.record.needs;
        if let Some(needed) = needs.iter().find(|id| self.stopped.contains(id)) {
            return Ok(Some(Item::Fix(*needed)));
        }
        if rebased.outcome.is_carried() {
            return Ok(None);
        }

        let mut paths = fix
            .paths()
            .into_iter()
            .chain(rebased.merged.conflict_paths());
        let Some(sharing_a_file) = paths.find_map(|path| self.waiting.get(path)) else {
            return Ok(None);
        };
        if !self.is_due_to_earlier_items(fix, old_step, rebased.outcome)? {
            return Ok(None);
        }

        Ok(Some(match self.stopped_dependency(fix)? {
            Some(id) => Item::Fix(id),
            None => sharing_a_file.clone(),
        }))
    }

    /// Whether a fix would have a better outcome if the earlier items were settled.
    fn is_due_to_earlier_items(
        &self,
        fix: &Arc<Fix>,
        old_step: Option<&Step>,
        outcome: Outcome,
    ) -> Result<bool> {
        // A fix that only takes back part of an earlier one looks absorbed while that one is out,
        // but then it looks so on the old base too.
        if outcome == Outcome::Absorbed
            && self.rebase(fix, old_step, &self.old.base)?.outcome != Outcome::Absorbed
        {
            return Ok(false);
        }

        let if_settled = self.rebase(fix, old_step, &self.assumed)?.outcome;
        Ok(
            if_settled.is_carried()
                || (if_settled == Outcome::Review && outcome != Outcome::Review),
        )
    }

    /// The last stopped fix whose lines this one met in the old stack.
    fn stopped_dependency(&self, fix: &Fix) -> Result<Option<FixId>> {
        let steps = &self.old.steps;
        let position = steps.iter().position(|step| step.fix.id == fix.id);
        let Some(position) = position.filter(|_| self.input.explains) else {
            return Ok(None);
        };

        let lines = self.shared_lines.get_or_init(|| SharedLines::of(self.old));
        let met = lines.as_ref().map_err(Diagnostic::clone)?.contacts[position].keys();
        let mut met = met.rev().map(|earlier| steps[*earlier].fix.id);
        Ok(met.find(|id| self.stopped.contains(id)))
    }

    /// Reserves the files of a fix that needs a person, and opens them unless an earlier item has
    /// one of them.
    fn wait_for(&mut self, carried: &CarriedFix) {
        let files = self.files_to_open(carried);
        let is_first = files
            .iter()
            .all(|file| !self.waiting.contains_key(&file.path));

        let paths = files.iter().map(|file| &file.path);
        for path in paths.chain(carried.fix.paths()) {
            self.waiting
                .entry(path.clone())
                .or_insert(Item::Fix(carried.fix.id));
        }
        if is_first {
            self.open.extend(files);
        }
    }

    /// Every file of a fix: first those in conflict, then those that merged.
    fn files_to_open(&self, carried: &CarriedFix) -> Vec<OpenFile> {
        let item = Item::Fix(carried.fix.id);
        let mut files = Vec::new();
        for conflict in &carried.merged.conflicts {
            let mut file = self.open_conflict(&item, conflict, &carried.fix.to_string());
            // A fix with no target left does not bring back a file that upstream deleted.
            if carried.outcome == Outcome::Gone && file.before.is_none() {
                file.shown = None;
                file.sides = None;
            }
            files.push(file);
        }
        for change in &carried.merged.delta {
            files.push(OpenFile {
                item: item.clone(),
                path: change.path.clone(),
                origin: change.path.clone(),
                before: change.before.clone(),
                shown: change.after.clone(),
                sides: None,
            });
        }
        files
    }

    /// A file with conflict markers, in which `label` names our side.
    fn open_conflict(&self, item: &Item, conflict: &Conflict, label: &str) -> OpenFile {
        let sides = conflict.text.is_some().then(|| ConflictSides {
            upstream: conflict.upstream.clone(),
            local: conflict.local.clone(),
        });
        OpenFile {
            item: item.clone(),
            path: conflict.path.clone(),
            origin: conflict.origin.clone(),
            before: self.tree.get(&conflict.path).cloned(),
            shown: conflict.entry(Side::Marked(label)),
            sides,
        }
    }

    /// Makes in `assumed` a change that is about to be made in `tree`.
    fn assume(&mut self, delta: &Delta) -> Result<()> {
        if self.assumed.fits(delta) {
            self.assumed.apply(delta);
        } else {
            let merged = self.merger.merge(delta, &self.tree, &self.assumed)?;
            self.assumed.apply(&merged.taking(Side::Local));
        }
        Ok(())
    }
}
