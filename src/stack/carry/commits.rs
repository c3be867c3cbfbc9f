//! Carries a stack commit by commit, to find where things first break.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::carried::Carried;
use super::decisions::Decisions;
use super::landing::Landings;
use super::whole_stack::{CarryInput, carry};
use crate::diagnostic::Result;
use crate::model::CommitId;
use crate::model::verdict::Outcome;
use crate::stack::applied::Stack;
use crate::stack::item::{Item, ItemFile, ItemOutcome};
use crate::stack::layer::Layer;
use crate::stack::merge::Merger;
use crate::stack::merge::folder_rename::innermost_folder;
use crate::tree::{Change, Delta, Tree, TreePath, is_inside};

/// A commit on the first-parent line, and what it changed.
pub struct FirstParentCommit {
    pub commit: CommitId,
    pub delta: Delta,
}

/// The commits by which the pin, or one layer's fork, moves.
#[derive(Default)]
pub struct CommitRange {
    /// The layer whose fork moves, or None for the pin.
    pub layer: Option<String>,
    /// The first-parent commits, oldest first.
    pub commits: Vec<FirstParentCommit>,
    pub landings: Landings,
}

/// The outcomes at one commit of a range. They hold until the next commit that has outcomes.
pub struct CommitOutcomes {
    /// The index of the first-parent commit.
    pub index: usize,
    pub outcomes: Vec<ItemOutcome>,
}

/// The pin or the fork's head at one commit of a range.
struct CommitTree {
    index: usize,
    tree: Tree,
}

/// One of a stack's pins, at another commit.
pub enum MovedPin {
    /// The source's tree there.
    Source(Tree),
    /// The layer, with its fork there.
    Fork(Layer),
}

impl MovedPin {
    /// Carries a stack there, as a bump would with nothing decided.
    pub fn carry(self, merger: &Merger, stack: &Stack, landings: &Landings) -> Result<Carried> {
        let mut pin = stack.pin.clone();
        let mut layers = stack.layer_inputs();
        match self {
            Self::Source(tree) => pin = tree,
            Self::Fork(moved) => {
                if let Some(layer) = layers.iter_mut().find(|layer| layer.name == moved.name) {
                    *layer = Arc::new(moved);
                }
            }
        }

        let input = CarryInput {
            pin: &pin,
            layers: &layers,
            fixes: &stack.fixes(),
            landings,
            decisions: &Decisions::default(),
            written_for: &BTreeMap::new(),
            names_blockers: false,
        };
        carry(merger, stack, &input)
    }
}

impl CommitRange {
    /// Carries the stack to each commit that can change an outcome.
    pub fn forecast(&self, merger: &Merger, stack: &Stack) -> Result<Vec<CommitOutcomes>> {
        let mut watched = stack.watched_paths();
        // Whatever a fork changes becomes part of its layer.
        if self.layer.is_some() {
            for commit in &self.commits {
                watched.extend(commit.delta.paths().cloned());
            }
        }

        self.trees(stack, watched)
            .par_iter()
            .map(|at| {
                Ok(CommitOutcomes {
                    index: at.index,
                    outcomes: self.outcomes_at(merger, stack, at)?,
                })
            })
            .collect()
    }

    /// For each item and file in conflict, the first commit with which that file stops the item.
    pub fn causes(
        &self,
        merger: &Merger,
        stack: &Stack,
        conflicts: &[ItemFile],
    ) -> Result<BTreeMap<ItemFile, CommitId>> {
        let mut items_by_path: BTreeMap<&TreePath, BTreeSet<&Item>> = BTreeMap::new();
        for ItemFile { item, path } in conflicts {
            items_by_path.entry(path).or_default().insert(item);
        }

        let causes = items_by_path
            .into_par_iter()
            .map(|(path, items)| self.causes_in_file(merger, stack, path, items))
            .collect::<Result<Vec<_>>>()?;
        Ok(causes.into_iter().flatten().collect())
    }

    /// Moves one file alone through the range, and notes the commit at which each item breaks.
    fn causes_in_file(
        &self,
        merger: &Merger,
        stack: &Stack,
        path: &TreePath,
        mut unexplained: BTreeSet<&Item>,
    ) -> Result<BTreeMap<ItemFile, CommitId>> {
        let in_file = |item: Item| ItemFile {
            item,
            path: path.clone(),
        };
        let changes_file = |commit: &FirstParentCommit| commit.delta.get(path).is_some();

        let mut causes = BTreeMap::new();
        let trees = self.trees(stack, BTreeSet::from([path.clone()]));
        for (position, at) in trees.iter().enumerate() {
            if unexplained.is_empty() {
                break;
            }
            // After a rename, the file changes under another name.
            let commit = &self.commits[at.index];
            let is_relevant = changes_file(commit)
                || (position > 0 && !trees[position - 1].tree.diff(&at.tree).is_empty());
            if !is_relevant {
                continue;
            }

            for ItemOutcome { item, outcome } in self.outcomes_at(merger, stack, at)? {
                let is_broken = outcome.needs_a_person() && outcome != Outcome::Blocked;
                if is_broken && unexplained.remove(&item) {
                    causes.insert(in_file(item), commit.commit.clone());
                }
            }
        }

        // A fix that waited on another's resolution cannot be tried on the way, so the file's
        // first change gets the blame.
        if let Some(first) = self.commits.iter().find(|commit| changes_file(commit)) {
            for item in unexplained {
                causes.insert(in_file(item.clone()), first.commit.clone());
            }
        }
        Ok(causes)
    }

    /// The tree that moves, as it is before the first commit.
    fn start<'s>(&self, stack: &'s Stack) -> &'s Tree {
        let moving_layer = self.layer.as_ref().and_then(|name| stack.layer_step(name));
        moving_layer.map_or(&stack.pin, |step| &step.layer.head)
    }

    /// The moving tree at each commit that changes a watched file. Other files keep
    /// their old content, which costs nothing to carry.
    fn trees(&self, stack: &Stack, mut watched: BTreeSet<TreePath>) -> Vec<CommitTree> {
        let mut tree = self.start(stack).clone();
        let mut trees = Vec::new();
        for (index, commit) in self.commits.iter().enumerate() {
            watch_renames(&commit.delta, &tree, &mut watched);
            let relevant = commit.delta.filtered(|path| watched.contains(path));
            if !relevant.is_empty() {
                tree.apply(&relevant);
                let tree = tree.clone();
                trees.push(CommitTree { index, tree });
            }
        }
        trees
    }

    fn outcomes_at(
        &self,
        merger: &Merger,
        stack: &Stack,
        at: &CommitTree,
    ) -> Result<Vec<ItemOutcome>> {
        let moved = match self.layer.as_ref().and_then(|name| stack.layer_step(name)) {
            Some(step) => MovedPin::Fork(step.layer.with_head(at.tree.clone())),
            None => MovedPin::Source(at.tree.clone()),
        };

        // To judge a landing is costly, and none absorbs a fix whose files are as they were.
        let start = self.start(stack);
        let has_moved = |path: &TreePath| start.get(path) != at.tree.get(path);
        let mut landed = self.landings.clone();
        landed.retain(|id, _| {
            stack
                .step(*id)
                .is_some_and(|step| step.fix.paths().into_iter().any(has_moved))
        });
        for landings in landed.values_mut() {
            landings.retain(|landing| landing.index <= at.index);
        }

        Ok(moved.carry(merger, stack, &landed)?.outcomes().collect())
    }
}

/// If the delta deletes a watched file, or one beside a file that the stack adds to `tree`, watches
/// every file that could be part of its rename.
fn watch_renames(delta: &Delta, tree: &Tree, watched: &mut BTreeSet<TreePath>) {
    let is_beside_added = |path: &TreePath| {
        let added = watched.iter().filter(|added| tree.get(added).is_none());
        let mut folders = added.filter_map(|added| innermost_folder(added, tree));
        folders.any(|folder| is_inside(path, folder))
    };
    let deletes_watched = |change: &Change| {
        change.after.is_none() && (watched.contains(&change.path) || is_beside_added(&change.path))
    };
    if !delta.iter().any(deletes_watched) {
        return;
    }
    for change in delta {
        if change.before.is_none() || change.after.is_none() {
            watched.insert(change.path.clone());
        }
    }
}
