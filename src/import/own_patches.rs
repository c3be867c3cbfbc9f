//! Tells this source's patches from the others in a folder that several sources share, and finds their
//! strip levels.

use std::collections::HashMap;
use std::path::Path;

use super::formats::series::SeriesEntry;
use super::importer::Importer;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::engine::in_place::PatchList;
use crate::limits;
use crate::patch::unified::{Patch, Strictness};
use crate::source::releases::is_named_after;
use crate::sys::fs;
use crate::tree::{Tree, is_inside};

/// The strip levels that builds use, the commonest first.
const STRIP_LEVELS: [usize; 5] = [1, 0, 2, 3, 4];

pub(super) struct OwnPatchSearch<'a> {
    pub importer: &'a Importer<'a>,
    pub home: &'a Path,
    /// The level that the user has given.
    pub strip: Option<usize>,
    pub list: Option<&'a PatchList>,
    /// The folder's patches that have a record.
    pub known: &'a [String],
}

/// What the patches of one source have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
struct PatchTarget {
    /// The package's folder before their names.
    package: String,
    /// The statement of the list that fetches the source.
    statement: Option<usize>,
}

/// How surely a patch is for this source, from the weakest sign to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ownership {
    /// It only creates files, as it could in any source.
    Creates,
    Applies,
    NamesTheSource,
    IsListedWithAFix,
}

impl OwnPatchSearch<'_> {
    /// The entries for this source, with their strip levels. If none seems to be, they are all, and the
    /// import says of each why it does not fit.
    pub fn run(&self, entries: Vec<SeriesEntry>, start: &Tree) -> Result<Vec<SeriesEntry>> {
        let mut read = Vec::new();
        let mut trees: HashMap<PatchTarget, Tree> = HashMap::new();
        let mut best: Option<(Ownership, PatchTarget)> = None;
        let mut usual = 1;
        for mut entry in entries {
            let tree = best.as_ref().and_then(|(_, it)| trees.get(it));
            let Some(patch) = self.parse(&mut entry, usual, tree.unwrap_or(start))? else {
                read.push((entry, None));
                continue;
            };
            usual = entry.strip;

            let target = PatchTarget {
                package: package_of(&patch).to_owned(),
                statement: self.statement_of(&entry.name),
            };
            let tree = trees.entry(target.clone()).or_insert_with(|| start.clone());
            if let Some(sign) = self.ownership(&patch, &target, tree)
                && best.as_ref().is_none_or(|(strongest, _)| sign > *strongest)
            {
                best = Some((sign, target.clone()));
            }
            read.push((entry, Some(target)));
        }

        let own = best.map(|(_, target)| target);
        let others: Vec<_> = read
            .extract_if(.., |(_, it)| own.is_some() && *it != own)
            .collect();
        if !others.is_empty() {
            let names = listing(others.iter().map(|(entry, _)| &entry.name));
            let warning =
                Diagnostic::finding(format!("left out, as patches of another source: {names}"));
            let help = "if one is for this source, import that file alone";
            self.importer.context.warn(warning.help(help));
        }
        Ok(read.into_iter().map(|(entry, _)| entry).collect())
    }

    /// Gives the entry the level at which its names fit the tree. There is no patch if none does.
    fn parse(&self, entry: &mut SeriesEntry, usual: usize, tree: &Tree) -> Result<Option<Patch>> {
        let file = self.home.join(&entry.name);
        let bytes = fs::read_named(&file, limits::PATCH_BYTES)?;
        let parse = |strip: usize| Patch::parse(&fs::shown(&file), &bytes, strip);
        let levels = match self.strip.or((entry.strip != 1).then_some(entry.strip)) {
            Some(given) => vec![given],
            None => [usual].into_iter().chain(STRIP_LEVELS).collect(),
        };

        let parsed = levels
            .iter()
            .filter_map(|level| Some((*level, parse(*level).ok()?)));
        let fitting = parsed
            .filter(|(_, it)| only_creates(it) || it.paths().any(|path| tree.get(path).is_some()));
        // New files fit at any level, so there the source's own name in their paths decides.
        let is_in_own_package = |patch: &Patch| {
            let outer = package_of(patch).trim_end_matches('/').split_once('/');
            self.is_own_package(package_of(patch))
                && outer
                    .is_some_and(|(outer, _)| !tree.iter().any(|(path, _)| is_inside(path, outer)))
        };
        let Some((level, patch)) = fitting.min_by_key(|(_, it)| !is_in_own_package(it)) else {
            parse(levels[0])?;
            entry.strip = levels[0];
            return Ok(None);
        };
        entry.strip = level;
        Ok(Some(patch))
    }

    /// Applies the patch to the tree, if it fits.
    fn ownership(&self, patch: &Patch, target: &PatchTarget, tree: &mut Tree) -> Option<Ownership> {
        let applied = patch
            .apply(tree, Strictness::Lax)
            .ok()
            .and_then(|it| it.ok());
        if let Some(applied) = &applied {
            tree.apply(&applied.delta);
        }
        let is_listed_with = |name: &String| self.statement_of(name) == target.statement;
        if target.statement.is_some() && self.known.iter().any(is_listed_with) {
            Some(Ownership::IsListedWithAFix)
        } else if self.is_own_package(&target.package) {
            Some(Ownership::NamesTheSource)
        } else if only_creates(patch) {
            applied.and(Some(Ownership::Creates))
        } else {
            applied.and(Some(Ownership::Applies))
        }
    }

    fn is_own_package(&self, package: &str) -> bool {
        let name = package.trim_end_matches('/').rsplit('/').next();
        name == Some(&self.importer.project.manifest.name)
            || is_named_after(&self.importer.pins.source, package)
    }

    fn statement_of(&self, name: &str) -> Option<usize> {
        self.list?.statement_of(name)
    }
}

fn package_of(patch: &Patch) -> &str {
    patch.prefixes.as_ref().map_or("", |it| it.inner())
}

fn only_creates(patch: &Patch) -> bool {
    patch.file_parts().all(|it| it.creates())
}
