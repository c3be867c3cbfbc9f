//! Imports a quilt series.

use std::path::{Path, PathBuf};

use super::importer::{Importer, record_of};
use crate::diagnostic::{self, Diagnostic, Place};
use crate::evaluate::{Failure, Result};
use crate::limits;
use crate::model::patch_header::PatchHeader;
use crate::patch::unified::{self, Patch, Strictness};
use crate::sys::fs;
use crate::text::line_end::LineEnd;
use crate::text::{encoding, lines};
use crate::tree::{Delta, Tree, TreePath, sha256};

/// A line of the `series` file that names a patch.
struct Listed<'a> {
    name: &'a str,
    /// How many folders to strip from the patch's paths.
    strip: usize,
    place: Place,
}

/// Adds a record for each patch, and returns the tree that they must give.
pub(super) fn import(importer: &mut Importer<'_>, folder: &Path) -> Result<Tree> {
    let series = find_series(folder)?;
    let bytes = fs::read_named(&series, limits::YAML_BYTES)?;
    let text = encoding::prose(&encoding::without_bom("series", &bytes)?);

    let mut tree = importer.sound_stack(&importer.context.features)?.tree;
    for (number, line) in (1..).zip(text.lines()) {
        if let Some(listed) = Listed::parse(line, Place::at(series.display(), number, 1))? {
            let name =
                TreePath::new(listed.name).map_err(|error| error.at(listed.place.clone()))?;
            let file = series.with_file_name("").join(name.as_str());
            let delta = import_patch(importer, &listed, &file, &tree)?;
            tree.apply(&delta);
        }
    }
    Ok(tree)
}

fn find_series(folder: &Path) -> diagnostic::Result<PathBuf> {
    let inside =
        ["series", "debian/patches/series", "patches/series"].map(|name| folder.join(name));
    let mut candidates = [folder.to_owned()].into_iter().chain(inside);
    candidates.find(|path| path.is_file()).ok_or_else(|| {
        Diagnostic::invalid(format!("{} has no `series` file", folder.display()))
            .help("name the folder that holds the patches")
    })
}

/// Adds the record for one patch, and returns its change to the tree.
fn import_patch(
    importer: &mut Importer<'_>,
    listed: &Listed<'_>,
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
    let patch = if lines::is_blank(&bytes) {
        Patch::parse_even_empty(&shown_name, &bytes, listed.strip)?
    } else {
        Patch::parse(&shown_name, &bytes, listed.strip)?
    };
    let applied = patch.apply(tree, Strictness::Lax)?.map_err(|rejection| {
        let problems = rejection
            .problems
            .into_iter()
            .map(|problem| problem.diagnostic);
        Failure::new(problems.collect()).note("nothing was imported")
    })?;
    let delta = applied.delta;

    let header = PatchHeader::read(&patch.header);
    let mut record = record_of(header, listed.stem(), origin, &importer.context.features);
    let strictly = patch.apply(tree, Strictness::Strict);
    let stored = if delta.is_empty() {
        let message = format!(
            "{} changes nothing, and is kept as a record without a patch",
            listed.name
        );
        context.warn(Diagnostic::finding(message).at(listed.place.clone()));
        None
    } else if matches!(strictly, Ok(Ok(strict)) if strict.delta == delta) {
        record.strip = (listed.strip != 1).then_some(listed.strip);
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
        without_number(listed.stem()),
        record,
        stored,
    )?;
    Ok(delta)
}

/// A name without the `0001-` that `git format-patch` puts before it.
fn without_number(stem: &str) -> &str {
    match stem.split_once('-') {
        Some((number, rest)) if number.len() == 4 && number.parse::<u32>().is_ok() => rest,
        _ => stem,
    }
}

impl<'a> Listed<'a> {
    /// Returns None for a comment or an empty line.
    fn parse(line: &'a str, place: Place) -> diagnostic::Result<Option<Self>> {
        let mut words = line
            .split_whitespace()
            .take_while(|word| !word.starts_with('#'));
        let Some(name) = words.next() else {
            return Ok(None);
        };

        let mut strip = 1;
        while let Some(option) = words.next() {
            let level = match option.strip_prefix("-p") {
                Some("") => words.next(),
                level => level,
            };
            // For quilt, `-p ab` is level 1 with the prefixes a/ and b/.
            let level = level.map(|level| if level == "ab" { Ok(1) } else { level.parse() });
            let Some(Ok(level)) = level else {
                return Err(
                    Diagnostic::invalid(format!("the option `{option}` is not supported"))
                        .at(place)
                        .help("only -pN is: rewrite the patch so that it needs no other"),
                );
            };
            strip = level;
        }
        Ok(Some(Self { name, strip, place }))
    }

    /// The patch's name, without its folder and its extension.
    fn stem(&self) -> &'a str {
        let file_name = self.name.rsplit('/').next().unwrap_or(self.name);
        file_name
            .trim_end_matches(".patch")
            .trim_end_matches(".diff")
    }
}
