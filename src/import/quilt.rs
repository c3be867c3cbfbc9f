//! Imports a quilt series, or a folder of patches.

use std::path::{Path, PathBuf};

use super::formats::patch_header::PatchHeader;
use super::formats::series::{self, SeriesEntry};
use super::importer::Importer;
use super::importer::UNTESTED;
use super::patch_paths::PatchPaths;
use super::pick::patches_in;
use crate::diagnostic::Place;
use crate::diagnostic::{self, Diagnostic};
use crate::engine::rebase::{PickedFix, PickedFrom};
use crate::engine::records::draft::NewFix;
use crate::evaluate::Context;
use crate::evaluate::Result;
use crate::limits;
use crate::model::FixId;
use crate::model::in_place::InPlaceFolder;
use crate::patch::unified::{self, NamePrefixes, Patch, Strictness};
use crate::sys::fs;
use crate::text::lines;
use crate::tree::{Tree, sha256};

/// A fix for each patch that the project does not have yet.
pub fn picks(importer: &Importer<'_>, folder: &Path) -> Result<Vec<PickedFix>> {
    let (home, entries) = entries(importer.context, folder)?;
    of_entries(importer, &home, &entries, None)
}

/// The same for these patches of a folder. With `in_place`, the records name the files where they are.
pub(super) fn of_entries(
    importer: &Importer<'_>,
    home: &Path,
    entries: &[SeriesEntry],
    in_place: Option<&InPlaceFolder>,
) -> Result<Vec<PickedFix>> {
    let mut tree = importer.sound_stack(&importer.context.features)?.tree;
    let mut picks = Vec::new();
    let mut id = importer.next_id();
    for listed in entries {
        let file = home.join(listed.name.as_str());
        if let Some(picked) = pick(importer, id, listed, &file, in_place, &mut tree)? {
            picks.push(picked);
            id += 1;
        }
    }
    Ok(picks)
}

/// The folder of the patches, and those that its series lists. With no series, they are all.
pub(super) fn entries(
    context: &Context,
    folder: &Path,
) -> diagnostic::Result<(PathBuf, Vec<SeriesEntry>)> {
    let inside =
        ["series", "debian/patches/series", "patches/series"].map(|name| folder.join(name));
    let mut candidates = [folder.to_owned()].into_iter().chain(inside);
    if let Some(series) = candidates.find(|path| path.is_file()) {
        let bytes = fs::read_named(&series, limits::YAML_BYTES)?;
        let entries = series::parse(fs::shown(&series), &bytes)?;
        if entries.is_empty() {
            let warning = Diagnostic::finding("the series names no patch")
                .in_file(fs::relative(&context.folder, &series))
                .help("list the patches in it, one on each line");
            context.warn(warning);
        }
        return Ok((series.with_file_name(""), entries));
    }

    let mut entries = Vec::new();
    for file in patches_in(context, folder).unwrap_or_default() {
        entries.push(SeriesEntry {
            name: file
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            strip: 1,
            place: Place::at(fs::relative(&context.folder, &file), 1, 1),
        });
    }
    if entries.is_empty() {
        let message = format!("{} has no `series` file, and no patches", fs::shown(folder));
        return Err(Diagnostic::invalid(message).help("name the folder that holds the patches"));
    }
    Ok((folder.to_owned(), entries))
}

/// The fix for one patch, which is also applied to `tree` if it fits.
fn pick(
    importer: &Importer<'_>,
    id: FixId,
    listed: &SeriesEntry,
    file: &Path,
    in_place: Option<&InPlaceFolder>,
    tree: &mut Tree,
) -> Result<Option<PickedFix>> {
    let context = importer.context;
    let bytes = fs::read_named(file, limits::PATCH_BYTES)
        .map_err(|error| error.or_at(|| listed.place.clone()))?;
    let origin = format!("quilt:{}@{}", listed.name, sha256(&bytes).short());
    if in_place.is_none() && importer.has_origin(&origin) {
        return Ok(None);
    }

    let shown_name = fs::relative(&context.folder, file);
    let mut patch = if lines::is_blank(&bytes) {
        Patch::parse_even_empty(&shown_name, &bytes, listed.strip)?
    } else {
        Patch::parse(&shown_name, &bytes, listed.strip)?
    };
    let paths = PatchPaths {
        context,
        sources: importer.sources,
        pins: &importer.pins,
        tree,
    };
    let strip = listed.strip + paths.start(&patch, None, &listed.place)?.strip;
    if strip != listed.strip {
        patch = Patch::parse(&shown_name, &bytes, strip)?;
    }
    let header = PatchHeader::read(&patch.header);
    let file_name = file.file_name().unwrap_or_default().to_string_lossy();
    let stem = series::stem(&file_name);
    let mut record = header.into_record(stem, origin, &importer.context.features);
    let prefixes = patch.prefixes.as_ref().filter(|_| in_place.is_some());
    let rewritten = rewritten(context, listed, &patch, prefixes, tree)?;
    if rewritten.is_none() || prefixes.is_some() {
        record.strip = (strip != 1).then_some(strip);
    }

    let new = NewFix {
        id,
        name: series::without_number(stem),
        record,
        patch: rewritten.unwrap_or(bytes).into(),
        untested: UNTESTED,
    };
    let files = match in_place {
        Some(folder) => new.files_with_patch_at(folder.file(&listed.name))?,
        None => new.files(importer.project)?,
    };
    Ok(Some(PickedFix {
        files,
        from: PickedFrom::File {
            name: shown_name,
            lines_above: 0,
        },
        is_refresh: false,
        in_place: in_place.cloned(),
    }))
}

/// What to store of a patch that only a lax tool takes. Any other stays as it is, and is merged if it
/// does not fit.
fn rewritten(
    context: &Context,
    listed: &SeriesEntry,
    patch: &Patch,
    prefixes: Option<&NamePrefixes>,
    tree: &mut Tree,
) -> Result<Option<Vec<u8>>> {
    let Ok(applied) = patch.apply(tree, Strictness::Lax)? else {
        return Ok(None);
    };
    let delta = applied.delta;
    let is_exact = matches!(patch.apply(tree, Strictness::Strict), Ok(Ok(it)) if it.delta == delta);
    tree.apply(&delta);

    let help = "imported as dpkg-source would apply it; the stored patch says exactly that";
    for warning in applied.warnings {
        context.warn(warning.help(help));
    }
    if delta.is_empty() {
        let name = &listed.name;
        let message = format!("{name} changes nothing, and is kept as a record without a patch");
        context.warn(Diagnostic::finding(message).at(listed.place.clone()));
        return Ok(Some(Vec::new()));
    }
    if is_exact {
        return Ok(None);
    }
    let diff = unified::write(&delta)?;
    let diff = prefixes.map(|it| it.put_into(&diff)).unwrap_or(diff);
    Ok(Some(patch.text_around(&diff)))
}
