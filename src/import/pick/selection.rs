//! Reads what the user has named, and decides which of those changes become fixes.

use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::commits;
use super::fitting::OfferFitter;
use super::history::PickHistory;
use super::offer::Offer;
use super::patch_files::{PatchReader, has_patch_extension};
use super::pull_request::RequestSearch;
use super::repository::RepositoryChoice;
use crate::diagnostic::{self, Diagnostic};
use crate::engine::Workspace;
use crate::engine::rebase::{self, Intent, PickedFrom, Rebase, Run, RunOptions};
use crate::evaluate::{Evaluation, Result};
use crate::import::patch_paths::PatchPaths;
use crate::model::commit::Commit;
use crate::model::features::{self, Features};
use crate::model::fix::Fix;
use crate::model::pull_request::PullRequest;
use crate::model::repository::RepositoryName;
use crate::model::upstream::Upstream;
use crate::model::verdict::Outcome;
use crate::model::{CommitId, FixId, Location};
use crate::project::Project;
use crate::source::Sources;

pub struct PickRequest<'a> {
    /// Commits, ranges, pull requests, patch files and folders, as the user wrote them.
    pub what: &'a [String],
    /// The repository that has the commits, or a layer's name. By default it is the source.
    pub from: Option<&'a str>,
    /// How many folders to drop from the names in a patch file.
    pub strip: usize,
}

pub struct Picked {
    /// The rebase that adds the fixes. There is none if every change is skipped.
    pub run: Option<Run>,
    pub skipped: Vec<Skipped>,
}

/// A change that was named, and does not become a fix.
#[derive(Serialize)]
pub struct Skipped {
    pub what: String,
    pub reason: String,
}

/// Adds a fix on top of the evaluated stack for each named change that the tree lacks.
pub fn pick(
    workspace: &Workspace,
    evaluation: &Evaluation,
    request: &PickRequest<'_>,
) -> Result<Picked> {
    let context = &workspace.context;
    let project = workspace.project()?;
    let sources = &workspace.evaluator()?.sources;
    let repositories =
        RepositoryChoice::new(context, sources, &project, &evaluation.pins, request.from)?;
    let patches = PatchReader {
        context,
        sources,
        view: &sources.view(&evaluation.pins),
        paths: PatchPaths {
            context,
            sources,
            pins: &evaluation.pins,
            tree: &evaluation.stack.tree,
        },
        strip: request.strip,
    };
    let mut offers = Vec::new();
    for what in request.what {
        offers.extend(read(what, &repositories, patches)?);
    }

    let fitter = OfferFitter {
        context,
        project: &project,
        sources,
        evaluation,
    };
    for offer in &mut offers {
        fitter.fit(offer, |offer| is_in_the_pin(sources, evaluation, offer))?;
    }

    let mut skipped = Vec::new();
    let offers = without_known(&project, &context.features, offers, &mut skipped);
    refuse_earlier_states(&project, &context.features, &offers)?;
    let mut offers = without_present(workspace, evaluation, offers, &mut skipped)?;

    let repository = repositories.usual().ok();
    let history = repository.as_ref().map(|repository| PickHistory {
        sources,
        view: patches.view,
        repository,
    });
    if let Some(history) = &history {
        history.demote_unpublished(&mut offers)?;
        let is_carried = |commit: &Commit| {
            let records = project.fixes.iter().map(|fix| &fix.record);
            let mut all = records.chain(offers.iter().map(|offer| &offer.record));
            all.any(|it| {
                it.upstream
                    .hash()
                    .is_some_and(|hash| commit.id.is_named_by(hash))
            })
        };
        context
            .warnings
            .extend(history.sequels(&offers, is_carried));
    }

    let mut run = None;
    if !offers.is_empty() {
        run = Some(rebase::run(
            rebase_with(workspace, &offers)?,
            &RunOptions::default(),
        )?);
    }
    if let (Some(run), Some(history)) = (&mut run, &history) {
        name_missing_commits(run, &offers, project.next_id(), history);
    }
    Ok(Picked { run, skipped })
}

/// Adds a warning to each picked fix that conflicts for want of an earlier commit.
fn name_missing_commits(run: &mut Run, offers: &[Offer], first: FixId, history: &PickHistory<'_>) {
    let combinations = run.pass.combinations.iter_mut();
    for carried in combinations.flat_map(|it| &mut it.carried.fixes) {
        let mut numbered = offers.iter().zip(first..);
        let Some((offer, _)) = numbered.find(|(_, id)| *id == carried.fix.id) else {
            continue;
        };
        for conflict in &carried.merged.conflicts {
            // The conflict stands whether or not its history is at hand.
            let Ok(Some(missing)) = history.missing_commit(offer, &conflict.origin) else {
                continue;
            };
            if offers
                .iter()
                .all(|it| it.commit.as_ref() != Some(&missing.id))
            {
                let (id, label, subject) = (missing.id.short(), &offer.label, &missing.subject);
                let message = format!("{label} builds on {id} \"{subject}\", which the pin lacks");
                let help = format!(
                    "resolve the conflict, or run `fixstack pick --abort` and pick {id} first"
                );
                carried
                    .warnings
                    .push(Diagnostic::finding(message).help(help));
            }
        }
    }
}

/// The changes that one argument names.
fn read(
    what: &str,
    repositories: &RepositoryChoice<'_>,
    patches: PatchReader<'_>,
) -> diagnostic::Result<Vec<Offer>> {
    let PatchReader {
        context,
        sources,
        view,
        ..
    } = patches;
    let path = context.path(Path::new(what));
    if what == "-" {
        return patches.standard_input();
    }
    if path.is_dir() && !what.is_empty() {
        return patches.folder(&path);
    }
    if path.is_file() {
        return patches.file(&path);
    }

    if let Some(request) = PullRequest::of_number(what).or_else(|| PullRequest::of(what)) {
        let repository = repositories.of_request(&request)?;
        let search = RequestSearch {
            sources,
            view,
            repository: &repository,
            request: &request,
        };
        return Ok(vec![search.offer(context)?]);
    }
    if what.contains("://") {
        return commit_at_url(what, repositories, patches);
    }
    if has_patch_extension(&path) {
        return patches.file(&path);
    }
    commits::offers(context, sources, view, &repositories.usual()?, what)
}

fn commit_at_url(
    url: &str,
    repositories: &RepositoryChoice<'_>,
    patches: PatchReader<'_>,
) -> diagnostic::Result<Vec<Offer>> {
    let public = Location::new(url).to_string();
    let page = Upstream {
        url: Some(public.clone()),
        ..Upstream::default()
    };
    let front = url.split_once("/commit/").map_or("", |(front, _)| front);
    let location = Location::new(front.trim_end_matches("/-"));
    let (Some(hash), Some(name)) = (page.hash(), RepositoryName::of(&location)) else {
        let error = Diagnostic::invalid(format!("{public} is no commit's or pull request's page"));
        return Err(error.help("download the patch and pick the file, or give the commit's hash"));
    };

    let repository = repositories.hosted(&name, &location);
    let mut offers = commits::offers(
        patches.context,
        patches.sources,
        patches.view,
        &repository,
        hash,
    )?;
    for offer in &mut offers {
        offer.record.upstream.url.get_or_insert(public.clone());
    }
    Ok(offers)
}

/// Leaves out what is empty, what is named twice, and what a record was made from.
fn without_known(
    project: &Project,
    features: &Features,
    offers: Vec<Offer>,
    skipped: &mut Vec<Skipped>,
) -> Vec<Offer> {
    let mut kept: Vec<Offer> = Vec::new();
    for offer in offers {
        let origin = &offer.record.origin;
        let mut fixes = project
            .fixes
            .iter()
            .filter(|fix| features::holds(&fix.record.when, features));
        let reason =
            match fixes.find(|fix| fix.record.origin == *origin || is_same_port(fix, &offer)) {
                Some(fix) => already_picked(fix),
                None if offer.patch.is_empty() => "it changes no file".to_owned(),
                None if kept.iter().any(|other| other.record.origin == *origin) => continue,
                None => {
                    kept.push(offer);
                    continue;
                }
            };
        let what = offer.label;
        skipped.push(Skipped { what, reason });
    }
    kept
}

fn is_same_port(fix: &Fix, offer: &Offer) -> bool {
    let mut pairs = itertools::iproduct!(fix.record.ports.iter(), offer.record.ports.iter());
    !fix.is_retired() && pairs.any(|(own, commit)| commit.starts_with(own.as_str()))
}

/// A request that has moved since it was picked may have withdrawn changes, which a second fix on top
/// of the first would keep.
fn refuse_earlier_states(
    project: &Project,
    features: &Features,
    offers: &[Offer],
) -> diagnostic::Result<()> {
    for offer in offers {
        let upstream = &offer.record.upstream;
        let is_earlier = |fix: &&Arc<Fix>| {
            let origin = fix.record.origin.as_deref().unwrap_or_default();
            !fix.is_retired()
                && origin.starts_with("git:")
                && fix.record.upstream.url == upstream.url
        };
        if upstream.pull_request().is_some()
            && matches!(offer.from, PickedFrom::Commits { .. })
            && let Some(fix) = project.active_fixes(features).iter().find(is_earlier)
        {
            let message = format!("{fix} is an earlier state of {}", offer.label);
            let help = format!("`fixstack pick --refresh {}` replaces its patch", fix.id);
            return Err(Diagnostic::finding(message)
                .in_file(&fix.document.file)
                .help(help));
        }
    }
    Ok(())
}

fn already_picked(fix: &Fix) -> String {
    if fix.is_retired() {
        return format!(
            "it is {fix}, which `fixstack restore {}` applies again",
            fix.id
        );
    }
    format!("it is {fix} already")
}

/// Leaves out what the tree has, so that the new numbers have no gap.
fn without_present(
    workspace: &Workspace,
    evaluation: &Evaluation,
    offers: Vec<Offer>,
    skipped: &mut Vec<Skipped>,
) -> diagnostic::Result<Vec<Offer>> {
    if offers.is_empty() {
        return Ok(offers);
    }
    let project = workspace.project()?;
    let sources = &workspace.evaluator()?.sources;
    let pass = rebase_with(workspace, &offers)?.pass()?;

    let mut kept = Vec::new();
    for (offer, id) in offers.into_iter().zip(project.next_id()..) {
        let outcome = pass.outcome(id).unwrap_or(Outcome::Clean);
        let reason = if outcome == Outcome::Absorbed && !offer.record.ports.is_empty() {
            "the twins have its change; say so under the layer's `not-ported`"
        } else if outcome == Outcome::Absorbed {
            "the tree has its change"
        } else if outcome.needs_a_person()
            && let Some(layer) = layer_with(sources, evaluation, &offer)
        {
            &format!("layer {layer} has that commit, and its lines have changed since")
        } else if !is_in_the_pin(sources, evaluation, &offer) {
            kept.push(offer);
            continue;
        } else if outcome.needs_a_person() {
            "the pin has that commit, and its lines have changed since"
        } else {
            let message = format!("the pin has {}, but has lost its change", offer.label);
            let help = "it is picked again: see with `git log` whether upstream meant that";
            workspace
                .context
                .warn(Diagnostic::finding(message).help(help));
            kept.push(offer);
            continue;
        };
        skipped.push(Skipped {
            what: offer.label,
            reason: reason.to_owned(),
        });
    }
    Ok(kept)
}

/// Whether the source's pin descends from the offer's commit. History that is not at hand says no.
fn is_in_the_pin(sources: &Sources, evaluation: &Evaluation, offer: &Offer) -> bool {
    let (Some(commit), Some(pin)) = (&offer.commit, sources.pinned_commit(&evaluation.pins)) else {
        return false;
    };
    sources.is_ancestor(commit, &pin).unwrap_or(false)
}

/// The name of a layer that brings the offer's commit.
fn layer_with<'a>(sources: &Sources, evaluation: &'a Evaluation, offer: &Offer) -> Option<&'a str> {
    let commit = offer.commit.as_ref()?;
    let has = |tip: &CommitId| sources.is_ancestor(commit, tip).unwrap_or(false);
    let mut layers = evaluation.pins.layers.iter();
    let layer = layers.find(|pin| {
        evaluation.stack.layer_step(&pin.name).is_some() && has(&pin.commit) && !has(&pin.base)
    })?;
    Some(&layer.name)
}

fn rebase_with<'a>(workspace: &'a Workspace, offers: &[Offer]) -> diagnostic::Result<Rebase<'a>> {
    let project = workspace.project()?;
    let numbered = offers.iter().zip(project.next_id()..);
    let picks = numbered.map(|(offer, id)| offer.as_fix(&project, id));
    let intent = Intent::Pick(picks.collect::<diagnostic::Result<_>>()?);
    Rebase::on_same_pins(workspace, &workspace.context.features, intent)
}
