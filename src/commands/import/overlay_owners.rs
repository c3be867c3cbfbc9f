//! Decides whom each hunk of the overlays goes to: an entry of the notes, a commit, or no one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rayon::prelude::*;

use super::host_blame::{CopiedFile, HostBlame};
use super::importer::Importer;
use super::overlay_folders::OverlayFolder;
use super::overlay_history::{self, History};
use super::overlay_records::{OwnedFile, OwnedHunk};
use super::overlay_reverts;
use super::owner::Owner;
use crate::diagnostic::Result;
use crate::import::attribute::{Attributor, Basis, OwningEntry};
use crate::model::notes::NoteEntry;
use crate::model::{CommitId, FixId};

/// Goes by the entries alone. The overlay's commits only tell which entry came with which hunk.
pub(super) fn by_entries<'a>(
    importer: &Importer<'_>,
    overlays: &[OverlayFolder],
    files: &'a [CopiedFile<'a>],
    notes_file: Option<&Path>,
    entries: &[NoteEntry],
) -> Result<Vec<OwnedFile<'a>>> {
    let mut histories = Vec::new();
    for overlay in overlays {
        histories.push(match notes_file {
            Some(notes) => overlay_history::read(importer.sources, overlay, notes, entries)?,
            None => History::new(),
        });
    }

    let attributor = Attributor::new(entries, files.iter().map(|file| &file.change.path));
    let mut owned = Vec::new();
    for file in files {
        let revisions = histories[file.overlay].get(&file.change.path);
        let revisions = revisions.map_or(&[][..], Vec::as_slice);
        let mut attributions = attributor.attribute(file.change, revisions)?;
        overlay_reverts::disown(importer, file.change, &mut attributions)?;

        let hunks = attributions.into_iter().map(|found| OwnedHunk {
            hunk: found.hunk,
            owner: found
                .owner
                .map_or(Owner::Nobody, |entry| Owner::Entry(entry.id)),
            basis: found.owner.map(|entry| entry.basis),
            commit: None,
        });
        owned.push(OwnedFile::new(file, hunks.collect()));
    }
    Ok(owned)
}

/// Goes by the host's commits, and then hands to the entries what they explain.
pub(super) fn by_history<'a>(
    blame: &HostBlame<'_>,
    files: &'a [CopiedFile<'a>],
    entries: &[NoteEntry],
) -> Result<Vec<OwnedFile<'a>>> {
    let blamed = files.par_iter().map(|file| blame.owners(file));
    let blamed = blamed.collect::<Result<Vec<_>>>()?;

    let mut written = BTreeMap::new();
    for (_, owner) in blamed.iter().flatten() {
        if let Owner::Commit(index) = owner
            && !written.contains_key(index)
        {
            written.insert(*index, blame.entries_written(*index, entries)?);
        }
    }
    let tied: BTreeSet<FixId> = written.values().flatten().copied().collect();

    let attributor = Attributor::new(entries, files.iter().map(|file| &file.change.path));
    let mut owned = Vec::new();
    for (file, blamed) in files.iter().zip(blamed) {
        let mut hunks: Vec<OwnedHunk> = blamed.into_iter().map(OwnedHunk::of_history).collect();
        let of_commit = |hunk: &OwnedHunk| match hunk.commit {
            Some(index) => written[&index].as_slice(),
            None => &[],
        };
        let asked = hunks.iter().map(|hunk| (&hunk.hunk, of_commit(hunk)));
        let explaining = attributor.explain(file.change, asked)?;

        for (hunk, entry) in hunks.iter_mut().zip(explaining) {
            // An entry that came with another commit is not about all that is done to its file.
            let is_of_another_commit = |entry: &OwningEntry| {
                entry.basis == Basis::File
                    && tied.contains(&entry.id)
                    && !of_commit(hunk).contains(&entry.id)
            };
            let entry = match &hunk.owner {
                Owner::Undone { commit, .. } => reverting(entries, commit),
                _ => entry.filter(|entry| !is_of_another_commit(entry)),
            };
            if let Some(entry) = entry {
                hunk.owner = Owner::Entry(entry.id);
                hunk.basis = Some(entry.basis);
            }
        }
        owned.push(OwnedFile::new(file, hunks));
    }
    Ok(owned)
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
