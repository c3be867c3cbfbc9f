//! Tells this source's patches from the others in a folder that several sources share, and finds their
//! strip levels.

use std::path::Path;

use itertools::Itertools;

use super::formats::series::SeriesEntry;
use super::importer::Importer;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::engine::in_place::PatchList;
use crate::limits;
use crate::patch::unified::{Patch, Strictness};
use crate::source::releases::is_named_after;
use crate::sys::fs;
use crate::tree::Tree;

/// The strip levels that builds use, the commonest first.
const STRIP_LEVELS: [usize; 6] = [1, 0, 2, 3, 4, 5];

pub(super) struct OwnPatchSearch<'a> {
    pub importer: &'a Importer<'a>,
    pub home: &'a Path,
    /// The level that the user has given.
    pub strip: Option<usize>,
    pub list: Option<&'a PatchList>,
    /// The folder's patches that have a record.
    pub known: &'a [String],
    /// Whether the user has named the files, and so has chosen already.
    pub is_chosen: bool,
}

/// What the patches of one source have in common.
#[derive(Clone, PartialEq)]
struct PatchTarget {
    /// The package's folder before their names.
    package: String,
    /// The statement of the list that fetches the source.
    statement: Option<String>,
}

/// What speaks for a target being this source.
struct TargetEvidence {
    target: PatchTarget,
    /// The tree with those of its patches that apply.
    tree: Tree,
    /// A patch that only creates files applies to any source, and does not count here.
    applies: bool,
    creates: bool,
    is_named: bool,
    has_a_fix: bool,
}

impl OwnPatchSearch<'_> {
    /// The entries for this source, with their strip levels. If none seems to be, they are all, and the
    /// import says of each why it does not fit.
    pub fn run(&self, entries: Vec<SeriesEntry>, start: &Tree) -> Result<Vec<SeriesEntry>> {
        let mut read = Vec::new();
        let mut targets: Vec<TargetEvidence> = Vec::new();
        // A patch may change a file that an earlier one has created.
        let mut with_all = start.clone();
        let mut usual = 1;
        for mut entry in entries {
            let Some(patch) = self.parse(&mut entry, usual, &with_all)? else {
                read.push((entry, None));
                continue;
            };
            usual = entry.strip;
            apply(&patch, &mut with_all);

            let target = PatchTarget {
                package: package_of(&patch).to_owned(),
                statement: self
                    .list
                    .and_then(|it| it.statement_of(&entry.name))
                    .map(str::to_owned),
            };
            if targets.iter().all(|it| it.target != target) {
                targets.push(self.evidence_of(&target, start));
            }
            if let Some(evidence) = targets.iter_mut().find(|it| it.target == target)
                && apply(&patch, &mut evidence.tree)
            {
                evidence.creates |= only_creates(&patch);
                evidence.applies |= !only_creates(&patch);
            }
            read.push((entry, Some(target)));
        }

        let is_certain = |entry: &SeriesEntry| {
            self.is_chosen
                || self
                    .list
                    .is_some_and(|it| it.is_for_its_one_source(&entry.name))
        };
        if !read.iter().all(|(entry, _)| is_certain(entry))
            && let Some(own) = self.choose(&targets)?
        {
            let is_own = |(entry, target): &(SeriesEntry, Option<PatchTarget>)| {
                is_certain(entry) || target.as_ref().is_some_and(|it| it.goes_with(own))
            };
            let others = read
                .extract_if(.., |it| !is_own(it))
                .map(|(entry, _)| entry.name);
            self.warn_of(&others.collect_vec());
        }
        Ok(read.into_iter().map(|(entry, _)| entry).collect())
    }

    fn evidence_of(&self, target: &PatchTarget, start: &Tree) -> TargetEvidence {
        let statement = target.statement.as_deref();
        let mut words = statement
            .unwrap_or_default()
            .split(|c: char| c.is_whitespace() || "\"'".contains(c));
        let name = &self.importer.project.manifest.name;
        let is_listed_there =
            |known: &String| self.list.and_then(|it| it.statement_of(known)) == statement;
        TargetEvidence {
            target: target.clone(),
            tree: start.clone(),
            applies: false,
            creates: false,
            is_named: self.is_own_package(&target.package) || words.contains(name.as_str()),
            has_a_fix: statement.is_some() && self.known.iter().any(is_listed_there),
        }
    }

    /// The target with the strongest signs. Where two have as much for them, only the user can tell.
    fn choose<'t>(&self, targets: &'t [TargetEvidence]) -> Result<Option<&'t PatchTarget>> {
        let strength = |it: &&TargetEvidence| {
            let signs = usize::from(it.applies) + usize::from(it.is_named);
            (
                it.has_a_fix,
                signs,
                signs == 0 && it.creates,
                it.target.statement.is_some(),
            )
        };
        let likely = targets
            .iter()
            .filter(|it| it.has_a_fix || it.applies || it.is_named || it.creates);
        match likely.max_set_by_key(strength)[..] {
            [] => Ok(None),
            [only] => Ok(Some(&only.target)),
            _ => {
                let error = Diagnostic::invalid(
                    "these patches are for several sources, and more than one may be this one",
                );
                let help = "name this source's files in place of the folder";
                Err(error.in_file(fs::shown(self.home)).help(help))
            }
        }
    }

    fn warn_of(&self, others: &[String]) {
        if !others.is_empty() {
            let message = format!(
                "left out, as patches of another source: {}",
                listing(others)
            );
            let help = "if one is for this source, import that file alone";
            self.importer
                .context
                .warn(Diagnostic::finding(message).help(help));
        }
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
        // New files fit at any level, so there a patch that is named after its package tells which.
        let is_in_own_package = |patch: &Patch| {
            let package = package_of(patch).trim_end_matches('/');
            let name = package.rsplit('/').next().unwrap_or_default();
            self.is_own_package(package) && entry.name.contains(&format!("{name}+"))
        };
        let Some((level, patch)) = fitting.min_by_key(|(_, it)| !is_in_own_package(it)) else {
            parse(levels[0])?;
            entry.strip = levels[0];
            return Ok(None);
        };
        entry.strip = level;
        Ok(Some(patch))
    }

    fn is_own_package(&self, package: &str) -> bool {
        let name = package.trim_end_matches('/').rsplit('/').next();
        name == Some(&self.importer.project.manifest.name)
            || is_named_after(&self.importer.pins.source, package)
    }
}

impl PatchTarget {
    /// A patch that the list applies in a step of its own may be for any of its sources.
    fn goes_with(&self, own: &Self) -> bool {
        self.package == own.package && (self.statement.is_none() || self.statement == own.statement)
    }
}

/// Whether the patch fits.
fn apply(patch: &Patch, tree: &mut Tree) -> bool {
    let Ok(Ok(applied)) = patch.apply(tree, Strictness::Lax) else {
        return false;
    };
    tree.apply(&applied.delta);
    true
}

fn package_of(patch: &Patch) -> &str {
    patch.prefixes.as_ref().map_or("", |it| it.inner())
}

fn only_creates(patch: &Patch) -> bool {
    patch.file_parts().all(|it| it.creates())
}
