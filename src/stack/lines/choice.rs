//! The files of a stack with only some of its fixes, where no merge is needed to tell them.

use std::collections::BTreeSet;

use super::shared_lines::SharedLines;
use crate::model::FixId;
use crate::model::fix::Part;
use crate::stack::applied::Stack;
use crate::stack::carry::rebase_fix::may_meet_a_renamed_folder;
use crate::tree::{Delta, Entry, Tree, TreePath};

/// Some fixes on a tree of their own.
pub struct Transplant {
    /// The tree with the fixes, and with what they need.
    pub tree: Tree,
    /// What each of the fixes does there.
    pub deltas: Vec<Delta>,
}

impl SharedLines {
    /// Puts some fixes and their needs onto a tree that has their files as the stack's base has.
    /// None if that takes a merge.
    pub fn transplant(
        &self,
        stack: &Stack,
        fixes: &BTreeSet<FixId>,
        needs: &BTreeSet<FixId>,
        onto: &Tree,
    ) -> Option<Transplant> {
        let mut is_chosen = vec![false; stack.steps.len()];
        let mut first_out = None;
        let mut behind = BTreeSet::new();
        let mut tree = onto.clone();
        let mut deltas = Vec::new();

        for (position, step) in stack.steps.iter().enumerate() {
            let is_asked_for = fixes.contains(&step.fix.id);
            if !is_asked_for && !needs.contains(&step.fix.id) {
                first_out.get_or_insert(position);
                continue;
            }
            let has_base = |path: &TreePath| onto.get(path) == stack.base.get(path);
            let mut met = self.contacts[position].range(first_out.unwrap_or(position)..);
            let is_plain = matches!(step.fix.parts[..], [Part::Diff { .. }])
                && met.all(|(earlier, _)| is_chosen[*earlier])
                && step.delta.paths().all(has_base)
                && !may_meet_a_renamed_folder(&step.delta, &stack.base, onto);
            if !is_plain {
                return None;
            }

            if is_asked_for {
                let paths = std::mem::take(&mut behind);
                tree.apply(&self.change_to(stack, &tree, paths, |at, _| is_chosen[at])?);
            }
            is_chosen[position] = true;
            if is_asked_for {
                let delta = self.change_to(stack, &tree, step.delta.paths(), |at, _| is_chosen[at]);
                let delta = delta.filter(|delta| !delta.is_empty())?;
                tree.apply(&delta);
                deltas.push(delta);
            } else {
                behind.extend(step.delta.paths());
            }
        }

        tree.apply(&self.change_to(stack, &tree, behind, |at, _| is_chosen[at])?);
        Some(Transplant { tree, deltas })
    }

    /// The change that gives these files of `tree` what the chosen steps do to them, and no more.
    /// No chosen step may meet an earlier one that is not.
    pub(super) fn change_to<'a>(
        &self,
        stack: &Stack,
        tree: &Tree,
        paths: impl IntoIterator<Item = &'a TreePath>,
        is_chosen: impl Fn(usize, &TreePath) -> bool,
    ) -> Option<Delta> {
        let mut changes = Vec::new();
        for path in paths {
            let file = &self.files[path];
            let is_chosen = |position: usize| is_chosen(position, path);
            let first_out = file.changers.iter().position(|at| !is_chosen(*at));
            let (first, rest) = file
                .changers
                .split_at(first_out.unwrap_or(file.changers.len()));

            let mut entry = match first.last() {
                Some(last) => stack.steps[*last].delta.get(path)?.after.clone(),
                None => stack.base.get(path).cloned(),
            };
            if rest.iter().any(|at| is_chosen(*at)) {
                if first.len() < file.unwoven {
                    return None;
                }
                entry = Some(Entry::new(entry?.mode, file.weave.text(is_chosen)));
            }
            changes.push(tree.change(path, entry));
        }

        let delta = changes.into_iter().collect();
        tree.check_room_for(&delta).is_ok().then_some(delta)
    }
}
