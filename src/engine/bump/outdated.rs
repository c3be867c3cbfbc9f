//! Finds upstream's latest release among its tags, and what a bump to it would do to the fixes.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::Serialize;

use super::begin::begin;
use super::target::BumpTarget;
use crate::diagnostic::{Diagnostic, Kind};
use crate::engine::Workspace;
use crate::evaluate::{Result, pins};
use crate::history::forecast::{Forecast, ForecastRange};
use crate::model::FixId;
use crate::model::pins::{SourceKind, SourcePin};
use crate::model::verdict::Outcome;
use crate::model::version::{self, VersionTemplate};
use crate::source::Tags;
use crate::source::releases::is_named_after;
use crate::stack::{Item, ItemOutcome};

/// The `outdated` field of the JSON.
#[derive(Default, Serialize)]
pub struct Outdated {
    /// The pinned version. A commit between two releases has none.
    pub version: Option<String>,
    /// There is none where upstream's releases are not known.
    pub latest: Option<String>,
    /// What to give `bump`, if the latest release is newer than the pin.
    pub target: Option<String>,
    pub absorbed: Vec<FixId>,
    /// The fixes that would stop that bump.
    pub conflicts: Vec<FixId>,
    /// The fixes that could not be tried, for want of the new archive.
    pub unforeseen: BTreeSet<FixId>,
    #[serde(skip)]
    pub outcomes: BTreeMap<Item, Outcome>,
}

pub fn outdated(workspace: &Workspace) -> Result<Outdated> {
    let project = workspace.project()?;
    let sources = &workspace.evaluator()?.sources;
    let locked = pins::locked(&project, sources)?;
    let source = sources.in_history(&locked)?.source;
    let mut outdated = Outdated {
        version: locked.source.release().map(str::to_owned),
        ..Outdated::default()
    };
    let unknown = |cause: &str, help: &str| {
        let warning = Diagnostic::finding(format!("upstream's releases are not known: {cause}"));
        let warning = warning.at(project.document.place("source"));
        workspace.context.warn(warning.help(help));
    };
    let Some(pin) = source.commit() else {
        unknown(
            "the source has no tags",
            "name an archive's `repository` under `source`",
        );
        return Ok(outdated);
    };

    let mut tags = sources.current_tags(&source.location)?;
    tags.prefer(source.rev.as_deref().unwrap_or_default());
    let templates = tag_templates(&locked.source, &source, &tags);
    let version_in = |tag| templates.iter().find_map(|it| it.version_in(tag));
    let releases = tags.names().filter_map(|tag| Some((tag, version_in(tag)?)));
    let releases = releases.filter(|(_, it)| version::is_final(it));
    let Some((tag, latest)) = releases.max_by_key(|(_, it)| version::rank(it)) else {
        let help = "`fixstack forecast` follows its branch; offline, name a clone with --reference";
        unknown("no tag of a release is at hand", help);
        return Ok(outdated);
    };

    let of_tag = || version_in(tags.of(pin.as_str())?).map(str::to_owned);
    outdated.version = outdated.version.take().or_else(of_tag);
    outdated.latest = Some(latest.to_owned());
    let is_newer = match &outdated.version {
        Some(pinned) => version::rank(latest) > version::rank(pinned),
        None => {
            let release = sources.resolve(&source.location, tag, Some(&pin))?;
            sources.resolve(&source.location, pin.as_str(), None)?;
            !sources.is_ancestor(&release, &pin)?
        }
    };
    if !is_newer {
        return Ok(outdated);
    }

    let takes_tag = locked.source.kind == SourceKind::Git && locked.source.version.is_none();
    let target = if takes_tag { tag } else { latest };
    outdated.outcomes = match outcomes_of_bump(workspace, target) {
        // The tag may be there before the archive is, and offline only the history may be at hand.
        Err(failure)
            if failure.errors.iter().all(|it| it.kind == Kind::Environment)
                && locked.source.kind == SourceKind::Archive =>
        {
            let range = ForecastRange {
                layer: None,
                to: Some(tag),
            };
            let forecast = Forecast::new(workspace.evaluator()?, &project, &range)?;
            outdated.unforeseen = forecast.unforeseen;
            workspace
                .context
                .warn(failure.into_warning("the fixes are held against the tag"));
            forecast.outcomes
        }
        outcomes => outcomes?,
    };
    outdated.target = Some(target.to_owned());
    for (item, outcome) in &outdated.outcomes {
        match item {
            Item::Fix(id) if *outcome == Outcome::Absorbed => outdated.absorbed.push(*id),
            Item::Fix(id) if outcome.needs_a_person() => outdated.conflicts.push(*id),
            _ => {}
        }
    }
    Ok(outdated)
}

/// The ways in which releases are tagged. `in_history` is the pin as a commit.
fn tag_templates(pin: &SourcePin, in_history: &SourcePin, tags: &Tags) -> Vec<VersionTemplate> {
    let mut templates = Vec::from_iter(tag_template(in_history, tags));
    let is_stated = match &pin.repository {
        Some(repository) => repository.tag.is_some(),
        None => pin.version.is_some(),
    };
    if is_stated {
        return templates;
    }

    // Upstream may have begun to put a `v` or the package's name in front.
    let is_plain = |start: &str| matches!(start, "" | "v");
    let was_plain = templates.iter().any(|it| is_plain(it.start()));
    let is_own = |it: &VersionTemplate| {
        let start = it.start();
        it.fill("") == start && ((was_plain && is_plain(start)) || is_named_after(pin, start))
    };
    templates.extend(tags.names().filter_map(template_of).filter(is_own).unique());
    templates
}

fn template_of(tag: &str) -> Option<VersionTemplate> {
    VersionTemplate::of_name(tag, version::guess(tag)?)
}

/// How releases are tagged: as the pin is, or else as most tags are.
fn tag_template(source: &SourcePin, tags: &Tags) -> Option<VersionTemplate> {
    if let Some((tag, version)) = source.rev.as_ref().zip(source.version.as_ref()) {
        return VersionTemplate::of_name(tag, version);
    }
    tags.of(&source.pin).and_then(template_of).or_else(|| {
        let counts = tags.names().filter_map(template_of).counts();
        let commonest = counts
            .into_iter()
            .map(|(template, count)| (count, template))
            .max();
        commonest.map(|(_, template)| template)
    })
}

/// The worst outcome of each layer and fix, over all combinations of features.
fn outcomes_of_bump(workspace: &Workspace, to: &str) -> Result<BTreeMap<Item, Outcome>> {
    let target = BumpTarget {
        to: Some(to),
        layer: None,
        sha256: None,
        is_without_old_pin: false,
    };
    let pass = begin(workspace, &target, None, true)?.pass()?;

    let mut worst = BTreeMap::new();
    for ItemOutcome { item, outcome } in pass
        .combinations
        .iter()
        .flat_map(|it| it.carried.outcomes())
    {
        let known = worst.entry(item).or_insert(outcome);
        *known = outcome.max(*known);
    }
    Ok(worst)
}
