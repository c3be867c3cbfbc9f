//! Imports whole-file overlays. What is left of them after subtracting the pin and the layers goes
//! to the entries and the commits that explain it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::host_blame::{CopiedFile, HostBlame};
use super::importer::Importer;
use super::overlay_folders::{self, Copies, OverlayFolder, copies_for};
use super::overlay_records::RecordWriter;
use super::{overlay_layers, overlay_owners, overlay_prefix};
use crate::diagnostic::{self, Diagnostic, listing};
use crate::engine::edits::refuse_markers;
use crate::evaluate::Result;
use crate::limits;
use crate::model::features::Features;
use crate::model::notes::{self, Notes};
use crate::stack::Stack;
use crate::sys::fs;
use crate::text::encoding;
use crate::tree::{Delta, Tree};
use crate::worktree::overlay;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The overlay; by default all that the manifest declares
    #[arg(value_name = "DIR")]
    pub folder: Option<PathBuf>,
    /// Its hand-written list of fixes, with entries like `3. **Title.** prose`
    #[arg(long, value_name = "FILE")]
    notes: Option<PathBuf>,
    /// Make a record of each commit of the host's repository whose change is still there
    #[arg(long)]
    history: bool,
}

/// Adds the records, and returns the tree that they must give for each overlay's features.
pub(super) fn import(importer: &mut Importer<'_>, args: &Args) -> Result<BTreeMap<Features, Tree>> {
    let context = importer.context;
    let folder = args.folder.as_deref().map(|folder| context.path(folder));
    let notes_file = args.notes.as_deref().map(|file| context.path(file));
    let notes_file = notes_file.as_deref();
    let overlays = overlay_folders::read(importer, folder.as_deref())?;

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
        let misplaced = overlay_prefix::warnings(overlay, &stack.tree)?;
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

    let mut blame = None;
    if args.history {
        blame = Some(HostBlame::new(importer, &overlays, notes_file)?);
    }
    let owned = match &blame {
        Some(blame) => overlay_owners::by_history(blame, &files, entries)?,
        None => overlay_owners::by_entries(importer, &overlays, &files, notes_file, entries)?,
    };

    add_prose(importer, &notes)?;
    let writer = RecordWriter {
        overlays: &overlays,
        files: &owned,
        entries,
        blame: blame.as_ref(),
    };
    writer.write(importer)?;

    let mut wanted = BTreeMap::new();
    for (features, stack) in &stacks {
        let tree = wanted_tree(stack, &copies_for(&overlays, features), &all);
        wanted.insert(features.clone(), tree);
    }
    Ok(wanted)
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
        overlay_layers::narrow(importer, &features, all)?;
        overlay_layers::resolve_conflicts(importer, &features, &copies_for(overlays, &features))?;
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
