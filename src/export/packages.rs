//! Exports the candidates as packages, each with the text of a pull request, and a checklist.

use std::collections::BTreeMap;

use itertools::{Itertools, izip};
use rayon::prelude::*;
use serde::Serialize;

use super::declared;
use super::destination::DestinationTree;
use super::earlier;
use super::exported::{Exported, LeftOutFix};
use super::order::Submissions;
use super::package::{NeedView, Package, PackageView};
use super::request::PackageRequest;
use super::selection::{FixSelector, Group, Selection, Staying};
use super::upstream::for_package;
use super::versions::SentPatches;
use crate::diagnostic::Result;
use crate::engine::Workspace;
use crate::evaluate::{Evaluation, lock};
use crate::model::FixId;
use crate::model::upstream::Status;
use crate::project::Project;
use crate::render::entry::EntryView;
use crate::render::{EXPORT_CHECKLIST, PACKAGE_NOTES, PULL_REQUEST, SharedView};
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
    let lock = lock::for_evaluation(evaluator, &project, evaluation)?;
    let entries = project.entries(&lock)?;
    let entries: BTreeMap<FixId, EntryView> =
        entries.into_iter().map(|entry| (entry.id, entry)).collect();

    let mut earlier = earlier::read(&project, request.folder)?;
    let is_lasting = |id: &FixId| {
        let entry = &entries[id];
        let is_held_here = request.is_declared && entry.status == Status::Candidate;
        entry.retired.is_none() && (entry.status == Status::Submitted || is_held_here)
    };
    let packaged = earlier.iter().flat_map(|package| &package.fixes);
    let lasting: Vec<FixId> = packaged.copied().filter(is_lasting).collect();

    let merger = Merger::default();
    let selector = FixSelector {
        evaluator,
        project: &project,
        evaluation,
        entries: &entries,
        request,
        lasting: &lasting,
    };
    let Selection {
        mut groups,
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

    let mut submissions = Submissions::default();
    let mut attempts = Vec::new();
    let mut stopped = BTreeMap::new();
    for (group, destination, alone) in izip!(&mut groups, &destinations, transplants) {
        let obstacle = destination.awaited(&evaluator.sources, group);
        let mut attempt = match obstacle.or_else(|| stranded(group, &stopped)) {
            Some(reason) => Err(reason),
            None => submissions.fit(group, destination, alone, &merger)?,
        };
        if let Ok(transplant) = &attempt
            && !submissions.add(group, destination, &transplant.deltas)?
        {
            attempt = Err(Staying::as_error(
                "It does not apply after the packages before it. Give their fixes the same \
                 `upstream.package`."
                    .to_owned(),
            ));
        }
        if let Err(reason) = &attempt {
            stopped.extend(group.members.iter().map(|fix| (fix.id, reason.clone())));
        }
        attempts.push(attempt);
    }

    let need_views = need_views(&entries, &groups);
    let mut exported = Exported::default();
    let mut views = Vec::new();
    for (group, mut destination, transplant) in izip!(&groups, destinations, attempts) {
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

        let has_member = |it: &&earlier::EarlierPackage| it.fixes.iter().any(|id| group.has(*id));
        let earlier_files = earlier
            .iter()
            .find(has_member)
            .map_or(&[][..], |it| &it.files);
        let package = Package {
            sent: SentPatches::read(group, request.folder, earlier_files)?,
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
        for (name, template) in [("pr.md", PULL_REQUEST), ("notes.md", PACKAGE_NOTES)] {
            exported.add_file(
                &format!("{}/{name}", group.name),
                project.render(template, &view)?,
            )?;
        }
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
    if !request.is_partial() {
        // What was sent stays on record, even if no package can be made of it now.
        let is_sent = |id: &FixId| lasting.contains(id) && entries[id].status == Status::Submitted;
        earlier.retain(|package| package.fixes.iter().any(is_sent));
    }
    workspace
        .context
        .warnings
        .extend(earlier::keep(earlier, &mut exported));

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
    let mut checklist = earlier::with_ticks(&checklist, request.folder)?;
    if request.is_declared {
        checklist += &format!("\n{}\n", declared::stamp(&project, &lock)?);
    }
    exported.add_file(earlier::CHECKLIST, checklist)?;
    Ok(exported)
}

/// Why the group has to stay, if a fix that it needs could not leave, or has to wait.
fn stranded(group: &Group, staying: &BTreeMap<FixId, Staying>) -> Option<Staying> {
    group.needs.iter().find_map(|id| {
        let stays = staying.get(id).filter(|it| it.is_error || it.is_waiting)?;
        Some(Staying {
            reason: format!("It needs fix {id}, which is not exported."),
            is_for_rationale: false,
            ..*stays
        })
    })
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
