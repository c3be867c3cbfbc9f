//! Finds the host's files that name a patch, such as a recipe or a `series`.

use std::path::Path;

use crate::diagnostic::Place;
use crate::git::{folder, ignore};
use crate::model::in_place::is_patch_name;
use crate::project::{FIXES, LOCAL_FIXES_MD, LOCK, MANIFEST, Project, WORK};
use crate::sys::fs;
use crate::tree::is_inside;

/// The places that have the name of one of these files of a folder, but for those in any project's own files.
pub fn mentions(project: &Project, files: &[String]) -> Vec<Place> {
    let Some(first) = files.first() else {
        return Vec::new();
    };
    let root = fs::absolute(project.root());
    let path = fs::absolute(&root.join(first));
    let names: Vec<&str> = files
        .iter()
        .filter_map(|it| it.rsplit('/').next())
        .collect();

    // Without a repository, the host is what holds both the project and the patch.
    let top = ignore::host_top(&root);
    let common = root.ancestors().find(|it| path.starts_with(it));
    let start = top.or(common).unwrap_or(Path::new(&root));

    let mut places = Vec::new();
    for (found, line) in folder::places_with(start, &names, top.is_some()) {
        let way = fs::way_to(&root, &start.join(found));
        let name = way.rsplit('/').next().unwrap_or_default();
        let is_record = Path::new(&way)
            .parent()
            .is_some_and(|it| it.ends_with(FIXES));
        let is_own = [LOCK, LOCAL_FIXES_MD, MANIFEST, &project.document.file].contains(&name)
            || is_record
            || is_inside(&way, FIXES)
            || is_inside(&way, WORK);
        if !is_own && !is_patch_name(&way) {
            places.push(Place::at(way, line, 1));
        }
    }
    places
}
