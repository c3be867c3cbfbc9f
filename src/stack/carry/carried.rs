//! The result of carrying a stack onto a new pin.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::rebased::RebasedFix;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::Result;
use crate::model::CommitId;
use crate::model::fix::Fix;
use crate::model::verdict::Outcome;
use crate::stack::held::HeldChange;
use crate::stack::item::{Item, ItemOutcome};
use crate::stack::merge::{Conflict, MergedDelta};
use crate::text::merge::{ConflictStyle, Side};
use crate::tree::{Delta, Entry, Tree, TreePath};

/// A stack on its new pin, with an outcome for every layer and fix.
pub struct Carried {
    pub pin: Tree,
    pub layers: Vec<CarriedLayer>,
    /// The pin with its layers, and with upstream's side of their conflicts.
    pub base: Tree,
    pub fixes: Vec<CarriedFix>,
    /// The base with every fix that was carried.
    pub tree: Tree,
    /// The files that the user may edit now. A fix's files are not among them while it shares one
    /// with an earlier item that needs a person.
    pub open: Vec<OpenFile>,
}

/// What became of one layer.
pub struct CarriedLayer {
    pub name: String,
    pub outcome: Outcome,
    pub merged: MergedDelta,
    /// The resolutions that the layer needs on the new pin.
    pub resolutions: BTreeMap<TreePath, Delta>,
    /// The files outside its `paths` that the fork has changed anew.
    pub left_out: Vec<TreePath>,
}

/// What became of one fix.
pub struct CarriedFix {
    pub fix: Arc<Fix>,
    pub outcome: Outcome,
    pub merged: MergedDelta,
    /// Why the fix is absorbed or blocked, or what is left of it.
    pub reason: Option<String>,
    /// The commit that its record names, if that has absorbed it.
    pub absorbed_by: Option<CommitId>,
    /// Whether it is absorbed by other fixes, and not by upstream.
    pub is_in_earlier_fixes: bool,
    /// Whether `merged` has the fix's addition.
    pub has_addition: bool,
    /// Why the fix needs a person.
    pub problems: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

impl CarriedFix {
    pub(super) fn new(fix: &Arc<Fix>, rebased: RebasedFix) -> Self {
        Self {
            fix: fix.clone(),
            outcome: rebased.outcome,
            merged: rebased.merged,
            reason: None,
            absorbed_by: None,
            is_in_earlier_fixes: false,
            has_addition: rebased.has_addition,
            problems: rebased.problems,
            warnings: Vec::new(),
        }
    }

    pub(super) fn because(mut self, reason: impl Into<String>) -> Self {
        self.reason = Some(reason.into());
        self
    }
}

/// A file that the user may edit to settle an item.
#[derive(Clone)]
pub struct OpenFile {
    pub item: Item,
    pub path: TreePath,
    /// The file's path before it was renamed.
    pub origin: TreePath,
    /// The file without the item.
    pub before: Option<Entry>,
    /// The file as the user gets it.
    pub shown: Option<Entry>,
    /// The two sides, if `shown` has conflict markers.
    pub sides: Option<ConflictSides>,
}

/// The two versions of a file in conflict. Each is None if that side deletes the file.
#[derive(Clone)]
pub struct ConflictSides {
    pub upstream: Option<Entry>,
    pub local: Option<Entry>,
}

/// A conflict, and the layer or fix that has it.
pub struct ItemConflict<'a> {
    pub item: Item,
    pub conflict: &'a Conflict,
}

impl Carried {
    /// Whether the carried fixes lack the change of one that is retired because they had it.
    pub fn has_lost(&self, revived: &Arc<Fix>) -> Result<bool> {
        let changes: Vec<_> = self.fixes.iter().map(|it| &it.merged.delta).collect();
        HeldChange::of(revived).is_lost(&changes, &self.tree)
    }

    pub fn needs_a_person(&self) -> bool {
        self.outcomes().any(|item| item.outcome.needs_a_person())
    }

    /// The outcome of each layer and then of each fix.
    pub fn outcomes(&self) -> impl Iterator<Item = ItemOutcome> {
        let layers = self.layers.iter().map(|layer| ItemOutcome {
            item: Item::Layer(layer.name.clone()),
            outcome: layer.outcome,
        });
        let fixes = self.fixes.iter().map(|carried| ItemOutcome {
            item: Item::Fix(carried.fix.id),
            outcome: carried.outcome,
        });
        layers.chain(fixes)
    }

    /// The conflicts of each layer and then of each fix.
    pub fn conflicts(&self) -> impl Iterator<Item = ItemConflict<'_>> {
        let layers = self
            .layers
            .iter()
            .flat_map(|layer| conflicts_of(Item::Layer(layer.name.clone()), &layer.merged));
        let fixes = self
            .fixes
            .iter()
            .flat_map(|carried| conflicts_of(Item::Fix(carried.fix.id), &carried.merged));
        layers.chain(fixes)
    }

    /// The conflict for which a file is open, if it has one.
    pub fn conflict_in(&self, file: &OpenFile) -> Option<&Conflict> {
        let mut conflicts = self.conflicts();
        let found = conflicts.find(|it| it.item == file.item && it.conflict.path == file.path)?;
        Some(found.conflict)
    }

    /// Writes the markers of the open files in another style.
    pub fn mark_conflicts(&mut self, style: ConflictStyle) {
        let mut open = std::mem::take(&mut self.open);
        for file in open.iter_mut().filter(|file| file.sides.is_some()) {
            if let Some(conflict) = self.conflict_in(file)
                && let Some(text) = &conflict.text
                && let Some(shown) = &mut file.shown
            {
                let label = self.label(&file.item);
                *shown = Entry::new(shown.mode, text.text_in_style(Side::Marked(&label), style));
            }
        }
        self.open = open;
    }

    /// How markers name a layer or fix.
    fn label(&self, item: &Item) -> String {
        let mut fixes = self.fixes.iter().map(|carried| &carried.fix);
        match fixes.find(|fix| Item::Fix(fix.id) == *item) {
            Some(fix) => fix.to_string(),
            None => item.to_string(),
        }
    }

    /// The tree for the user. An open file lacks the changes of later items, so that an edit of it
    /// belongs to its own item alone.
    pub fn shown(&self) -> Tree {
        let mut tree = self.tree.clone();
        for file in &self.open {
            tree.set(file.path.clone(), file.shown.clone());
        }
        tree
    }
}

fn conflicts_of(item: Item, merged: &MergedDelta) -> impl Iterator<Item = ItemConflict<'_>> {
    merged.conflicts.iter().map(move |conflict| ItemConflict {
        item: item.clone(),
        conflict,
    })
}
