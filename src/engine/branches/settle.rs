//! Makes one stack of the records of several branches.

use itertools::Itertools;

use super::{numbers, revivals, three_way};
use crate::drift::DriftFile;
use crate::engine::proposal::OnEditedCopy;
use crate::engine::rebase::{self, Intent, Rebase, Request, Run, RunOptions, pause};
use crate::engine::records::record_files::Records;
use crate::engine::sides::{self, Branch};
use crate::engine::workspace::Workspace;
use crate::engine::{in_place, plans};
use crate::evaluate::{Result, pins};
use crate::history::drift;
use crate::model::{FixId, evidence};
use crate::project::{Changes, Files, LOCK};
use crate::text::merge;
use crate::tree::FileContent;
use crate::{diagnostic, limits, migrate};

const DESCRIPTION: &str = "merge two branches";

/// What became of a merge.
pub struct Settled {
    /// The former file and the new number of each record that has one.
    pub renumbered: Vec<(String, FixId)>,
    pub run: Run,
}

/// If two branches have just been merged, gives each fix a number of its own, and carries it from
/// its branch's tree onto the merged one. That stops at a conflict, as a bump does.
pub fn settle(workspace: &Workspace) -> Result<Option<Settled>> {
    if pause::exists(workspace.root()) || workspace.context.is_locked {
        return Ok(None);
    }
    let sides = sides::of_unsettled_merge(workspace)?;
    let mut changes = three_way::changes(workspace, sides.is_empty())?;
    if sides.is_empty() {
        // There is nothing to carry, and the caller's transaction stores the records.
        if !changes.0.is_empty() {
            workspace.load_with(&changes)?;
        }
        return Ok(None);
    }

    let on_disk = Files::new(workspace.root());
    changes.extend(in_place::follow_version(&on_disk.with(&changes), None)?);
    changes.extend(revivals::amended(
        workspace,
        &on_disk.with(&changes),
        &sides,
    )?);
    let files = on_disk.with(&changes);
    let renumbered = numbers::without_clashes(&Records::of(files.clone())?, &sides)?;
    let (side, others) = by_pins(workspace, &files.with(&renumbered.changes), &sides)?;
    changes.extend(revivals::absorbed_elsewhere(
        workspace, &files, side, &others,
    )?);
    let files = on_disk.with(&changes);

    // The lock that stays cannot vouch for the old results of the other sides' fixes, nor for those
    // of fixes that get another number.
    for other in &others {
        changes.extend(migration_of(other, &files)?);
    }
    if !renumbered.numbers.is_empty() {
        changes.extend(migration_of(side, &files)?);
    }
    let moves = numbers::without_clashes(&Records::of(files.with(&changes))?, &sides)?;
    changes.extend(moves.changes);
    changes.extend(taken_from(side, LOCK)?);
    let is_in_conflict = |name: &str| -> diagnostic::Result<bool> {
        let merged = files.read(name, limits::LOCK_BYTES)?;
        Ok(merged.is_some_and(|file| merge::new_conflict(&file.bytes, b"").is_some()))
    };
    if is_in_conflict(evidence::FILE)? {
        changes.extend(taken_from(side, evidence::FILE)?);
    }
    if is_in_conflict(evidence::DRIFT_FILE)? {
        let mut findings = side.project.stored_drift()?;
        for other in &others {
            drift::merge_into(&mut findings, other.project.stored_drift()?);
        }
        changes.write(
            evidence::DRIFT_FILE,
            DriftFile::new(None, findings).to_text(),
        );
    }

    // The merge is stored as one change. Only a stop needs the records on disk first, since the
    // user is to edit them.
    workspace.load_with(&changes)?;
    let mut updated = Vec::new();
    if rebase_of_merge(workspace)?.pass()?.needs_a_person() {
        updated = plans::create(workspace, &changes)
            .commit(DESCRIPTION)?
            .updated;
    }

    let options = RunOptions {
        description: Some(DESCRIPTION),
        ..RunOptions::default()
    };
    let mut rebase = rebase_of_merge(workspace)?;
    rebase.follow_new_numbers(&moves.numbers)?;
    let mut run = rebase::run(rebase, &options)?;
    run.updated.extend(updated);
    run.updated.sort();
    run.updated.dedup();

    let renumbered = moves.numbers;
    Ok(Some(Settled { renumbered, run }))
}

fn rebase_of_merge(workspace: &Workspace) -> diagnostic::Result<Rebase<'_>> {
    let project = workspace.project()?;
    let sources = &workspace.evaluator()?.sources;
    let request = Request {
        old: pins::locked(&project, sources)?,
        new: pins::of_manifest(&project, sources)?,
        features: workspace.context.features.clone(),
        intent: Intent::Bump {
            verify: None,
            is_without_old_pin: false,
        },
    };

    let mut rebase = Rebase::new(workspace, request)?;
    // Git may have merged a copy by itself.
    rebase.on_edited_copy = OnEditedCopy::Yield;
    Ok(rebase)
}

/// The side whose lock is closest to the pins of the merged manifest, which is the one that has bumped,
/// and the others.
fn by_pins<'s>(
    workspace: &Workspace,
    files: &Files,
    sides: &'s [Branch],
) -> diagnostic::Result<(&'s Branch, Vec<&'s Branch>)> {
    let sources = &workspace.evaluator()?.sources;
    let mut moved_pins = Vec::new();
    for side in sides {
        let project = migrate::load(files.with(&taken_from(side, LOCK)?))?;
        moved_pins.push(pins::moves(&project, &pins::offline(&project, sources)).len());
    }
    let mut others: Vec<&Branch> = sides.iter().collect();
    let closest = others.remove(moved_pins.iter().position_min().unwrap_or(0));
    Ok((closest, others))
}

/// What a side's migration does to those of its records and patches that the merge has not changed.
fn migration_of(side: &Branch, merged: &Files) -> diagnostic::Result<Changes> {
    let mut changes = Changes::default();
    for (file, entry) in &side.project.files.changes.0 {
        let bytes_in = |files: &Files| -> diagnostic::Result<_> {
            Ok(files.read(file, limits::LOCK_BYTES)?.map(|it| it.bytes))
        };
        let is_generated = [LOCK, evidence::FILE].contains(&file.as_str());
        if !is_generated && bytes_in(merged)? == bytes_in(&side.committed)? {
            changes.set(file, entry.clone());
        }
    }
    Ok(changes)
}

/// The change that makes a file what it is on one side.
fn taken_from(side: &Branch, file: &str) -> diagnostic::Result<Changes> {
    let found = side.committed.read(file, limits::LOCK_BYTES)?;
    let mut changes = Changes::default();
    changes.set(file, found.as_ref().map(FileContent::entry));
    Ok(changes)
}
