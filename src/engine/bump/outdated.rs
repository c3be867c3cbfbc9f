//! Tells what a bump to upstream's latest release would do to the fixes.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::begin::begin;
use super::latest_release::Releases;
use super::target::BumpTarget;
use crate::diagnostic::{Diagnostic, Kind};
use crate::engine::{Workspace, host_submodule};
use crate::evaluate::{Result, pins};
use crate::history::forecast::{Forecast, ForecastRange};
use crate::model::FixId;
use crate::model::pins::SourceKind;
use crate::model::verdict::Outcome;
use crate::model::version;
use crate::stack::{Item, ItemOutcome};
use crate::sys::fs;
use crate::sys::shell_word::quote;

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
    /// The fixes that could not be tried, for want of the new release.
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

    // A submodule has only the tags that were there when it was last fetched.
    let submodule = host_submodule::as_source(&project);
    let upstream = submodule.as_ref().and_then(|it| it.url());
    let own_tags = sources.current_tags(&source.location)?;
    let of_upstream = upstream.map(|url| sources.current_tags(&url)).transpose()?;
    let of_upstream = of_upstream.filter(|it| it.names().next().is_some());
    let mut tags = of_upstream.unwrap_or_else(|| own_tags.clone());
    tags.prefer(source.rev.as_deref().unwrap_or_default());

    let releases = Releases::of(&locked.source, &source, &tags);
    let of_tag = || {
        releases
            .version_in(tags.of(pin.as_str())?)
            .map(str::to_owned)
    };
    outdated.version = outdated.version.take().or_else(of_tag);
    let Some((tag, latest)) = releases.latest(outdated.version.as_deref()) else {
        let help = "say how they are tagged, as in `rev: lib-{version}`; offline, name a clone with \
            --reference. Without releases, `fixstack forecast` follows a branch";
        unknown("no tag of a release is at hand", help);
        return Ok(outdated);
    };
    outdated.latest = Some(latest.to_owned());
    let is_newer = match &outdated.version {
        Some(pinned) => version::rank(latest) > version::rank(pinned),
        None if own_tags.commit(tag).is_none() => true,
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
    outdated.target = Some(target.to_owned());

    let is_spelled_out = source.version.is_some()
        && (locked.source.repository.as_ref()).is_none_or(|it| it.tag.is_some());
    let obstacle = match submodule.filter(|_| own_tags.commit(tag).is_none()) {
        Some(submodule) => {
            let folder = fs::shown(&submodule.folder());
            let help = format!("run `git -C {} fetch --tags`", quote(&folder));
            Some(Diagnostic::finding(format!("the submodule does not have {tag} yet")).help(help))
        }
        None if is_spelled_out && !releases.is_like_the_pins(tag, latest) => {
            let warning =
                Diagnostic::finding(format!("the tag {tag} is not named as the manifest says"));
            let warning = warning.at(project.document.place("source"));
            Some(warning.help("write the new name around `{version}` as you move to it"))
        }
        None => None,
    };
    if let Some(obstacle) = obstacle {
        workspace.context.warn(obstacle);
        let applied = project.fixes.iter().filter(|fix| !fix.is_retired());
        outdated.unforeseen = applied.map(|fix| fix.id).collect();
        return Ok(outdated);
    }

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
    for (item, outcome) in &outdated.outcomes {
        match item {
            Item::Fix(id) if *outcome == Outcome::Absorbed => outdated.absorbed.push(*id),
            Item::Fix(id) if outcome.needs_a_person() => outdated.conflicts.push(*id),
            _ => {}
        }
    }
    Ok(outdated)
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
