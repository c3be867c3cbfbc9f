//! Imports patch files that a build reads with a strip level and an order of its own.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::formats::series::SeriesEntry;
use super::importer::Importer;
use super::own_patches::OwnPatchSearch;
use super::{own_list, quilt, strip_levels};
use crate::diagnostic::{self, Diagnostic, Place, listing};
use crate::engine::in_place::PatchList;
use crate::engine::rebase::PickedFix;
use crate::evaluate::Result;
use crate::model::in_place::InPlaceFolder;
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
    let project = importer.project;
    let is_chosen = !matches!(request.paths, [path] if !importer.context.path(path).is_file());
    let mut folder = plain_folder(importer, &home);
    let known = recorded_names(project, &folder);
    entries.retain(|entry| !known.contains(&entry.name));

    let mut declared = project.manifest.in_place.iter();
    let declared = declared.find(|it| it.file("") == folder.file(""));
    let list = match declared {
        Some(declared) => {
            folder = declared.clone();
            PatchList::declared(project, declared)?
        }
        None => {
            let names = entries.iter().map(|it| it.name.clone()).collect_vec();
            own_list::find(importer, &folder, &names, is_chosen)?
        }
    };
    if let Some(list) = &list {
        entries.sort_by_cached_key(|entry| list.rank_of(&entry.name).unwrap_or(usize::MAX));
    }
    let search = OwnPatchSearch {
        importer,
        folder: &folder,
        home: &home,
        list: list.as_ref(),
        known: &known,
    };
    if !is_chosen {
        let filter = PathFilter::new(&folder.names)?;
        entries.retain(|entry| filter.matches(&entry.name));
        if let Some(list) = &list {
            leave_out_unlisted(importer, list, &mut entries);
        }
        search.leave_out_others(&mut entries)?;
    }

    search.refuse_several_packages(&entries)?;

    let stack = importer.sound_stack(&importer.context.features)?;
    let strangers = strip_levels::find(&home, &mut entries, request.strip, &stack.tree)?;
    if !is_chosen {
        search.ask_about(&strangers)?;
    }
    if !request.is_in_place {
        return quilt::of_entries(importer, &home, &entries, None);
    }

    let folder = InPlaceFolder {
        names: match declared {
            Some(_) => search.later_names(&entries)?,
            None => search.first_names(&entries)?,
        },
        listed_in: list.as_ref().map(|it| it.file.clone()),
        dependency: list.as_ref().and_then(|it| it.dependency.clone()),
        ..folder.clone()
    };
    quilt::of_entries(importer, &home, &entries, Some(&folder))
}

/// The folder as the manifest would have it, if a build took all its patches by name.
fn plain_folder(importer: &Importer<'_>, home: &Path) -> InPlaceFolder {
    let release = importer.pins.source.release();
    InPlaceFolder {
        dir: fs::way_to(importer.project.root(), home),
        names: Strings::default(),
        listed_in: None,
        dependency: None,
        vouched_for: Strings::default(),
        follows_version: release.is_some()
            && release == home.file_name().and_then(|it| version::guess(it.to_str()?)),
    }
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

/// The build does not apply those, so the stack must not have them.
fn leave_out_unlisted(importer: &Importer<'_>, list: &PatchList, entries: &mut Vec<SeriesEntry>) {
    let unlisted = entries.extract_if(.., |it| list.rank_of(&it.name).is_none());
    let with_taker = |entry: SeriesEntry| match list.downloads_of(&entry.name).first() {
        Some(taker) => format!("{} (for `{taker}`)", entry.name),
        None => entry.name,
    };
    let names = unlisted.map(with_taker).collect_vec();
    if !names.is_empty() {
        let lister = match &list.dependency {
            Some(name) => format!("`{name}` in this list"),
            None => "this list".to_owned(),
        };
        let message = format!("left out, since {lister} lacks them: {}", listing(names));
        let warning = Diagnostic::finding(message).in_file(&list.file);
        (importer.context).warn(warning.help("if the build applies one, import that file alone"));
    }
}
