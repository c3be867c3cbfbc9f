//! Finds the strip level of each patch of a folder: the one at which its names fit the tree.

use std::path::Path;

use super::formats::series::SeriesEntry;
use super::source_name::PatchedPackage;
use crate::diagnostic::Result;
use crate::limits;
use crate::patch::unified::{Patch, Strictness};
use crate::sys::fs;
use crate::tree::Tree;

/// The strip levels that builds use, the commonest first.
const STRIP_LEVELS: [usize; 8] = [1, 0, 2, 3, 4, 5, 6, 7];

/// Gives each entry its level, unless the user has given one for all. Returns the names of the patches
/// that change no file of the tree at any.
pub(super) fn find(
    home: &Path,
    entries: &mut [SeriesEntry],
    given: Option<usize>,
    start: &Tree,
) -> Result<Vec<String>> {
    let mut strangers = Vec::new();
    // A patch may change a file that an earlier one has created.
    let mut tree = start.clone();
    let mut usual = 1;
    for entry in entries {
        let file = home.join(&entry.name);
        let bytes = fs::read_named(&file, limits::PATCH_BYTES)?;
        let parse = |strip: usize| Patch::parse(&fs::shown(&file), &bytes, strip);
        let levels = match given.or((entry.strip != 1).then_some(entry.strip)) {
            Some(given) => vec![given],
            None => [usual].into_iter().chain(STRIP_LEVELS).collect(),
        };

        let parsed = levels
            .iter()
            .filter_map(|level| Some((*level, parse(*level).ok()?)));
        let likeliest = parsed
            .min_by_key(|(_, it)| (!starts_in_its_package(it, &entry.name), !fits(it, &tree)));
        let (level, patch) = match likeliest {
            Some(found) => found,
            None => (levels[0], parse(levels[0])?),
        };
        entry.strip = level;
        if !fits(&patch, &tree) {
            strangers.push(entry.name.clone());
            continue;
        }
        usual = level;
        if let Ok(Ok(applied)) = patch.apply(&tree, Strictness::Lax) {
            tree.apply(&applied.delta);
        }
    }
    Ok(strangers)
}

fn fits(patch: &Patch, tree: &Tree) -> bool {
    patch.file_parts().all(|it| it.creates()) || patch.paths().any(|it| tree.get(it).is_some())
}

/// A patch that is named after its package tells its level. New files would fit at any.
fn starts_in_its_package(patch: &Patch, name: &str) -> bool {
    let dropped = patch.prefixes.as_ref().map_or("", |it| it.inner());
    let package = PatchedPackage::of(name).map(|it| it.name.replace('+', "/"));
    package.is_some_and(|it| dropped.ends_with(&format!("/{it}/")))
}
