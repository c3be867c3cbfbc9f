//! Warns of an overlay's files that seem to be meant for another folder of the tree.

use std::collections::BTreeMap;

use super::folders::OverlayFolder;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::text::diff::likeness;
use crate::tree::{Entry, Tree, TreePath};

/// The likeness, in percent, from which one of several files of the same name is the original.
const SAME_FILE: usize = 50;

/// One warning for each prefix that would put new files over those of their name.
pub(super) fn warnings(overlay: &OverlayFolder, tree: &Tree) -> Result<Vec<Diagnostic>> {
    let mut by_prefix: BTreeMap<Option<&str>, Vec<String>> = BTreeMap::new();
    for (path, copy) in &overlay.files {
        if tree.get(path).is_none()
            && let Some(name) = overlay.declared.name_of(path)
            && let Some(original) = namesake(path, name, copy, tree)?
            && !overlay.files.contains_key(original)
        {
            let pairs = by_prefix.entry(prefix_of(original, name)).or_default();
            pairs.push(format!("{path} (not on {original})"));
        }
    }

    let mut warnings = Vec::new();
    for (prefix, pairs) in by_prefix {
        let remedy = match prefix {
            Some("") => "take `prefix` off the overlay in the manifest".to_owned(),
            Some(prefix) => format!("give the overlay `prefix: {prefix}` under `overlays:`"),
            None => "move the file in the overlay".to_owned(),
        };
        let message = format!(
            "a copy lands where the source has nothing: {}",
            listing(pairs)
        );
        warnings.push(
            Diagnostic::finding(message)
                .in_file(&overlay.declared.dir)
                .help(format!(
                    "unless the file is new, run `fixstack undo`, {remedy}, and import again"
                )),
        );
    }
    Ok(warnings)
}

/// The file of the same name that a copy most likely stands for. `name` is the copy's path in its
/// overlay.
fn namesake<'a>(
    path: &TreePath,
    name: &str,
    copy: &Entry,
    tree: &'a Tree,
) -> Result<Option<&'a TreePath>> {
    let mut candidates = Vec::new();
    for (other, entry) in tree.iter() {
        if other.file_name() == path.file_name() {
            let score = likeness(&entry.blob.bytes()?, &copy.blob.bytes()?);
            candidates.push((prefix_of(other, name).is_some(), score, other));
        }
    }

    // Many folders have a `CMakeLists.txt`, and a new one is no sign of a mistake.
    let is_only = candidates.len() == 1;
    let best = candidates.into_iter().max();
    Ok(best
        .filter(|(fits_a_prefix, score, _)| is_only || *fits_a_prefix || *score >= SAME_FILE)
        .map(|(_, _, other)| other))
}

/// The prefix under which an overlay's file of this name would be that file of the tree.
fn prefix_of<'a>(path: &'a str, name: &str) -> Option<&'a str> {
    match path.strip_suffix(name)? {
        "" => Some(""),
        folder => folder.strip_suffix('/'),
    }
}
