//! Exports the candidates as packages, each with the text of a pull request, and a checklist.

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::destination::DestinationTree;
use super::earlier;
use super::exported::{Exported, LeftOutFix};
use super::package::{NeedView, Package, PackageView};
use super::request::PackageRequest;
use super::selection::{FixSelector, Group, Selection, Staying};
use super::upstream::for_package;
use crate::diagnostic::Result;
use crate::engine::Workspace;
use crate::evaluate::{Evaluation, lock};
use crate::model::FixId;
use crate::model::upstream::Status;
use crate::project::Project;
use crate::render::entry::EntryView;
use crate::render::{EXPORT_CHECKLIST, PULL_REQUEST, SharedView};
use crate::stack::merge::Merger;
use crate::tree::TreePath;

/// What the checklist's template is given.
#[derive(Serialize)]
struct Checklist<'a> {
    name: &'a str,
    tracking: Vec<&'a String>,
    packages: &'a [PackageView<'a>],
    kept: Vec<KeptView<'a>>,
    left_out: &'a [LeftOutFix],
}

/// A package of an earlier export.
#[derive(Serialize)]
struct KeptView<'a> {
    name: &'a str,
    fixes: Vec<&'a EntryView>,
}

pub fn packages(
    workspace: &Workspace,
    evaluation: &Evaluation,
    request: &PackageRequest<'_>,
) -> Result<Exported> {
    let project = workspace.project()?;
    let evaluator = workspace.evaluator()?;
    let entries = project.entries(&lock::for_evaluation(evaluator, &project, evaluation)?)?;
    let entries: BTreeMap<FixId, EntryView> =
        entries.into_iter().map(|entry| (entry.id, entry)).collect();

    let merger = Merger::default();
    let selector = FixSelector {
        evaluator,
        project: &project,
        evaluation,
        entries: &entries,
        request,
    };
    let Selection {
        groups,
        mut staying,
    } = selector.select()?;

    let mut destinations = Vec::new();
    for group in &groups {
        let to = &entries[&group.members[0].id].to;
        destinations.push(DestinationTree::new(
            &evaluator.sources,
            evaluation,
            to,
            request.onto,
        )?);
    }
    let transplants: Vec<_> = (&destinations, &groups)
        .into_par_iter()
        .map(|(destination, group)| destination.transplant(group, &merger))
        .collect::<std::result::Result<_, _>>()?;

    let need_views = need_views(&entries, &groups);
    let mut exported = Exported::default();
    let mut views = Vec::new();
    for ((group, mut destination), transplant) in groups.iter().zip(destinations).zip(transplants) {
        let transplant = stranded(group, &staying).map_or(transplant, Err);
        let upstream = evaluator
            .sources
            .view(&evaluation.pins)
            .at(&destination.location);
        let transplant = match transplant {
            Ok(it) => for_package(&upstream, &mut destination, &it.deltas)?.map(|own| (it, own)),
            Err(reason) => Err(reason),
        };
        let (transplant, changes) = match transplant {
            Ok(both) => both,
            Err(reason) => {
                staying.extend(group.members.iter().map(|fix| (fix.id, reason.clone())));
                continue;
            }
        };

        let package = Package {
            workspace,
            group,
            destination,
            transplant,
            changes,
        };
        let run = request
            .verify
            .map(|building| package.verify(building))
            .transpose()?;
        let mut view = package.view(run.as_ref())?;
        view.fixes = group.members.iter().map(|fix| &entries[&fix.id]).collect();
        view.needed_ids = project.ids();
        view.needed_ids.retain(|id| group.needs.contains(id));
        let needs = view.needed_ids.iter().map(|id| need_views[id].clone());
        view.needs = needs.collect();

        for (name, entry) in package.files()? {
            exported
                .files
                .insert(TreePath::new(&format!("{}/{name}", group.name))?, entry);
        }
        let pull_request = project.render(PULL_REQUEST, &view)?;
        exported.add_file(&format!("{}/pr.md", group.name), pull_request)?;
        if let Some(run) = run {
            exported.results.extend(run.results);
            exported.errors.extend(run.errors);
            if run.build.result >= exported.build.result {
                exported.build = run.build;
            }
        }
        views.push(view);
    }

    exported.packages = views.iter().map(PackageView::summary).collect();
    if !request.ids.is_empty() {
        let warnings = earlier::keep(&project, request.folder, &mut exported)?;
        workspace.context.warnings.extend(warnings);
    }

    for fix in &project.fixes {
        let Some(stays) = staying.get(&fix.id) else {
            continue;
        };
        // A candidate with a package is not left out, unless this export has found a reason.
        let has_package = exported
            .kept
            .iter()
            .any(|kept| kept.fixes.contains(&fix.id));
        let is_only_unnamed = entries[&fix.id].status == Status::Candidate
            && !fix.is_retired()
            && !stays.is_error
            && !request.ids.contains(&fix.id);
        if !(has_package && is_only_unnamed) {
            exported.leave_out(fix, &stays.reason);
            exported.errors.extend(stays.error(fix));
        }
    }
    let checklist = checklist(&project, &entries, &views, &exported)?;
    exported.add_file("README.md", checklist)?;
    Ok(exported)
}

/// Why the group has to stay, if a fix that it needs should have left and could not.
fn stranded(group: &Group, staying: &BTreeMap<FixId, Staying>) -> Option<Staying> {
    let has_failed = |id: &&FixId| staying.get(id).is_some_and(|stays| stays.is_error);
    let id = group.needs.iter().find(has_failed)?;
    Some(Staying::as_error(format!(
        "It needs fix {id}, which is not exported."
    )))
}

/// What a template is told of each fix that some group needs.
fn need_views(
    entries: &BTreeMap<FixId, EntryView>,
    groups: &[Group],
) -> BTreeMap<FixId, SharedView> {
    let mut views = BTreeMap::new();
    for id in groups.iter().flat_map(|group| &group.needs) {
        views.entry(*id).or_insert_with(|| {
            let group = groups.iter().find(|group| group.has(*id));
            SharedView::new(&NeedView {
                fix: &entries[id],
                package: group.map(|group| group.name.clone()),
            })
        });
    }
    views
}

fn checklist(
    project: &Project,
    entries: &BTreeMap<FixId, EntryView>,
    packages: &[PackageView<'_>],
    exported: &Exported,
) -> Result<String> {
    let kept = exported.kept.iter().map(|package| KeptView {
        name: &package.name,
        fixes: package.fixes.iter().map(|id| &entries[id]).collect(),
    });
    let destinations = project.manifest.upstreams.values();
    let checklist = Checklist {
        name: &project.manifest.name,
        tracking: destinations
            .filter_map(|destination| destination.tracking.as_ref())
            .dedup()
            .collect(),
        packages,
        kept: kept.collect(),
        left_out: &exported.left_out,
    };
    project.render(EXPORT_CHECKLIST, &checklist)
}
