//! Gives new numbers to the fixes of the branch that took a number which the main one has too.

use std::collections::BTreeMap;

use crate::diagnostic::Result;
use crate::engine::records::record_files::Records;
use crate::engine::sides::Branch;
use crate::model::FixId;
use crate::model::record::Record;
use crate::project::{Changes, RecordFile};

#[derive(Default)]
pub(super) struct Moves {
    pub changes: Changes,
    /// The former file and the new number of each record that moves.
    pub numbers: Vec<(String, FixId)>,
}

/// That branch's new fixes move together from the first clash on, and so keep their order.
pub(super) fn without_clashes(records: &Records, sides: &[Branch]) -> Result<Moves> {
    let mut moves = Moves::default();
    let Some(first) = records.duplicates()?.first().copied() else {
        return Ok(moves);
    };

    let has = |side: &Branch, record: &RecordFile| {
        let mut fixes = side.project.fixes.iter();
        fixes.any(|fix| fix.document.file == record.file)
    };
    let is_of_that_branch = |record: &RecordFile| {
        sides
            .iter()
            .all(|side| has(side, record) == has(side, first))
    };
    let (moving, staying): (Vec<&RecordFile>, Vec<&RecordFile>) = records
        .all
        .iter()
        .partition(|record| record.id >= first.id && is_of_that_branch(record));

    let first_free = staying.last().map_or(1, |last| last.id + 1);
    let new_ids: BTreeMap<FixId, FixId> = moving
        .iter()
        .map(|record| record.id)
        .zip(first_free..)
        .collect();
    for record in moving {
        let mut document = records.document(record)?;
        let Record { needs, after, .. } = Record::read(&document)?;
        if let Some(leader) = after.and_then(|leader| new_ids.get(&leader)) {
            document.set("after", *leader)?;
        }
        if needs.iter().any(|needed| new_ids.contains_key(needed)) {
            let renumbered = needs
                .iter()
                .map(|needed| *new_ids.get(needed).unwrap_or(needed));
            document.set("needs", renumbered.collect::<Vec<_>>())?;
        }

        let id = new_ids[&record.id];
        for (file, entry) in records.rename(record, document, id)?.0 {
            // A record with the same slug may have moved to the name that this one leaves.
            if entry.is_some() || !moves.changes.0.contains_key(&file) {
                moves.changes.set(file, entry);
            }
        }
        moves.numbers.push((record.file.clone(), id));
    }
    Ok(moves)
}
