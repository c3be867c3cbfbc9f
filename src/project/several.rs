//! Finds the projects of a host that patches several dependencies.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::files::Files;
use super::layout::{MANIFESTS, WORK, has_manifest};
use crate::git::folder;
use crate::sys::fs;

/// Outside a repository the folder may be someone's home, so the search stops here.
const MOST_FOLDERS_DOWN: usize = 5;

/// The roots of the projects at and below a folder, in order. There are none in a work tree.
pub fn projects_in(start: &Path) -> Vec<PathBuf> {
    let is_in_work_folder = |path: &Path| path.iter().any(|name| name == WORK);
    if is_in_work_folder(start) {
        return Vec::new();
    }

    let mut roots = BTreeSet::from([start.to_owned()]);
    match folder::files_named(start, &MANIFESTS).filter(|files| !files.is_empty()) {
        Some(files) => roots.extend(
            files
                .iter()
                .flat_map(|it| start.join(it).parent().map(Path::to_owned)),
        ),
        None => search(start, MOST_FOLDERS_DOWN, &mut roots),
    }
    roots.retain(|root| has_manifest(root) && !is_in_work_folder(root));

    // A dependency may use fixstack itself, and its copy is no project of this host.
    let outputs = roots.iter().flat_map(|root| outputs_of(root)).collect_vec();
    roots.retain(|root| !outputs.iter().any(|output| root.starts_with(output)));
    roots.into_iter().collect()
}

fn search(folder: &Path, depth: usize, roots: &mut BTreeSet<PathBuf>) {
    for item in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_hidden = item.file_name().as_encoded_bytes().starts_with(b".");
        if is_hidden || !item.file_type().is_ok_and(|kind| kind.is_dir()) {
            continue;
        }
        if has_manifest(&item.path()) {
            roots.insert(item.path());
        }
        if depth > 1 {
            search(&item.path(), depth - 1, roots);
        }
    }
}

fn outputs_of(root: &Path) -> Vec<PathBuf> {
    let manifest = Files::new(root).sound_manifest();
    let outputs = manifest.iter().flat_map(|manifest| &manifest.outputs);
    outputs
        .map(|it| fs::absolute(&root.join(&it.dir)))
        .collect()
}
