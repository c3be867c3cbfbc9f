//! Finds the host's files that name a patch, such as a recipe or a `series`.

use std::path::Path;

use itertools::Itertools;

use super::list::{PatchList, may_be_list};
use super::recipe;
use crate::diagnostic::{Diagnostic, Place, listing};
use crate::git::{folder, ignore};
use crate::model::in_place::{InPlaceFolder, is_patch_name};
use crate::project::{FIXES, LOCAL_FIXES_MD, LOCK, MANIFEST, Project, WORK};
use crate::sys::fs;
use crate::tree::is_inside;

/// The places that have the name of one of these files of a folder, or a pattern that may take it, but for
/// those in any project's own files.
pub fn mentions(project: &Project, files: &[String]) -> Vec<Place> {
    let Some(first) = files.first() else {
        return Vec::new();
    };
    let root = fs::absolute(project.root());
    let path = fs::absolute(&root.join(first));
    let names: Vec<&str> = files
        .iter()
        .filter_map(|it| it.rsplit('/').next())
        .chain(["*.patch", "*.diff"])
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

/// A warning if the host still names a file that has gone.
pub(super) fn still_named(
    project: &Project,
    file: &str,
    new_name: Option<&String>,
) -> Option<Diagnostic> {
    let folder = project.manifest.in_place_folder(file)?;
    let name = folder.name_of(file)?;
    let is_ambiguous = has_namesake(project, file);
    let mut places = Vec::new();
    for (list, mentions) in lists_with(project, folder, &[file.to_owned()]) {
        let is_sure = !is_ambiguous || folder.listed_in.as_ref() == Some(&list.file);
        let means_it = |place: &Place| {
            list.mention_at(name, place)
                .is_some_and(|has_folder| has_folder || is_sure)
        };
        places.extend(mentions.into_iter().filter(means_it));
    }

    let (fate, help) = match new_name {
        Some(name) => (format!("is now {name}"), "write the new name there"),
        None => (
            "is gone".to_owned(),
            "take it out there; another source or version that needs it must get a copy of its own",
        ),
    };
    let message = format!("{file} {fate}, and is still named in {}", listing(&places));
    let warning = Diagnostic::finding(message).at(places.first()?.clone());
    Some(warning.help(help))
}

/// A warning for each of these rewritten files that another recipe or download applies too.
pub(super) fn shared(project: &Project, files: &[String]) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for folder in project
        .manifest
        .in_place
        .iter()
        .filter(|it| it.listed_in.is_some())
    {
        let names = files
            .iter()
            .filter_map(|it| folder.name_of(it))
            .collect_vec();
        let files = names.iter().map(|it| folder.file(it)).collect_vec();
        for (list, _) in lists_with(project, folder, &files) {
            let is_own = folder.listed_in.as_ref() == Some(&list.file);
            let is_other = |download: &&str| {
                folder
                    .dependency
                    .as_ref()
                    .map_or(!is_own, |own| own != download)
            };
            let is_shared = |name: &&&str| {
                let has_other = list.downloads_of(name).iter().any(is_other);
                list.finds(name) && (has_other || (!is_own && recipe::is_part(&list.file)))
            };
            let shared = names.iter().filter(is_shared).collect_vec();
            if !shared.is_empty() && may_be_list(&list.file) {
                let message = format!(
                    "another source or version here also takes what is rewritten: {}",
                    listing(shared)
                );
                let help = "if it needs the former patch, give it a copy of that from git";
                warnings.push(Diagnostic::finding(message).in_file(&list.file).help(help));
            }
        }
    }
    warnings
}

/// The files that name one of these, each read as a list, and the places in them.
fn lists_with(
    project: &Project,
    folder: &InPlaceFolder,
    files: &[String],
) -> Vec<(PatchList, Vec<Place>)> {
    let whole = InPlaceFolder {
        dependency: None,
        ..folder.clone()
    };
    let by_file = mentions(project, files)
        .into_iter()
        .chunk_by(|it| it.file.clone());
    let read = |file: &str| {
        let is_own = folder.listed_in.as_deref() == Some(file);
        PatchList::read(project, if is_own { folder } else { &whole }, file).ok()?
    };
    let lists = by_file.into_iter();
    lists
        .filter_map(|(file, places)| Some((read(&file)?, places.collect())))
        .collect()
}

/// Whether the host has another patch of this name, which a bare name may mean.
fn has_namesake(project: &Project, file: &str) -> bool {
    let root = fs::absolute(project.root());
    let Some(top) = ignore::host_top(&root) else {
        return false;
    };
    let name = globset::escape(file.rsplit('/').next().unwrap_or_default());
    let found = folder::files_named(top, &[&name]).into_iter().flatten();
    let mut ways = found.map(|it| fs::way_to(&root, &top.join(it)));
    ways.any(|it| it != file && !is_inside(&it, FIXES))
}
