//! Gives a stack's finished tree file by file, and spares the files whose patches have not changed.
//!
//! What becomes of a file depends only on the base and on the fixes that name it. So the files fall
//! into groups that have nothing to do with each other: most hold one file, and a rename or a fix
//! with anchored edits joins several. Each group is applied by itself, in parallel, and its result
//! is remembered under a digest of its inputs. After an edit of one patch, only the patches that
//! share a group with that one are parsed at all.

use std::collections::BTreeSet;
use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::applied::{self, Stack};
use super::layer::LayerStep;
use super::part::{PartResult, apply_diff};
use super::step::Step;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::fix::Fix;
use crate::model::verdict::Outcome;
use crate::patch::unified::Strictness;
use crate::tree::{Blob, BlobId, BlobStore, Digest, Entry, Hasher, Tree, TreePath, Version};

/// What a sound stack comes to, without the versions on the way.
#[derive(Clone)]
pub struct StackResult {
    pub pin: Tree,
    pub layers: Vec<LayerStep>,
    /// The pin with its layers.
    pub base: Tree,
    pub tree: Tree,
    pub fixes: Vec<FixResult>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StepEffect {
    pub outcome: Outcome,
    /// The files that the fix changes, in order.
    pub files: Vec<TreePath>,
    /// A digest of what each part takes out, as the lock lists them.
    pub removes: Vec<Digest>,
}

#[derive(Clone)]
pub struct FixResult {
    pub fix: Arc<Fix>,
    pub effect: StepEffect,
}

/// The result of each group, by the digest of its inputs.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct GroupResults(HashMap<Digest, GroupResult>);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct GroupResult {
    /// The last version of each of the group's files.
    versions: Vec<Option<Version>>,
    /// What each of the group's fixes did.
    steps: Vec<StepResult>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct StepResult {
    /// The positions, among the group's files, of those that the fix changed.
    changed: Vec<usize>,
    is_moved: bool,
    removes: Vec<Digest>,
}

/// Files that the fixes change together.
#[derive(Default)]
struct FileGroup {
    /// The files, in order.
    paths: Vec<TreePath>,
    shares: Vec<FixShare>,
}

/// The part of one fix that concerns a group.
struct FixShare {
    fix: Arc<Fix>,
    /// The fix's position in the stack.
    position: usize,
    /// Those of the fix's inputs that name the group's files.
    inputs: Vec<usize>,
}

impl StackResult {
    pub fn of(stack: &Stack) -> Self {
        let finished = |step: &Step| FixResult {
            fix: step.fix.clone(),
            effect: StepEffect {
                outcome: step.outcome,
                files: step.delta.paths().cloned().collect(),
                removes: step.removes(),
            },
        };
        Self {
            pin: stack.pin.clone(),
            layers: stack.layers.clone(),
            base: stack.base.clone(),
            tree: stack.tree.clone(),
            fixes: stack.steps.iter().map(finished).collect(),
        }
    }

    /// Applies the fixes to a stack that has only layers, and also returns the results to remember.
    /// None if anything does not apply: only a whole `Stack` can say why.
    ///
    /// The content of a remembered file is read when it is needed, from `written` if that has it.
    pub fn by_file(
        layered: &Stack,
        fixes: &[Arc<Fix>],
        known: &GroupResults,
        written: Arc<dyn BlobStore>,
    ) -> Option<(Self, GroupResults)> {
        if !layered.is_sound() {
            return None;
        }
        let base = &layered.base;
        let (base_digest, groups) = rayon::join(|| base.digest(), || groups(fixes));
        let keys: Vec<Digest> = groups.iter().map(|group| group.key(&base_digest)).collect();
        let groups: Vec<Arc<FileGroup>> = groups.into_iter().map(Arc::new).collect();

        // Threads that met in one patch would wait for each other to parse it.
        let unknown = groups
            .iter()
            .zip(&keys)
            .filter(|(_, key)| !known.0.contains_key(key));
        let shares = unknown.flat_map(|(group, _)| &group.shares);
        let needed: Vec<&FixShare> = shares.unique_by(|share| share.position).collect();
        needed
            .par_iter()
            .for_each(|share| _ = share.fix.parts.len());

        let shared_base = Arc::new(base.clone());
        let results = groups.par_iter().zip(&keys).map_init(
            || base.clone(),
            |tree, (group, key)| match known.0.get(key) {
                Some(result) => {
                    let store = Arc::new(RememberedFiles {
                        group: group.clone(),
                        base: shared_base.clone(),
                        written: written.clone(),
                    });
                    Some((result.clone(), store.entries(result)))
                }
                None => group.apply(tree),
            },
        );
        let results: Vec<(GroupResult, Vec<Option<Entry>>)> = results.collect::<Option<_>>()?;

        let mut finished = Self::of(layered);
        finished.fixes = fixes.iter().map(FixResult::without_effect).collect();
        let mut remembered = GroupResults::default();
        for ((group, key), (result, entries)) in groups.iter().zip(keys).zip(results) {
            finished.take_in(group, &result, entries);
            remembered.0.insert(key, result);
        }
        for fix in &mut finished.fixes {
            fix.effect.files.sort_unstable();
        }
        Some((finished, remembered))
    }

    fn take_in(&mut self, group: &FileGroup, result: &GroupResult, entries: Vec<Option<Entry>>) {
        for (path, entry) in group.paths.iter().zip(entries) {
            self.tree.set(path.clone(), entry);
        }
        for (share, step) in group.shares.iter().zip(&result.steps) {
            let effect = &mut self.fixes[share.position].effect;
            effect
                .files
                .extend(step.changed.iter().map(|at| group.paths[*at].clone()));
            effect.removes.extend_from_slice(&step.removes);
            if step.is_moved {
                effect.outcome = Outcome::Moved;
            }
        }
    }

    /// The name by which the lock knows the tree.
    pub fn digest(&self) -> Digest {
        applied::lock_digest(&self.base, &self.tree)
    }

    /// The name of the last layer that changes a file which the fix changes.
    pub fn owner(&self, effect: &StepEffect) -> Option<&str> {
        let changes_one = |layer: &&LayerStep| {
            effect
                .files
                .iter()
                .any(|path| layer.delta.get(path).is_some())
        };
        Some(&self.layers.iter().rfind(changes_one)?.layer.name)
    }

    /// The files that fixes change.
    pub fn fixed_paths(&self) -> BTreeSet<TreePath> {
        let paths = self.fixes.iter().flat_map(|fix| &fix.effect.files);
        paths.cloned().collect()
    }
}

impl FixResult {
    fn without_effect(fix: &Arc<Fix>) -> Self {
        let effect = StepEffect {
            outcome: if fix.is_retired() {
                Outcome::Retired
            } else {
                Outcome::Clean
            },
            files: Vec::new(),
            removes: Vec::new(),
        };
        Self {
            fix: fix.clone(),
            effect,
        }
    }
}

impl FileGroup {
    fn key(&self, base: &Digest) -> Digest {
        let mut hasher = Hasher::default();
        hasher.digest(base);
        for path in &self.paths {
            hasher.field(path.as_bytes());
        }
        for share in &self.shares {
            hasher.digest(&share.fix.patch_digest);
        }
        hasher.finish()
    }

    /// Applies the group to a tree that has its files as the base has them. Returns those files too.
    fn apply(&self, tree: &mut Tree) -> Option<(GroupResult, Vec<Option<Entry>>)> {
        let mut steps = Vec::new();
        for FixShare { fix, inputs, .. } in &self.shares {
            let step = match fix.only_diff().filter(|_| fix.is_one_diff()) {
                Some(patch) => match apply_diff(&patch.only(inputs), tree, Strictness::Strict) {
                    Ok(PartResult::Applied(part)) => Step::applied(fix, vec![part]),
                    _ => return None,
                },
                None => Step::new(fix, tree)
                    .ok()
                    .filter(|it| it.problems.is_empty())?,
            };
            tree.apply(&step.delta);

            let changed = step
                .delta
                .paths()
                .map(|path| self.paths.binary_search(path).ok());
            steps.push(StepResult {
                changed: changed.collect::<Option<_>>()?,
                is_moved: step.outcome == Outcome::Moved,
                removes: step.removes(),
            });
        }

        let entries: Vec<_> = self
            .paths
            .iter()
            .map(|path| tree.get(path).cloned())
            .collect();
        let versions = entries.iter().map(|entry| Some(entry.as_ref()?.version()));
        let versions = versions.collect();
        Some((GroupResult { versions, steps }, entries))
    }
}

/// Sorts the files that the fixes name into groups.
fn groups(fixes: &[Arc<Fix>]) -> Vec<FileGroup> {
    let mut sets = JoinedPaths::default();
    for fix in fixes {
        if fix.is_one_diff() {
            fix.inputs.iter().for_each(|input| sets.join(&input.paths));
        } else {
            sets.join(fix.paths());
        }
    }
    // A file needs the files out of its way that stand where it has a folder, and the reverse.
    for path in sets.paths.clone() {
        for folder in path.folders() {
            if let Some(&file) = sets.positions.get(folder) {
                sets.join([sets.paths[file], path]);
            }
        }
    }

    let mut groups: Vec<FileGroup> = sets.paths.iter().map(|_| FileGroup::default()).collect();
    for path in sets.paths.clone() {
        groups[sets.leader(path)].paths.push(path.clone());
    }
    for (position, fix) in fixes.iter().enumerate() {
        for (index, input) in fix.inputs.iter().enumerate() {
            let Some(path) = input.paths.first() else {
                continue;
            };
            let shares = &mut groups[sets.leader(path)].shares;
            match shares.last_mut().filter(|last| last.position == position) {
                Some(share) => share.inputs.push(index),
                None => shares.push(FixShare {
                    fix: fix.clone(),
                    position,
                    inputs: vec![index],
                }),
            }
        }
    }
    groups.retain(|group| !group.paths.is_empty());
    for group in &mut groups {
        group.paths.sort_unstable();
    }
    groups
}

/// Disjoint sets of paths. Each set is known by the position of one of its paths, its leader.
#[derive(Default)]
struct JoinedPaths<'a> {
    paths: Vec<&'a TreePath>,
    positions: HashMap<&'a str, usize>,
    /// For each path, the position of one that is nearer to its leader.
    parents: Vec<usize>,
}

impl<'a> JoinedPaths<'a> {
    fn join(&mut self, paths: impl IntoIterator<Item = &'a TreePath>) {
        let mut first = None;
        for path in paths {
            let leader = self.leader(path);
            self.parents[leader] = *first.get_or_insert(leader);
        }
    }

    /// A path that has not been seen yet leads a set of its own.
    fn leader(&mut self, path: &'a TreePath) -> usize {
        let mut position = *self.positions.entry(path).or_insert_with(|| {
            self.parents.push(self.paths.len());
            self.paths.push(path);
            self.paths.len() - 1
        });
        while self.parents[position] != position {
            self.parents[position] = self.parents[self.parents[position]];
            position = self.parents[position];
        }
        position
    }
}

/// The content of a remembered group's files.
struct RememberedFiles {
    group: Arc<FileGroup>,
    base: Arc<Tree>,
    written: Arc<dyn BlobStore>,
}

impl RememberedFiles {
    fn entries(self: &Arc<Self>, result: &GroupResult) -> Vec<Option<Entry>> {
        let entry = |version: Version| Entry {
            mode: version.mode,
            blob: Blob::stored(version.blob, self.clone()),
        };
        result.versions.iter().map(|it| it.map(entry)).collect()
    }
}

impl BlobStore for RememberedFiles {
    fn read(&self, id: BlobId) -> Result<Bytes> {
        if let Ok(bytes) = self.written.read(id) {
            return Ok(bytes);
        }

        // If the source cannot be read, that is the error to report.
        for entry in self
            .group
            .paths
            .iter()
            .filter_map(|path| self.base.get(path))
        {
            entry.blob.rope()?;
        }
        let applied = self.group.apply(&mut Tree::clone(&self.base));
        let mut entries = applied
            .into_iter()
            .flat_map(|(_, entries)| entries)
            .flatten();
        match entries.find(|entry| entry.blob.id() == id) {
            Some(entry) => entry.blob.bytes(),
            None => {
                let message = format!("the fixes no longer give {}", listing(&self.group.paths));
                Err(Diagnostic::environment(message).help("run `fixstack apply --force`"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::order::Order;
    use crate::stack::testing::fix_with_patch;
    use crate::tree::Mode;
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

    fn stack(fixes: &[Arc<Fix>]) -> Result<Stack> {
        Stack::new(pin(), &[], fixes, Order::default())
    }

    struct NothingWritten;

    impl BlobStore for NothingWritten {
        fn read(&self, id: BlobId) -> Result<Bytes> {
            Err(Diagnostic::environment(format!("{id} is missing")))
        }
    }

    fn by_file(fixes: &[Arc<Fix>], known: &GroupResults) -> Option<(StackResult, GroupResults)> {
        StackResult::by_file(&stack(&[]).unwrap(), fixes, known, Arc::new(NothingWritten))
    }

    #[test]
    fn only_the_groups_of_a_changed_fix_are_new() {
        let last = vec![(4, 1, 0), (1, 0, 3)];
        let old = sound_fixes(&[vec![(4, 0, 1), (4, 2, 1)], vec![(2, 0, 0)], last.clone()]);
        let new = sound_fixes(&[vec![(4, 0, 1), (4, 2, 1)], vec![(4, 0, 0)], last]);
        let (_, known) = by_file(&old, &GroupResults::default()).unwrap();

        let mut groups = groups(&new);
        groups.retain(|group| !known.0.contains_key(&group.key(&pin().digest())));

        let names = groups.iter().map(|group| group.paths.iter().join(" "));
        assert_eq!(names.collect_vec(), ["a d"]);
    }

    proptest! {
        #![proptest_config(seeded(1500))]

        #[test]
        fn file_by_file_and_from_remembered_results_is_as_fix_by_fix(
            operations in prop::collection::vec(
                prop::collection::vec((0..9u8, 0..5usize, 0..5usize), 1..3),
                1..12,
            ),
            edit in prop::collection::vec((0..9u8, 0..5usize, 0..5usize), 1..3),
            position: prop::sample::Index,
        ) {
            let mut fixes = sound_fixes(&operations);
            let (_, known) = by_file(&fixes, &GroupResults::default()).unwrap();
            let text: String = edit.into_iter().map(patch_text).collect();
            if !fixes.is_empty() {
                let edited = position.get_mut(&mut fixes);
                if let Ok(fix) = fix_with_patch(edited.id, text.into_bytes()) {
                    *edited = fix;
                }
            }

            let described = |finished: StackResult| {
                let files = finished.tree.iter();
                let files = files.map(|(path, it)| (path.clone(), it.mode, it.blob.bytes().unwrap()));
                let effects = finished.fixes.iter().map(|fix| fix.effect.clone());
                (files.collect_vec(), effects.collect_vec())
            };
            let whole = stack(&fixes).ok().filter(Stack::is_sound);
            prop_assert_eq!(
                by_file(&fixes, &known).map(|(finished, _)| described(finished)),
                whole.map(|stack| described(StackResult::of(&stack)))
            );
        }
    }
}
