//! `move`: gives hunks of one fix to another. The tree stays the same.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::pins;
use super::read::features_with;
use super::report::Report;
use super::workspace::{Settings, Workspace};
use crate::diagnostic::{Diagnostic, Result, count};
use crate::model::FixId;
use crate::project::Changes;
use crate::stack::hunks::{self, Hunk};
use crate::stack::refit::{Wanted, refit};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("which").required(true).multiple(true)))]
pub struct Options {
    /// The fix that has the hunks
    pub from: FixId,
    /// The fix that is to have them
    pub to: FixId,
    /// A hunk's number, as `show FROM --hunks` lists it
    #[arg(long, value_name = "K", value_delimiter = ',', group = "which")]
    pub hunk: Vec<usize>,
    /// Every hunk of this file
    #[arg(long, value_name = "FILE", group = "which")]
    pub file: Vec<PathBuf>,
}

pub fn move_hunks(settings: &Settings<'_>, options: &Options, report: &mut Report) -> Result<()> {
    let workspace = Workspace::to_write(settings, report)?;
    workspace.require_no_session()?;
    let project = &workspace.project;
    let (from, to) = (project.fix(options.from)?, project.fix(options.to)?);
    let features = features_with(project, &settings.features, from)?;
    let before = workspace.compute_for(
        project,
        pins::settled(project, &workspace.sources)?,
        &features,
        report,
    )?;
    let Some(giver) = before
        .stack
        .step(from.id)
        .filter(|_| from.id != to.id && !to.is_retired() && before.stack.step(to.id).is_some())
    else {
        return Err(
            Diagnostic::invalid(format!("{to} cannot take hunks from {from}"))
                .help("name another fix that applies with the same features"),
        );
    };
    let all = hunks::of_delta(&giver.delta)?;
    let files = options
        .file
        .iter()
        .map(|file| workspace.tree_path(file))
        .collect::<Result<Vec<_>>>()?;
    let unknown_hunk = options
        .hunk
        .iter()
        .find(|number| !(1..=all.len()).contains(number))
        .map(|number| format!("hunk {number}"));
    if let Some(unknown) = unknown_hunk.or_else(|| {
        files
            .iter()
            .find(|path| giver.delta.get(path).is_none())
            .map(|path| format!("hunk in {path}"))
    }) {
        return Err(Diagnostic::invalid(format!("{from} has no {unknown}"))
            .help(format!("`fixstack show {} --hunks` lists them", from.id)));
    }
    let is_chosen = |index: usize, hunk: &Hunk| {
        options.hunk.contains(&(index + 1)) || files.contains(&hunk.path)
    };
    let (mut changes, mut tree) = (Changes::default(), before.stack.before(from.id.min(to.id)));
    let deltas = before.stack.with_hunks_moved(from.id, to.id, &is_chosen)?;
    for (id, delta) in &deltas {
        let fix = project.fix(*id)?;
        if fix.record.unattributed && delta.is_empty() {
            changes.remove(&fix.document.file);
            fix.patch_files()
                .iter()
                .for_each(|file| changes.remove(file.as_str()));
        } else if !fix.is_retired() {
            let refit = refit(
                fix,
                &Wanted {
                    onto: &tree,
                    delta,
                    renames: &BTreeMap::new(),
                    spare_file: project.spare_patch_file(&fix.stem()),
                },
            )?;
            changes
                .0
                .extend(refit.files.into_iter().map(|file| (file.path, file.entry)));
            report.warnings.extend(refit.warnings);
        }
        tree.apply(delta);
    }
    let changed = project.with(&changes)?;
    let after = workspace.compute_for(&changed, before.pins, &features, report)?;
    if after.digest != before.digest {
        return Err(Diagnostic::finding(
            "moving these hunks would change the tree, so nothing was changed",
        )
        .help("move fewer hunks at a time"));
    }
    workspace.commit_with_page(&changed, &after.lock, report)?;
    report.say(format!(
        "moved {} from {from} to {to}",
        count(
            all.iter()
                .enumerate()
                .filter(|(index, hunk)| is_chosen(*index, hunk))
                .count(),
            "hunk"
        )
    ));
    Ok(())
}
