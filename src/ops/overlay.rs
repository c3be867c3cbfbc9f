//! `overlay`: each file that differs from the pin, whole, for a host build that copies files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::report::Report;
use super::workspace::{Settings, Workspace};
use crate::diagnostic::{Diagnostic, Result, count, listing};
use crate::model::evidence;
use crate::project::{FIXES, HOST, LOCK, MANIFEST, PAGE, Project, WORK};
use crate::sys::fs;
use crate::tree::{Entry, TreePath, join};
use crate::worktree::ledger::{self, LEDGER};

#[derive(clap::Args)]
pub struct Options {
    /// The overlay's folder
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Write nothing, and fail on any byte there that no record explains
    #[arg(long)]
    pub check: bool,
    /// Overwrite files that fixstack did not write, keeping a copy of each in .fixstack/rescued
    #[arg(long, conflicts_with = "check")]
    pub force: bool,
}

/// Whether a file at the top of an overlay is about it, and not part of it.
pub(super) fn is_beside(path: &str) -> bool {
    [
        "UPSTREAM",
        "README.md",
        "CORE_RESIDUAL.diff",
        PAGE,
        LEDGER,
        MANIFEST,
        LOCK,
        HOST,
        evidence::FILE,
    ]
    .contains(&path)
        || path.ends_with(".DS_Store")
}

/// The overlay's own files. It may share its folder with the project, or with the project's patches.
pub(super) fn read_overlay(project: &Project, folder: &Path) -> Result<BTreeMap<TreePath, Entry>> {
    let named = project.fixes.iter().flat_map(|fix| {
        let tests = fix
            .record
            .tests
            .iter()
            .flat_map(|test| test.own_files().cloned());
        fix.patch_files()
            .into_iter()
            .map(|file| file.to_string())
            .chain(tests)
    });
    let ours: BTreeSet<PathBuf> = named
        .chain([FIXES, WORK, "templates", ".gitignore", ".gitattributes"].map(str::to_owned))
        .map(|name| project.root().join(name))
        .collect();
    let files = fs::walk(folder, &|inner| ours.contains(&folder.join(inner)))?
        .into_iter()
        .filter(|path| !is_beside(path) && !ours.contains(&folder.join(path.as_str())));
    files
        .filter_map(|path| {
            fs::read_entry(&folder.join(path.as_str()))
                .transpose()
                .map(|entry| Ok((path, entry?)))
        })
        .collect()
}

pub fn overlay(settings: &Settings<'_>, options: &Options, report: &mut Report) -> Result<()> {
    let workspace = if options.check {
        Workspace::to_read(settings, report)?
    } else {
        Workspace::to_write(settings, report)?
    };
    let (computed, folder) = (workspace.compute(report)?, settings.path(&options.out));
    if folder.starts_with(workspace.work().join("tree")) {
        return Err(
            Diagnostic::invalid("the overlay cannot lie in the work tree")
                .help("name a folder of its own"),
        );
    }
    workspace.create_missing_lock(&computed.lock, report)?;
    let delta = computed.stack.pin.diff(&computed.stack.tree);
    let wanted: BTreeMap<TreePath, Entry> = delta
        .iter()
        .filter(|change| !is_beside(&change.path))
        .filter_map(|change| Some((change.path.clone(), change.after.clone()?)))
        .collect();
    let (deleted, reserved): (Vec<_>, Vec<_>) = delta
        .iter()
        .filter(|change| !wanted.contains_key(&change.path))
        .partition(|change| change.after.is_none());
    if !deleted.is_empty() {
        let finding = Diagnostic::finding(format!(
            "a deletion cannot be expressed as a copy: {}",
            listing(deleted.iter().map(|change| &change.path))
        ));
        report.errors.push(finding.help("a build from this overlay would keep the file: empty it in the fix instead, or build from `fixstack apply --out`"));
    }
    if !reserved.is_empty() {
        let warning = Diagnostic::finding(format!(
            "left out, since an overlay keeps these names for itself: {}",
            listing(reserved.iter().map(|change| &change.path))
        ));
        report.warnings.push(warning);
    }
    if !options.check {
        report.add_sync(ledger::publish(
            &folder,
            &wanted,
            options.force.then(|| workspace.work()).as_deref(),
        )?);
    }
    let found = read_overlay(&workspace.project, &folder)?;
    for (path, found, wanted) in
        join(found.iter(), wanted.iter()).filter(|(_, found, wanted)| found != wanted)
    {
        let (problem, help) = match (found, wanted) {
            (None, _) => (
                "is missing from the overlay",
                "run `fixstack overlay --out DIR`",
            ),
            (_, None) => (
                "is in the overlay, and no layer or fix changes it",
                "delete it, or add it in the tree and run `fixstack capture`",
            ),
            _ => (
                "is not what the records give",
                "make the change in the tree and run `fixstack capture`; then write the overlay again",
            ),
        };
        let finding = Diagnostic::finding(format!("{path} {problem}"))
            .in_file(fs::relative(workspace.root(), &folder.join(path.as_str())))
            .help(help);
        if options.check {
            &mut report.errors
        } else {
            &mut report.warnings
        }
        .push(finding);
    }
    if report.errors.is_empty() {
        report.say(format!(
            "the overlay has {}, as the records give them",
            count(wanted.len(), "file")
        ));
    }
    Ok(())
}
