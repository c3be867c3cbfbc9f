//! Gives records other numbers, for `renumber`.

use super::intent::Renumbered;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::records::record_files::Records;
use crate::evaluate::Context;
use crate::model::record::Record;
use crate::model::{FixId, evidence};
use crate::project::{Changes, Files, Project, RecordFile};
use crate::worktree::View;

/// The project's files without the records that share their numbers with others.
pub(super) fn without_duplicates(files: &Files, moves: &[Renumbered]) -> Files {
    let mut changes = Changes::default();
    for duplicate in moves.iter().filter(|it| it.is_duplicate) {
        changes.remove(&duplicate.file);
    }
    files.with(&changes)
}

/// The records and patches under their new names. `project` is without the duplicates.
pub(super) fn records(
    context: &Context,
    project: &Project,
    moves: &[Renumbered],
) -> Result<Changes> {
    let mut files = project.files.clone();
    for duplicate in moves.iter().filter(|it| it.is_duplicate) {
        files.changes.0.remove(&duplicate.file);
    }
    let records = Records::of(files)?;

    let mut changes = Changes::default();
    for Renumbered { file, to, .. } in moves {
        let Some(record) = records.all.iter().find(|record| record.file == *file) else {
            return Err(Diagnostic::finding("this record is gone").in_file(file));
        };
        changes.extend(records.rename(record, records.document(record)?, *to)?);
        changes.extend(follow_references(&records, context, record, *to)?);
    }

    // Results that were recorded under a number used twice cannot be told apart.
    if moves.iter().all(|it| !it.is_duplicate)
        && let Some(stored) = project.evidence()?
    {
        let mut renumbered = stored.clone();
        for Renumbered { from, to, .. } in moves {
            renumbered.renumber(*from, *to);
        }
        if renumbered != stored {
            changes.write(evidence::FILE, renumbered.to_text());
        }
    }
    Ok(changes)
}

/// Gives the new number to each record that needs or follows the renumbered one. Where the old
/// number was used twice, only the user knows which fix was meant.
fn follow_references(
    records: &Records,
    context: &Context,
    record: &RecordFile,
    id: FixId,
) -> Result<Changes> {
    let mut changes = Changes::default();
    for other in records.all.iter().filter(|other| other.file != record.file) {
        let mut document = records.document(other)?;
        let Record { needs, after, .. } = Record::read(&document)?;
        let is_needed = needs.contains(&record.id);
        let is_followed = after == Some(record.id);
        if !is_needed && !is_followed {
            continue;
        }

        if records.shares_number(record) {
            let key = if is_needed { "needs" } else { "after" };
            let message = format!("this may have meant what is now fix {id}");
            context.warn(document.invalid(key, message).help("check the number"));
            continue;
        }
        if is_needed {
            let renumber = |needed: &FixId| if *needed == record.id { id } else { *needed };
            document.set("needs", needs.iter().map(renumber).collect::<Vec<_>>())?;
        }
        if is_followed {
            document.set("after", id)?;
        }
        changes.save(&document);
    }
    Ok(changes)
}

/// The view that shows and edits the same fix as before.
pub(super) fn view(old: &View, moves: &[Renumbered]) -> View {
    let mut view = old.clone();
    for moved in moves {
        let is_this_fix = old.editing.as_ref().is_some_and(|editing| {
            editing.id == moved.from && editing.slug.as_ref().is_none_or(|it| *it == moved.slug)
        });
        if is_this_fix && let Some(editing) = &mut view.editing {
            editing.id = moved.to;
        }
        if old.upto == Some(moved.from) && (is_this_fix || !moved.is_duplicate) {
            view.upto = Some(moved.to);
        }
    }
    view
}
