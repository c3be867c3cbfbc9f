//! Hands the tree to the user when a bump stops, and takes their resolutions back.

use std::collections::{BTreeMap, BTreeSet};

use super::pass::Pass;
use super::session::{Decision, Open, Session, StoredChange, Subject};
use crate::diagnostic::{Diagnostic, Place, Result, listing};
use crate::model::FixId;
use crate::model::verdict::Outcome;
use crate::ops::report::Report;
use crate::ops::workspace::Workspace;
use crate::project::{StoredEntry, WORK};
use crate::stack::Item;
use crate::stack::merge::Merger;
use crate::text::merge::leftover_marker;
use crate::tree::{Delta, Entry, Tree, TreePath, content};
use crate::worktree::{OnEdit, View, Worktree};

/// Each step is saved before the next, so that a rerun after a kill neither loses nor misreads an edit.
pub fn hand_over(
    workspace: &Workspace<'_>,
    session: &mut Session,
    pass: &Pass,
    worktree: &mut Worktree,
    report: &mut Report,
) -> Result<()> {
    let shown = pass.shown();
    let (tree, on_edit) = (
        shown.carried.shown(),
        if session.is_saved {
            OnEdit::Tolerate
        } else {
            OnEdit::Refuse
        },
    );
    worktree.check(&tree, on_edit)?;
    session.open.clear();
    session.save(workspace.root())?;
    workspace.sync(
        worktree,
        (&tree, &tree.digest()),
        &View {
            features: shown.features.clone(),
            ..View::default()
        },
        on_edit,
        report,
    )?;
    let patch_of = |item: &Item| {
        shown
            .carried
            .fixes
            .iter()
            .find(|fix| Item::Fix(fix.fix.id) == *item)
            .map(|fix| fix.fix.patch_digest.clone())
    };
    let waiting = shown
        .carried
        .outcomes()
        .filter(|own| own.outcome.needs_a_person());
    session.waiting = waiting
        .map(|own| {
            (
                own.item.clone(),
                own.outcome,
                patch_of(&own.item).unwrap_or_default(),
            )
        })
        .collect();
    for file in &shown.carried.open {
        let store = |entry: &Option<Entry>| StoredEntry::new(entry.as_ref());
        let sides = file
            .sides
            .as_ref()
            .map(|sides| Ok::<_, Diagnostic>([store(&sides.upstream)?, store(&sides.local)?]))
            .transpose()?;
        let (item, path, origin) = (file.item.clone(), file.path.clone(), file.origin.clone());
        session.open.push(Open {
            item,
            path,
            origin,
            before: store(&file.before)?,
            shown: file.shown.as_ref().map(Entry::version),
            sides,
        });
    }
    session.save(workspace.root())
}

/// Turns the user's edits into decisions. If markers are left, it takes nothing, and returns where they are.
pub fn take_resolutions(
    workspace: &Workspace<'_>,
    session: &mut Session,
    worktree: &mut Worktree,
    accepted: &[String],
    report: &mut Report,
) -> Result<Vec<Diagnostic>> {
    let project = &workspace.project;
    adopt(workspace, session, worktree)?;
    let item = |name: &String| {
        name.parse().map_or_else(
            |_| project.layer(name).map(|_| Item::Layer(name.clone())),
            |id| project.fix(id).map(|_| Item::Fix(id)),
        )
    };
    let accepted = accepted
        .iter()
        .map(item)
        .collect::<Result<BTreeSet<Item>>>()?;
    let mut groups: BTreeMap<Subject, Vec<(Open, Option<Entry>)>> = BTreeMap::new();
    for open in &session.open {
        let key = (
            open.item.clone(),
            matches!(open.item, Item::Layer(_)).then(|| open.origin.clone()),
        );
        groups
            .entry(key)
            .or_default()
            .push((open.clone(), worktree.read(&open.path)?));
    }
    let (mut leftovers, mut decided, mut superseded, mut to_adopt) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (key, files) in groups {
        let Some((_, outcome, patch)) = session.waiting.iter().find(|(item, ..)| *item == key.0)
        else {
            continue;
        };
        let is_edited = |(open, found): &&(Open, Option<Entry>)| {
            found.as_ref().map(Entry::version) != open.shown
        };
        let edited: Vec<_> = files.iter().filter(is_edited).collect();
        for (open, found) in &edited {
            to_adopt.push((open.path.clone(), StoredEntry::new(found.as_ref())?));
        }
        if matches!(key.0, Item::Fix(id) if !project.fix(id).is_ok_and(|fix| fix.patch_digest == *patch))
        {
            superseded.extend(
                edited
                    .iter()
                    .filter_map(|(open, found)| Some((open.path.to_string(), found.clone()?))),
            );
            continue;
        }
        for (open, found) in &files {
            leftovers.extend(leftover(open, found.as_ref())?);
        }
        if !edited.is_empty() || (accepted.contains(&key.0) && *outcome != Outcome::Review) {
            let change = |(open, found): &(Open, Option<Entry>)| {
                Ok(StoredChange {
                    path: open.path.clone(),
                    before: open.before.clone(),
                    after: StoredEntry::new(found.as_ref())?,
                })
            };
            decided.push((
                key,
                Decision {
                    patch: patch.clone(),
                    changes: files.iter().map(change).collect::<Result<_>>()?,
                },
            ));
        }
    }
    if !leftovers.is_empty() {
        return Ok(leftovers);
    }
    report.warnings.extend(crate::project::rescue::rescue(
        &workspace.work(),
        &superseded,
    )?);
    let fixes: Vec<FixId> = accepted
        .iter()
        .filter_map(|item| {
            if let Item::Fix(id) = item {
                Some(*id)
            } else {
                None
            }
        })
        .collect();
    session.reviewed.extend(
        fixes
            .iter()
            .filter(|id| {
                session.waiting.iter().any(|(item, outcome, _)| {
                    *item == Item::Fix(**id) && *outcome == Outcome::Review
                })
            })
            .collect::<Vec<_>>(),
    );
    session.decided.extend(decided);
    session.to_adopt = to_adopt;
    if let [id] = fixes[..] {
        take_other_edits(workspace, session, worktree, id)?;
    }
    session.open.clear();
    session.save(workspace.root())?;
    adopt(workspace, session, worktree).map(|()| Vec::new())
}

fn leftover(open: &Open, found: Option<&Entry>) -> Result<Option<Diagnostic>> {
    let Some(sides) = &open.sides else {
        return Ok(None);
    };
    let [upstream, local] = sides
        .each_ref()
        .map(|side| content(side.as_ref().map(StoredEntry::entry).as_ref()));
    Ok(
        leftover_marker(&content(found)?, [&upstream?, &local?]).map(|line| {
            Diagnostic::finding(format!(
                "{} still has conflict markers, for {}",
                open.path, open.item
            ))
            .at(Place::at(format!("{WORK}/tree/{}", open.path), line, 1))
            .help("resolve them, then run `fixstack bump --continue`; `--abort` drops the bump")
        }),
    )
}

fn adopt(workspace: &Workspace<'_>, session: &mut Session, worktree: &mut Worktree) -> Result<()> {
    if session.to_adopt.is_empty() {
        return Ok(());
    }
    let edits: Vec<(TreePath, Option<Entry>)> = session
        .to_adopt
        .drain(..)
        .map(|(path, stored)| (path, stored.as_ref().map(StoredEntry::entry)))
        .collect();
    worktree.adopt(edits.iter().map(|(path, entry)| (path, entry.as_ref())))?;
    session.save(workspace.root())
}

/// Gives the one accepted fix the edits of files that were not open, as when its code has moved to another file.
fn take_other_edits(
    workspace: &Workspace<'_>,
    session: &mut Session,
    worktree: &mut Worktree,
    id: FixId,
) -> Result<()> {
    let mut paths: BTreeSet<TreePath> = worktree
        .hand_edits()?
        .into_keys()
        .chain(worktree.new_files()?.0)
        .collect();
    paths.retain(|path| session.open.iter().all(|open| open.path != *path));
    if paths.is_empty() {
        return Ok(());
    }
    let pass = Pass::new(workspace, session)?;
    let carried = &pass.shown().carried;
    let (shown, mut before) = (carried.shown(), carried.base.clone());
    paths.retain(|path| shown.get(path).map(Entry::version) == worktree.written(path));
    let edits: Delta = paths
        .iter()
        .map(|path| Ok(shown.change(path, worktree.read(path)?)))
        .collect::<Result<_>>()?;
    for fix in carried
        .fixes
        .iter()
        .filter(|fix| fix.outcome <= Outcome::Review)
    {
        if fix.fix.id == id {
            session.decide(
                &workspace.project,
                id,
                &fold_edits(id, &edits, &shown, &before, &fix.merged.delta)?,
            )?;
            for change in &edits {
                session.to_adopt.push((
                    change.path.clone(),
                    StoredEntry::new(change.after.as_ref())?,
                ));
            }
        }
        before.apply(&fix.merged.delta);
    }
    Ok(())
}

/// A fix's delta on `before`, together with edits that were made on `shown`.
pub fn fold_edits(
    id: FixId,
    edits: &Delta,
    shown: &Tree,
    before: &Tree,
    own: &Delta,
) -> Result<Delta> {
    let merged = Merger::default().merge(edits, shown, &before.with(own))?;
    if merged.conflicts.is_empty() {
        return Ok(own.iter().chain(&merged.delta).cloned().collect());
    }
    Err(Diagnostic::finding(format!(
        "your edits of {} touch lines of a fix other than {id}",
        listing(merged.conflicts.iter().map(|conflict| &conflict.path))
    ))
    .help("capture them into that fix, or into a new one; `fixstack blame FILE` shows whose lines they are"))
}
