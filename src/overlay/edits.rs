//! Reads the edits that have been made in the overlays' copies, as changes to the tree.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::survey::WrongCopy;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::evaluate::Evaluator;
use crate::model::overlay::Overlay;
use crate::model::pins::Pins;
use crate::project::Project;
use crate::source::SourceTree;
use crate::stack::Stack;
use crate::text::line_end::{self, LineEnd};
use crate::text::lines;
use crate::tree::{Delta, Entry, Tree, TreePath};
use crate::worktree::ignore_rules::{NewCopy, ignored_copies};

/// The edited copies of the overlays with one set of features. One fix takes one such set.
pub struct BuildEdits {
    pub overlay: Overlay,
    pub stack: Stack,
    pub edits: Delta,
}

pub fn edits_by_build(
    evaluator: &Evaluator,
    project: &Project,
    pins: &Pins,
    edited: &[WrongCopy],
    added: &[TreePath],
) -> Result<Vec<BuildEdits>> {
    let mut builds = Vec::new();
    for overlay in edited
        .iter()
        .map(|copy| &copy.overlay)
        .unique_by(|it| it.features())
    {
        let stack = evaluator.sound_stack(project, pins, &overlay.features())?;
        let mut own: Vec<&WrongCopy> = edited
            .iter()
            .filter(|copy| copy.overlay.features() == overlay.features())
            .collect();
        let source = evaluator.sources.snapshot(&pins.source)?;
        let warning = leave_out_ignored(project, &source, &stack.tree, &mut own, added)?;
        evaluator.context.warnings.extend(warning);

        let edits = as_edits(own.into_iter(), &stack.tree)?;
        if !edits.is_empty() {
            let overlay = overlay.clone();
            builds.push(BuildEdits {
                overlay,
                stack,
                edits,
            });
        }
    }
    Ok(builds)
}

/// Whether `--add` names a copy: by its path in the tree, or from the project's root.
pub fn is_named(copy: &WrongCopy, named: &TreePath) -> bool {
    copy.overlay.tree_path(&copy.name).as_ref() == Ok(named) || copy.file() == named.as_str()
}

/// Drops the new copies that git would ignore, and returns a warning that names them.
fn leave_out_ignored(
    project: &Project,
    source: &SourceTree,
    tree: &Tree,
    copies: &mut Vec<&WrongCopy>,
    added: &[TreePath],
) -> Result<Option<Diagnostic>> {
    let mut copied = BTreeMap::new();
    let mut new_by_overlay: BTreeMap<&str, (&Overlay, Vec<NewCopy>)> = BTreeMap::new();
    for copy in copies.iter() {
        let path = copy.overlay.tree_path(&copy.name)?;
        copied.extend(copy.found.as_ref().map(|found| (path.clone(), found)));
        if tree.get(&path).is_none() && !added.iter().any(|named| is_named(copy, named)) {
            let name = copy.name.clone();
            let of_overlay = new_by_overlay.entry(&copy.overlay.dir);
            let (_, new) = of_overlay.or_insert((&copy.overlay, Vec::new()));
            new.push(NewCopy { name, path });
        }
    }

    let root = project.root();
    let in_tree = |path: &str| copied.get(path).copied().or_else(|| tree.get(path));
    let mut left_out = BTreeSet::new();
    for (overlay, new) in new_by_overlay.into_values() {
        let ignored = ignored_copies(root, &root.join(overlay.folder()), new, in_tree, source)?;
        left_out.extend(ignored.iter().map(|copy| overlay.file(&copy.name)));
    }
    if left_out.is_empty() {
        return Ok(None);
    }

    copies.retain(|copy| !left_out.contains(&copy.file()));
    let message = format!("left out, since git ignores them: {}", listing(left_out));
    Ok(Some(
        Diagnostic::finding(message).help("`--add FILE` takes one in"),
    ))
}

/// The change to the tree that the copies stand for.
fn as_edits<'d>(copies: impl Iterator<Item = &'d WrongCopy>, tree: &Tree) -> Result<Delta> {
    let mut changes = Vec::new();
    for copy in copies {
        let path = copy.overlay.tree_path(&copy.name)?;
        let mut edited = copy.found.clone();

        // An editor that converts the line ends has not changed every line.
        if let (Some(old), Some(new)) = (tree.get(&path), &edited) {
            let text = new.blob.bytes()?;
            if let Some(line_end) = LineEnd::uniform(&old.blob.bytes()?)
                && LineEnd::uniform(&text).is_some()
                && !lines::is_binary(&text)
            {
                edited = Some(Entry::new(
                    new.mode,
                    line_end.convert(&line_end::undo_crlf(&text)),
                ));
            }
        }
        changes.push(tree.change(&path, edited));
    }
    let edits = Delta::from_iter(changes);
    tree.check_room_for(&edits)?;
    Ok(edits)
}
