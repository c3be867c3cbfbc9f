//! An overlay's own git history: which entries each commit wrote, and how it left each file.

use std::collections::BTreeMap;
use std::path::Path;

use super::overlay_folders::OverlayFolder;
use crate::diagnostic::Result;
use crate::git::commands::{Git, PathInRepository};
use crate::import::attribute::Revision;
use crate::model::FixId;
use crate::model::notes::{NoteEntry, Notes};
use crate::source::Sources;
use crate::text::encoding;
use crate::tree::{Change, Entry, TreePath, content};

const MOST_COMMITS: usize = 5000;

/// The revisions of each file, oldest first.
pub(super) type History = BTreeMap<TreePath, Vec<Revision>>;

/// The history is empty if the overlay and its notes are not in one repository.
pub(super) fn read(
    sources: &Sources,
    overlay: &OverlayFolder,
    notes: &Path,
    entries: &[NoteEntry],
) -> Result<History> {
    let mut history = History::new();
    let Some(PathInRepository { git, prefix }) = Git::around(&overlay.path)? else {
        return Ok(history);
    };
    let Some(notes_folder) = Git::around(notes.parent().unwrap_or(&overlay.path))? else {
        return Ok(history);
    };
    let Some(head) = git.resolve("HEAD")?.filter(|_| git == notes_folder.git) else {
        return Ok(history);
    };
    sources.add_repository(&git)?;
    let notes_path = notes_folder.prefix + &notes.file_name().unwrap_or_default().to_string_lossy();

    for commit in sources.log(&head, &prefix, MOST_COMMITS)? {
        // The oldest commit of a shallow clone has no parent to compare with.
        let Ok(delta) = sources.as_stored().change_of(&commit) else {
            continue;
        };
        let mut written = Vec::new();
        if let Some(change) = delta.get(&notes_path) {
            let Change { before, after, .. } = change;
            written = entries_written(&notes_path, before.as_ref(), after.as_ref(), entries)?;
        }

        for change in &delta {
            if let Some(inner) = change.path.strip_prefix(&prefix)
                && let Ok(path) = overlay.declared.tree_path(inner)
            {
                history.entry(path).or_default().push(Revision {
                    text: content(change.after.as_ref())?,
                    entries: written.clone(),
                });
            }
        }
    }
    Ok(history)
}

/// The entries of an old version of the notes. One that does not parse has none.
fn entries_in(name: &str, version: Option<&Entry>) -> Result<Vec<NoteEntry>> {
    let text = content(version)?;
    Ok(Notes::read(name, &encoding::lossy(&text))
        .unwrap_or_default()
        .entries)
}

/// The entries that a commit added, or else those that it reworded, by their numbers today.
/// `before` and `after` are its two versions of the notes.
pub(super) fn entries_written(
    name: &str,
    before: Option<&Entry>,
    after: Option<&Entry>,
    today: &[NoteEntry],
) -> Result<Vec<FixId>> {
    let before = entries_in(name, before)?;
    let after = entries_in(name, after)?;

    let mut added = Vec::new();
    let mut reworded = Vec::new();
    for entry in &after {
        let is_same = |old: &&NoteEntry| {
            old.title == entry.title || (old.number == entry.number && old.text == entry.text)
        };
        match before.iter().find(is_same) {
            None => added.push(entry),
            Some(old) if old.text.trim() != entry.text.trim() => reworded.push(entry),
            Some(_) => {}
        }
    }

    let written = if added.is_empty() { reworded } else { added };
    Ok(written
        .into_iter()
        .filter_map(|entry| number_today(entry, today))
        .collect())
}

fn number_today(entry: &NoteEntry, today: &[NoteEntry]) -> Option<FixId> {
    let by_title = today.iter().find(|now| now.title == entry.title);
    let by_number = today.iter().find(|now| now.number == entry.number);
    Some(by_title.or(by_number)?.number)
}
