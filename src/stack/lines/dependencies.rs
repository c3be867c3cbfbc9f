//! Which fixes need which: by `needs`, by the lines that they share, and in doubt by a trial.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::OnceLock;

use itertools::Itertools;
use rayon::prelude::*;

use super::includes::{NewIncludes, created_c_files};
use super::shared_lines::{Contact, Contacts, SharedLines};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::FixId;
use crate::stack::applied::Stack;
use crate::stack::carry::rebase_fix::rebase_fix;
use crate::stack::merge::Merger;
use crate::stack::step::Step;
use crate::tree::{Change, Delta, PathFilter, Tree, TreePath};

/// A stack's tree with some fixes left out.
pub struct Reduced {
    pub tree: Tree,
    /// The other fixes that had to go too.
    pub dependents: BTreeSet<FixId>,
}

/// The tests that stay when a fix's code goes out.
struct StayingTests<'a> {
    tests: &'a Delta,
    test_paths: &'a PathFilter,
}

impl StayingTests<'_> {
    fn covers(&self, delta: &Delta) -> bool {
        !delta.is_empty() && delta.paths().all(|path| self.test_paths.matches(path))
    }
}

/// Tells what goes out of a stack with a fix.
///
/// A fix depends on another if it says so in `needs`, includes a header that the other creates, or
/// cannot be carried without it.
pub struct Dependencies<'a> {
    stack: &'a Stack,
    lines: SharedLines,
    /// The reductions for different fixes meet the same merges.
    merger: Merger,
    /// The files that some step makes or deletes.
    made_or_deleted: BTreeSet<&'a TreePath>,
    /// For each step, the names that it includes more often than before, once they are needed.
    includes: Vec<OnceLock<Result<NewIncludes>>>,
    /// The fixes that a later one meets, names in `needs`, or could include a header of.
    suspects: BTreeSet<FixId>,
}

/// What is asked of a reduction.
#[derive(Clone, Copy)]
struct LeftOutFixes<'a> {
    ids: &'a BTreeSet<FixId>,
    staying: Option<&'a StayingTests<'a>>,
}

/// Which of the later fixes are merged one by one.
#[derive(Clone, Copy, PartialEq)]
enum Trials {
    /// Those whose lines leave a doubt. The others are merged together, if a tree is needed at all.
    InDoubt,
    Each,
}

impl<'a> Dependencies<'a> {
    pub fn new(stack: &'a Stack) -> Result<Self> {
        let lines = SharedLines::of(stack)?;

        let met = lines.contacts.iter().flat_map(Contacts::keys);
        let mut suspects: BTreeSet<FixId> = met.map(|at| stack.steps[*at].fix.id).collect();
        for step in &stack.steps {
            suspects.extend(&step.fix.record.needs);
            suspects.extend(created_c_files(&step.delta).map(|_| step.fix.id));
        }
        let changes = stack.steps.iter().flat_map(|step| &step.delta);
        let made_or_deleted = changes.filter(|it| it.before.is_none() || it.after.is_none());
        Ok(Self {
            stack,
            made_or_deleted: made_or_deleted.map(|change| &change.path).collect(),
            lines,
            merger: Merger::default(),
            includes: stack.steps.iter().map(|_| OnceLock::new()).collect(),
            suspects,
        })
    }

    pub fn into_shared_lines(self) -> SharedLines {
        self.lines
    }

    /// The tree without these fixes, and without those that depend on them.
    pub fn without(&self, ids: &BTreeSet<FixId>) -> Result<Reduced> {
        self.reduce(LeftOutFixes { ids, staying: None })
    }

    /// The same as `without` for one fix, of which the change to its `tests` stays. So does a later
    /// fix that needs it, and changes nothing outside `test_paths`.
    pub fn without_code(
        &self,
        id: FixId,
        tests: &Delta,
        test_paths: &PathFilter,
    ) -> Result<Reduced> {
        self.reduce(LeftOutFixes {
            ids: &BTreeSet::from([id]),
            staying: Some(&StayingTests { tests, test_paths }),
        })
    }

    /// The fixes that depend on this one, directly or not.
    pub fn dependents(&self, id: FixId) -> Result<BTreeSet<FixId>> {
        let ids = &BTreeSet::from([id]);
        let left_out = LeftOutFixes { ids, staying: None };
        let mut reduction = Reduction::new(self, left_out, Trials::InDoubt);
        reduction.decide()?;
        if reduction.has_missed_a_contact {
            return Ok(Reduction::new(self, left_out, Trials::Each)
                .finish()?
                .dependents);
        }
        Ok(reduction.dependents)
    }

    /// For each fix, all the earlier ones that it needs, directly or not.
    pub fn needs(&self) -> Result<BTreeMap<FixId, BTreeSet<FixId>>> {
        let fixes = self.stack.steps.iter().map(|step| &step.fix);
        let live: Vec<FixId> = fixes
            .filter(|fix| !fix.is_retired())
            .map(|fix| fix.id)
            .collect();
        let dependents = live
            .par_iter()
            .map(|id| self.dependents(*id))
            .collect::<Result<Vec<_>>>()?;

        let mut needs: BTreeMap<FixId, BTreeSet<FixId>> =
            live.iter().map(|id| (*id, BTreeSet::new())).collect();
        for (needed, dependents) in live.into_iter().zip(dependents) {
            for dependent in dependents {
                needs.entry(dependent).or_default().insert(needed);
            }
        }
        Ok(needs)
    }

    fn reduce(&self, left_out: LeftOutFixes<'_>) -> Result<Reduced> {
        let mut reduction = Reduction::new(self, left_out, Trials::InDoubt).finish()?;
        if reduction.has_missed_a_contact {
            reduction = Reduction::new(self, left_out, Trials::Each).finish()?;
        }
        Ok(Reduced {
            tree: reduction.tree,
            dependents: reduction.dependents,
        })
    }
}

/// One walk up the stack, from the first fix that is left out.
struct Reduction<'a> {
    dependencies: &'a Dependencies<'a>,
    left_out: LeftOutFixes<'a>,
    trials: Trials,
    /// For each step so far, whether it stays.
    is_kept: Vec<bool>,
    dependents: BTreeSet<FixId>,
    lost_headers: Vec<&'a TreePath>,
    /// For each file, how many steps its versions in the two trees account for, if that is more than
    /// `first`. A file is brought up only when it is needed.
    merged_steps: HashMap<&'a TreePath, usize>,
    /// Whether the two trees have been begun. Most reductions need neither.
    has_trees: bool,
    was: Tree,
    tree: Tree,
    /// The position of the first fix that is left out.
    first: usize,
    /// Whether a step stays although it may meet one that is out.
    has_met_the_lost: bool,
    /// Whether fixes with no contact have failed to merge, as lines that repeat can bring about.
    has_missed_a_contact: bool,
}

impl<'a> Reduction<'a> {
    fn new(dependencies: &'a Dependencies<'a>, left_out: LeftOutFixes<'a>, trials: Trials) -> Self {
        let stack = dependencies.stack;
        let is_left_out = |step: &Step| left_out.ids.contains(&step.fix.id);
        let first = stack.steps.iter().position(is_left_out);
        let first = first.unwrap_or(stack.steps.len());

        Self {
            dependencies,
            left_out,
            trials,
            is_kept: vec![true; first],
            dependents: BTreeSet::new(),
            lost_headers: Vec::new(),
            merged_steps: HashMap::new(),
            has_trees: false,
            was: Tree::default(),
            tree: Tree::default(),
            first,
            has_met_the_lost: trials == Trials::Each,
            has_missed_a_contact: false,
        }
    }

    fn finish(mut self) -> Result<Self> {
        self.decide()?;
        match self.tree_by_lines() {
            Some(tree) => self.tree = tree,
            None => self.catch_up(self.dependencies.lines.files.keys().sorted())?,
        }
        Ok(self)
    }

    /// The tree with the steps that stay, if none of them meets one that is out.
    fn tree_by_lines(&self) -> Option<Tree> {
        if self.has_met_the_lost {
            return None;
        }
        let Dependencies { stack, lines, .. } = self.dependencies;
        // Of a file whose tests stay, the code may go.
        let is_split =
            |change: &Change| stack.steps[self.first].delta.get(&change.path) != Some(change);
        if self
            .left_out
            .staying
            .is_some_and(|it| it.tests.iter().any(is_split))
        {
            return None;
        }
        let is_staying_test = |position: usize, path: &TreePath| {
            let staying = self.left_out.staying.filter(|_| position == self.first);
            staying.is_some_and(|staying| staying.tests.get(path).is_some())
        };
        let stays = |at: usize, path: &TreePath| self.is_kept[at] || is_staying_test(at, path);

        let lost = stack
            .steps
            .iter()
            .zip(&self.is_kept)
            .filter(|(_, is_kept)| !**is_kept);
        let paths: BTreeSet<&TreePath> = lost.flat_map(|(step, _)| step.delta.paths()).collect();
        let change = lines.change_to(stack, &stack.tree, paths, stays)?;
        Some(stack.tree.with(&change))
    }

    /// Finds out which of the later steps stay.
    fn decide(&mut self) -> Result<()> {
        let Dependencies {
            stack, suspects, ..
        } = self.dependencies;
        if self.trials == Trials::InDoubt && suspects.is_disjoint(self.left_out.ids) {
            let is_kept = |step: &Step| !self.left_out.ids.contains(&step.fix.id);
            self.is_kept = stack.steps.iter().map(is_kept).collect();
            return Ok(());
        }

        for (position, step) in stack.steps.iter().enumerate().skip(self.first) {
            let is_left_out = self.left_out.ids.contains(&step.fix.id);
            let is_kept = step.fix.is_retired() || (!is_left_out && self.can_stay(position)?);
            self.is_kept.push(is_kept);
            if is_kept {
                continue;
            }

            if !is_left_out {
                self.dependents.insert(step.fix.id);
            }
            for header in created_c_files(&step.delta) {
                self.catch_up([header])?;
                if self.tree.get(header).is_none() {
                    self.lost_headers.push(header);
                }
            }
        }
        Ok(())
    }

    fn can_stay(&mut self, position: usize) -> Result<bool> {
        let step = &self.dependencies.stack.steps[position];
        let LeftOutFixes { ids, staying } = self.left_out;
        let is_only_tests = staying.is_some_and(|staying| staying.covers(&step.delta));
        let is_lacking =
            |id: &FixId| self.dependents.contains(id) || (ids.contains(id) && !is_only_tests);
        if step.fix.record.needs.iter().any(is_lacking) || self.includes_a_lost_header(position)? {
            return Ok(false);
        }

        match self.contact_with_the_lost(position) {
            None => Ok(true),
            Some(Contact::Certain) => Ok(false),
            Some(Contact::Possible) => {
                // A file that comes or goes may be one end of a rename, with any other file.
                let is_edit = |it: &Change| it.before.is_some() && it.after.is_some();
                self.catch_up(step.fix.paths())?;
                if !step
                    .delta
                    .iter()
                    .all(|it| is_edit(it) && self.tree.get(&it.path).is_some())
                {
                    self.catch_up(self.dependencies.made_or_deleted.iter().copied())?;
                }

                // `review` does not count: an edit that removes other code than before has met a
                // tree that it was not written for.
                let rebased = rebase_fix(&self.dependencies.merger, step, &self.was, &self.tree)?;
                let is_carried = rebased.outcome.is_carried();
                if is_carried {
                    self.has_met_the_lost = true;
                    self.tree.apply(&rebased.merged.delta);
                }
                self.was.apply(&step.delta);
                self.merged_steps
                    .extend(step.delta.paths().map(|path| (path, position + 1)));
                Ok(is_carried)
            }
        }
    }

    /// The closest contact that a step has with any that is out.
    fn contact_with_the_lost(&self, position: usize) -> Option<Contact> {
        if self.trials == Trials::Each {
            return Some(Contact::Possible);
        }

        let Dependencies { stack, lines, .. } = self.dependencies;
        let mut closest = None;
        for (&earlier, &contact) in lines.contacts[position].iter().rev() {
            if self.is_kept[earlier] {
                continue;
            }
            // The shared lines may be those of the tests that stay.
            let has_left_tests = self.left_out.staying.is_some_and(|it| !it.tests.is_empty())
                && self.left_out.ids.contains(&stack.steps[earlier].fix.id);
            if contact == Contact::Certain && !has_left_tests {
                return Some(contact);
            }
            closest = Some(Contact::Possible);
        }
        closest
    }

    fn includes_a_lost_header(&self, position: usize) -> Result<bool> {
        if self.lost_headers.is_empty() {
            return Ok(false);
        }
        let Dependencies {
            stack, includes, ..
        } = self.dependencies;
        let new = includes[position].get_or_init(|| NewIncludes::of(&stack.steps[position].delta));
        Ok(new
            .as_ref()
            .map_err(Diagnostic::clone)?
            .has_any(&self.lost_headers))
    }

    /// Brings some files of the two trees up to the steps that are decided, with one merge for each
    /// run of a file's steps that stay.
    fn catch_up(&mut self, paths: impl IntoIterator<Item = &'a TreePath>) -> Result<()> {
        let Dependencies {
            stack,
            lines,
            merger,
            ..
        } = self.dependencies;
        if !self.has_trees {
            self.has_trees = true;
            self.was = stack.with_steps(self.first);
            self.tree = self.was.clone();
            if let Some(staying) = self.left_out.staying {
                self.tree.apply(staying.tests);
            }
        }

        let decided = self.is_kept.len();
        for path in paths {
            let merged_steps = self.merged_steps.insert(path, decided);
            let pending = merged_steps.unwrap_or(self.first)..decided;
            let mut changers = lines
                .files
                .get(path)
                .map_or(Vec::new(), |it| it.changers.clone());
            changers.retain(|position| pending.contains(position));

            for run in changers.chunk_by(|a, b| self.is_kept[*a] == self.is_kept[*b]) {
                let changes = run.iter().filter_map(|at| stack.steps[*at].delta.get(path));
                let delta: Delta = changes.cloned().collect();
                if self.is_kept[run[0]] {
                    let merged = merger.merge(&delta, &self.was, &self.tree)?;
                    self.has_missed_a_contact |= !merged.conflicts.is_empty();
                    self.tree.apply(&merged.delta);
                }
                self.was.apply(&delta);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::order::Order;
    use crate::patch::unified;
    use crate::stack::testing::fix_with_patch;
    use crate::tree::testing::seeded;
    use crate::tree::{Entry, Mode};

    /// At a line, how many lines go and how many come. Where neither, a fix undoes the one before.
    type Splice = (usize, usize, usize);

    /// A fix for each splice of one file, in which no two lines are the same.
    fn stack_of(splices: &[Splice]) -> Stack {
        let path = TreePath::new("f").unwrap();
        let file = |lines: &[String]| Entry::new(Mode::File, lines.concat());
        let mut lines: Vec<String> = (0..40).map(|line| format!("line {line}\n")).collect();
        let pin = Tree::new(vec![(path.clone(), file(&lines))]).unwrap();

        let mut tree = pin.clone();
        let mut earlier = lines[1..].to_vec();
        let mut fixes = Vec::new();
        for (id, &(at, removed, added)) in (1..).zip(splices) {
            let at = at % (lines.len() - removed);
            let new = (0..added).map(|line| format!("fix {id}, line {line}\n"));
            if removed + added == 0 {
                std::mem::swap(&mut lines, &mut earlier);
            } else {
                earlier.clone_from(&lines);
                lines.splice(at..at + removed, new);
            }
            let delta = Delta::from_iter([tree.change(&path, Some(file(&lines)))]);
            tree.apply(&delta);

            fixes.push(fix_with_patch(id, unified::write(&delta).unwrap()).unwrap());
        }
        Stack::new(pin, &[], &fixes, Order::default()).unwrap()
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn shared_lines_tell_what_merging_each_fix_would(
            splices in prop::collection::vec((0..40usize, 0..3usize, 0..3usize), 2..9)
        ) {
            let stack = stack_of(&splices);
            let dependencies = Dependencies::new(&stack).unwrap();
            let all_needs = dependencies.needs().unwrap();

            for id in 1..=splices.len() as FixId {
                let ids = &BTreeSet::from([id]);
                let left_out = LeftOutFixes { ids, staying: None };
                let merged = Reduction::new(&dependencies, left_out, Trials::Each);
                let merged = merged.finish().unwrap();

                let needs = &all_needs[&id];
                let alone = dependencies.lines.transplant(&stack, ids, needs, &stack.pin);
                if let Some(alone) = alone {
                    let mut by_merges = stack.pin.clone();
                    for id in needs.iter().chain(ids) {
                        let step = stack.step(*id).unwrap();
                        let was = stack.before(*id);
                        let rebased = rebase_fix(&Merger::default(), step, &was, &by_merges);
                        by_merges.apply(&rebased.unwrap().merged.delta);
                    }
                    prop_assert_eq!(alone.tree.digest(), by_merges.digest());
                }
                let no_paths = PathFilter::new(&["none".to_owned()]).unwrap();
                let reduced = dependencies.without_code(id, &Delta::default(), &no_paths).unwrap();
                prop_assert_eq!(&reduced.dependents, &merged.dependents);
                prop_assert_eq!(dependencies.dependents(id).unwrap(), merged.dependents);
                prop_assert_eq!(reduced.tree.digest(), merged.tree.digest());
            }
        }
    }
}
