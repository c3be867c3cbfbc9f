//! Reads the user's resolutions from the tree, when a stopped rebase goes on.

use std::collections::{BTreeMap, BTreeSet};

use super::beside_conflict::{self, BesideConflict};
use super::in_progress::Rebase;
use super::other_edits::{self, EditsOfStop, Takers, Unclaimed};
use super::state::{Decision, Open, RebaseProgress, StoredChange, Subject, Waiting};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::engine::work_tree::edits::refuse_markers;
use crate::engine::work_tree::tree_history;
use crate::engine::work_tree::uncaptured::PathSelection;
use crate::model::features::Features;
use crate::model::verdict::Outcome;
use crate::project::{Project, WORK};
use crate::stack::Item;
use crate::sys::batch::{Batch, Owner};
use crate::text::Alignment;
use crate::text::merge::{Merged, Side, leftover_marker};
use crate::text::rename;
use crate::tree::{Change, Delta};
use crate::tree::{Entry, FileContent, TreePath, content};
use crate::worktree::Worktree;
use crate::worktree::snapshot::{self, StoredFile};

/// What the user says beside the files of the tree.
#[derive(Clone, Copy, Default)]
pub struct Accepted<'a> {
    /// The fixes and layers to take as the tree shows them, by number or name.
    pub items: &'a [String],
    /// The edited files that the one accepted fix is to take, if not all.
    pub paths: Option<&'a PathSelection>,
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
    /// An error for each file that cannot be taken, as when it still has conflict markers.
    refusals: Vec<Diagnostic>,
}

impl TreeResolutions {
    /// Takes an edit out of the resolution of its file.
    fn take_out(&mut self, edit: &Change) -> Result<()> {
        let decisions = self.decided.iter_mut();
        for change in decisions.flat_map(|(_, decision)| &mut decision.changes) {
            if change.path == edit.path {
                change.after = FileContent::of(edit.before.as_ref())?;
            }
        }
        Ok(())
    }
}

/// Turns the user's edits into decisions. If some file cannot be taken, it returns why.
pub(super) fn take(rebase: &mut Rebase<'_>, accepted: Accepted<'_>) -> Result<Vec<Diagnostic>> {
    tree_history::repository(rebase.workspace).require_head_on_stack()?;
    rebase.adopt_edits()?;
    let paths = accepted.paths;
    let names = accepted.items.iter();
    let mut accepted: BTreeSet<Item> = names
        .map(|name| item_named(&rebase.project, name))
        .collect::<Result<_>>()?;

    unwrap_kept_files(rebase)?;
    follow_renamed_files(rebase)?;
    let mut resolutions = read_resolutions(rebase, &accepted)?;
    if !resolutions.refusals.is_empty() {
        return Ok(resolutions.refusals);
    }

    let mut of_stop = EditsOfStop::find(rebase)?;
    if let Some(refusal) = of_stop.settle_tangled(rebase, &accepted, paths)? {
        return Ok(vec![refusal]);
    }

    let takes_a_port = !beside_conflict::losers(rebase)?.is_disjoint(&accepted);
    let is_given_away = |edit: &BesideConflict| {
        let is_named = |it: &PathSelection| {
            (takes_a_port || !it.named().is_empty()) && it.covers(&edit.change.path)
        };
        !accepted.contains(&edit.item) && paths.is_some_and(is_named)
    };
    let beside = beside_conflict::find(rebase)?;
    let (given_away, kept): (Vec<_>, Vec<_>) = beside.into_iter().partition(is_given_away);
    let ports = given_away.iter().map(|edit| edit.change.clone());
    of_stop.changes.extend(ports);
    if let Some(question) = beside_conflict::question(rebase, &kept, &accepted)? {
        return Ok(vec![question]);
    }

    let Takers { taken, unclaimed } = other_edits::takers(rebase, &of_stop, &accepted, paths)?;
    let is_taken = |path: &TreePath| taken.values().any(|paths| paths.contains(path));
    refuse_markers(&of_stop.delta().filtered(is_taken), &rebase.worktree.folder)?;
    if !accepted.is_superset(&taken.keys().copied().map(Item::Fix).collect()) {
        accepted.extend(taken.keys().copied().map(Item::Fix));
        resolutions = read_resolutions(rebase, &accepted)?;
    }
    for edit in &given_away {
        resolutions.take_out(&edit.change)?;
    }
    rebase
        .workspace
        .keep_copies(&snapshot::copies(&resolutions.superseded))?;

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
    for (id, paths) in &taken {
        other_edits::give_to(rebase, *id, &of_stop, paths)?;
    }

    // Until each edit has its fix, the fixes that may be meant stay open, with their files as the
    // user has left them.
    let RebaseProgress { open, to_adopt, .. } = &mut rebase.state.progress;
    let is_unsettled = |open: &Open| unclaimed.as_ref().is_some_and(|it| it.is_for(&open.item));
    open.retain(is_unsettled);
    to_adopt.retain(|file| open.iter().all(|open| open.path != file.path));
    rebase.save()?;
    rebase.adopt_edits()?;
    Ok(unclaimed.iter().map(Unclaimed::error).collect())
}

/// Where one side has deleted a file, the other's stands between markers. To keep it, `git
/// mergetool` just stages it, so the markers are taken off here.
fn unwrap_kept_files(rebase: &Rebase<'_>) -> Result<()> {
    let repository = tree_history::repository(rebase.workspace);
    for open in &rebase.state.progress.open {
        if let Some(sides) = &open.sides
            && let Some(kept) = sides.upstream.as_ref().xor(sides.local.as_ref())
            && let Some(found) = rebase.worktree.read(&open.path)?
            && Some(found.version()) == open.shown
            && repository.has_staged(&open.path, found.blob.id())?
        {
            write_file(&rebase.worktree, &open.path, &kept.entry())?;
        }
    }
    Ok(())
}

/// Opens the new name of each open file that the user has renamed. Its resolution is there now.
fn follow_renamed_files(rebase: &mut Rebase<'_>) -> Result<()> {
    let state = &rebase.state;
    let mut changes = Vec::new();
    for open in &state.progress.open {
        if open.shown.is_some() && rebase.worktree.read(&open.path)?.is_none() {
            let local = open.sides.as_ref().and_then(|sides| sides.local.as_ref());
            changes.push(Change {
                path: open.path.clone(),
                before: local.or(open.before.as_ref()).map(FileContent::entry),
                after: None,
            });
        }
    }
    if changes.is_empty() || rebase.worktree.is_lost() {
        return Ok(());
    }

    // The new name may be that of another of upstream's files, which the user has replaced.
    let mut candidates = rebase.worktree.uncaptured()?;
    candidates.extend(rebase.worktree.new_files()?.added);
    for path in candidates {
        let is_open = state.progress.open.iter().any(|open| open.path == path);
        if !is_open && !state.tree_before.has_uncaptured(&path) {
            let (before, after) = (None, rebase.worktree.read(&path)?);
            changes.push(Change {
                path,
                before,
                after,
            });
        }
    }

    let delta: Delta = changes.into_iter().collect();
    let mut renamed = Vec::new();
    for open in &state.progress.open {
        if let Some(path) = rename::successor(&delta, &open.path)? {
            let mut moved = open.renamed_to(path);
            let repository = tree_history::repository(rebase.workspace);
            moved.shown = rebase.worktree.written(&moved.path);
            moved.before =
                FileContent::of(moved.shown.and_then(|it| repository.entry(it)).as_ref())?;
            renamed.push(moved);
        }
    }
    rebase.state.progress.open.extend(renamed);
    Ok(())
}

fn write_file(worktree: &Worktree, path: &TreePath, entry: &Entry) -> Result<()> {
    let batch = Batch {
        root: &worktree.folder,
        files: vec![(path.as_str(), Some(entry))],
        owner: Owner::UserInTree,
    };
    batch.write()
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
        let file = worktree.stored(&open.path)?;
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

        let is_accepted = accepted.contains(&waiting.item) && waiting.outcome != Outcome::Review;
        for found in &files {
            resolutions.refusals.extend(leftover(rebase, found)?);
            resolutions
                .refusals
                .extend(lost_hunks(rebase, found, is_accepted)?);
        }
        if !edited.is_empty() || is_accepted {
            let decision = decision(waiting, &files, &worktree.view().features)?;
            resolutions.decided.push((subject, decision));
        }
    }
    Ok(resolutions)
}

fn decision(waiting: &Waiting, files: &[Found<'_>], features: &Features) -> Result<Decision> {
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
        resolved_with: Some(features.clone()),
        has_addition: waiting.has_addition,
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

/// `git reset --hard` and `git stash` give a file in conflict upstream's version, and so take out
/// even those of the item's hunks that had merged. That is no resolution: the file gets its markers
/// back, and this returns an error. If the user has taken such hunks out, there is only a warning.
fn lost_hunks(
    rebase: &Rebase<'_>,
    found: &Found<'_>,
    is_accepted: bool,
) -> Result<Option<Diagnostic>> {
    let Open { item, path, .. } = found.open;
    let Some(conflict) = &found.open.conflict else {
        return Ok(None);
    };
    let has_markers = found.open.sides.is_some();
    let upstream = found.open.before.as_ref().map(FileContent::entry);
    let merged_part = conflict.merged_part.as_ref().map(FileContent::entry);
    let resolution = found.file.entry();

    // Hunks are missing if merging them once more changes the resolution.
    let [base, hunks, text] = [&upstream, &merged_part, &resolution].map(|it| content(it.as_ref()));
    let (base, hunks, text) = (base?, hunks?, text?);
    let with_hunks = Merged::new(&base, &text, &hunks, Alignment::Histogram);
    let lacks_hunks = has_markers && with_hunks.text(Side::Upstream) != text;
    // In a fold or a move, the other side is the fix that is to take the hunks.
    let other_side = found
        .open
        .sides
        .as_ref()
        .map(|it| it.upstream.as_ref().map(FileContent::entry));
    let has_no_change = resolution == upstream || other_side.as_ref() == Some(&resolution);
    if !found.is_edited() || (!lacks_hunks && !has_no_change) {
        return Ok(None);
    }

    let workspace = rebase.workspace;
    let repository = tree_history::repository(workspace);
    if !is_accepted
        && repository.has_dropped_conflict(path, has_markers)?
        && let Some(marked) = found.open.shown.and_then(|shown| repository.entry(shown))
    {
        if !has_no_change {
            workspace.keep_copies(&snapshot::copies(std::slice::from_ref(&found.file)))?;
        }
        write_file(&rebase.worktree, path, &marked)?;

        let command = rebase.command();
        let message =
            format!("git has reset or stashed {path}, which took the change of {item} out");
        return Ok(Some(
            Diagnostic::finding(message)
                .in_file(format!("{WORK}/tree/{path}"))
                .note("the conflict is back in the file")
                .help(format!(
                    "resolve it, or take a stashed resolution with `git checkout stash -- {path}`; \
                     then run `fixstack {command} --continue`. To keep upstream's file, run \
                     `git checkout --ours -- {path}` first"
                )),
        ));
    }

    let is_renamed = |other: &Open| other.origin == found.open.origin && other.path != *path;
    if lacks_hunks && !rebase.state.progress.open.iter().any(is_renamed) {
        let message = format!("your resolution of {path} lacks hunks of {item} that had merged");
        let help = "if you did not mean that, `--abort`, or `fixstack undo` once it has finished";
        workspace
            .context
            .warn(Diagnostic::finding(message).help(help));
    }
    Ok(None)
}
