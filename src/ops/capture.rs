//! `edit` and `capture`: writing a fix by editing the tree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::bump::{self, Amended, Goal, Session};
use super::pins;
use super::read::features_with;
use super::report::Report;
use super::workspace::{Settings, Workspace};
use crate::diagnostic::{Diagnostic, Place, Result, listing};
use crate::model::FixId;
use crate::model::features;
use crate::model::fix::Fix;
use crate::project::StoredEntry;
use crate::text::merge::new_conflict;
use crate::tree::{Delta, Entry, Tree, TreePath, content};
use crate::worktree::{OnEdit, View, Worktree};

#[derive(Default, clap::Args)]
pub struct Options {
    /// The fix to write to; by default the one that `new` or `edit` began
    #[arg(value_name = "N")]
    pub id: Option<FixId>,
    /// Take this new file although it looks like a build product
    #[arg(long, value_name = "FILE")]
    pub add: Vec<PathBuf>,
    /// Go on after resolving the conflicts of later fixes
    #[arg(long = "continue")]
    pub resume: bool,
    /// Drop a stopped capture; your edits stay in the tree
    #[arg(long, conflicts_with_all = ["id", "add", "resume"])]
    pub abort: bool,
}

fn refuse_retired(fix: &Fix) -> Result<()> {
    if fix.is_retired() {
        Err(fix
            .document
            .invalid("retired", format!("{fix} is retired"))
            .help("take `retired:` out of its record first"))
    } else {
        Ok(())
    }
}

pub fn edit(settings: &Settings<'_>, id: FixId, report: &mut Report) -> Result<()> {
    let workspace = Workspace::to_write(settings, report)?;
    workspace.require_no_session()?;
    let fix = workspace.project.fix(id)?;
    refuse_retired(fix)?;
    refuse_uncaptured(&mut workspace.worktree(), id)?;
    let view = View {
        features: features_with(&workspace.project, &settings.features, fix)?,
        upto: Some(id),
        editing: Some(crate::worktree::Editing { id, slug: None }),
    };
    super::apply::apply_upto(
        &workspace,
        &mut workspace.worktree(),
        (id, &view),
        OnEdit::Refuse,
        report,
    )?;
    report.say(format!(
        "the tree stands as of {fix}: edit .fixstack/tree, then run `fixstack capture`"
    ));
    Ok(())
}

pub fn capture(settings: &Settings<'_>, options: &Options, report: &mut Report) -> Result<()> {
    if options.abort {
        return bump::abort(settings, report);
    }
    let workspace = Workspace::to_write(settings, report)?;
    let (project, mut worktree) = (&workspace.project, workspace.worktree());
    let view = worktree.view().clone();
    let draft = project
        .fixes
        .last()
        .filter(|fix| fix.parts.is_empty() && !fix.is_retired())
        .map(|fix| fix.id);
    let id = options.id.or(view.editing_id()).or(draft);
    if let Some(session) = Session::load(workspace.root())? {
        let amended = session.goal.amended.as_ref().map(|amended| amended.id);
        let accept = id
            .filter(|id| !options.resume && amended != Some(*id))
            .iter()
            .map(FixId::to_string)
            .collect();
        return bump::carry_on(
            &workspace,
            session,
            &bump::Options {
                accept,
                ..bump::Options::default()
            },
            report,
        );
    }
    let id = id.ok_or_else(|| {
        Diagnostic::invalid("no fix is being written")
            .help("name one, as in `fixstack capture 3`, or begin one with `fixstack new TITLE`")
    })?;
    let fix = project.fix(id)?;
    refuse_retired(fix)?;
    if !features::holds(&fix.record.when, &view.features) {
        return Err(
            Diagnostic::invalid(format!("the tree is for features that leave {fix} out"))
                .help(format!("run `fixstack edit {id}` first")),
        );
    }
    let pins = pins::settled(project, &workspace.sources)?;
    let stack = workspace.stack(project, &pins, &view.features)?;
    let shown = view
        .upto
        .map_or(stack.tree.clone(), |upto| stack.before(upto + 1));
    if worktree.is_lost() {
        worktree.check(&shown, OnEdit::Refuse)?;
    }
    let (edits, seen) = find_edits(&workspace, &mut worktree, &shown, &options.add, report)?;
    if edits.is_empty() {
        worktree.adopt(seen.iter().map(|(path, entry)| (path, entry.as_ref())))?;
        let computed = workspace.compute_for(project, pins, &view.features, report)?;
        workspace.sync(
            &mut worktree,
            (&computed.stack.tree, &computed.digest),
            &View { upto: None, ..view },
            OnEdit::Refuse,
            report,
        )?;
        workspace.commit_with_page(project, &computed.lock, report)?;
        report.say("nothing to capture: the tree has no edits");
        return Ok(());
    }
    let own = stack
        .step(id)
        .map(|step| step.delta.clone())
        .unwrap_or_default();
    let delta = bump::fold_edits(id, &edits, &shown, &stack.before(id), &own)?;
    let goal = Goal {
        old: pins.clone(),
        new: pins,
        features: view.features.clone(),
        verify: None,
        amended: Some(Amended { id, view }),
    };
    let mut session = Session::new(project, goal);
    session.decide(project, id, &delta)?;
    session.captured = seen
        .iter()
        .map(|(path, entry)| Ok((path.clone(), StoredEntry::new(entry.as_ref())?)))
        .collect::<Result<_>>()?;
    session.to_adopt.clone_from(&session.captured);
    session.save(workspace.root())?;
    bump::carry_on(&workspace, session, &bump::Options::default(), report)
}

pub(super) fn refuse_markers(delta: &Delta, folder: &Path) -> Result<()> {
    for change in delta {
        if let Some(line) = new_conflict(
            &content(change.after.as_ref())?,
            &content(change.before.as_ref())?,
        ) {
            let place = Place::at(folder.join(change.path.as_str()).display(), line, 1);
            return Err(
                Diagnostic::finding(format!("{} has conflict markers", change.path))
                    .at(place)
                    .help("resolve them, then run the command again"),
            );
        }
    }
    Ok(())
}

/// Work that is meant for one fix must not end up in the next.
pub(super) fn refuse_uncaptured(worktree: &mut Worktree, next: FixId) -> Result<()> {
    let Some(current) = worktree
        .view()
        .editing_id()
        .filter(|current| *current != next && worktree.view().upto.is_some())
    else {
        return Ok(());
    };
    let files: Vec<TreePath> = worktree
        .hand_edits()?
        .into_keys()
        .chain(worktree.new_files()?.0)
        .collect();
    if files.is_empty() {
        return Ok(());
    }
    Err(Diagnostic::finding(format!(
        "your work on fix {current} is not captured: {}",
        listing(files)
    ))
    .help("run `fixstack capture` first, or undo it"))
}

type Seen = Vec<(TreePath, Option<Entry>)>;

/// What the user has changed in a tree that showed `shown`, and each file that differs from what we wrote.
fn find_edits(
    workspace: &Workspace<'_>,
    worktree: &mut Worktree,
    shown: &Tree,
    forced: &[PathBuf],
    report: &mut Report,
) -> Result<(Delta, Seen)> {
    if !worktree.is_written() {
        return Err(Diagnostic::invalid("there is no tree to capture from")
            .help("run `fixstack apply`, and edit .fixstack/tree"));
    }
    let changed = worktree.hand_edits()?;
    let (added, mut products) = worktree.new_files()?;
    let forced = forced
        .iter()
        .map(|file| workspace.tree_path(file))
        .collect::<Result<Vec<_>>>()?;
    if let Some(missing) = forced
        .iter()
        .find(|path| !matches!(worktree.read(path), Ok(Some(_))))
    {
        return Err(
            Diagnostic::invalid(format!("the tree has no file {missing}"))
                .help("give the path from the tree's root"),
        );
    }
    products.retain(|path| !forced.contains(path));
    if !products.is_empty() {
        report.warnings.push(
            Diagnostic::finding(format!(
                "left out as build products: {}",
                listing(&products)
            ))
            .help("`--add FILE` takes one in"),
        );
    }
    let paths: BTreeSet<TreePath> = changed.into_keys().chain(added).chain(forced).collect();
    let seen: Seen = paths
        .into_iter()
        .map(|path| worktree.read(&path).map(|entry| (path, entry)))
        .collect::<Result<_>>()?;
    let edits: Delta = seen
        .iter()
        .map(|(path, entry)| shown.change(path, entry.clone()))
        .collect();
    if let Some(change) = edits
        .iter()
        .find(|change| change.before.as_ref().map(Entry::version) != worktree.written(&change.path))
    {
        return Err(Diagnostic::finding(format!(
            "both you and the records have changed {} since the tree was written",
            change.path
        ))
        .help("`fixstack apply --force` writes the tree anew and keeps a copy of your edits: make them again there"));
    }
    shown.check_room_for(&edits)?;
    refuse_markers(&edits, &worktree.folder)?;
    Ok((edits, seen))
}
