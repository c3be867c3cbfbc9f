//! Decides whom each hunk of the overlays goes to: an entry of the notes, a commit, or no one.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::blame::{BlamedOwner, CopiedFile, HostBlame, RecordsFor};
use super::records::{OwnedFile, OwnedHunk};
use crate::diagnostic::Result;
use crate::import::attribute::{self, Attributor, Basis, OwningEntry};
use crate::import::formats::notes::NoteEntry;
use crate::import::importer::Importer;
use crate::model::{CommitId, FixId};
use crate::stack::lines::hunks;
use crate::tree::{Change, content};

/// The owner of each hunk. `blame` says who wrote it, if the overlays have a history, and then the
/// entries take what they explain, in the overlay that has the notes if one does.
pub(super) fn find<'a>(
    importer: &Importer<'_>,
    blame: Option<&HostBlame<'_>>,
    files: &'a [CopiedFile<'a>],
    entries: &[NoteEntry],
    notes_overlay: Option<usize>,
    records_for: RecordsFor,
) -> Result<Vec<OwnedFile<'a>>> {
    let blamed = files.par_iter().map(|file| blamed_hunks(blame, file));
    let blamed = blamed.collect::<Result<Vec<_>>>()?;

    let mut written = WrittenEntries::default();
    for index in blamed
        .iter()
        .flatten()
        .filter_map(|hunk| hunk.commit)
        .unique()
    {
        if let Some(blame) = blame {
            written
                .0
                .insert(index, blame.entries_written(index, entries)?);
        }
    }

    let is_noted = |file: &CopiedFile<'_>| notes_overlay.is_none_or(|index| index == file.overlay);
    let noted = files.iter().filter(|file| is_noted(file));
    let attributor = Attributor::new(entries, noted.map(|file| &file.change.path));
    let mut owned = Vec::new();
    for (file, mut hunks) in files.iter().zip(blamed) {
        if records_for == RecordsFor::Entries {
            hunks = joined_by_entries(hunks, &written);
        }
        let asked = hunks.iter().map(|hunk| (&hunk.hunk, written.with(hunk)));
        let explaining = attributor.explain(file.change, asked)?;

        for (hunk, entry) in hunks.iter_mut().zip(explaining) {
            let entry = match &hunk.owner {
                _ if !is_noted(file) => None,
                _ if records_for == RecordsFor::Entries => entry,
                BlamedOwner::Undone { commit, .. } => reverting(entries, commit),
                _ => entry.filter(|entry| !written.is_of_another_commit(entry, hunk)),
            };
            if let Some(entry) = entry {
                hunk.owner = BlamedOwner::Entry(entry.id);
                hunk.basis = Some(entry.basis);
            } else if records_for == RecordsFor::Entries {
                hunk.disown();
            }
        }
        if records_for == RecordsFor::Entries {
            disown_reverts(importer, file.change, &mut hunks)?;
        }
        owned.push(OwnedFile::new(file, hunks));
    }
    Ok(owned)
}

/// The entries that each commit wrote, by the commit's index in the host's history.
#[derive(Default)]
struct WrittenEntries(BTreeMap<usize, Vec<FixId>>);

impl WrittenEntries {
    /// The entries that were committed together with a hunk.
    fn with(&self, hunk: &OwnedHunk) -> &[FixId] {
        let entries = hunk.commit.and_then(|index| self.0.get(&index));
        entries.map_or(&[], Vec::as_slice)
    }

    /// Whether an entry only names the hunk's file, and came with another commit than the hunk.
    /// Such an entry is not about all that is ever done to that file.
    fn is_of_another_commit(&self, entry: &OwningEntry, hunk: &OwnedHunk) -> bool {
        entry.basis == Basis::File
            && self.0.values().flatten().contains(&entry.id)
            && !self.with(hunk).contains(&entry.id)
    }
}

fn blamed_hunks(blame: Option<&HostBlame<'_>>, file: &CopiedFile<'_>) -> Result<Vec<OwnedHunk>> {
    let owners = match blame {
        Some(blame) => blame.owners(file)?,
        None => {
            let hunks = hunks::of_change(file.change)?.into_iter();
            hunks.map(|hunk| (hunk, BlamedOwner::Nobody)).collect()
        }
    };
    Ok(owners.into_iter().map(OwnedHunk::of_history).collect())
}

/// Joins the pieces of a hunk that came with the same entries, or with none. A larger piece has
/// more names by which an entry can claim it.
fn joined_by_entries(pieces: Vec<OwnedHunk>, written: &WrittenEntries) -> Vec<OwnedHunk> {
    let mut joined: Vec<OwnedHunk> = Vec::new();
    for piece in pieces {
        if let Some(last) = joined.last_mut()
            && written.with(last) == written.with(&piece)
            && let (Some(above), Some(below)) = (&mut last.hunk.region, &piece.hunk.region)
            && above.old.end == below.old.start
            && above.new.end == below.new.start
        {
            above.old.end = below.old.end;
            above.new.end = below.new.end;
        } else {
            joined.push(piece);
        }
    }
    joined
}

/// The entry which says that it undoes this commit of upstream's.
fn reverting(entries: &[NoteEntry], commit: &CommitId) -> Option<OwningEntry> {
    let mut entries = entries.iter();
    let entry = entries.find(|entry| entry.reverts.iter().any(|hash| commit.is_named_by(hash)))?;
    Some(OwningEntry {
        id: entry.number,
        basis: Basis::Undoing,
    })
}

/// Takes each hunk that only undoes upstream from an entry that only names its file. A copy that was
/// not kept up to date takes upstream's later changes back, and no entry means to do that.
fn disown_reverts(importer: &Importer<'_>, change: &Change, owned: &mut [OwnedHunk]) -> Result<()> {
    let is_by_file = |hunk: &OwnedHunk| hunk.basis == Some(Basis::File);
    let Some(pin) = importer.pins.source.commit() else {
        return Ok(());
    };
    if change.before.is_none() || !owned.iter().any(is_by_file) {
        return Ok(());
    }

    let view = importer.view();
    let log = view.log_of_files(&pin, None, &BTreeSet::from([&change.path]))?;
    for commit in &log.commits {
        // A partial clone may lack old versions, and then there is nothing to compare with.
        let delta = view.change_of(commit).unwrap_or_default();
        let Some(upstream) = delta.get(&change.path).filter(|edit| edit.before.is_some()) else {
            continue;
        };
        let (Ok(older), Ok(newer)) = (
            content(upstream.before.as_ref()),
            content(upstream.after.as_ref()),
        ) else {
            continue;
        };

        let hunks = owned.iter().map(|owned| &owned.hunk);
        for index in attribute::undoing(change, hunks, &older, &newer)? {
            if is_by_file(&owned[index]) {
                owned[index].disown();
            }
        }
    }
    Ok(())
}
