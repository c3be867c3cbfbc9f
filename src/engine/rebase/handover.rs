//! Hands the tree to the user when a rebase pauses, and takes their resolutions back.

use std::collections::{BTreeMap, BTreeSet};

use super::in_progress::Rebase;
use super::pass::Pass;
use super::state::{Decision, Open, RebaseState, StoredChange, Subject, Waiting};
use crate::diagnostic::{Diagnostic, Place, Result, listing};
use crate::engine::checkout::{Checkout, WrittenTree};
use crate::engine::commits::CommitLine;
use crate::engine::edits::fold_edits;
use crate::engine::stored::{self, StoredFile};
use crate::engine::workspace::Workspace;
use crate::engine::{shelf, tree_history};
use crate::git::commands;
use crate::model::FixId;
use crate::model::verdict::Outcome;
use crate::project::{Project, WORK};
use crate::stack::carry::Carried;
use crate::stack::{Item, ItemOutcome};
use crate::sys::batch::{Batch, Owner};
use crate::text::merge::{ConflictStyle, leftover_marker};
use crate::tree::{Digest, Entry, FileContent, TreePath, content};
use crate::worktree::View;

/// Writes the conflicts into the tree, and saves what is needed to read the resolutions.
pub(super) fn hand_over(rebase: &mut Rebase<'_>, pass: &mut Pass) -> Result<WrittenTree> {
    rebase.adopt_edits()?;
    let style = conflict_style(rebase.workspace);
    for combination in &mut pass.combinations {
        combination.carried.mark_conflicts(style);
    }

    let shown = pass.shown();
    shelve_edits_in_the_way(rebase, &shown.carried)?;
    let worktree = rebase.workspace.worktree();
    let view = View::whole(&shown.features);
    let mut checkout = Checkout::new(worktree, shown.carried.shown(), view, rebase.on_edit());
    checkout.check()?;

    // Until the tree is written, nothing in it may pass for a resolution.
    rebase.state.progress.open.clear();
    rebase.save()?;
    let written = checkout.write(&rebase.workspace.context)?;

    let mut waiting = Vec::new();
    for ItemOutcome { item, outcome } in shown.carried.outcomes() {
        if !outcome.needs_a_person() {
            continue;
        }
        let patch = match &item {
            Item::Fix(id) => rebase.identity(rebase.project.fix(*id)?),
            Item::Layer(_) => Digest::default(),
        };
        waiting.push(Waiting {
            item,
            outcome,
            patch,
        });
    }
    let progress = &mut rebase.state.progress;
    progress.waiting = waiting;
    progress.open = shown
        .carried
        .open
        .iter()
        .map(Open::new)
        .collect::<Result<_>>()?;
    rebase.save()?;

    let pins = &rebase.state.request.new;
    let line = CommitLine::new(rebase.workspace, &rebase.project, pins, &shown.carried.pin);
    tree_history::follow_conflicts(rebase.workspace, line, &shown.carried);
    Ok(written)
}

fn conflict_style(workspace: &Workspace) -> ConflictStyle {
    let in_tree = tree_history::repository(workspace).config_file();
    let name = commands::conflict_style(workspace.root(), &in_tree);
    name.and_then(|name| ConflictStyle::named(&name))
        .unwrap_or_default()
}

/// Takes out of the tree the edits that a capture leaves out, where they would be overwritten or
/// pass for a resolution.
fn shelve_edits_in_the_way(rebase: &mut Rebase<'_>, carried: &Carried) -> Result<()> {
    let worktree = &mut rebase.worktree;
    if rebase.state.request.amended.is_none() || !rebase.is_paused || worktree.is_lost() {
        return Ok(());
    }

    let shown = carried.shown();
    let mut paths: Vec<_> = worktree.hand_edits()?.into_keys().collect();
    paths.extend(worktree.new_files()?.added);
    paths.retain(|path| {
        carried.open.iter().any(|file| file.path == *path)
            || shown.get(path).map(Entry::version) != worktree.written(path)
    });
    if paths.is_empty() {
        return Ok(());
    }

    shelf::put_away(rebase.workspace, worktree, &paths)?;
    let message = format!(
        "your other edits of {} are put away, since the conflict needs those files",
        listing(&paths)
    );
    let help = "they come back with `--continue` or `--abort`";
    let warning = Diagnostic::finding(message).help(help);
    rebase.workspace.context.warn(warning);
    Ok(())
}

/// The view that the tree has after a rebase. A capture that leaves edits out stays where they were
/// made, since the later fixes may change their files.
pub(super) fn final_view(state: &RebaseState, whole: View) -> View {
    match &state.request.amended {
        Some(amended) if !state.tree_before.bystanders.is_empty() => View {
            features: whole.features,
            upto: amended.view.upto,
            editing: amended.view.editing.clone().or(whole.editing),
        },
        _ => whole,
    }
}

/// Names the files that the user has added, and that the finished rebase has not taken.
pub(super) fn warn_of_new_files(rebase: &Rebase<'_>) -> Result<()> {
    if !rebase.is_paused {
        return Ok(());
    }
    let added = rebase.workspace.worktree().new_files()?.added;
    if !added.is_empty() {
        let message = format!("new in the tree, and in no fix yet: {}", listing(added));
        let warning = Diagnostic::finding(message).help("`fixstack capture N` adds them to fix N");
        rebase.workspace.context.warn(warning);
    }
    Ok(())
}

/// Keeps the edits that a capture has left in the tree from the abort, which writes the tree anew.
pub(super) fn before_abort(workspace: &Workspace, state: &RebaseState) -> Result<()> {
    let mut worktree = workspace.worktree();
    let mut paths: Vec<_> = worktree.hand_edits()?.into_keys().collect();
    paths.retain(|path| is_left_out(state, path));
    shelf::put_away(workspace, &mut worktree, &paths)
}

/// Gives the tree back to the user, once the paused state is gone.
pub(super) fn after_abort(workspace: &Workspace, written: Option<&WrittenTree>) -> Result<()> {
    tree_history::follow_stored(workspace, written);
    shelf::put_back(workspace)
}

/// Whether a file has an edit that a capture left out, and that has stayed in the tree.
fn is_left_out(state: &RebaseState, path: &TreePath) -> bool {
    let bystanders = &state.tree_before.bystanders;
    state.request.amended.is_some()
        && bystanders.iter().any(|file| file.path == *path)
        && state.progress.open.iter().all(|open| open.path != *path)
}

/// An open file, and what the user has left in its place.
struct Found<'a> {
    open: &'a Open,
    file: StoredFile,
}

impl Found<'_> {
    fn is_edited(&self) -> bool {
        self.file.version() != self.open.shown
    }
}

/// What the open files say.
#[derive(Default)]
struct TreeResolutions {
    decided: Vec<(Subject, Decision)>,
    /// Every open file that the user has changed.
    edited: Vec<StoredFile>,
    /// The edits for fixes whose patches have changed too. The patch counts then.
    superseded: Vec<StoredFile>,
    /// An error for each file that still has conflict markers.
    markers: Vec<Diagnostic>,
}

/// Turns the user's edits into decisions. If conflict markers are left, it takes nothing, and
/// returns where they are.
pub(super) fn take_resolutions(
    rebase: &mut Rebase<'_>,
    accepted: &[String],
) -> Result<Vec<Diagnostic>> {
    tree_history::repository(rebase.workspace).require_head_on_stack()?;
    rebase.adopt_edits()?;
    let accepted: BTreeSet<Item> = accepted
        .iter()
        .map(|name| item_named(&rebase.project, name))
        .collect::<Result<_>>()?;

    unwrap_kept_files(rebase)?;
    let resolutions = read_resolutions(rebase, &accepted)?;
    if !resolutions.markers.is_empty() {
        return Ok(resolutions.markers);
    }
    rebase
        .workspace
        .keep_copies(&stored::copies(&resolutions.superseded))?;

    let progress = &mut rebase.state.progress;
    progress.decided.extend(resolutions.decided);
    progress.to_adopt = resolutions.edited;
    for waiting in &progress.waiting {
        if let Item::Fix(id) = waiting.item
            && waiting.outcome == Outcome::Review
            && accepted.contains(&waiting.item)
        {
            progress.reviewed.insert(id);
        }
    }

    let mut accepted_fixes = accepted.iter().filter(|item| matches!(item, Item::Fix(_)));
    if let Some(Item::Fix(id)) = accepted_fixes.next()
        && accepted_fixes.next().is_none()
    {
        take_other_edits(rebase, *id)?;
    }

    rebase.state.progress.open.clear();
    rebase.save()?;
    rebase.adopt_edits()?;
    Ok(Vec::new())
}

/// Where one side has deleted a file, the other's stands between markers. To keep it, `git
/// mergetool` just stages it, so the markers are taken off here.
fn unwrap_kept_files(rebase: &Rebase<'_>) -> Result<()> {
    let worktree = &rebase.worktree;
    let repository = tree_history::repository(rebase.workspace);
    for open in &rebase.state.progress.open {
        if let Some(sides) = &open.sides
            && let Some(kept) = sides.upstream.as_ref().xor(sides.local.as_ref())
            && let Some(found) = worktree.read(&open.path)?
            && Some(found.version()) == open.shown
            && repository.has_staged(&open.path, found.blob.id())?
        {
            let kept = kept.entry();
            let batch = Batch {
                root: &worktree.folder,
                files: vec![(open.path.as_str(), Some(&kept))],
                owner: Owner::Us,
            };
            batch.write()?;
        }
    }
    Ok(())
}

/// The fix with this number, or the layer with this name.
fn item_named(project: &Project, name: &str) -> Result<Item> {
    if let Ok(id) = name.parse() {
        return project.fix(id).map(|_| Item::Fix(id));
    }
    project.layer(name).map(|_| Item::Layer(name.to_owned()))
}

fn read_resolutions(rebase: &Rebase<'_>, accepted: &BTreeSet<Item>) -> Result<TreeResolutions> {
    let worktree = &rebase.worktree;
    let progress = &rebase.state.progress;
    let mut subjects: BTreeMap<Subject, Vec<Found<'_>>> = BTreeMap::new();
    for open in &progress.open {
        let file = StoredFile::read(worktree, &open.path)?;
        subjects
            .entry(open.subject())
            .or_default()
            .push(Found { open, file });
    }

    let mut resolutions = TreeResolutions::default();
    for (subject, files) in subjects {
        let Some(waiting) = progress
            .waiting
            .iter()
            .find(|waiting| waiting.item == subject.item)
        else {
            continue;
        };
        // A tree that has been deleted or written anew holds no answer to what was asked.
        let was_shown = |found: &Found<'_>| worktree.written(&found.open.path) == found.open.shown;
        if !worktree.is_lost() && !files.iter().all(was_shown) {
            continue;
        }

        let edited = files.iter().filter(|found| found.is_edited());
        let edited: Vec<StoredFile> = edited.map(|found| found.file.clone()).collect();
        resolutions.edited.extend(edited.iter().cloned());
        if !rebase.still_has(&waiting.item, &waiting.patch) {
            resolutions.superseded.extend(edited);
            continue;
        }

        for found in &files {
            resolutions.markers.extend(leftover(rebase, found)?);
        }
        let is_accepted = accepted.contains(&waiting.item) && waiting.outcome != Outcome::Review;
        if !edited.is_empty() || is_accepted {
            resolutions
                .decided
                .push((subject, decision(waiting, &files)?));
        }
    }
    Ok(resolutions)
}

fn decision(waiting: &Waiting, files: &[Found<'_>]) -> Result<Decision> {
    let mut changes = Vec::new();
    for Found { open, file } in files {
        changes.push(StoredChange {
            path: open.path.clone(),
            before: open.before.clone(),
            after: FileContent::of(file.entry().as_ref())?,
        });
    }
    Ok(Decision {
        patch: waiting.patch.clone(),
        changes,
    })
}

/// An error if the file still has a conflict marker that neither side has of its own.
fn leftover(rebase: &Rebase<'_>, found: &Found<'_>) -> Result<Option<Diagnostic>> {
    let Open { item, path, .. } = found.open;
    let Some(sides) = &found.open.sides else {
        return Ok(None);
    };
    let text_of =
        |side: &Option<FileContent>| content(side.as_ref().map(FileContent::entry).as_ref());
    let upstream = text_of(&sides.upstream)?;
    let local = text_of(&sides.local)?;

    let text = content(found.file.entry().as_ref())?;
    let Some(line) = leftover_marker(&text, [&upstream, &local]) else {
        return Ok(None);
    };
    let command = rebase.state.request.command();
    Ok(Some(
        Diagnostic::finding(format!("{path} still has conflict markers, for {item}"))
            .at(Place::at(format!("{WORK}/tree/{path}"), line, 1))
            .help(format!(
                "resolve them, then run `fixstack {command} --continue`; `--abort` drops the \
                 {command}"
            )),
    ))
}

/// Gives the one accepted fix the edits of files that were not open, as when its code has moved to
/// another file.
fn take_other_edits(rebase: &mut Rebase<'_>, id: FixId) -> Result<()> {
    let mut paths = rebase.worktree.uncaptured()?;
    for open in &rebase.state.progress.open {
        paths.remove(&open.path);
    }
    paths.retain(|path| !is_left_out(&rebase.state, path));
    if paths.is_empty() {
        return Ok(());
    }

    let pass = rebase.pass()?;
    let carried = &pass.shown().carried;
    let shown = carried.shown();
    let mut files = Vec::new();
    for path in paths {
        if shown.get(&path).map(Entry::version) == rebase.worktree.written(&path) {
            files.push(StoredFile::read(&rebase.worktree, &path)?);
        }
    }

    let mut before = carried.base.clone();
    for step in carried
        .fixes
        .iter()
        .filter(|step| step.outcome <= Outcome::Review)
    {
        if step.fix.id == id {
            let edits = stored::changes_to(&shown, &files);
            rebase.decide(
                id,
                &fold_edits(id, &edits, &shown, &before, &step.merged.delta)?,
            )?;
            rebase.state.progress.to_adopt.extend(files);
            break;
        }
        before.apply(&step.merged.delta);
    }
    Ok(())
}
