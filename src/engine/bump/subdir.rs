//! Tells a folder that upstream has moved from a wider or narrower tree, when `subdir` has changed.

use crate::diagnostic::{Diagnostic, Result};
use crate::model::pins::{LayerPin, Pins};
use crate::project::MANIFEST;
use crate::source::Sources;
use crate::tree::TreePath;

/// Refuses a change that would put fixes on other files, and notes in the new pins where the layers
/// still have a folder that has moved.
pub(super) fn follow(
    sources: &Sources,
    old: &Pins,
    new: &mut Pins,
    is_without_old_pin: bool,
) -> Result<()> {
    let [from, to] = [&old.source, &new.source];
    if from.shape.subdir == to.shape.subdir {
        return Ok(());
    }

    let has_new_pin = from.pin != to.pin;
    let is_move = has_new_pin
        && (!sources.has_folder_of(to, &from.shape)?
            || (!is_without_old_pin && !sources.has_folder_of(from, &to.shape)?));
    if !is_move
        && from.shape.is_wider_or_narrower_than(&to.shape)
        && (has_new_pin || is_without_old_pin)
    {
        let message = "one bump cannot both move the pin and widen or narrow `subdir`";
        return Err(Diagnostic::finding(message).in_file(MANIFEST).help(
            "put the old `subdir` back, and run this bump; then change `subdir`, and run \
             `fixstack bump`",
        ));
    }

    let mut former = Vec::new();
    if is_move {
        for layer in &new.layers {
            former.extend(former_folders(sources, old, new, layer)?);
        }
    }
    former.sort();
    former.dedup();
    new.source.shape.former_subdirs = former;
    Ok(())
}

/// The folders that are the tree in those of a layer's commits which come from before the move.
fn former_folders(
    sources: &Sources,
    old: &Pins,
    new: &Pins,
    layer: &LayerPin,
) -> Result<Vec<TreePath>> {
    let view = sources.view(old);
    let shape = &new.source.shape;
    let is_nested = shape.is_wider_or_narrower_than(&old.source.shape);
    let is_as_before = old
        .layer(&layer.name)
        .is_some_and(|it| it.base == layer.base);

    let mut folders = Vec::new();
    for commit in [&layer.base, &layer.commit] {
        let has_new = view.has_path(&layer.git, commit, &shape.prefix())?;
        let prefix = view.prefix_in(Some(commit))?;
        if prefix == shape.prefix() || !view.has_path(&layer.git, commit, &prefix)? {
            continue;
        }

        // Of a base that has both folders, the wrong one would be read.
        let has_both = has_new && is_as_before && !is_nested && *commit == layer.base;
        if has_both || (!has_new && prefix.is_empty()) {
            let message = format!("layer {} cannot follow the folder's move", layer.name);
            return Err(Diagnostic::finding(message).in_file(MANIFEST).help(
                "merge upstream's move into the fork, give that commit as the layer's `rev`, and \
                 run this bump again",
            ));
        }
        if !has_new {
            folders.push(TreePath::new(prefix.trim_end_matches('/'))?);
        }
    }
    Ok(folders)
}
