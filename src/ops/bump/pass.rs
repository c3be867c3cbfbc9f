//! One pass of a bump over every combination of features.

use std::collections::{BTreeMap, BTreeSet};

use super::session::Session;
use crate::diagnostic::{Diagnostic, Result, count};
use crate::model::FixId;
use crate::model::commit::{Commit, absorbing_commit};
use crate::model::features::Features;
use crate::model::lock::{Pins, SourceKind};
use crate::model::manifest::SOURCE;
use crate::model::verdict::Outcome;
use crate::ops::report::{ConflictReport, FixReport, LayerReport, Report};
use crate::ops::workspace::Workspace;
use crate::stack::carried::Carried;
use crate::stack::carry::{CarryInput, carry};
use crate::stack::conflict::ConflictKind;
use crate::stack::history::{Absorption, CommitRange};
use crate::stack::merge::{MergedDelta, Merger};
use crate::stack::{Item, ItemFile, ItemOutcome, Stack};
use crate::tree::{TreePath, short};

/// The way from one pin to the next, where git knows it.
#[derive(Default)]
pub struct Journey {
    pub name: String,
    pub from: String,
    pub to: String,
    pub commits: Vec<Commit>,
    pub route: CommitRange,
}

/// One for each git pin that moves.
pub fn journeys(workspace: &Workspace<'_>, old: &Pins, new: &Pins) -> Result<Vec<Journey>> {
    let (project, sources) = (&workspace.project, &workspace.sources);
    let is_git = old.source.kind == SourceKind::Git && new.source.kind == SourceKind::Git;
    let source = is_git.then_some((
        SOURCE,
        (&old.source.location, &old.source.pin),
        (&new.source.location, &new.source.pin),
    ));
    let layers = new.layers.iter().filter_map(|layer| {
        old.layer(&layer.name).map(|before| {
            (
                layer.name.as_str(),
                (&before.git, &before.commit),
                (&layer.git, &layer.commit),
            )
        })
    });
    let mut journeys = Vec::new();
    for (name, (old_location, from), (location, to)) in source
        .into_iter()
        .chain(layers)
        .filter(|(_, from, to)| from.1 != to.1)
    {
        sources.resolve(old_location, from, None)?;
        sources.resolve(location, to, None)?;
        let commits = sources.range(from, to)?;
        let mut route = CommitRange {
            layer: (name != SOURCE).then(|| name.to_owned()),
            commits: sources.waypoints(from, &commits)?,
            ..CommitRange::default()
        };
        for fix in &project.fixes {
            if let Some((commit, evidence)) = absorbing_commit(
                &fix.record.upstream,
                project.destination_of(fix) == name,
                &commits,
            ) {
                let change = sources.change_of(commit).unwrap_or_default();
                if !change.is_empty() && sources.git_tree(location, to)?.fits(&change) {
                    // Every file is as it was before the commit: reverted, whatever the subjects say.
                    continue;
                }
                // A commit from a side branch arrives with the next one on the first-parent line.
                let mut later = commits.iter().skip_while(|other| other.id != commit.id);
                let waypoint = later.find_map(|other| {
                    route
                        .commits
                        .iter()
                        .position(|waypoint| waypoint.commit == other.id)
                });
                route.absorbed.insert(
                    fix.id,
                    Absorption {
                        index: waypoint.unwrap_or(0),
                        evidence,
                    },
                );
            }
        }
        journeys.push(Journey {
            name: name.to_owned(),
            from: from.clone(),
            to: to.clone(),
            commits,
            route,
        });
    }
    Ok(journeys)
}

pub struct Combination {
    pub features: Features,
    pub old: Stack,
    pub carried: Carried,
}

pub struct Pass {
    /// The features in use come first.
    pub combinations: Vec<Combination>,
    pub journeys: Vec<Journey>,
    pub merger: Merger,
}

impl Pass {
    pub fn new(workspace: &Workspace<'_>, session: &Session) -> Result<Self> {
        let (project, goal) = (&workspace.project, &session.goal);
        let snapshot = session.old_project(workspace.root())?;
        let journeys = journeys(workspace, &goal.old, &goal.new)?;
        let taken = journeys.iter().flat_map(|journey| &journey.route.absorbed);
        let absorbed: BTreeMap<FixId, String> = taken
            .map(|(id, absorption)| (*id, absorption.evidence.clone()))
            .collect();
        let (merger, decisions, pin) = (
            Merger::default(),
            session.decisions(project),
            workspace.sources.tree(&goal.new.source)?,
        );
        let mut all = project.combinations();
        if !all.contains(&goal.features) && !goal.features.is_empty() {
            all.push(goal.features.clone());
        }
        all.sort_by_key(|features| *features != goal.features);
        let mut combinations = Vec::new();
        for features in all {
            let old =
                workspace.stack(snapshot.as_ref().unwrap_or(project), &goal.old, &features)?;
            let (layers, fixes) = (
                workspace.layers(project, &goal.new, &features)?,
                project.active_fixes(&features),
            );
            let carried = carry(
                &merger,
                &old,
                &CarryInput {
                    pin: &pin,
                    layers: &layers,
                    fixes: &fixes,
                    absorbed: &absorbed,
                    decisions: &decisions,
                },
            )?;
            combinations.push(Combination {
                features,
                old,
                carried,
            });
        }
        Ok(Self {
            combinations,
            journeys,
            merger,
        })
    }

    pub fn needs_a_person(&self) -> bool {
        self.combinations
            .iter()
            .any(|combination| combination.carried.needs_a_person())
    }

    /// The combination that the tree shows: the first that needs a person, or else the one in use.
    pub fn shown(&self) -> &Combination {
        self.combinations
            .iter()
            .find(|combination| combination.carried.needs_a_person())
            .unwrap_or(&self.combinations[0])
    }

    /// Gives each layer and fix its worst outcome in any combination.
    pub fn describe(&self, report: &mut Report) -> Result<()> {
        let mut layers: Vec<LayerReport> = Vec::new();
        let mut fixes: BTreeMap<FixId, FixReport> = BTreeMap::new();
        for Combination { old, carried, .. } in &self.combinations {
            let conflicts: Vec<ItemFile> = carried
                .conflicts()
                .map(|own| ItemFile {
                    item: own.item,
                    path: own.conflict.origin.clone(),
                })
                .collect();
            let mut causes = BTreeMap::new();
            for journey in self.journeys.iter().rev() {
                causes.extend(journey.route.causes(&self.merger, old, &conflicts)?);
            }
            let parts = |item: Item, merged: &MergedDelta| {
                let cause = |origin: &TreePath| {
                    causes
                        .get(&ItemFile {
                            item: item.clone(),
                            path: origin.clone(),
                        })
                        .cloned()
                };
                let conflicts = merged.conflicts.iter().map(|conflict| ConflictReport {
                    caused_by: cause(&conflict.origin),
                    ..ConflictReport::new(conflict)
                });
                let files: BTreeSet<TreePath> = merged
                    .delta
                    .paths()
                    .chain(merged.conflicts.iter().map(|conflict| &conflict.path))
                    .cloned()
                    .collect();
                (files.into_iter().collect(), conflicts.collect())
            };
            for layer in &carried.layers {
                let (files, conflicts) = parts(Item::Layer(layer.name.clone()), &layer.merged);
                let new = LayerReport {
                    name: layer.name.clone(),
                    outcome: Some(layer.outcome),
                    files,
                    conflicts,
                    breaks_at: None,
                };
                match layers.iter_mut().find(|known| known.name == layer.name) {
                    Some(known) if known.outcome < new.outcome => *known = new,
                    Some(_) => {}
                    None => layers.push(new),
                }
            }
            for fix in carried
                .fixes
                .iter()
                .filter(|fix| {
                    fixes
                        .get(&fix.fix.id)
                        .is_none_or(|known| known.outcome < Some(fix.outcome))
                })
                .collect::<Vec<_>>()
            {
                let ((files, conflicts), plain) = (
                    parts(Item::Fix(fix.fix.id), &fix.merged),
                    FixReport::new(&fix.fix),
                );
                fixes.insert(
                    fix.fix.id,
                    FixReport {
                        outcome: Some(fix.outcome),
                        reason: fix.reason.clone().or(plain.reason.clone()),
                        files,
                        conflicts,
                        ..plain
                    },
                );
            }
        }
        (report.layers, report.fixes) = (layers, fixes.into_values().collect());
        Ok(())
    }

    /// For each item that needs a person: what is wrong, and how to go on with `command`.
    pub fn findings(&self, report: &Report, command: Option<&str>) -> Vec<Diagnostic> {
        let carried = &self.shown().carried;
        let mut findings = Vec::new();
        for ItemOutcome { item, outcome } in carried
            .outcomes()
            .filter(|own| own.outcome.needs_a_person() && own.outcome != Outcome::Blocked)
        {
            let fix = carried
                .fixes
                .iter()
                .find(|fix| Item::Fix(fix.fix.id) == item);
            let conflicts = match &item {
                Item::Layer(name) => report
                    .layers
                    .iter()
                    .find(|layer| layer.name == *name)
                    .map(|layer| &layer.conflicts),
                Item::Fix(id) => report
                    .fixes
                    .iter()
                    .find(|fix| fix.id == *id)
                    .map(|fix| &fix.conflicts),
            };
            let subject = fix.map_or(item.to_string(), |fix| fix.fix.to_string());
            let mut finding = Diagnostic::finding(format!("{subject}: {outcome}")).notes(
                conflicts
                    .into_iter()
                    .flatten()
                    .map(|conflict| self.explain(conflict)),
            );
            if let Some(fix) = fix {
                let problems = fix
                    .problems
                    .chunk_by(|a, b| a.message == b.message)
                    .map(|same| &same[0])
                    .flat_map(|problem| {
                        [problem.message.replacen(&format!("{subject}: "), "", 1)]
                            .into_iter()
                            .chain(problem.notes.clone())
                    });
                finding = finding.notes(problems).at(fix
                    .problems
                    .iter()
                    .find_map(|problem| problem.place.clone())
                    .unwrap_or_else(|| fix.fix.document.place("patch")));
            }
            findings.push(command.map_or(finding.clone(), |command| {
                finding.help(remedy(carried, &item, outcome, command))
            }));
        }
        findings
    }

    fn explain(&self, conflict: &ConflictReport) -> String {
        let what = match conflict.kind {
            ConflictKind::Content => format!("{} in conflict", count(conflict.hunks, "hunk")),
            ConflictKind::BothAdded => "both sides added it".to_owned(),
            ConflictKind::DeletedUpstream => "upstream deleted it".to_owned(),
            ConflictKind::DeletedLocally => "we delete it, and upstream changed it".to_owned(),
            ConflictKind::Unmergeable => {
                "both sides changed its mode, link or binary content".to_owned()
            }
            ConflictKind::FileAndFolder => {
                "one side has a file where the other has a folder".to_owned()
            }
            ConflictKind::Patch => "the patch does not apply".to_owned(),
        };
        let cause = self
            .journeys
            .iter()
            .flat_map(|journey| &journey.commits)
            .find(|commit| Some(&commit.id) == conflict.caused_by.as_ref());
        format!(
            "{}: {what}{}",
            conflict.path,
            cause.map_or(String::new(), |commit| format!(
                ", since {} \"{}\"",
                short(&commit.id),
                commit.subject
            ))
        )
    }
}

fn remedy(carried: &Carried, item: &Item, outcome: Outcome, command: &str) -> String {
    let name = match item {
        Item::Layer(name) => name.clone(),
        Item::Fix(id) => id.to_string(),
    };
    let open: Vec<_> = carried
        .open
        .iter()
        .filter(|file| file.item == *item)
        .collect();
    match outcome {
        Outcome::Review => format!(
            "if the fix is still right, run `fixstack bump --continue --accept {name}`; otherwise edit its record or the tree"
        ),
        _ if open.is_empty() => {
            "it shares a file with an earlier item: settle that first".to_owned()
        }
        Outcome::Gone => format!(
            "run `fixstack retire {name}`, or point the record at the new code; then `fixstack {command} --continue`"
        ),
        _ if open.iter().any(|file| file.sides.is_some()) => {
            format!(
                "edit the conflict markers in .fixstack/tree, then run `fixstack {command} --continue`"
            )
        }
        _ => format!(
            "edit the record or .fixstack/tree, then run `fixstack bump --continue`; `--accept {name}` takes the tree as it is"
        ),
    }
}
