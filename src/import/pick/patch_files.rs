//! Picks a patch file, each message of a mailbox, or the patches of a folder.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::git_log;
use super::offer::Offer;
use crate::diagnostic::{Diagnostic, Place, Result, listing};
use crate::engine::rebase::PickedFrom;
use crate::evaluate::Context;
use crate::import::formats::patch_header::PatchHeader;
use crate::import::formats::series::{self, SeriesEntry};
use crate::import::patch_paths::PatchPaths;
use crate::limits;
use crate::model::CommitId;
use crate::model::upstream::Status;
use crate::patch::unified::{self, Patch};
use crate::project::WORK;
use crate::source::{SourceView, Sources};
use crate::sys::fs;
use crate::text::{encoding, lines};
use crate::tree::{TreePath, sha256};

const EXTENSIONS: [&str; 4] = ["patch", "diff", "mbox", "eml"];

pub(super) fn has_patch_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS
        .iter()
        .any(|it| extension.eq_ignore_ascii_case(it))
}

#[derive(Clone, Copy)]
pub(super) struct PatchReader<'a> {
    pub context: &'a Context,
    pub sources: &'a Sources,
    pub view: &'a SourceView<'a>,
    pub paths: PatchPaths<'a>,
    /// How many folders to drop from the names in a diff.
    pub strip: usize,
}

impl PatchReader<'_> {
    pub fn standard_input(self) -> Result<Vec<Offer>> {
        let name = "standard input";
        let mut bytes = Vec::new();
        let read = std::io::stdin()
            .take(limits::PATCH_BYTES + 1)
            .read_to_end(&mut bytes);
        read.map_err(|error| fs::failed("read", Path::new(name), &error))?;
        if bytes.len() as u64 > limits::PATCH_BYTES {
            return Err(limits::too_large(name, limits::PATCH_BYTES));
        }
        self.messages(name, &bytes)
    }

    pub fn file(self, file: &Path) -> Result<Vec<Offer>> {
        let bytes = fs::read_named(file, limits::PATCH_BYTES)?;
        // `git format-patch` writes this beside the patches.
        if file.to_string_lossy().ends_with("0000-cover-letter.patch") {
            return Ok(Vec::new());
        }
        self.messages(&fs::way_to(&self.context.folder, file), &bytes)
    }

    /// The patches that the folder's `series` lists, or else all of them by name.
    pub fn folder(self, folder: &Path) -> Result<Vec<Offer>> {
        let series = folder.join("series");
        if series.is_file() {
            return self.series(&series);
        }

        let mut offers = Vec::new();
        for file in patches_in(self.context, folder)? {
            offers.extend(self.file(&file)?);
        }
        if offers.is_empty() {
            let error = Diagnostic::invalid(format!("{} has no patches", fs::shown(folder)));
            return Err(error.help(format!(
                "their names end in one of: {}",
                listing(EXTENSIONS)
            )));
        }
        Ok(offers)
    }

    fn series(self, series: &Path) -> Result<Vec<Offer>> {
        let bytes = fs::read_named(series, limits::YAML_BYTES)?;
        let mut offers = Vec::new();
        for SeriesEntry { name, strip, place } in series::parse(fs::shown(series), &bytes)? {
            let file = series.with_file_name("").join(name.as_str());
            let read = Self { strip, ..self }.file(&file);
            offers.extend(read.map_err(|error| error.or_at(|| place))?);
        }
        Ok(offers)
    }

    fn messages(self, name: &str, bytes: &[u8]) -> Result<Vec<Offer>> {
        // Read whole, a damaged file is refused at its own lines.
        Patch::parse(name, bytes, self.strip)?;
        let text = encoding::without_bom(name, bytes)?;
        git_log::refuse_several(name, &text)?;

        let mut offers = Vec::new();
        let mut lines_above = 0;
        for message in unified::split_mailbox(&text) {
            let patch = Patch::parse_even_empty(name, message, self.strip)?;
            let place = Place::at(name, lines_above + 1, 1);
            if patch.is_empty() {
                let warning = Diagnostic::finding("this message has no diff, and is not picked");
                self.context.warn(warning.at(place));
            } else {
                offers.push(self.offer(&place, message, &patch)?);
            }
            lines_above += lines::count_newlines(message);
        }
        Ok(offers)
    }

    fn offer(self, start: &Place, message: &[u8], patch: &Patch) -> Result<Offer> {
        let path = Path::new(&start.file);
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let origin = format!("patch:{file_name}@{}", sha256(message).short());
        let header = git_log::as_mail(&patch.header).unwrap_or(patch.header.to_vec());
        let mut record = PatchHeader::read(&header).into_record(
            series::without_number(series::stem(&file_name)),
            origin,
            &self.context.features,
        );

        // A mail names the commit that it was made from, which may be anyone's.
        let made_from = CommitId::of_mail(message);
        let commit = made_from
            .as_ref()
            .and_then(|id| self.sources.commit(id).ok());
        if record.upstream.status == Status::Unknown && made_from.is_some() {
            record.upstream.commit = made_from.map(|id| id.to_string());
            if commit.is_some() {
                record.upstream.status = Status::Backport;
            }
        }

        let paths = self.paths.start(patch, commit.as_ref(), start)?;
        record.strip = Some(self.strip + paths.strip).filter(|strip| *strip != 1);
        record.directory = paths.directory.map(|folder| folder.to_string());

        let lines_above = start.line.unwrap_or(1) - 1;
        Ok(Offer {
            label: match lines_above {
                0 => start.file.clone(),
                _ => format!("{}:{}", start.file, lines_above + 1),
            },
            record,
            patch: message.to_vec().into(),
            change: None,
            from: PickedFrom::File {
                name: start.file.clone(),
                lines_above,
            },
            commit: commit.map(|commit| commit.id),
        })
    }
}

/// The folder's own patches, with `2-x` before `10-y`. It warns of whatever else is there.
pub fn patches_in(context: &Context, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut names = fs::walk(folder, &|inner| [".git", WORK].contains(&inner))?;
    names.retain(|name| !name.file_name().starts_with('.'));
    let is_patch =
        |name: &TreePath| !name.contains('/') && has_patch_extension(Path::new(name.as_str()));
    let (mut patches, others): (Vec<_>, Vec<_>) = names.into_iter().partition(is_patch);

    if !others.is_empty() && !patches.is_empty() {
        let warning = Diagnostic::finding(format!("not picked: {}", listing(&others)));
        let warning = warning.in_file(fs::shown(folder));
        context.warn(warning.help("if one is a patch, name it"));
    }

    let number = |name: &str| {
        let digits = name.split(|c: char| !c.is_ascii_digit()).next();
        digits
            .and_then(|digits| digits.parse().ok())
            .unwrap_or(u64::MAX)
    };
    patches.sort_by_key(|name| (number(name), name.clone()));
    Ok(patches
        .iter()
        .map(|name| folder.join(name.as_str()))
        .collect())
}
