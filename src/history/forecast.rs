//! Carries the stack along a branch, in memory, to see where each layer and fix first breaks.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::drift::DriftSearch;
use super::patch_base::BaseSearch;
use super::ranges::{self, PinHistory};
use super::requests::{NewsSearch, UpstreamNews};
use super::retired::RetiredSearch;
use crate::diagnostic;
use crate::diagnostic::Diagnostic;
use crate::drift::Finding;
use crate::evaluate::{Evaluator, Failure, Result, pins};
use crate::model::commit::Commit;
use crate::model::manifest::SOURCE;
use crate::model::pins::{Pins, SourcePin};
use crate::model::verdict::Outcome;
use crate::model::version::VersionTemplate;
use crate::model::{CommitId, FixId, Location};
use crate::project::Project;
use crate::stack::Stack;
use crate::stack::carry::commits::CommitOutcomes;
use crate::stack::{Item, ItemOutcome};
use crate::syntax::analysis::Analyses;
use crate::tree::TreePath;

/// The pin to follow, and how far.
#[derive(Default)]
pub struct ForecastRange<'a> {
    /// The layer whose fork is followed, if not the source.
    pub layer: Option<&'a str>,
    /// The last revision, if not the tip of the manifest's branch.
    pub to: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Forecast {
    /// The furthest commit to which `bump` would not stop.
    pub last_clean: CommitId,
    pub from: CommitId,
    pub to: CommitId,
    /// The number of commits on the first-parent line.
    pub commits: usize,
    pub clean_commits: usize,
    pub events: Vec<Event>,
    /// What has become of the fixes' commits and pull requests.
    pub upstream: Vec<UpstreamNews>,
    /// The fixes of files that an archive has and its repository lacks, or has otherwise.
    pub unforeseen: BTreeSet<FixId>,
    /// Each item's worst outcome at the last commit.
    #[serde(skip)]
    pub outcomes: BTreeMap<Item, Outcome>,
    /// What a bump to the last commit would leave open.
    #[serde(skip)]
    pub drift: Vec<Finding>,
}

/// The first commit at which an item needs a person, or is absorbed.
#[derive(Serialize)]
pub struct Event {
    #[serde(serialize_with = "as_text")]
    pub item: Item,
    pub outcome: Outcome,
    /// The number of commits from the pin.
    pub distance: usize,
    pub commit: Commit,
}

fn as_text<S: serde::Serializer>(
    item: &Item,
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_str(item)
}

impl Forecast {
    pub fn new(
        evaluator: &Evaluator,
        project: &Project,
        range: &ForecastRange<'_>,
    ) -> Result<Self> {
        let old = pins::locked(project, &evaluator.sources)?;
        let combinations = project.combinations();

        // The stacks are applied while the history is read. Only one thread may fetch, so their
        // trees are read first.
        evaluator.sources.tree(&old.source)?;
        for features in &combinations {
            evaluator.layers(project, &old, features)?;
        }
        let in_history = evaluator.sources.in_history(&old)?;
        let stack_for = |features| evaluator.stack(project, &old, features);
        let (history, stacks) = rayon::join(
            || history_ahead(evaluator, project, &in_history, range),
            || combinations.iter().map(stack_for).collect::<Vec<_>>(),
        );
        let (new, history) = history?;

        let search = DriftSearch {
            evaluator,
            project,
            old: &in_history,
            new: &new,
        };
        let follow_stacks = || -> Result<Timeline> {
            let mut timeline = Timeline::new(history.range.commits.len());
            for stack in stacks {
                let stack = stack?;
                Failure::unless_sound(&stack)?;
                timeline.add(&history.range.forecast(&stack)?);
                for outcomes in retired_under_review(evaluator, project, &old, &stack, &history)? {
                    timeline.add(&[outcomes]);
                }
            }
            Ok(timeline)
        };
        let (drift, timeline) = rayon::join(|| search.ahead(), follow_stacks);
        let layer = range.layer.and_then(|name| new.layer(name));
        let news = NewsSearch {
            project,
            sources: &evaluator.sources,
            location: layer.map_or(&new.source.location, |layer| &layer.git),
            history: &history,
        };
        Ok(Forecast {
            upstream: news.run(),
            unforeseen: unforeseen(evaluator, project, &old, &in_history)?,
            ..timeline?.into_forecast(&history, drift?)
        })
    }

    /// The first commit at which the item needs a person.
    pub fn breaks_at(&self, item: &Item) -> Option<&Commit> {
        let mut events = self.events.iter();
        let event = events.find(|event| event.item == *item && event.outcome.needs_a_person())?;
        Some(&event.commit)
    }
}

/// The fixes of whose files the commits do not tell, since a release makes them.
fn unforeseen(
    evaluator: &Evaluator,
    project: &Project,
    old: &Pins,
    in_history: &Pins,
) -> diagnostic::Result<BTreeSet<FixId>> {
    if old.source.repository.is_none() {
        return Ok(BTreeSet::new());
    }
    let released = evaluator.sources.tree(&old.source)?;
    let tagged = evaluator.sources.tree(&in_history.source)?;
    let is_made = |path: &TreePath| {
        let in_tag = tagged.get(path).map(|it| it.blob.id());
        (released.get(path)).is_some_and(|it| Some(it.blob.id()) != in_tag)
    };
    let fixes = project.fixes.iter().filter(|fix| !fix.is_retired());
    let fixes = fixes.filter(|fix| fix.paths().into_iter().any(is_made));
    Ok(fixes.map(|fix| fix.id).collect())
}

/// For each retired fix that a bump to the end would put under review, the commit from which it would.
fn retired_under_review(
    evaluator: &Evaluator,
    project: &Project,
    old: &Pins,
    stack: &Stack,
    history: &PinHistory,
) -> diagnostic::Result<Vec<CommitOutcomes>> {
    let search = RetiredSearch {
        project,
        bases: &BaseSearch {
            sources: &evaluator.sources,
            view: evaluator.sources.view(old),
            stack,
            repository: None,
            pin: old.source.commit(),
        },
        analyses: &Analyses::default(),
    };
    let losses = search.run(&history.range, &history.from, &history.commits)?;
    let outcomes = losses.into_iter().map(|(id, loss)| CommitOutcomes {
        index: loss.index,
        outcomes: vec![ItemOutcome {
            item: Item::Fix(id),
            outcome: Outcome::Review,
        }],
    });
    Ok(outcomes.collect())
}

/// The pins at the end of the range, and the commits on the way.
fn history_ahead(
    evaluator: &Evaluator,
    project: &Project,
    old: &Pins,
    range: &ForecastRange<'_>,
) -> Result<(Pins, PinHistory)> {
    let no_commits = || {
        Diagnostic::invalid("a forecast needs a git source, which has commits to follow").help(
            "name an archive's `repository` under `source`, or use `fixstack bump TO --dry-run`",
        )
    };
    let end = |location: &Location, branch: Option<&str>, from: &CommitId| {
        let revision = range.to.or(branch).unwrap_or("HEAD");
        let resolve = |revision: &str| evaluator.sources.resolve(location, revision, Some(from));
        resolve(revision).or_else(|error| match tag_of_version(&old.source, revision) {
            Some(tag) => resolve(&tag).map_err(|_| error),
            None => Err(error),
        })
    };

    let mut new = old.clone();
    let from;
    if let Some(name) = range.layer {
        let layer = project.layer(name)?;
        let pin = new.layers.iter_mut().find(|pin| pin.name == name);
        let pin = pin.ok_or_else(no_commits)?;
        from = pin.commit.clone();
        pin.commit = end(&pin.git, layer.branch.as_deref(), &from)?;
    } else {
        let branch = project.manifest.source.branch.as_deref();
        from = old.source.commit().ok_or_else(no_commits)?;
        new.source.pin = end(&old.source.location, branch, &from)?.to_string();
    }

    let mut histories =
        ranges::between(project, &evaluator.sources, old, &new, &Analyses::default())?;
    let history = histories.pop().unwrap_or_else(|| PinHistory {
        name: range.layer.unwrap_or(SOURCE).to_owned(),
        to: from.clone(),
        from,
        ..PinHistory::default()
    });
    Ok((new, history))
}

/// The tag that another version has, if it is named like that of the pin.
fn tag_of_version(pin: &SourcePin, version: &str) -> Option<String> {
    let template = VersionTemplate::of_name(pin.rev.as_ref()?, pin.version.as_ref()?)?;
    Some(template.fill(version))
}

/// An item's outcome at one commit of the first-parent line. Earlier ones sort first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct OutcomeAt {
    index: usize,
    outcome: Outcome,
}

/// The outcomes along the line, over all combinations of features.
#[derive(Default)]
struct Timeline {
    /// For each commit, whether a bump to it would finish.
    is_clean: Vec<bool>,
    first_absorbed: BTreeMap<Item, OutcomeAt>,
    first_broken: BTreeMap<Item, OutcomeAt>,
    last: BTreeMap<Item, Outcome>,
}

impl Timeline {
    fn new(commits: usize) -> Self {
        Self {
            is_clean: vec![true; commits],
            ..Self::default()
        }
    }

    /// Adds one combination. Each entry's outcomes hold until the next entry's commit.
    fn add(&mut self, entries: &[CommitOutcomes]) {
        for (position, entry) in entries.iter().enumerate() {
            let next = entries.get(position + 1);
            let end = next.map_or(self.is_clean.len(), |next| next.index);

            for ItemOutcome { item, outcome } in &entry.outcomes {
                let found = OutcomeAt {
                    index: entry.index,
                    outcome: *outcome,
                };
                if outcome.needs_a_person() {
                    self.is_clean[entry.index..end].fill(false);
                    keep_earliest(&mut self.first_broken, item, found);
                } else if *outcome == Outcome::Absorbed {
                    keep_earliest(&mut self.first_absorbed, item, found);
                }
                if next.is_none() {
                    let worst = self.last.entry(item.clone()).or_insert(*outcome);
                    *worst = (*worst).max(*outcome);
                }
            }
        }
    }

    fn into_forecast(self, history: &PinHistory, drift: Vec<Finding>) -> Forecast {
        let line = &history.range.commits;
        let mut events = Vec::new();
        for (item, found) in self.first_absorbed.into_iter().chain(self.first_broken) {
            let commit = history.commit(&line[found.index].commit);
            events.push(Event {
                item,
                outcome: found.outcome,
                distance: found.index + 1,
                commit: commit.cloned().unwrap_or_default(),
            });
        }
        events.sort_by_key(|event| (event.distance, event.item.clone()));

        let furthest = self.is_clean.iter().rposition(|is_clean| *is_clean);
        Forecast {
            last_clean: match furthest {
                Some(index) => line[index].commit.clone(),
                None => history.from.clone(),
            },
            from: history.from.clone(),
            to: history.to.clone(),
            commits: line.len(),
            clean_commits: furthest.map_or(0, |index| index + 1),
            events,
            upstream: Vec::new(),
            unforeseen: BTreeSet::new(),
            outcomes: self.last,
            drift,
        }
    }
}

fn keep_earliest(earliest: &mut BTreeMap<Item, OutcomeAt>, item: &Item, found: OutcomeAt) {
    let known = earliest.entry(item.clone()).or_insert(found);
    *known = (*known).min(found);
}
