//! The packages of earlier exports, which an export of named fixes leaves in the folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use itertools::Itertools;

use super::exported::{Exported, KeptPackage};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::FixId;
use crate::project::Project;
use crate::tree::TreePath;
use crate::worktree::ledger;

/// Notes in `exported` the earlier packages in `folder` that stay. One goes if a new package has
/// its name, or if all its fixes have been exported anew.
///
/// Returns a warning for each that goes with a fix that no package has any more.
pub(super) fn keep(
    project: &Project,
    folder: &Path,
    exported: &mut Exported,
) -> Result<Vec<Diagnostic>> {
    let mut packages: BTreeMap<String, Vec<TreePath>> = BTreeMap::new();
    for file in ledger::published(folder, &project.manifest.name)? {
        if let Some((name, _)) = file.split_once('/') {
            packages.entry(name.to_owned()).or_default().push(file);
        }
    }
    let exported_fixes = exported.packages.iter().flat_map(|package| &package.fixes);
    let exported_fixes: BTreeSet<FixId> = exported_fixes.copied().collect();

    let mut warnings = Vec::new();
    for (name, files) in packages {
        let fixes = fixes_in(project, &name, &files);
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
    Ok(warnings)
}

/// The fixes of a package. It is named after the first, and each has a patch that is named after it.
fn fixes_in(project: &Project, name: &str, files: &[TreePath]) -> Vec<FixId> {
    let patches = files
        .iter()
        .filter_map(|file| file.file_name().strip_suffix(".patch"))
        .collect_vec();

    // The patches may all have their position in front, as in `0002-0005-round-up.patch`.
    let has_positions = !patches.contains(&name);
    let stems = patches.iter().map(|patch| match patch.split_once('-') {
        Some((_, stem)) if has_positions => stem,
        _ => patch,
    });
    let named = stems
        .chain([name])
        .filter_map(|stem| fix_named(project, stem));
    named.sorted().dedup().collect()
}

/// The fix that a package or a patch is named after. It may have a new number or slug by now.
fn fix_named(project: &Project, stem: &str) -> Option<FixId> {
    let (number, slug) = stem.split_once('-').unwrap_or((stem, ""));
    let namesakes = project.fixes.iter().filter(|fix| fix.slug == slug);
    let fix = match namesakes.exactly_one() {
        Ok(fix) => fix,
        Err(_) => project.fix(number.parse().ok()?).ok()?,
    };
    Some(fix.id)
}
