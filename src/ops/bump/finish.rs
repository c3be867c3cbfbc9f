//! Stores a stack that has been carried: records, resolutions and pin together.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::account::Account;
use super::pass::{Combination, Pass};
use super::session::{Goal, SESSION, Session};
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::model::features;
use crate::model::fix::Fix;
use crate::model::lock::{Pins, SourceKind};
use crate::model::upstream::Status;
use crate::model::verdict::{Outcome, Verdict};
use crate::model::yaml::Document;
use crate::model::{FixId, resolution};
use crate::ops::compute::Computed;
use crate::ops::report::Report;
use crate::ops::results;
use crate::ops::verify::{BuildOptions, Place, Plan};
use crate::ops::workspace::Workspace;
use crate::patch::unified::Strictness;
use crate::project::{Changes, Project};
use crate::runner;
use crate::stack::carried::CarriedFix;
use crate::stack::refit::{Wanted, refit};
use crate::stack::step::Step;
use crate::tree::{Entry, Tree, short};
use crate::worktree::{OnEdit, View, Worktree};

pub fn finish(
    workspace: &Workspace<'_>,
    session: &mut Session,
    pass: &Pass,
    worktree: &mut Worktree,
    account: &mut Account,
    report: &mut Report,
) -> Result<()> {
    let goal = &session.goal;
    let mut changes = pin_changes(&workspace.project, &goal.new)?;
    record_changes(&workspace.project, goal, pass, &mut changes, report)?;
    resolution_changes(&workspace.project, pass, &mut changes)?;
    if session.is_saved {
        changes.remove(SESSION);
    }
    report.warnings.extend(
        workspace
            .project
            .fixes
            .iter()
            .filter_map(|fix| needed_again(&workspace.project, fix, &pass.combinations[0])),
    );
    let project = workspace.project.with(&changes)?;
    let computed = recompute(workspace, &project, goal, pass, report)?;
    workspace.lock_change(&computed.lock)?;
    let (tree, features) = (
        (&computed.stack.tree, &computed.digest),
        &pass.combinations[0].features,
    );
    if !account.is_dry_run {
        let view = View {
            features: features.clone(),
            upto: None,
            editing: goal
                .amended
                .as_ref()
                .map(|amended| crate::worktree::Editing {
                    id: amended.id,
                    slug: None,
                }),
        };
        let on_edit = if session.is_saved && goal.verify.is_none() {
            OnEdit::Tolerate
        } else {
            OnEdit::Refuse
        };
        workspace.sync(worktree, tree, &view, on_edit, report)?;
    }
    if let Some(building) = goal.verify.clone() {
        let place = if account.is_dry_run {
            Place::Scratch
        } else {
            Place::Tree {
                worktree,
                digest: &computed.digest,
                is_fresh: false,
            }
        };
        let mut findings = verify(
            workspace,
            (&project, &computed),
            pass,
            &building,
            place,
            report,
        )?;
        account.is_verified = findings.is_empty() && report.build.result == Verdict::Passed;
        if !findings.is_empty() && !account.is_dry_run {
            (session.waiting, session.open) = (Vec::new(), Vec::new());
            session.save(workspace.root())?;
            findings.push(Diagnostic::finding("the stack has merged, and is not verified: the pin has not moved").help(
                "mend it in .fixstack/tree, with `fixstack new TITLE` and `fixstack capture`; or `fixstack bump --continue --no-verify` moves the pin as it is",
            ));
        }
        report.stop_at(findings)?;
    }
    if account.is_dry_run {
        return Ok(());
    }
    let committed = workspace.commit_with_page(&project, &computed.lock, report);
    if committed.is_err() && !session.is_saved {
        // The pin has not moved, so the tree goes back too, if the disk allows. Otherwise the next run does that.
        let old = &pass.combinations[0].old.tree;
        _ = workspace.sync(
            worktree,
            (old, &old.digest()),
            &workspace.view(),
            OnEdit::Refuse,
            report,
        );
    }
    committed
}

/// Applies the rewritten records from scratch: they must give the very trees that were carried.
fn recompute(
    workspace: &Workspace<'_>,
    project: &Project,
    goal: &Goal,
    pass: &Pass,
    report: &mut Report,
) -> Result<Computed> {
    let checked = |Combination {
                       features, carried, ..
                   }: &Combination| {
        let stack = workspace.stack(project, &goal.new, features)?;
        let difference = stack.tree.diff(&carried.tree);
        if stack.is_sound() && difference.is_empty() {
            return Ok(stack);
        }
        let problem = Diagnostic::finding(format!(
            "with features `{}` the carried records do not give the merged tree",
            features::label(features)
        ));
        let details = stack
            .problems()
            .into_iter()
            .map(|problem| problem.message.clone())
            .chain(difference.paths().map(|path| format!("{path} differs")));
        Err(problem.notes(details).help("one patch file or resolution now needs to differ between its uses: give each record, or each `when`, its own"))
    };
    pass.combinations[1..]
        .iter()
        .try_for_each(|other| checked(other).map(drop))?;
    workspace.complete(
        project,
        goal.new.clone(),
        &pass.combinations[0].features,
        checked(&pass.combinations[0])?,
        report,
    )
}

fn verify(
    workspace: &Workspace<'_>,
    (project, computed): (&Project, &Computed),
    pass: &Pass,
    building: &BuildOptions,
    place: Place<'_>,
    report: &mut Report,
) -> Result<Vec<Diagnostic>> {
    let selected: BTreeSet<FixId> = computed
        .stack
        .steps
        .iter()
        .map(|step| step.fix.id)
        .collect();

    let plan = Plan {
        project,
        stack: &computed.stack,
        features: &pass.combinations[0].features,
        selected: &selected,
        proves: true,
        building,
    };
    workspace.run(&plan, place, report)?;
    if let Some(journey) = pass
        .journeys
        .first()
        .filter(|_| !report.build.errors.is_empty())
    {
        // A fork was written against its base, so the cause may lie before the old pin.
        let (sources, mut from) = (&workspace.sources, &journey.from);
        for layer in computed
            .pins
            .layers
            .iter()
            .filter(|_| journey.route.layer.is_none())
        {
            from = if sources.is_ancestor(&layer.base, from)? {
                &layer.base
            } else {
                from
            };
        }
        let waypoints = sources.waypoints(from, &sources.range(from, &journey.to)?)?;
        report.build.errors =
            runner::with_likely_commits(&report.build.errors, &computed.stack.tree, &waypoints)?;
    }
    let mut findings = results::build_findings(&report.build);
    for fix in &report.fixes {
        findings.extend(results::test_findings(project, fix, false)?);
        report.warnings.extend(
            results::proof_finding(project, fix, false)?
                .map(|finding| finding.about("this may no longer be needed")),
        );
    }
    Ok(findings)
}

/// Writes the new pins wherever the old ones stand.
fn pin_changes(project: &Project, new: &Pins) -> Result<Changes> {
    let (mut changes, mut manifest, source) = (
        Changes::default(),
        project.document.clone(),
        &project.manifest.source,
    );
    match (new.source.kind, &source.rev_from) {
        (SourceKind::Git, _) if project.rev == new.source.rev => {}
        (SourceKind::Git, Some(from)) => {
            let (text, mode) = project.files.require(&from.file, limits::YAML_BYTES)?;
            let span = from.find(&text)?;
            changes.0.insert(
                from.file.clone(),
                Some(Entry::new(
                    mode,
                    [
                        &text[..span.start],
                        new.source.pin.as_bytes(),
                        &text[span.end..],
                    ]
                    .concat(),
                )),
            );
        }
        (SourceKind::Git, None) => manifest.set("source.rev", new.source.pin.as_str())?,
        (SourceKind::Archive, _) => {
            manifest.set("source.archive", new.source.location.as_str())?;
            manifest.set("source.sha256", new.source.pin.as_str())?;
        }
        (SourceKind::Path, _) => manifest.set("source.path", new.source.location.as_str())?,
    }
    for pin in &new.layers {
        let (index, layer) = project.layer(&pin.name)?;
        if layer.rev != pin.rev {
            manifest.set(&format!("layers.{index}.rev"), pin.rev.as_str())?;
        }
        if layer
            .base
            .as_ref()
            .is_some_and(|base| !pin.base.starts_with(base) && pin.base_rev.as_ref() != Some(base))
        {
            manifest.set(&format!("layers.{index}.base"), pin.base.as_str())?;
        }
    }
    if manifest.text != project.document.text {
        changes.save(&manifest);
    }
    Ok(changes)
}

fn record_changes(
    project: &Project,
    goal: &Goal,
    pass: &Pass,
    changes: &mut Changes,
    report: &mut Report,
) -> Result<()> {
    let amended = goal.amended.as_ref().map(|amended| amended.id);
    let mut done = BTreeSet::new();
    for Combination { carried, .. } in &pass.combinations {
        let mut tree = carried.base.clone();
        for own @ CarriedFix {
            fix,
            merged,
            outcome,
            ..
        } in &carried.fixes
        {
            if *outcome == Outcome::Retired || !done.insert(fix.id) {
            } else if *outcome == Outcome::Absorbed && amended != Some(fix.id) {
                changes.save(&retired(own, goal, pass)?);
            } else {
                let wanted = Wanted {
                    onto: &tree,
                    delta: &merged.delta,
                    renames: &merged.renames,
                    spare_file: project.spare_patch_file(&fix.stem()),
                };
                let refit = refit(fix, &wanted)?;
                changes
                    .0
                    .extend(refit.files.into_iter().map(|file| (file.path, file.entry)));
                report.warnings.extend(refit.warnings);
            }
            tree.apply(&merged.delta);
        }
    }
    Ok(())
}

fn retired(carried: &CarriedFix, goal: &Goal, pass: &Pass) -> Result<Document> {
    let (fix, mut document) = (&carried.fix, carried.fix.document.clone());
    let by_history = pass
        .journeys
        .iter()
        .find(|journey| journey.route.absorbed.contains_key(&fix.id));
    let pin = by_history
        .or(pass.journeys.first())
        .map_or(&goal.new.source.pin, |journey| &journey.to);
    let reason = match &goal.amended {
        Some(amended) => format!("Absorbed by fix {}, which now has its content.", amended.id),
        None => format!(
            "Absorbed at {}: {}.",
            short(pin),
            carried.reason.as_deref().unwrap_or_default()
        ),
    };
    document.set("retired", reason)?;
    if by_history.is_some() && fix.record.upstream.status == Status::Submitted {
        document.set("upstream.status", "merged")?;
    }
    Ok(document)
}

/// A warning if a retired fix did not apply before and does now: what absorbed it has left the pin.
fn needed_again(project: &Project, fix: &Fix, combination: &Combination) -> Option<Diagnostic> {
    let mut document = fix.is_retired().then(|| fix.document.clone())?;
    document.remove("retired").ok()?;
    let revived = Arc::new(
        Fix::new(fix.id, &fix.slug, document, &|path| {
            project.files.require(path, limits::PATCH_BYTES)
        })
        .ok()?,
    );
    let applies = |tree: &Tree| Step::new(&revived, tree).is_ok_and(|step| !step.delta.is_empty());
    let warning = Diagnostic::finding(format!(
        "{fix} is retired, but the new pin no longer has its change"
    ))
    .at(fix.document.place("retired"));
    (applies(&combination.carried.tree) && !applies(&combination.old.tree))
        .then(|| warning.help("take `retired:` out of its record to apply it again"))
}

fn resolution_changes(project: &Project, pass: &Pass, changes: &mut Changes) -> Result<()> {
    let mut needed: BTreeMap<String, Option<Vec<u8>>> = BTreeMap::new();
    let mut carried_layers = BTreeSet::new();
    for Combination { carried, .. } in &pass.combinations {
        let mut tree = carried.pin.clone();
        for layer in &carried.layers {
            carried_layers.insert(&layer.name);
            for (path, delta) in &layer.resolutions {
                let stored = project
                    .resolutions
                    .get(&layer.name)
                    .and_then(|stored| stored.get(path));
                let holds = stored.is_some_and(|patch| {
                    patch
                        .apply(&tree, Strictness::Strict)
                        .is_ok_and(|result| result.is_ok_and(|applied| applied.delta == *delta))
                });
                needed.entry(resolution::file(&layer.name, path)).or_insert(
                    (!holds)
                        .then(|| resolution::write(&layer.name, path, delta))
                        .transpose()?,
                );
            }
            tree.apply(&layer.merged.delta);
        }
    }
    for (layer, stored) in project
        .resolutions
        .iter()
        .filter(|(layer, _)| carried_layers.contains(layer))
    {
        stored
            .keys()
            .map(|path| resolution::file(layer, path))
            .filter(|file| !needed.contains_key(file))
            .for_each(|file| changes.remove(file));
    }
    needed
        .into_iter()
        .filter_map(|(file, text)| Some((file, text?)))
        .for_each(|(file, text)| changes.write(file, text));
    Ok(())
}
