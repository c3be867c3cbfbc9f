//! Imports patch files that a build reads with a strip level and an order of its own.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::formats::series::SeriesEntry;
use super::importer::Importer;
use super::own_patches::OwnPatchSearch;
use super::quilt;
use crate::diagnostic::{self, Diagnostic, Place, listing};
use crate::engine::in_place::{self, PatchList};
use crate::engine::rebase::PickedFix;
use crate::evaluate::Result;
use crate::model::in_place::{InPlaceFolder, is_patch_name};
use crate::model::scalars::Strings;
use crate::model::version;
use crate::project::Project;
use crate::sys::fs;
use crate::tree::PathFilter;

pub struct PatchFolderRequest<'a> {
    /// A folder, or some patches of one.
    pub paths: &'a [PathBuf],
    pub strip: Option<usize>,
    pub is_in_place: bool,
}

/// A fix for each patch of this source that the project does not have yet.
pub fn picks(importer: &Importer<'_>, request: &PatchFolderRequest<'_>) -> Result<Vec<PickedFix>> {
    let (home, mut entries) = named_entries(importer, request.paths)?;
    let release = importer.pins.source.release();
    let mut folder = InPlaceFolder {
        dir: fs::way_to(importer.project.root(), &home),
        names: Strings::default(),
        listed_in: None,
        vouched_for: Strings::default(),
        follows_version: release.is_some()
            && release == home.file_name().and_then(|it| version::guess(it.to_str()?)),
    };
    let is_whole_folder = matches!(request.paths, [path] if !importer.context.path(path).is_file());
    let known = recorded_names(importer.project, &folder);
    entries.retain(|entry| !known.contains(&entry.name));
    let with_known = |entries: &[SeriesEntry]| {
        let names = entries.iter().map(|it| &it.name);
        known.iter().chain(names).cloned().collect_vec()
    };
    let list = list_of(importer, &folder, &with_known(&entries))?.filter(|_| is_whole_folder);
    let mut declared = importer.project.manifest.in_place.iter();
    if let Some(declared) = declared.find(|it| is_whole_folder && it.file("") == folder.file("")) {
        keep_to_names(declared, list.as_ref(), &known, &mut entries)?;
    }
    if let Some(list) = &list {
        entries.sort_by_key(|entry| list.rank_of(&entry.name).unwrap_or(usize::MAX));
    }
    let search = OwnPatchSearch {
        importer,
        home: &home,
        strip: request.strip,
        list: list.as_ref(),
        known: &known,
        is_chosen: !is_whole_folder,
    };
    let stack = importer.sound_stack(&importer.context.features)?;
    let mut entries = search.run(entries, &stack.tree)?;
    if !request.is_in_place {
        return quilt::of_entries(importer, &home, &entries, None);
    }

    let own = with_known(&entries);
    let list = list_of(importer, &folder, &own)?;
    if let Some(list) = list.as_ref().filter(|_| is_whole_folder) {
        leave_out_unlisted(importer, list, &mut entries);
    }
    folder.listed_in = list.map(|list| list.file);
    // A build that has no list may find a source's patches by its name and version.
    let has_release = |name: &String| release.is_some_and(|it| name.contains(it));
    let is_numbered = |name: &String| name.starts_with(|c: char| c.is_ascii_digit());
    let goes_by_name =
        folder.listed_in.is_none() && own.iter().any(|it| has_release(it) && !is_numbered(it));
    folder.names = names(&home, &own, goes_by_name)?;
    quilt::of_entries(importer, &home, &entries, Some(&folder))
}

/// The names of the folder's patches that have a record.
fn recorded_names(project: &Project, folder: &InPlaceFolder) -> Vec<String> {
    let name_of = |file: String| {
        let name = file.strip_prefix(&folder.file(""))?;
        let is_below =
            project.manifest.in_place_folder(&file).is_some() && !name.starts_with("../");
        (!name.contains('/') || is_below).then(|| name.to_owned())
    };
    let files = project.fixes.iter().flat_map(|fix| fix.patch_files());
    files.filter_map(name_of).collect()
}

/// A later import takes the patches that `names` has, and those that the list has put with the known ones.
fn keep_to_names(
    declared: &InPlaceFolder,
    list: Option<&PatchList>,
    known: &[String],
    entries: &mut Vec<SeriesEntry>,
) -> diagnostic::Result<()> {
    let filter = PathFilter::new(&declared.names)?;
    let with_known = list.iter().cartesian_product(known);
    let with_known = with_known
        .flat_map(|(list, name)| list.beside(name))
        .collect_vec();
    entries.retain(|entry| filter.matches(&entry.name) || with_known.contains(&entry.name));
    Ok(())
}

fn named_entries(
    importer: &Importer<'_>,
    paths: &[PathBuf],
) -> diagnostic::Result<(PathBuf, Vec<SeriesEntry>)> {
    let context = importer.context;
    let paths = paths.iter().map(|path| context.path(path)).collect_vec();
    if let [folder] = &paths[..]
        && !folder.is_file()
    {
        return quilt::entries(context, folder);
    }

    let Ok(Some(home)) = paths.iter().map(|path| path.parent()).all_equal_value() else {
        let error = Diagnostic::invalid("these patches lie in different folders");
        return Err(error.help("import those of each folder in turn"));
    };
    let entries = paths.iter().map(|path| SeriesEntry {
        name: path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned(),
        strip: 1,
        place: Place::at(fs::relative(&context.folder, path), 1, 1),
    });
    Ok((home.to_owned(), entries.collect()))
}

/// The file of the host that names the most of these patches, and of several the nearest. One that names
/// only a few may be another source's, unless it leads to their folder.
fn list_of(
    importer: &Importer<'_>,
    folder: &InPlaceFolder,
    names: &[String],
) -> diagnostic::Result<Option<PatchList>> {
    let project = importer.project;
    let home = fs::absolute(&project.root().join(&folder.dir));
    let release = importer.pins.source.release();
    let nearness = |file: &str, listed: usize| {
        let way = fs::way_to(&home, &fs::absolute(&project.root().join(file)));
        // A file among the patches may only offer them to a list that is elsewhere.
        let is_among_them = !way.contains('/') && way != "series";
        // The recipes of several versions may lie side by side.
        let version = way.rsplit(['/', '_']).next().and_then(version::guess);
        let is_of_another = version
            .zip(release)
            .is_some_and(|(own, pinned)| own != pinned);
        (
            is_among_them,
            is_of_another,
            Reverse(listed),
            way.matches('/').count(),
        )
    };

    let files = names.iter().map(|it| folder.file(it)).collect_vec();
    let mentions = in_place::mentions(project, &files).into_iter();
    let mut lists = Vec::new();
    for file in mentions
        .map(|place| place.file)
        .unique()
        .filter(|it| may_be_list(it))
    {
        let Some(list) = PatchList::read(project, folder, &file)? else {
            continue;
        };
        let listed = names.iter().filter(|it| list.rank_of(it).is_some()).count();
        if listed * 2 > names.len() || names.iter().any(|it| list.finds(it)) {
            lists.push((nearness(&file, listed), list));
        }
    }
    Ok(lists.into_iter().min_by_key(|it| it.0).map(|it| it.1))
}

/// The build does not apply those, so the stack must not have them.
fn leave_out_unlisted(importer: &Importer<'_>, list: &PatchList, entries: &mut Vec<SeriesEntry>) {
    let unlisted = entries.extract_if(.., |it| list.rank_of(&it.name).is_none());
    let names = unlisted.map(|it| it.name).collect_vec();
    if !names.is_empty() {
        let message = format!("left out, since this list lacks them: {}", listing(names));
        let warning = Diagnostic::finding(message).in_file(&list.file);
        (importer.context).warn(warning.help("if the build applies one, import that file alone"));
    }
}

/// Whether a build could read patches' names from this file. Prose is no list.
fn may_be_list(file: &str) -> bool {
    let name = file.rsplit('/').next().unwrap_or_default();
    let is_prose = [".md", ".rst", ".adoc", ".html"]
        .iter()
        .any(|it| name.ends_with(it));
    let is_lock = name.ends_with(".lock") || name.contains("-lock.") || name.contains(".lock.");
    !is_prose && !name.starts_with('.') && !is_lock && !name.starts_with("CHANGE")
}

/// The globs that tell this source's patches from the folder's others. None are needed where it has
/// no others, unless the build finds its patches by how they are named.
fn names(home: &Path, own: &[String], goes_by_name: bool) -> diagnostic::Result<Strings> {
    let all = fs::walk(home, &|_| true)?;
    let is_other = |name: &&str| is_patch_name(name) && own.iter().all(|it| it != name);
    let others = all
        .iter()
        .map(|it| it.as_str())
        .filter(is_other)
        .collect_vec();
    if others.is_empty() && !goes_by_name {
        return Ok(Strings::default());
    }

    let start = |name: &String| {
        let start = name.split(|c: char| c.is_ascii_digit() || c == '.').next();
        let start = start.unwrap_or_default();
        // After a `+` comes the version, or a second `+` and a package inside this one.
        let next = if start.ends_with('+') { "[!+]" } else { "" };
        format!("{}{next}*", globset::escape(start))
    };
    let by_start = own.iter().map(start).unique().collect_vec();
    let filter = PathFilter::new(&by_start)?;
    if others.iter().any(|name| filter.matches(name)) {
        // A later patch is then taken for this source's, so that `check` asks about it.
        let excluded = others.iter().map(|it| format!("!{}", globset::escape(it)));
        return Ok(Strings(
            ["**".to_owned()].into_iter().chain(excluded).collect(),
        ));
    }
    Ok(Strings(by_start))
}
