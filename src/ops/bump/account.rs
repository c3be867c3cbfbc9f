//! The account of a bump: what moved, what upstream did to our files, and what became of our delta.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rayon::prelude::*;
use serde::Serialize;

use super::Options;
use super::pass::{Combination, Pass};
use super::session::Session;
use crate::diagnostic::Result;
use crate::model::FixId;
use crate::model::commit::Commit;
use crate::model::lock::SourceKind;
use crate::model::manifest::SOURCE;
use crate::ops::report::{Detail, Report};
use crate::ops::workspace::Workspace;
use crate::render::BUMP_REPORT;
use crate::sys::fs;
use crate::text::{diff, lines};
use crate::tree::{Change, TreePath, content};

#[derive(Serialize)]
pub struct BumpDetail {
    pub dry_run: bool,
    /// Every layer and fix was carried or absorbed. That says nothing of the build.
    pub merged: bool,
    /// It built, and no test failed.
    pub verified: bool,
    /// The records and the pin have been written.
    pub finished: bool,
    /// The fix that `capture` wrote to.
    pub amended: Option<FixId>,
    pub moves: Vec<Move>,
    /// Those that touch files which we change.
    pub commits: Vec<Touching>,
    pub delta_changes: Vec<DeltaChange>,
    pub report: Option<String>,
}

#[derive(Serialize)]
pub struct Move {
    /// `source`, or a layer's name.
    pub name: String,
    pub from: String,
    pub to: String,
    pub from_date: Option<String>,
    pub to_date: Option<String>,
    pub commits: Option<usize>,
}

#[derive(Serialize)]
pub struct Touching {
    #[serde(flatten)]
    commit: Commit,
    files: Vec<TreePath>,
}

/// A file whose difference from the pin is not what it was, as lines added and removed.
#[derive(Serialize)]
pub struct DeltaChange {
    path: TreePath,
    before: [usize; 2],
    after: [usize; 2],
}

pub struct Account {
    pub is_dry_run: bool,
    pub is_verified: bool,
    file: Option<PathBuf>,
    detail: BumpDetail,
}

impl Account {
    pub fn new(
        workspace: &Workspace<'_>,
        session: &Session,
        pass: &Pass,
        options: &Options,
    ) -> Result<Self> {
        let goal = &session.goal;
        let ours: BTreeSet<TreePath> = pass
            .combinations
            .iter()
            .flat_map(|combination| combination.old.watched_paths())
            .collect();
        let (mut moves, mut commits) = (Vec::new(), Vec::new());
        if [goal.old.source.kind, goal.new.source.kind] != [SourceKind::Git; 2]
            && goal.old.source != goal.new.source
        {
            let (from, to) = (goal.old.source.label(), goal.new.source.label());
            moves.push(Move {
                name: SOURCE.to_owned(),
                from,
                to,
                from_date: None,
                to_date: None,
                commits: None,
            });
        }
        for journey in &pass.journeys {
            let date = |id: &str| workspace.sources.commit(id).map(|commit| Some(commit.date));
            let (name, from, to) = (
                journey.name.clone(),
                journey.from.clone(),
                journey.to.clone(),
            );
            moves.push(Move {
                name,
                from_date: date(&from)?,
                to_date: date(&to)?,
                from,
                to,
                commits: Some(journey.commits.len()),
            });
            for waypoint in &journey.route.commits {
                let files: Vec<TreePath> = waypoint
                    .delta
                    .paths()
                    .filter(|path| ours.contains(*path))
                    .cloned()
                    .collect();
                let commit = journey
                    .commits
                    .iter()
                    .find(|commit| commit.id == waypoint.commit)
                    .filter(|_| !files.is_empty());
                commits.extend(commit.map(|commit| Touching {
                    commit: commit.clone(),
                    files,
                }));
            }
        }
        let (merged, amended) = (
            !pass.needs_a_person(),
            goal.amended.as_ref().map(|amended| amended.id),
        );
        let delta_changes = if merged && amended.is_none() {
            delta_changes(pass)?
        } else {
            Vec::new()
        };
        let usual_file = (!options.dry_run && amended.is_none())
            .then(|| workspace.work().join("bump-report.md"));
        let file = options
            .report
            .as_ref()
            .map(|file| workspace.settings.path(file))
            .or(usual_file);
        let report = file
            .as_ref()
            .map(|file| fs::relative(workspace.root(), file));
        let detail = BumpDetail {
            dry_run: options.dry_run,
            merged,
            verified: false,
            finished: false,
            amended,
            moves,
            commits,
            delta_changes,
            report,
        };
        Ok(Self {
            is_dry_run: options.dry_run,
            is_verified: false,
            file,
            detail,
        })
    }

    pub fn close(self, workspace: &Workspace<'_>, has_succeeded: bool, report: &mut Report) {
        report.detail = Some(Detail::Bump(BumpDetail {
            verified: self.is_verified,
            finished: has_succeeded && !self.is_dry_run,
            ..self.detail
        }));
        let write = |file: PathBuf| {
            fs::write(
                &file,
                workspace.project.render(BUMP_REPORT, report)?.as_bytes(),
            )
        };
        // The bump stands whether or not its account can be written.
        let failure = self.file.and_then(|file| write(file).err());
        report.warnings.extend(failure);
    }
}

fn delta_changes(pass: &Pass) -> Result<Vec<DeltaChange>> {
    let mut changes: Vec<DeltaChange> = Vec::new();
    for Combination { old, carried, .. } in &pass.combinations {
        let (before, after) = (old.pin.diff(&old.tree), carried.pin.diff(&carried.tree));
        let differs = |path: &&TreePath| {
            before.get(path) != after.get(path) && changes.iter().all(|known| known.path != **path)
        };
        let paths: BTreeSet<&TreePath> = before
            .paths()
            .chain(after.paths())
            .filter(differs)
            .collect();
        let compare = |path: &TreePath| {
            let (old, new) = (
                changed_lines(before.get(path))?,
                changed_lines(after.get(path))?,
            );
            let counts = |lines: &[Vec<Vec<u8>>; 2]| lines.each_ref().map(Vec::len);
            Ok((old != new).then(|| DeltaChange {
                path: path.clone(),
                before: counts(&old),
                after: counts(&new),
            }))
        };
        changes.extend(
            paths
                .into_par_iter()
                .map(compare)
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .flatten(),
        );
    }
    Ok(changes)
}

/// The added and the removed lines, sorted: where they stand does not matter here.
fn changed_lines(change: Option<&Change>) -> Result<[Vec<Vec<u8>>; 2]> {
    let texts = [
        content(change.and_then(|change| change.before.as_ref()))?,
        content(change.and_then(|change| change.after.as_ref()))?,
    ];
    let [old, new] = texts.each_ref().map(|text| lines::split(text));
    let mut changed = [Vec::new(), Vec::new()];
    for region in diff::regions(&old, &new) {
        changed[0].extend(new[region.new].iter().map(|line| line.to_vec()));
        changed[1].extend(old[region.old].iter().map(|line| line.to_vec()));
    }
    changed.iter_mut().for_each(|lines| lines.sort_unstable());
    Ok(changed)
}
