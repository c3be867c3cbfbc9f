//! An overlay's own git history: which entries each commit wrote, and how it left each file.

use std::collections::BTreeMap;
use std::path::Path;

use crate::diagnostic::Result;
use crate::model::FixId;
use crate::model::notes::{NoteEntry, Notes};
use crate::source::Sources;
use crate::stack::attribute::Revision;
use crate::sys::git::Git;
use crate::text::encoding;
use crate::tree::{Entry, TreePath, content};

const MOST_COMMITS: usize = 5000;

/// Empty if the overlay and its notes are not in one repository.
pub fn read(
    sources: &Sources<'_>,
    overlay: &Path,
    notes: &Path,
    entries: &[NoteEntry],
) -> Result<BTreeMap<TreePath, Vec<Revision>>> {
    let mut history: BTreeMap<TreePath, Vec<Revision>> = BTreeMap::new();
    let (Some((git, prefix)), Some((notes_git, notes_folder))) = (
        Git::around(overlay)?,
        Git::around(notes.parent().unwrap_or(overlay))?,
    ) else {
        return Ok(history);
    };
    let Some(head) = git.resolve("HEAD")?.filter(|_| git == notes_git) else {
        return Ok(history);
    };
    sources.add_repository(&git)?;
    let notes_path = format!(
        "{notes_folder}{}",
        notes.file_name().unwrap_or_default().to_string_lossy()
    );
    let entries_in = |entry: Option<&Entry>| {
        content(entry).map(|text| {
            Notes::read(&notes_path, &encoding::lossy(&text))
                .unwrap_or_default()
                .entries
        })
    };
    for commit in sources.log(&head, &prefix, MOST_COMMITS)? {
        // The oldest commit of a shallow clone has no parent to compare with.
        let Ok(delta) = sources.change_of(&commit) else {
            continue;
        };
        let written = match delta.get(&notes_path) {
            Some(change) => written_entries(
                &entries_in(change.before.as_ref())?,
                &entries_in(change.after.as_ref())?,
                entries,
            ),
            None => Vec::new(),
        };
        for change in &delta {
            if let Some(path) = change
                .path
                .strip_prefix(&prefix)
                .and_then(|inner| TreePath::new(inner).ok())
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

/// By their numbers today: the entries that a commit added, or else those that it reworded.
fn written_entries(before: &[NoteEntry], after: &[NoteEntry], today: &[NoteEntry]) -> Vec<FixId> {
    let earlier = |entry: &NoteEntry| {
        before.iter().find(|old| {
            old.title == entry.title || (old.number, &old.text) == (entry.number, &entry.text)
        })
    };
    let added: Vec<&NoteEntry> = after
        .iter()
        .filter(|entry| earlier(entry).is_none())
        .collect();
    let reworded = after.iter().filter(|entry| {
        added.is_empty() && earlier(entry).is_some_and(|old| old.text.trim() != entry.text.trim())
    });
    let number_today = |entry: &NoteEntry| {
        today
            .iter()
            .find(|now| now.title == entry.title)
            .or(today.iter().find(|now| now.number == entry.number))
            .map(|now| now.number)
    };
    added
        .iter()
        .copied()
        .chain(reworded)
        .filter_map(number_today)
        .collect()
}
