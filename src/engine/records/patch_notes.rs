//! Keeps the notes of a fix whose change goes to another: the text above the diff in each patch file.

use crate::diagnostic::Result;
use crate::limits;
use crate::model::FixId;
use crate::model::fix::{Fix, Part};
use crate::project::{Changes, Project};
use crate::text::encoding;
use crate::text::line_end::LineEnd;
use crate::tree::Entry;

/// The note of one patch file.
#[derive(PartialEq)]
pub struct Note {
    file: String,
    text: Vec<u8>,
}

pub fn of(fix: &Fix) -> Vec<Note> {
    let mut notes = Vec::new();
    for part in &fix.parts {
        if let Part::Diff { from, patch } = part
            && !patch.header.trim_ascii().is_empty()
        {
            notes.push(Note {
                file: from.to_string(),
                text: LineEnd::Lf.convert(patch.header.trim_ascii_end()),
            });
        }
    }
    notes
}

/// The changes that give a fix the notes that it lacks. They go below the note of its diff, or into
/// its rationale if it has no diff that can take them.
pub fn give_to(project: &Project, id: FixId, notes: &[Note]) -> Result<Changes> {
    let fix = project.fix(id)?;
    let mut known: Vec<Vec<u8>> = of(fix).into_iter().map(|note| note.text).collect();
    let mut missing = Vec::new();
    for note in notes {
        if !known.contains(&note.text) {
            known.push(note.text.clone());
            missing.push(note);
        }
    }

    let mut changes = Changes::default();
    if missing.is_empty() {
        return Ok(changes);
    }
    for part in &fix.parts {
        let Part::Diff { from, patch } = part else {
            continue;
        };
        let file = project.files.require(from, limits::PATCH_BYTES)?;
        // A file in UTF-16 or in a mail's encoding does not start with its note as it was read.
        if let Some(diff) = file.bytes.strip_prefix(&patch.header[..]) {
            let text = [&joined(&patch.header, &missing), diff].concat();
            changes.set(from.as_str(), Some(Entry::new(file.mode, text)));
            return Ok(changes);
        }
    }

    let mut rationale = fix.record.rationale.trim_end().to_owned();
    for note in missing {
        rationale += "\n\n";
        rationale += &encoding::decode(&note.file, &note.text)?.text;
    }
    let mut document = fix.document.clone();
    document.set_block("rationale", rationale + "\n")?;
    changes.save(&document);
    Ok(changes)
}

/// A diff's own note and the added ones, each followed by an empty line.
fn joined(own: &[u8], added: &[&Note]) -> Vec<u8> {
    let own = Some(own.trim_ascii_end()).filter(|own| !own.is_empty());
    let all = own
        .into_iter()
        .chain(added.iter().map(|note| &note.text[..]));
    all.flat_map(|note| [note, b"\n\n"])
        .flatten()
        .copied()
        .collect()
}
