//! The packages of earlier exports, and what people have done with them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::exported::{Exported, KeptPackage};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::FixId;
use crate::overlay::ledger;
use crate::project::Project;
use crate::sys::fs;
use crate::text::encoding;
use crate::text::fixed_regex;
use crate::tree::TreePath;
use crate::tree::content;

pub(super) const CHECKLIST: &str = "README.md";

/// A package that an earlier export has left in the folder.
pub(super) struct EarlierPackage {
    pub name: String,
    pub fixes: Vec<FixId>,
    pub files: Vec<TreePath>,
}

pub(super) fn read(project: &Project, folder: &Path) -> Result<Vec<EarlierPackage>> {
    let mut packages: BTreeMap<String, Vec<TreePath>> = BTreeMap::new();
    for file in ledger::published(folder, &project.manifest.name)? {
        if let Some((name, _)) = file.split_once('/') {
            packages.entry(name.to_owned()).or_default().push(file);
        }
    }
    let package = |(name, files): (String, Vec<TreePath>)| EarlierPackage {
        name,
        fixes: fixes_in(project, &files),
        files,
    };
    Ok(packages.into_iter().map(package).collect())
}

/// The new checklist, with the boxes that people have ticked in the folder's.
pub(super) fn with_ticks(checklist: &str, folder: &Path) -> Result<String> {
    let old = content(fs::read_entry(&folder.join(CHECKLIST))?.as_ref())?;
    let mut checklist = checklist.to_owned();
    for line in encoding::lossy(&old).lines() {
        let ticked = line.strip_prefix("- [x] ").or(line.strip_prefix("- [X] "));
        if let Some(name) = ticked.and_then(|rest| rest.split(' ').next()) {
            checklist = checklist.replace(&format!("- [ ] {name} "), &format!("- [x] {name} "));
        }
    }
    Ok(checklist)
}

/// Notes in `exported` which of these earlier packages stay. One goes if a new package has its name,
/// or if all its fixes have been exported anew.
///
/// Returns a warning for each that goes with a fix that no package has any more.
pub(super) fn keep(packages: Vec<EarlierPackage>, exported: &mut Exported) -> Vec<Diagnostic> {
    let exported_fixes = exported.packages.iter().flat_map(|package| &package.fixes);
    let exported_fixes: BTreeSet<FixId> = exported_fixes.copied().collect();

    let mut warnings = Vec::new();
    for EarlierPackage { name, fixes, files } in packages {
        let others: Vec<&FixId> = fixes
            .iter()
            .filter(|id| !exported_fixes.contains(id))
            .collect();

        if exported.packages.iter().any(|package| package.name == name) {
            if !others.is_empty() {
                let message = format!("package {name} no longer has fix {}", listing(&others));
                let help = "name those fixes too, with --group if they are to share a package";
                warnings.push(Diagnostic::finding(message).help(help));
            }
        } else if fixes.is_empty() || !others.is_empty() {
            exported.kept.push(KeptPackage { name, fixes });
            exported.kept_files.extend(files);
        }
    }
    warnings
}

/// The fixes of a package. Each has a patch that is named after it.
fn fixes_in(project: &Project, files: &[TreePath]) -> Vec<FixId> {
    static WITH_POSITION: LazyLock<Regex> = LazyLock::new(|| fixed_regex("^[0-9]+-([0-9]{4,}-.*)"));

    let patches: Vec<&str> = files
        .iter()
        .filter(|file| file.matches('/').count() == 1)
        .filter_map(|file| file.file_name().strip_suffix(".patch"))
        .collect();

    // Several patches may all have their position in front, as in `0002-0005-round-up.patch`.
    let without_positions: Option<Vec<&str>> = patches
        .iter()
        .map(|patch| Some(WITH_POSITION.captures(patch)?.get(1)?.as_str()))
        .collect();
    let stems = without_positions.filter(|stems| stems.len() > 1);

    let stems = stems.unwrap_or(patches).into_iter();
    let named = stems.filter_map(|stem| fix_named(project, stem));
    named.sorted().dedup().collect()
}

/// The fix that a patch is named after. It may have a new number or slug by now.
fn fix_named(project: &Project, stem: &str) -> Option<FixId> {
    let (number, slug) = stem.split_once('-').unwrap_or((stem, ""));
    let namesakes = project.fixes.iter().filter(|fix| fix.slug == slug);
    let fix = match namesakes.exactly_one() {
        Ok(fix) => fix,
        Err(_) => project.fix(number.parse().ok()?).ok()?,
    };
    Some(fix.id)
}
