//! Gives new numbers to the fixes of each branch that took a number which an earlier one has too, and has
//! `needs` and `after` follow their fixes.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::diagnostic::Result;
use crate::engine::records::record_files::Records;
use crate::engine::sides::Branch;
use crate::model::fix::Fix;
use crate::model::record::Record;
use crate::model::yaml::Document;
use crate::model::{FixId, order};
use crate::project::{Changes, RecordFile};

#[derive(Default)]
pub(super) struct Moves {
    pub changes: Changes,
    /// The former file and the new number of each record that moves.
    pub numbers: Vec<(String, FixId)>,
}

/// The number that each record is to have, by its file.
type Numbers<'r> = BTreeMap<&'r str, FixId>;

pub(super) fn without_clashes(records: &Records, sides: &[Branch]) -> Result<Moves> {
    let numbers = numbers(records, sides)?;
    let mut moves = Moves::default();
    for record in &records.all {
        let id = numbers[record.file.as_str()];
        // A record that cannot be read is left for the loading of the project to report.
        let document = match records.document(record) {
            Ok(document) if Record::read(&document).is_ok() => document,
            _ if id == record.id => continue,
            other => other?,
        };
        let references = References {
            records,
            sides,
            numbers: &numbers,
            record,
        };
        let followed = references.followed(&document)?;

        if id != record.id {
            for (file, entry) in records.rename(record, followed, id)?.0 {
                // A record with the same slug may have moved to the name that this one leaves.
                if entry.is_some() || !moves.changes.0.contains_key(&file) {
                    moves.changes.set(file, entry);
                }
            }
            moves.numbers.push((record.file.clone(), id));
        } else if followed.text != document.text {
            moves.changes.save(&followed);
        }
    }
    Ok(moves)
}

/// A branch's new fixes move together from its first clash on, and so keep their order.
fn numbers<'r>(records: &'r Records, sides: &[Branch]) -> Result<Numbers<'r>> {
    let mut moving: Vec<&RecordFile> = Vec::new();
    let is_among =
        |record: &RecordFile, all: &[&RecordFile]| all.iter().any(|it| it.file == record.file);

    let duplicates = records.duplicates()?;
    for first in &duplicates {
        let is_moved = |it: &RecordFile| it.file != first.file && is_among(it, &moving);
        let mut rivals = records.all.iter().filter(|it| it.id == first.id);
        if is_among(first, &moving) || rivals.all(|it| it.file == first.file || is_moved(it)) {
            continue;
        }
        // A later fix is of that branch unless some side has it without this one.
        let of_that_branch = records.all.iter().filter(|it| {
            let mut with_it = sides.iter().filter(|side| side.has(it));
            let is_later = it.id > first.id && with_it.all(|side| side.has(first));
            (it.file == first.file || is_later) && !is_among(it, &moving)
        });
        moving.extend(of_that_branch.collect_vec());
    }

    let staying = records.all.iter().filter(|it| !is_among(it, &moving));
    let mut numbers: Numbers<'r> = staying.map(|it| (it.file.as_str(), it.id)).collect();
    let first_free = numbers.values().max().map_or(1, |last| last + 1);
    numbers.extend(moving.iter().map(|it| it.file.as_str()).zip(first_free..));
    Ok(numbers)
}

/// The fixes that one record names by number.
struct References<'a> {
    records: &'a Records,
    sides: &'a [Branch],
    numbers: &'a Numbers<'a>,
    record: &'a RecordFile,
}

impl References<'_> {
    /// The record with the numbers that those fixes are to have.
    fn followed(&self, document: &Document) -> Result<Document> {
        let Record { needs, after, .. } = Record::read(document)?;
        let mut followed = document.clone();

        let renumbered = needs.iter().map(|id| self.follow(*id, "needs", document));
        let renumbered = renumbered.collect::<Result<Vec<_>>>()?;
        if renumbered != needs {
            followed.set("needs", renumbered)?;
        }
        if let Some(old) = after.filter(|id| *id != order::START) {
            let new = self.follow(old, "after", document)?;
            if new != old {
                followed.set("after", new)?;
            }
        }
        Ok(followed)
    }

    /// A number means what it did on the branch whose record has it.
    fn follow(&self, id: FixId, key: &str, document: &Document) -> Result<FixId> {
        let names_it = |own: &Fix| {
            own.slug == self.record.slug
                && (own.record.needs.contains(&id) || own.record.after == Some(id))
        };
        let mut sides = self.sides.iter();
        let side = sides.find(|side| side.project.fixes.iter().any(|own| names_it(own)));
        let Some((side, meant)) = side.and_then(|it| Some((it, it.project.fix(id).ok()?))) else {
            return self.follow_without_side(id, key, document);
        };

        if let Some(number) = self.number_of(meant, side) {
            return Ok(number);
        }
        // A place in the order outlasts the fix that marked it.
        if key == "after" {
            let earlier = side.project.fixes.iter().take_while(|it| it.id != id);
            let numbers = earlier.filter_map(|it| self.number_of(it, side));
            return Ok(numbers.last().unwrap_or(order::START));
        }
        let message = format!("this means {meant} of its own branch, which is not here");
        let help =
            "bring that fix too, name the one that it was folded into, or take the number out";
        Err(document.invalid(key, message).help(help))
    }

    /// The number that a side's fix is to have, if it is still there.
    fn number_of(&self, fix: &Fix, side: &Branch) -> Option<FixId> {
        let all = || self.records.all.iter();
        let has_title = |it: &RecordFile| {
            let record = self.records.document(it).and_then(|it| Record::read(&it));
            record.is_ok_and(|record| record.title == fix.record.title)
        };
        let as_it_was = all().find(|it| it.file == fix.document.file);
        let renamed = || all().find(|it| !side.has(it) && (it.slug == fix.slug || has_title(it)));
        Some(self.numbers[as_it_was.or_else(renamed)?.file.as_str()])
    }

    /// The record came from a branch that is gone, and so did the fixes that no side has.
    fn follow_without_side(&self, id: FixId, key: &str, document: &Document) -> Result<FixId> {
        let mut meant = self
            .records
            .all
            .iter()
            .filter(|it| it.id == id)
            .collect_vec();
        if meant.len() > 1 {
            meant.retain(|it| !self.sides.iter().any(|side| side.has(it)));
        }
        match meant[..] {
            [] => Ok(id),
            [only] => Ok(self.numbers[only.file.as_str()]),
            _ => {
                let message = format!("several branches had a fix {id}, and this may mean any");
                let help = "take the number out, run `fixstack render`, and add the new one";
                Err(document.invalid(key, message).help(help))
            }
        }
    }
}
