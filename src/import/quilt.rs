//! Imports a quilt series.

use std::path::{Path, PathBuf};

use super::formats::patch_header::PatchHeader;
use super::formats::series::{self, SeriesEntry};
use super::importer::Importer;
use super::patch_paths::PatchPaths;
use crate::diagnostic::{self, Diagnostic};
use crate::evaluate::{Failure, Result};
use crate::limits;
use crate::patch::unified::{self, Patch, Strictness};
use crate::sys::fs;
use crate::text::line_end::LineEnd;
use crate::text::lines;
use crate::tree::{Delta, Tree, sha256};

/// Adds a record for each patch, and returns the tree that they must give.
pub fn import(importer: &mut Importer<'_>, folder: &Path) -> Result<Tree> {
    let series = find_series(folder)?;
    let bytes = fs::read_named(&series, limits::YAML_BYTES)?;
    let entries = series::parse(fs::shown(&series), &bytes)?;
    if entries.is_empty() {
        let warning = Diagnostic::finding("the series names no patch")
            .in_file(fs::relative(&importer.context.folder, &series))
            .help("list the patches in it, one on each line");
        importer.context.warn(warning);
    }

    let mut tree = importer.sound_stack(&importer.context.features)?.tree;
    for listed in &entries {
        let file = series.with_file_name("").join(listed.name.as_str());
        let delta = import_patch(importer, listed, &file, &tree)?;
        tree.apply(&delta);
    }
    Ok(tree)
}

fn find_series(folder: &Path) -> diagnostic::Result<PathBuf> {
    let inside =
        ["series", "debian/patches/series", "patches/series"].map(|name| folder.join(name));
    let mut candidates = [folder.to_owned()].into_iter().chain(inside);
    candidates.find(|path| path.is_file()).ok_or_else(|| {
        Diagnostic::invalid(format!("{} has no `series` file", fs::shown(folder)))
            .help("name the folder that holds the patches")
    })
}

/// Adds the record for one patch, and returns its change to the tree.
fn import_patch(
    importer: &mut Importer<'_>,
    listed: &SeriesEntry,
    file: &Path,
    tree: &Tree,
) -> Result<Delta> {
    let context = importer.context;
    let bytes = fs::read_named(file, limits::PATCH_BYTES)
        .map_err(|error| error.or_at(|| listed.place.clone()))?;
    let origin = format!("quilt:{}@{}", listed.name, sha256(&bytes).short());
    if importer.has_origin(&origin) {
        return Ok(Delta::default());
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
    let applied = patch.apply(tree, Strictness::Lax)?.map_err(|rejection| {
        let problems = rejection
            .problems
            .into_iter()
            .map(|problem| problem.diagnostic);
        Failure::new(problems.collect()).note("nothing was imported")
    })?;
    let delta = applied.delta;

    let header = PatchHeader::read(&patch.header);
    let file_name = file.file_name().unwrap_or_default().to_string_lossy();
    let stem = series::stem(&file_name);
    let mut record = header.into_record(stem, origin, &importer.context.features);
    let strictly = patch.apply(tree, Strictness::Strict);
    let stored = if delta.is_empty() {
        let message = format!(
            "{} changes nothing, and is kept as a record without a patch",
            listed.name
        );
        context.warn(Diagnostic::finding(message).at(listed.place.clone()));
        None
    } else if matches!(strictly, Ok(Ok(strict)) if strict.delta == delta) {
        record.strip = (strip != 1).then_some(strip);
        Some(bytes)
    } else {
        Some([LineEnd::Lf.convert(&patch.header), unified::write(&delta)?].concat())
    };

    let help = "imported as dpkg-source would apply it; the stored patch says exactly that";
    for warning in applied.warnings {
        context.warn(warning.help(help));
    }
    importer.add(
        importer.next_id(),
        series::without_number(stem),
        record,
        stored,
    )?;
    Ok(delta)
}
