//! `forecast`: where each layer and fix first breaks on the way to a revision.

use std::collections::BTreeMap;

use serde::Serialize;

use super::bump::{Journey, journeys};
use super::pins;
use super::report::{Detail, Report};
use super::workspace::{Settings, Workspace};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::commit::Commit;
use crate::model::lock::SourceKind;
use crate::model::verdict::Outcome;
use crate::stack::merge::Merger;
use crate::stack::{Item, ItemOutcome};

#[derive(Default, clap::Args)]
pub struct Options {
    /// A revision; by default the tip of the manifest's `branch`
    #[arg(value_name = "TO")]
    pub to: Option<String>,
    /// Follow this layer's fork, not the source
    #[arg(long, value_name = "NAME")]
    pub layer: Option<String>,
    /// Exit 1 if anything breaks on the way
    #[arg(long)]
    pub strict: bool,
}

#[derive(Serialize)]
pub struct ForecastDetail {
    /// The furthest commit to which `bump` would not stop.
    pub last_clean: String,
    pub from: String,
    pub to: String,
    /// On the first-parent line.
    pub commits: usize,
    pub clean_commits: usize,
    pub events: Vec<Event>,
}

/// An item first needs a person, or is absorbed.
#[derive(Serialize)]
pub struct Event {
    pub item: String,
    pub outcome: Outcome,
    /// Commits from the pin.
    pub distance: usize,
    pub commit: Commit,
}

pub fn forecast(settings: &Settings<'_>, options: &Options, report: &mut Report) -> Result<()> {
    let detail = look_ahead(&Workspace::to_read(settings, report)?, options, report)?;
    if options.strict {
        let breaks = detail
            .events
            .iter()
            .filter(|event| event.outcome.needs_a_person());
        report.errors.extend(breaks.map(|event| {
            Diagnostic::finding(format!(
                "{} breaks at {}: {}",
                event.item, event.commit.id, event.commit.subject
            ))
        }));
    }
    report.detail = Some(Detail::Forecast(detail));
    Ok(())
}

pub(super) fn look_ahead(
    workspace: &Workspace<'_>,
    options: &Options,
    report: &mut Report,
) -> Result<ForecastDetail> {
    let (project, sources) = (&workspace.project, &workspace.sources);
    let old = pins::locked(project, sources)?;
    let mut new = old.clone();
    let (location, commit, branch) = match options
        .layer
        .as_deref()
        .map(|name| project.layer(name))
        .transpose()?
    {
        Some((_, layer)) => new
            .layers
            .iter_mut()
            .find(|pin| pin.name == layer.name)
            .map(|pin| (&pin.git, &mut pin.commit, &layer.branch)),
        None => (old.source.kind == SourceKind::Git).then_some((
            &new.source.location,
            &mut new.source.pin,
            &project.manifest.source.branch,
        )),
    }
    .ok_or_else(|| {
        Diagnostic::invalid("a forecast needs a git source, which has commits to follow")
            .help("use `fixstack bump TO --dry-run`")
    })?;
    let from = commit.clone();
    *commit = sources.resolve(
        location,
        options
            .to
            .as_deref()
            .or(branch.as_deref())
            .unwrap_or("HEAD"),
        Some(&from),
    )?;
    let to = commit.clone();
    let Journey { commits, route, .. } = journeys(workspace, &old, &new)?.pop().unwrap_or_default();
    let merger = Merger::default();
    let mut is_clean = vec![true; route.commits.len()];
    let mut first: BTreeMap<(Item, bool), (usize, Outcome)> = BTreeMap::new();
    let mut last: BTreeMap<Item, Outcome> = BTreeMap::new();
    for features in project.combinations() {
        let stack = workspace.stack(project, &old, &features)?;
        report.stop_at(stack.problems())?;
        let stops = route.forecast(&merger, &stack)?;
        for (stop, end) in stops.iter().zip(
            stops
                .iter()
                .skip(1)
                .map(|next| next.index)
                .chain([is_clean.len()]),
        ) {
            for ItemOutcome { item, outcome } in stop
                .outcomes
                .iter()
                .filter(|own| own.outcome.needs_a_person() || own.outcome == Outcome::Absorbed)
            {
                let known = first
                    .entry((item.clone(), outcome.needs_a_person()))
                    .or_insert((stop.index, *outcome));
                *known = (*known).min((stop.index, *outcome));
            }
            if stop.outcomes.iter().any(|own| own.outcome.needs_a_person()) {
                is_clean[stop.index..end].fill(false);
            }
        }
        for ItemOutcome { item, outcome } in stops
            .into_iter()
            .next_back()
            .into_iter()
            .flat_map(|stop| stop.outcomes)
        {
            last.entry(item)
                .and_modify(|known| *known = outcome.max(*known))
                .or_insert(outcome);
        }
    }
    super::read::describe_from_lock(project, report);
    let fill =
        |item: Item, outcome: &mut Option<Outcome>, breaks_at: &mut Option<Option<String>>| {
            *outcome = last
                .get(&item)
                .copied()
                .or(*outcome)
                .or(Some(Outcome::Clean));
            *breaks_at = Some(
                first
                    .get(&(item, true))
                    .map(|(at, _)| route.commits[*at].commit.clone()),
            );
        };
    report.layers.iter_mut().for_each(|layer| {
        fill(
            Item::Layer(layer.name.clone()),
            &mut layer.outcome,
            &mut layer.breaks_at,
        )
    });
    report
        .fixes
        .iter_mut()
        .for_each(|fix| fill(Item::Fix(fix.id), &mut fix.outcome, &mut fix.breaks_at));
    let commit_at = |at: usize| {
        commits
            .iter()
            .find(|commit| commit.id == route.commits[at].commit)
            .cloned()
            .unwrap_or_default()
    };
    let mut events: Vec<Event> = first
        .into_iter()
        .map(|((item, _), (at, outcome))| Event {
            item: item.to_string(),
            outcome,
            distance: at + 1,
            commit: commit_at(at),
        })
        .collect();
    events.sort_by_key(|event| event.distance);
    let furthest = is_clean.iter().rposition(|is_clean| *is_clean);
    let last_clean = furthest.map_or(from.clone(), |at| route.commits[at].commit.clone());
    Ok(ForecastDetail {
        last_clean,
        from,
        to,
        commits: is_clean.len(),
        clean_commits: furthest.map_or(0, |at| at + 1),
        events,
    })
}
