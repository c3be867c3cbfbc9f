//! One package: patches made on the destination's own tree, the text of a pull request, and the tests.

use std::collections::BTreeMap;

use serde::Serialize;

use super::selection::{Group, select};
use super::{ExportDetail, LeftOut, Options, Output, PackageSummary, Signature};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::lock::{SourceKind, commit_label};
use crate::model::verdict::{Outcome, Verdict};
use crate::model::{FixId, yaml};
use crate::ops::compute::Computed;
use crate::ops::report::{FixReport, Report};
use crate::ops::results;
use crate::ops::verify::jobs_of;
use crate::ops::workspace::Workspace;
use crate::patch::unified;
use crate::render::entry::EntryView;
use crate::render::mail::Mail;
use crate::render::{EXPORT_CHECKLIST, PULL_REQUEST};
use crate::runner::build::BuildReport;
use crate::runner::test::TestReport;
use crate::runner::{Building, Results, Scratch};
use crate::stack::merge::Merger;
use crate::tree::{Delta, Tree, TreePath};

struct Destination {
    tree: Tree,
    label: String,
    location: String,
    commit: Option<String>,
}

/// What the templates are given.
#[derive(Serialize)]
struct PackageView<'a> {
    name: String,
    target: String,
    location: String,
    commit: Option<String>,
    fixes: Vec<&'a EntryView>,
    needs: Vec<NeedView<'a>>,
    patches: Vec<String>,
    files: Vec<TreePath>,
    added: usize,
    removed: usize,
    test_files: Vec<String>,
    /// On the destination, if that was asked for.
    build: Option<BuildReport>,
    results: Vec<TestReport>,
    is_verified: bool,
    has_failed: bool,
}

#[derive(Serialize)]
struct NeedView<'a> {
    fix: &'a EntryView,
    package: Option<String>,
}

#[derive(Serialize)]
struct Checklist<'a> {
    name: &'a str,
    tracking: Vec<&'a String>,
    packages: &'a [PackageView<'a>],
    left_out: &'a [LeftOut],
}

pub fn packages(
    workspace: &Workspace<'_>,
    computed: &Computed,
    options: &Options,
    output: &mut Output,
    report: &mut Report,
) -> Result<ExportDetail> {
    let (project, merger) = (&workspace.project, Merger::default());
    let entries: BTreeMap<FixId, EntryView> = project
        .entries(&computed.lock)?
        .into_iter()
        .map(|entry| (entry.id, entry))
        .collect();
    let mut selection = select(workspace, computed, &entries, options, &merger)?;
    let mut views: Vec<PackageView<'_>> = Vec::new();
    for group in &selection.groups {
        let destination = destination(
            workspace,
            computed,
            &entries[&group.members[0].id].to,
            options.onto.as_deref(),
        )?;
        let stranded = group.needs.iter().find(|id| {
            selection
                .left_out
                .get(id)
                .is_some_and(|(_, was_wanted)| *was_wanted)
        });
        let made = match stranded {
            Some(id) => Err((format!("It needs fix {id}, which is not exported."), true)),
            None => make_deltas(group, &destination, &merger)?,
        };
        let (tree, deltas) = match made {
            Ok(made) => made,
            Err(reason) => {
                selection
                    .left_out
                    .extend(group.members.iter().map(|fix| (fix.id, reason.clone())));
                continue;
            }
        };
        let package_of = |id: &FixId| {
            selection
                .groups
                .iter()
                .find(|other| other.members.iter().any(|fix| fix.id == *id))
                .map(|other| other.name.clone())
        };
        let needs = group
            .needs
            .iter()
            .map(|id| NeedView {
                fix: &entries[id],
                package: package_of(id),
            })
            .collect();
        let mut view = write_files(workspace, group, &destination, &deltas, output)?;
        (view.fixes, view.needs) = (
            group.members.iter().map(|fix| &entries[&fix.id]).collect(),
            needs,
        );
        if options.verify || options.building.build.is_some() {
            verify(workspace, group, &tree, options, &mut view, report)?;
        }
        output.add(
            &format!("{}/pr.md", group.name),
            project.render(PULL_REQUEST, &view)?,
        )?;
        views.push(view);
    }
    let mut left_out = Vec::new();
    for (id, (reason, was_wanted)) in selection.left_out {
        let fix = project.fix(id)?;
        report.errors.extend(was_wanted.then(|| {
            Diagnostic::finding(format!("{fix} is not exported. {reason}"))
                .in_file(&fix.document.file)
        }));
        left_out.push(LeftOut {
            id,
            title: fix.title(),
            reason,
        });
    }
    let mut tracking: Vec<&String> = project
        .manifest
        .upstreams
        .values()
        .filter_map(|destination| destination.tracking.as_ref())
        .collect();
    tracking.dedup();
    output.add(
        "README.md",
        project.render(
            EXPORT_CHECKLIST,
            &Checklist {
                name: &project.manifest.name,
                tracking,
                packages: &views,
                left_out: &left_out,
            },
        )?,
    )?;
    let summary = |view: PackageView<'_>| PackageSummary {
        fixes: view.fixes.iter().map(|fix| fix.id).collect(),
        needs: view.needs.iter().map(|need| need.fix.id).collect(),
        name: view.name,
        target: view.target,
    };
    Ok(ExportDetail {
        folder: String::new(),
        packages: views.into_iter().map(summary).collect(),
        left_out,
    })
}

fn destination(
    workspace: &Workspace<'_>,
    computed: &Computed,
    name: &str,
    onto: Option<&str>,
) -> Result<Destination> {
    let (source, sources) = (&computed.pins.source, &workspace.sources);
    let (location, commit) = match computed.pins.layer(name) {
        Some(layer) => (&layer.git, &layer.commit),
        None if source.kind == SourceKind::Git => (&source.location, &source.pin),
        None if onto.is_some() => {
            return Err(
                Diagnostic::invalid("--onto needs a destination that is a git repository")
                    .help("bump the source, then export"),
            );
        }
        None => {
            return Ok(Destination {
                tree: computed.stack.pin.clone(),
                label: source.label(),
                location: source.location.clone(),
                commit: None,
            });
        }
    };
    let commit = onto.map_or(Ok(commit.clone()), |rev| {
        sources.resolve(location, rev, Some(commit))
    })?;
    Ok(Destination {
        tree: sources.git_tree(location, &commit)?,
        label: commit_label(location, &commit),
        location: location.clone(),
        commit: Some(commit),
    })
}

type Made = std::result::Result<(Tree, Vec<Delta>), (String, bool)>;

/// The destination's tree with the package and what it needs, and each member's delta there.
fn make_deltas(group: &Group, destination: &Destination, merger: &Merger) -> Result<Made> {
    let (mut tree, mut deltas) = (destination.tree.clone(), Vec::new());
    let members = group.members.iter().map(|fix| (fix.id, true));
    for (id, is_member) in group
        .needs
        .iter()
        .map(|id| (*id, false))
        .chain(members)
        .collect::<BTreeMap<_, _>>()
    {
        let Some(moved) = group.stack.transplant(merger, id, &tree)? else {
            continue;
        };
        match moved.outcome {
            Outcome::Absorbed if is_member => {
                return Ok(Err((
                    format!("{} has fix {id} already.", destination.label),
                    false,
                )));
            }
            outcome if outcome.needs_a_person() => {
                let files = listing(moved.merged.conflicts.iter().map(|conflict| &conflict.path));
                let place = if files.is_empty() {
                    files
                } else {
                    format!(" in {files}")
                };
                return Ok(Err((
                    format!(
                        "Fix {id} does not apply to {}: {outcome}{place}.",
                        destination.label
                    ),
                    true,
                )));
            }
            _ if is_member && moved.merged.delta.is_empty() => {
                return Ok(Err((format!("Fix {id} changes nothing."), false)));
            }
            _ => tree.apply(&moved.merged.delta),
        }
        deltas.extend(is_member.then_some(moved.merged.delta));
    }
    Ok(Ok((tree, deltas)))
}

fn write_files<'a>(
    workspace: &Workspace<'_>,
    group: &Group,
    destination: &Destination,
    deltas: &[Delta],
    output: &mut Output,
) -> Result<PackageView<'a>> {
    let signature = Signature::new(workspace, destination.commit.as_deref())?;
    let (mut patches, mut test_files) = (Vec::new(), Vec::new());
    for (fix, delta) in group.members.iter().zip(deltas) {
        let (signature, name) = (signature.of(fix)?, format!("{}.patch", fix.stem()));
        let mail = Mail {
            author: &signature.author,
            date: &signature.date,
            title: &fix.record.title,
            message: &fix.record.rationale,
            delta,
        };
        output.add(&format!("{}/{name}", group.name), mail.to_bytes(true)?)?;
        patches.push(name);
        for test in &fix.record.tests {
            for (file, entry) in workspace.project.test_files(fix, test)? {
                let name = format!("tests/{}", file.strip_prefix("tests/").unwrap_or(&file));
                output
                    .0
                    .insert(TreePath::new(&format!("{}/{name}", group.name))?, entry);
                test_files.extend((!test_files.contains(&name)).then_some(name));
            }
        }
    }
    let tests: Vec<_> = group
        .members
        .iter()
        .flat_map(|fix| &fix.record.tests)
        .collect();
    if !tests.is_empty() {
        output.add(
            &format!("{}/tests/tests.yaml", group.name),
            yaml::to_text(&tests)?,
        )?;
    }
    let whole: Delta = deltas.iter().flatten().cloned().collect();
    let (added, removed) = unified::line_counts(&whole)?;
    Ok(PackageView {
        name: group.name.clone(),
        target: destination.label.clone(),
        location: destination.location.clone(),
        commit: destination.commit.clone(),
        files: whole.paths().cloned().collect(),
        fixes: Vec::new(),
        needs: Vec::new(),
        patches,
        added,
        removed,
        test_files,
        build: None,
        results: Vec::new(),
        is_verified: false,
        has_failed: false,
    })
}

fn verify(
    workspace: &Workspace<'_>,
    group: &Group,
    tree: &Tree,
    options: &Options,
    view: &mut PackageView<'_>,
    report: &mut Report,
) -> Result<()> {
    let (project, work) = (&workspace.project, workspace.work());
    let mut setup = workspace.setup(&options.building, &group.features, &group.stack);
    setup.changed = view.files.iter().cloned().collect();
    let jobs = group
        .members
        .iter()
        .map(|fix| jobs_of(project, fix))
        .collect::<Result<Vec<_>>>()?;
    let Results { build, tests } =
        Scratch::new(&setup, &work).verify(&group.name, tree, &jobs.concat(), Building::Always)?;
    let mut findings = results::build_findings(&build);
    let mut rest = tests.iter().cloned();
    for fix in &group.members {
        let own = FixReport {
            tests: rest.by_ref().take(fix.record.tests.len()).collect(),
            ..FixReport::new(fix)
        };
        findings.extend(results::test_findings(project, &own, false)?);
        report
            .fix_mut(fix.id)
            .into_iter()
            .for_each(|known| known.tests.clone_from(&own.tests));
    }
    view.has_failed = !findings.is_empty();
    view.is_verified = build.result == Verdict::Passed && !view.has_failed;
    report.errors.extend(
        findings
            .into_iter()
            .map(|finding| finding.about(format!("package {} on {}", group.name, view.target))),
    );
    if build.result >= report.build.result {
        report.build = build.clone();
    }
    (view.build, view.results) = (Some(build), tests);
    Ok(())
}
