//! Remembers what a stack did to each file, so that after a change of some records only the files
//! that those touch are worked out again.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::part::{AppliedPart, PartResult, apply_diff};
use super::step::Step;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::fix::{Fix, Part};
use crate::model::verdict::Outcome;
use crate::patch::unified::{Patch, Strictness};
use crate::tree::{Blob, BlobId, Change, Delta, Digest, Entry, Hasher, Mode, Tree, TreePath};

/// What the fixes of a stack did to each file that they name.
#[derive(Serialize, Deserialize)]
pub struct StackMemory {
    files: Vec<(TreePath, FileMemory)>,
}

#[derive(Serialize, Deserialize)]
struct FileMemory {
    /// A digest of the file without fixes, and of each patch that names it.
    inputs: Digest,
    /// What each of those patches did.
    effects: Vec<Effect>,
    /// The file's content with all fixes.
    last: Option<BlobId>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Effect {
    Nothing,
    Wrote(Mode),
    Deleted,
}

impl StackMemory {
    /// Remembers steps that led from `base` to `tree`. It leaves out the files of any fix that is
    /// more than one diff with each hunk at its line, so those are always worked out.
    pub fn new(base: &Tree, steps: &[Step], tree: &Tree) -> Self {
        let fixes: Vec<&Fix> = steps.iter().map(|step| &*step.fix).collect();
        let is_plain =
            |step: &Step| step.outcome == Outcome::Clean && only_diff(&step.fix).is_some();

        let mut files = Vec::new();
        for (path, positions) in positions_by_path(&fixes) {
            if !positions.iter().all(|position| is_plain(&steps[*position])) {
                continue;
            }
            let effect = |position: &usize| match steps[*position].delta.get(path) {
                None => Effect::Nothing,
                Some(Change { after: None, .. }) => Effect::Deleted,
                Some(Change {
                    after: Some(entry), ..
                }) => Effect::Wrote(entry.mode),
            };
            let file = FileMemory {
                inputs: inputs(base.get(path), &positions, &fixes),
                effects: positions.iter().map(effect).collect(),
                last: tree.get(path).map(|entry| entry.blob.id()),
            };
            files.push((path.clone(), file));
        }
        Self { files }
    }

    /// The steps of these fixes, which it makes in `tree`. None if one of them does not apply:
    /// only a whole evaluation can say why.
    pub(super) fn recall(&self, fixes: &[Arc<Fix>], tree: &mut Tree) -> Option<Vec<Step>> {
        let untouched = self.untouched_files(fixes, tree);
        let replay = Arc::new(Replay {
            fixes: fixes.to_vec(),
            base: tree.clone(),
            paths: untouched.keys().copied().cloned().collect(),
            deltas: OnceLock::new(),
        });
        let mut recall = Recall { untouched, replay };

        let mut steps = Vec::with_capacity(fixes.len());
        for (position, fix) in fixes.iter().enumerate() {
            let step = match only_diff(fix) {
                Some(patch) => recall.step(position, fix, patch, tree)?,
                None => Step::new(fix, tree).ok()?,
            };
            if !step.problems.is_empty() {
                return None;
            }
            tree.apply(&step.delta);
            steps.push(step);
        }
        Some(steps)
    }

    /// The files that are as remembered, and that no patch renames or copies from or to any other.
    fn untouched_files(
        &self,
        fixes: &[Arc<Fix>],
        base: &Tree,
    ) -> HashMap<&TreePath, PendingEffects<'_>> {
        let fixes: Vec<&Fix> = fixes.iter().map(Arc::as_ref).collect();
        let positions = positions_by_path(&fixes);

        let mut untouched = HashMap::default();
        for (path, file) in &self.files {
            if let Some(positions) = positions.get(path)
                && file.inputs == inputs(base.get(path), positions, &fixes)
            {
                let effects = &file.effects[..];
                untouched.insert(
                    path,
                    PendingEffects {
                        effects,
                        last: file.last,
                    },
                );
            }
        }

        let diffs = fixes.iter().filter_map(|fix| only_diff(fix));
        let pairs: Vec<[&TreePath; 2]> = diffs.flat_map(Patch::paired_paths).collect();
        while let Some(pair) = pairs
            .iter()
            .find(|[old, new]| untouched.contains_key(old) != untouched.contains_key(new))
        {
            untouched.retain(|path, _| !pair.contains(path));
        }
        untouched
    }
}

fn only_diff(fix: &Fix) -> Option<&Patch> {
    match &fix.parts[..] {
        [Part::Diff { patch, .. }] => Some(patch),
        _ => None,
    }
}

/// For each path, the positions of the fixes that name it.
fn positions_by_path<'a>(fixes: &[&'a Fix]) -> HashMap<&'a TreePath, Vec<usize>> {
    let mut positions: HashMap<&TreePath, Vec<usize>> = HashMap::default();
    for (position, fix) in fixes.iter().enumerate() {
        for path in fix.paths() {
            let of_path = positions.entry(path).or_default();
            if of_path.last() != Some(&position) {
                of_path.push(position);
            }
        }
    }
    positions
}

fn inputs(base: Option<&Entry>, positions: &[usize], fixes: &[&Fix]) -> Digest {
    let mut hasher = Hasher::default();
    if let Some(entry) = base {
        hasher.field(entry.mode.git()).field(entry.blob.id().0);
    }
    for position in positions {
        hasher.digest(&fixes[*position].patch_digest);
    }
    hasher.finish()
}

/// What the fixes that are yet to come did to an untouched file.
struct PendingEffects<'a> {
    effects: &'a [Effect],
    last: Option<BlobId>,
}

/// One walk up the stack.
struct Recall<'a> {
    untouched: HashMap<&'a TreePath, PendingEffects<'a>>,
    replay: Arc<Replay>,
}

impl Recall<'_> {
    /// Applies a diff to the touched files, and recalls what it did to the others.
    fn step(
        &mut self,
        position: usize,
        fix: &Arc<Fix>,
        patch: &Patch,
        tree: &Tree,
    ) -> Option<Step> {
        let touched = patch.only(|path| !self.untouched.contains_key(path));
        let Ok(PartResult::Applied(applied)) = apply_diff(&touched, tree, Strictness::Strict)
        else {
            return None;
        };

        let mut changes = applied.delta.iter().cloned().collect_vec();
        for path in patch.paths().collect::<BTreeSet<_>>() {
            changes.extend(self.next_change(position, path, tree));
        }
        let delta = Delta::of_distinct(changes);
        tree.check_room_for(&delta).ok()?;
        Some(Step::applied(fix, vec![AppliedPart { delta, ..applied }]))
    }

    /// What the fix at `position` did to a file, if that is untouched.
    fn next_change(&mut self, position: usize, path: &TreePath, tree: &Tree) -> Option<Change> {
        let pending = self.untouched.get_mut(path)?;
        let after = match *pending.effects.split_off_first()? {
            Effect::Nothing => return None,
            Effect::Deleted => None,
            Effect::Wrote(mode) => {
                let is_last = pending.effects.iter().all(|it| *it == Effect::Nothing);
                let replay = self.replay.clone();
                let path = path.clone();
                let make = move || replay.written(position, &path);
                let blob = Blob::deferred(pending.last.filter(|_| is_last), make);
                Some(Entry { mode, blob })
            }
        };
        Some(tree.change(path, after))
    }
}

/// The recalled part of the stack, which is applied only if someone needs a file's content.
struct Replay {
    fixes: Vec<Arc<Fix>>,
    base: Tree,
    paths: HashSet<TreePath>,
    deltas: OnceLock<Result<Vec<Delta>>>,
}

impl Replay {
    fn written(&self, position: usize, path: &TreePath) -> Result<Blob> {
        let deltas = self.deltas.get_or_init(|| self.apply_all());
        let change = deltas.as_ref().map_err(Clone::clone)?[position].get(path);
        match change.and_then(|change| change.after.as_ref()) {
            Some(entry) => Ok(entry.blob.clone()),
            None => {
                let message = format!("{} no longer writes {path}", self.fixes[position]);
                Err(Diagnostic::environment(message).help("run `fixstack apply --force`"))
            }
        }
    }

    fn apply_all(&self) -> Result<Vec<Delta>> {
        let mut tree = self.base.clone();
        let mut deltas = Vec::new();
        for fix in &self.fixes {
            let mut delta = Delta::default();
            if let Some(patch) = only_diff(fix)
                && let recalled = patch.only(|path| self.paths.contains(path))
                && let Ok(applied) = recalled.apply(&tree, Strictness::Strict)?
            {
                delta = applied.delta;
            }
            tree.apply(&delta);
            deltas.push(delta);
        }
        Ok(deltas)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::order::Order;
    use crate::stack::Stack;
    use crate::stack::testing::fix_with_patch;
    use crate::tree::testing::seeded;

    const NAMES: [&str; 5] = ["a", "b", "c", "d", "d/e"];

    /// An operation, on the file with the first number. The second is a line or another file.
    type Operation = (u8, usize, usize);

    fn pin() -> Tree {
        let text: String = (0..5).map(|line| format!("line {line}\n")).collect();
        let file = |name| {
            (
                TreePath::new(name).unwrap(),
                Entry::new(Mode::File, text.clone()),
            )
        };
        Tree::new(["a", "b", "c"].map(file).to_vec()).unwrap()
    }

    fn patch_text((kind, file, other): Operation) -> String {
        let [name, target] = [NAMES[file], NAMES[other]];
        let header = |new: &str| format!("diff --git a/{name} b/{new}\n");
        match kind {
            0 => header(target) + &format!("rename from {name}\nrename to {target}\n"),
            1 => header(target) + &format!("copy from {name}\ncopy to {target}\n"),
            2 => header(name) + "old mode 100644\nnew mode 100755\n",
            3 => format!("--- /dev/null\n+++ b/{name}\n@@ -0,0 +1 @@\n+line {other}\n"),
            _ => format!(
                "--- a/{name}\n+++ b/{name}\n@@ -{0} +{0},2 @@\n\
                 -line {other}\n+line {other}.\n+new\n",
                other + 1
            ),
        }
    }

    /// A fix for each list of operations, less those that do not apply.
    fn sound_fixes(operations: &[Vec<Operation>]) -> Vec<Arc<Fix>> {
        let mut tree = pin();
        let mut fixes = Vec::new();
        for (id, operations) in (1..).zip(operations) {
            let text: String = operations.iter().copied().map(patch_text).collect();
            if let Ok(fix) = fix_with_patch(id, text.into_bytes())
                && let Ok(step) = Step::new(&fix, &tree)
                && step.problems.is_empty()
            {
                tree.apply(&step.delta);
                fixes.push(fix);
            }
        }
        fixes
    }

    fn stack(fixes: &[Arc<Fix>], memory: Option<&StackMemory>) -> Result<Stack> {
        Stack::new(pin(), &[], fixes, Order::default(), memory)
    }

    fn memory_of(fixes: &[Arc<Fix>]) -> StackMemory {
        let stack = stack(fixes, None).unwrap();
        StackMemory::new(&stack.base, &stack.steps, &stack.tree)
    }

    #[test]
    fn only_the_files_of_a_changed_fix_are_touched_and_those_made_from_them() {
        let last = vec![(4, 1, 0), (1, 0, 3)];
        let old = sound_fixes(&[vec![(4, 0, 1), (4, 2, 1)], vec![(2, 0, 0)], last.clone()]);
        let new = sound_fixes(&[vec![(4, 0, 1), (4, 2, 1)], vec![(4, 0, 0)], last]);
        let memory = memory_of(&old);

        let untouched = memory.untouched_files(&new, &pin());

        let names = untouched.keys().map(|path| path.as_str()).sorted();
        assert_eq!(names.collect_vec(), ["b", "c"]);
    }

    proptest! {
        #![proptest_config(seeded(1500))]

        #[test]
        fn a_recalled_stack_is_the_one_that_applying_every_fix_gives(
            operations in prop::collection::vec(
                prop::collection::vec((0..9u8, 0..5usize, 0..5usize), 1..3),
                1..12,
            ),
            edit in prop::collection::vec((0..9u8, 0..5usize, 0..5usize), 1..3),
            position: prop::sample::Index,
        ) {
            let mut fixes = sound_fixes(&operations);
            let memory = memory_of(&fixes);
            let text: String = edit.into_iter().map(patch_text).collect();
            if !fixes.is_empty() {
                let edited = position.get_mut(&mut fixes);
                if let Ok(fix) = fix_with_patch(edited.id, text.into_bytes()) {
                    *edited = fix;
                }
            }

            let described = |stack: Stack| {
                let steps = stack.steps.iter().map(|step| (step.outcome, step.delta.clone()));
                (stack.tree.digest(), steps.collect_vec())
            };
            let recalled = stack(&fixes, Some(&memory)).map(described).ok();
            prop_assert_eq!(recalled, stack(&fixes, None).map(described).ok());
        }
    }
}
