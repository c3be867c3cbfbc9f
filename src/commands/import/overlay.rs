//! Imports a whole-file overlay. What is left of it after subtracting the pin and the layers goes
//! to the entries that explain it.

use std::collections::BTreeMap;
use std::path::Path;

use super::importer::{HunkOwner, Importer};
use super::overlay_history::{self, History};
use super::{overlay_layers, overlay_reverts};
use crate::diagnostic::{self, Diagnostic, count};
use crate::engine::edits::refuse_markers;
use crate::evaluate::Result;
use crate::limits;
use crate::model::FixId;
use crate::model::notes::{self, NoteEntry, Notes};
use crate::model::record::Record;
use crate::model::scalars::Strings;
use crate::patch::unified;
use crate::stack::Stack;
use crate::stack::attribute::Attributor;
use crate::stack::hunks::{self, Hunk};
use crate::sys::fs;
use crate::text::encoding;
use crate::tree::{Change, Delta, Entry, Tree, TreePath};
use crate::worktree::overlay;

/// The numbers that the entries get as fixes.
struct Numbering {
    /// How much each entry's number is raised by.
    shift: FixId,
    /// The fix for the hunks that no entry explains.
    leftover: FixId,
}

/// The overlay's change to one file, with the fix that each hunk goes to.
struct AttributedFile<'a> {
    change: &'a Change,
    hunks: Vec<OwnedHunk>,
}

struct OwnedHunk {
    fix: FixId,
    hunk: Hunk,
}

/// Adds a record for each entry of the notes, and returns the tree that they must give.
pub(super) fn import(
    importer: &mut Importer<'_>,
    folder: &Path,
    notes_file: Option<&Path>,
) -> Result<Tree> {
    if !folder.is_dir() {
        let error = Diagnostic::invalid(format!("{} is not a folder", folder.display()));
        return Err(error
            .help("name the folder that mirrors the source's tree")
            .into());
    }
    let mut notes = notes_file.map(read_notes).transpose()?.unwrap_or_default();
    let files = overlay::read(importer.project, folder)?;

    overlay_layers::narrow(importer, &files)?;
    overlay_layers::resolve_conflicts(importer, &files)?;
    let stack = importer.sound_stack()?;
    let wanted = wanted_tree(&stack, &files, folder)?;
    let rest = stack.tree.diff(&wanted);

    notes.entries.retain(|entry| {
        let fix = importer.project.fix(entry.number);
        !fix.is_ok_and(|fix| fix.record.title == entry.title)
    });
    let numbering = Numbering::new(importer, &notes.entries);
    let history = match notes_file {
        Some(file) => overlay_history::read(importer.sources, folder, file, &notes.entries)?,
        None => History::new(),
    };

    let attributor = Attributor::new(&notes.entries, rest.paths());
    let mut attributed = Vec::new();
    for change in &rest {
        let revisions = history.get(&change.path).map_or(&[][..], Vec::as_slice);
        let mut attributions = attributor.attribute(change, revisions)?;
        overlay_reverts::disown(importer, change, &mut attributions)?;

        let mut hunks = Vec::new();
        for attribution in attributions {
            let fix = attribution
                .owner
                .map_or(numbering.leftover, |owner| owner.id + numbering.shift);
            importer.imported.hunks.push(HunkOwner {
                path: change.path.clone(),
                line: line_of(&attribution.hunk),
                fix,
                basis: attribution.owner.map(|owner| owner.basis),
            });
            hunks.push(OwnedHunk {
                fix,
                hunk: attribution.hunk,
            });
        }
        attributed.push(AttributedFile { change, hunks });
    }

    add_prose(importer, &notes)?;
    for entry in notes.entries {
        add_record(
            importer,
            entry.number + numbering.shift,
            record_of(entry),
            &attributed,
        )?;
    }
    add_leftover(importer, numbering.leftover, &attributed)?;
    Ok(wanted)
}

/// The line of the overlay's file at which a hunk starts.
fn line_of(hunk: &Hunk) -> usize {
    hunk.region
        .as_ref()
        .map_or(1, |region| region.new.start + 1)
}

fn read_notes(file: &Path) -> diagnostic::Result<Notes> {
    let name = file.display().to_string();
    let bytes = fs::read_named(file, limits::LOCK_BYTES)?;
    Notes::read(&name, &encoding::decode(&name, &bytes)?.text)
}

/// The pin with the overlay's files, and with what the stack does and an overlay cannot say.
fn wanted_tree(
    stack: &Stack,
    files: &BTreeMap<TreePath, Entry>,
    folder: &Path,
) -> diagnostic::Result<Tree> {
    // An overlay cannot delete, keeps some names for itself, and need not know of our fixes.
    let fixed = stack.fixed_paths();
    let unsaid = stack.pin.diff(&stack.tree).filtered(|path| {
        overlay::is_reserved(path) || stack.tree.get(path).is_none() || fixed.contains(path)
    });
    let copies: Delta = files
        .iter()
        .map(|(path, entry)| stack.pin.change(path, Some(entry.clone())))
        .collect();
    refuse_markers(&copies, folder)?;

    let wanted = stack.pin.with(&unsaid).with(&copies);
    stack.pin.check_room_for(&stack.pin.diff(&wanted))?;
    Ok(wanted)
}

impl Numbering {
    /// Entries keep their numbers, unless the project's own fixes are in the way.
    fn new(importer: &Importer<'_>, entries: &[NoteEntry]) -> Self {
        let next = importer.project.next_id();
        let mut shift = 0;
        if entries.first().is_some_and(|first| first.number < next) {
            shift = next - 1;
        }
        if shift > 0 {
            importer.context.warn(Diagnostic::finding(format!(
                "the project has fixes already, so each entry's number is raised by {shift}"
            )));
        }

        let leftover = entries.last().map_or(next, |last| last.number + shift + 1);
        Self { shift, leftover }
    }
}

/// Keeps the notes' text that belongs to no entry.
fn add_prose(importer: &mut Importer<'_>, notes: &Notes) -> diagnostic::Result<()> {
    let prose = notes.prose();
    let mut text = importer
        .project
        .files
        .text(notes::FILE)?
        .unwrap_or_default();
    if text.contains(&prose) {
        return Ok(());
    }

    if !text.is_empty() {
        text.push('\n');
    }
    importer.changes.write(notes::FILE, text + &prose);
    Ok(())
}

fn add_record(
    importer: &mut Importer<'_>,
    id: FixId,
    mut record: Record,
    attributed: &[AttributedFile<'_>],
) -> diagnostic::Result<()> {
    let delta = delta_of(id, attributed)?;
    let mut patch = None;
    if !delta.is_empty() {
        patch = Some(unified::write(&delta)?);
        // Whatever its entry says, the overlay still has this fix.
        record.retired = None;
    }
    importer.add(id, &record.title.clone(), record, patch)
}

/// Adds a record for the hunks that no entry explains, if there are any.
fn add_leftover(
    importer: &mut Importer<'_>,
    id: FixId,
    attributed: &[AttributedFile<'_>],
) -> diagnostic::Result<()> {
    let hunks = importer.imported.hunks.iter();
    let unexplained = hunks.filter(|hunk| hunk.basis.is_none()).count();
    if unexplained == 0 {
        return Ok(());
    }

    let message = format!(
        "fix {id} holds {} that no entry explains, and `check` fails until that is settled",
        count(unexplained, "hunk")
    );
    importer
        .context
        .warn(Diagnostic::finding(message).help(format!(
        "list them with `fixstack show {id} --hunks`, and give each to its fix with `fixstack move \
         {id} N --hunk K`"
    )));

    let rationale = "No entry explains these changes of the overlay. Move each to the fix that it \
        belongs to; or describe them here, and remove `unattributed`.";
    let record = Record {
        title: "Unattributed changes".to_owned(),
        rationale: rationale.to_owned(),
        unattributed: true,
        ..Record::default()
    };
    add_record(importer, id, record, attributed)
}

/// What a fix does, after the fixes with lower numbers have done their part.
fn delta_of(id: FixId, attributed: &[AttributedFile<'_>]) -> diagnostic::Result<Delta> {
    let mut changes = Vec::new();
    for file in attributed {
        if file.hunks.iter().any(|owned| owned.fix == id) {
            changes.push(Change {
                path: file.change.path.clone(),
                before: file.with_fixes_below(id)?,
                after: file.with_fixes_below(id + 1)?,
            });
        }
    }
    Ok(changes.into_iter().collect())
}

impl AttributedFile<'_> {
    fn with_fixes_below(&self, limit: FixId) -> diagnostic::Result<Option<Entry>> {
        let earlier = self.hunks.iter().filter(|owned| owned.fix < limit);
        hunks::with_hunks(self.change, earlier.map(|owned| &owned.hunk))
    }
}

fn record_of(entry: NoteEntry) -> Record {
    Record {
        title: entry.title,
        section: entry.section,
        rationale: entry.rationale,
        rejected: entry.rejected,
        revisit: entry.revisit,
        links: Strings(entry.links),
        reverts: Strings(entry.reverts),
        retired: entry.retired,
        upstream: entry.upstream,
        ..Record::default()
    }
}
