//! Tells which entries of an overlay's notes a commit wrote.

use crate::diagnostic::Result;
use crate::import::formats::notes::{NoteEntry, Notes};
use crate::model::FixId;
use crate::text::encoding;
use crate::tree::{Entry, content};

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
