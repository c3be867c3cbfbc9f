//! The steps of an import of overlays, and the trees that its records must give.

use std::collections::BTreeMap;
use std::path::Path;

use super::blame::{CopiedFile, HostBlame, RecordsFor};
use super::folders::{self, Copies, OverlayFolder, copies_for};
use super::records::RecordWriter;
use super::{layers, owners, prefix};
use crate::diagnostic::{self, Diagnostic, listing};
use crate::engine::work_tree::edits::refuse_markers;
use crate::evaluate::Result;
use crate::git::commands::Git;
use crate::import::formats::notes::Notes;
use crate::import::importer::Importer;
use crate::limits;
use crate::model::features::Features;
use crate::model::notes;
use crate::stack::Stack;
use crate::sys::fs;
use crate::text::encoding;
use crate::tree::{Delta, Tree};
use crate::worktree::overlay;

pub struct OverlayRequest<'a> {
    /// The overlay. By default they are all that the manifest declares.
    pub folder: Option<&'a Path>,
    /// The overlay's own list of fixes.
    pub notes: Option<&'a Path>,
    pub records_for: RecordsFor,
}

/// Adds the records, and returns the tree that they must give for each overlay's features.
pub fn import(
    importer: &mut Importer<'_>,
    request: &OverlayRequest<'_>,
) -> Result<BTreeMap<Features, Tree>> {
    let context = importer.context;
    let folder = request.folder.map(|folder| context.path(folder));
    let notes_file = request.notes.map(|file| context.path(file));
    let notes_file = notes_file.as_deref();
    let overlays = folders::read(importer, folder.as_deref())?;

    let mut notes = notes_file.map(read_notes).transpose()?.unwrap_or_default();
    notes.entries.retain(|entry| {
        let fix = importer.project.fix(entry.number);
        !fix.is_ok_and(|fix| fix.record.title == entry.title)
    });
    let entries = &notes.entries;

    let all: Copies = overlays.iter().flat_map(|one| one.files.clone()).collect();
    let stacks = fit_layers(importer, &overlays, &all)?;
    let deltas = deltas(&overlays, &stacks, &all)?;
    let mut files = Vec::new();
    for (index, (overlay, delta)) in overlays.iter().zip(&deltas).enumerate() {
        let stack = &stacks[&overlay.declared.features()];
        let misplaced = prefix::warnings(overlay, &stack.tree)?;
        context.warnings.extend(misplaced);
        context
            .warnings
            .extend(needless(importer, overlay, stack, delta));
        files.extend(delta.iter().map(|change| CopiedFile {
            overlay: index,
            stack,
            change,
        }));
    }

    let records_commits = request.records_for == RecordsFor::EntriesAndCommits;
    let mut blame = None;
    if records_commits || notes_share_history(&overlays, notes_file)? {
        blame = Some(HostBlame::new(
            importer,
            &overlays,
            notes_file,
            request.records_for,
        )?);
    }
    let notes_overlay = notes_file.and_then(|file| overlay_with(&overlays, file));
    let owned = owners::find(
        importer,
        blame.as_ref(),
        &files,
        entries,
        notes_overlay,
        request.records_for,
    )?;

    add_prose(importer, &notes)?;
    let writer = RecordWriter {
        overlays: &overlays,
        files: &owned,
        entries,
        notes_overlay: notes_overlay.unwrap_or(0),
        blame: blame.as_ref().filter(|_| records_commits),
    };
    writer.write(importer)?;

    let mut wanted = BTreeMap::new();
    for (features, stack) in &stacks {
        let tree = wanted_tree(stack, &copies_for(&overlays, features), &all);
        wanted.insert(features.clone(), tree);
    }
    Ok(wanted)
}

/// The index of the overlay that a file lies in. Notes there are about that overlay alone.
fn overlay_with(overlays: &[OverlayFolder], file: &Path) -> Option<usize> {
    let file = file.canonicalize().ok()?;
    let holds = |path: &Path| path.canonicalize().is_ok_and(|it| file.starts_with(it));
    overlays.iter().position(|overlay| holds(&overlay.path))
}

/// Whether one repository has commits of the notes and of all overlays, and so can tell which entry
/// came with which hunk.
fn notes_share_history(overlays: &[OverlayFolder], notes: Option<&Path>) -> Result<bool> {
    let Some(of_notes) = notes
        .and_then(Path::parent)
        .map(Git::around)
        .transpose()?
        .flatten()
    else {
        return Ok(false);
    };
    for overlay in overlays {
        if Git::around(&overlay.path)?.is_none_or(|other| other.git != of_notes.git) {
            return Ok(false);
        }
    }
    Ok(of_notes.git.resolve("HEAD")?.is_some())
}

fn read_notes(file: &Path) -> diagnostic::Result<Notes> {
    let name = fs::shown(file);
    let bytes = fs::read_named(file, limits::LOCK_BYTES)?;
    Notes::read(&name, &encoding::decode(&name, &bytes)?.text)
}

/// Fits the layers to the overlays, and returns the stack for each overlay's features.
fn fit_layers(
    importer: &mut Importer<'_>,
    overlays: &[OverlayFolder],
    all: &Copies,
) -> Result<BTreeMap<Features, Stack>> {
    let mut stacks = BTreeMap::new();
    for features in overlays.iter().map(|overlay| overlay.declared.features()) {
        if stacks.contains_key(&features) {
            continue;
        }
        layers::narrow(importer, &features, all)?;
        layers::resolve_conflicts(importer, &features, &copies_for(overlays, &features))?;
        let stack = importer.sound_stack(&features)?;
        stacks.insert(features, stack);
    }
    Ok(stacks)
}

/// What each overlay changes, beyond the stack and the overlays that are copied before it.
fn deltas(
    overlays: &[OverlayFolder],
    stacks: &BTreeMap<Features, Stack>,
    all: &Copies,
) -> diagnostic::Result<Vec<Delta>> {
    let mut deltas: Vec<Delta> = Vec::new();
    for (index, overlay) in overlays.iter().enumerate() {
        let features = overlay.declared.features();
        let stack = &stacks[&features];
        refuse_markers(&laid_over(&stack.pin, &overlay.files), &overlay.path)?;

        let mut below = stack.tree.clone();
        for (earlier, delta) in overlays.iter().zip(&deltas) {
            if earlier.is_copied_with(overlay) {
                below.apply(delta);
            }
        }
        let wanted = wanted_tree(stack, &copies_for(&overlays[..=index], &features), all);
        stack.pin.check_room_for(&stack.pin.diff(&wanted))?;
        deltas.push(below.diff(&wanted));
    }
    Ok(deltas)
}

/// The warning for the copies of a declared overlay that change nothing. They are removed, since
/// the next bump would leave them stale.
fn needless(
    importer: &Importer<'_>,
    overlay: &OverlayFolder,
    stack: &Stack,
    delta: &Delta,
) -> Option<Diagnostic> {
    let is_declared = importer
        .project
        .manifest
        .overlays
        .contains(&overlay.declared);
    let mut names = Vec::new();
    for (path, copy) in &overlay.files {
        if delta.get(path).is_none()
            && [&stack.pin, &stack.tree]
                .iter()
                .all(|tree| tree.get(path) == Some(copy))
        {
            names.extend(overlay.declared.name_of(path));
        }
    }
    if names.is_empty() || !is_declared {
        return None;
    }

    let message = format!(
        "a copy that equals the pin's file is removed: {}",
        listing(names)
    );
    let warning = Diagnostic::finding(message).in_file(&overlay.declared.dir);
    Some(warning.help("if the host's build lists that file by name, take it off the list"))
}

/// The pin with these copies, and with what the stack does and they cannot say. `all` are the files
/// of every overlay.
fn wanted_tree(stack: &Stack, copies: &Copies, all: &Copies) -> Tree {
    // An overlay cannot delete, keeps some names for itself, and need not know of our fixes.
    let fixed = stack.fixed_paths();
    let unsaid = stack.pin.diff(&stack.tree).filtered(|path| {
        overlay::is_reserved(path)
            || stack.tree.get(path).is_none()
            || fixed.contains(path)
            || all.contains_key(path)
    });
    stack.pin.with(&unsaid).with(&laid_over(&stack.pin, copies))
}

fn laid_over(tree: &Tree, copies: &Copies) -> Delta {
    copies
        .iter()
        .map(|(path, entry)| tree.change(path, Some(entry.clone())))
        .collect()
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
