//! Hands the tree to the user when a rebase pauses, and takes their resolutions back.

use std::collections::{BTreeMap, BTreeSet};

use super::in_progress::Rebase;
use super::pass::Pass;
use super::state::{Decision, Open, StoredChange, Subject, Waiting};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::engine::checkout::{Checkout, WrittenTree};
use crate::engine::edits::fold_edits;
use crate::engine::stored::{self, StoredFile};
use crate::model::FixId;
use crate::model::verdict::Outcome;
use crate::project::{Project, WORK};
use crate::stack::{Item, ItemOutcome};
use crate::text::merge::leftover_marker;
use crate::tree::{Digest, Entry, FileContent, content};
use crate::worktree::View;

/// Writes the conflicts into the tree, and saves what is needed to read the resolutions.
pub(super) fn hand_over(rebase: &mut Rebase<'_>, pass: &Pass) -> Result<WrittenTree> {
    rebase.adopt_edits()?;

    let shown = pass.shown();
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
    Ok(written)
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
    rebase.adopt_edits()?;
    let accepted: BTreeSet<Item> = accepted
        .iter()
        .map(|name| item_named(&rebase.project, name))
        .collect::<Result<_>>()?;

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
