//! `list`, `show`, `status` and `blame`.

use std::path::Path;

use serde::Serialize;

use super::report::{Detail, FixReport, LayerReport, Report};
use super::workspace::{Settings, Workspace};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::FixId;
use crate::model::features::{self, Features};
use crate::model::fix::Fix;
use crate::model::lock::Lock;
use crate::patch::unified;
use crate::project::{Project, WORK, find_root};
use crate::stack::{Item, hunks};
use crate::text::line_end;
use crate::text::{encoding, lines};
use crate::tree::{TreePath, content};

pub(super) fn describe_from_lock(project: &Project, report: &mut Report) {
    let files = |id: FixId| {
        project
            .lock
            .as_ref()
            .and_then(|lock| lock.fix(id))
            .map(|locked| locked.files.clone())
            .unwrap_or_default()
    };
    report.fixes = project
        .fixes
        .iter()
        .map(|fix| FixReport {
            files: files(fix.id),
            ..FixReport::new(fix)
        })
        .collect();
    let layer = |name: &String| LayerReport {
        name: name.clone(),
        outcome: None,
        files: Vec::new(),
        conflicts: Vec::new(),
        breaks_at: None,
    };
    report.layers = project
        .manifest
        .layers
        .iter()
        .map(|own| layer(&own.name))
        .collect();
}

pub fn list(settings: &Settings<'_>, report: &mut Report) -> Result<()> {
    describe_from_lock(&Workspace::to_read(settings, report)?.project, report);
    Ok(())
}

/// The features in use if they include the fix, or else the first combination that does.
pub(super) fn features_with(
    project: &Project,
    preferred: &Features,
    fix: &Fix,
) -> Result<Features> {
    let mut candidates = [preferred.clone()]
        .into_iter()
        .chain(project.combinations());
    candidates
        .find(|features| features::holds(&fix.record.when, features))
        .ok_or_else(|| {
            fix.document
                .invalid("when", format!("no combination of features includes {fix}"))
                .help("add one under `features:` in the manifest")
        })
}

#[derive(Serialize)]
pub struct ShowDetail {
    pub file: String,
    pub record: String,
    /// What the fix does to the tree before it; null if the source is out of reach.
    pub diff: Option<String>,
    pub hunks: Vec<HunkView>,
}

#[derive(Serialize)]
pub struct HunkView {
    pub number: usize,
    pub path: TreePath,
    pub text: String,
}

pub fn show(settings: &Settings<'_>, id: FixId, report: &mut Report) -> Result<()> {
    let workspace = Workspace::to_read(settings, report)?;
    let (project, fix) = (&workspace.project, workspace.project.fix(id)?);
    let mut detail = ShowDetail {
        file: fix.document.file.clone(),
        record: fix.document.text.clone(),
        diff: None,
        hunks: Vec::new(),
    };
    let mut fill = || {
        let (features, pins) = (
            features_with(project, &settings.features, fix)?,
            super::pins::settled(project, &workspace.sources)?,
        );
        let stack = workspace.stack(project, &pins, &features)?;
        report.describe(&stack);
        let Some(step) = stack.step(id).cloned() else {
            return Ok(());
        };
        report.stop_at(
            step.problems
                .into_iter()
                .map(|problem| problem.diagnostic)
                .collect(),
        )?;
        detail.diff = Some(encoding::lossy(&unified::write(&step.delta)?).into_owned());
        for change in &step.delta {
            let texts = [
                content(change.before.as_ref())?,
                content(change.after.as_ref())?,
            ];
            let [old, new] = texts.each_ref().map(|text| lines::split(text));
            for hunk in hunks::of_change(change)? {
                let signed = |sign: &str, lines: &[&[u8]]| {
                    lines
                        .iter()
                        .map(|line| format!("{sign}{}\n", encoding::prose(line_end::chomp(line))))
                        .collect::<String>()
                };
                let text = hunk.region.map_or("the whole file\n".to_owned(), |region| {
                    format!(
                        "{}\n{}{}",
                        unified::hunk_header(&region),
                        signed("-", &old[region.old]),
                        signed("+", &new[region.new])
                    )
                });
                detail.hunks.push(HunkView {
                    number: detail.hunks.len() + 1,
                    path: hunk.path,
                    text,
                });
            }
        }
        if stack.is_sound() && project.lock.is_none() {
            workspace.create_missing_lock(
                &workspace
                    .complete(project, pins, &features, stack, report)?
                    .lock,
                report,
            )?;
        }
        Ok(())
    };
    let result = fill();
    report.fixes.retain(|fix| fix.id == id);
    report.detail = Some(Detail::Show(detail));
    result
}

#[derive(Serialize)]
pub struct StatusDetail {
    pub name: String,
    pub pins: Vec<String>,
    /// `missing`, `current`, `partial` (after `edit` or `--upto`), `outdated` or `stopped` (in a bump).
    pub tree: &'static str,
    pub editing: Option<FixId>,
    pub hand_edits: Vec<TreePath>,
    pub new_files: Vec<TreePath>,
    /// What a stopped bump waits for.
    pub waiting: Vec<String>,
    /// What `check` would say.
    pub stale: Vec<String>,
}

pub fn status(settings: &Settings<'_>, report: &mut Report) -> Result<()> {
    let has_work = find_root(&settings.folder)?.join(WORK).exists();
    let workspace = if has_work {
        Workspace::to_write(settings, report)?
    } else {
        Workspace::to_read(settings, report)?
    };
    let (project, mut worktree) = (&workspace.project, workspace.worktree());
    describe_from_lock(project, report);
    let stale = super::check::stale(&workspace)?;
    let waiting = super::bump::waiting(&workspace)?;
    let is_current = |lock: &Lock| {
        let same_patches = project.fixes.iter().all(|fix| {
            lock.fix(fix.id)
                .is_some_and(|locked| locked.patch == fix.patch_digest)
        });
        same_patches
            && lock.fixes.len() == project.fixes.len()
            && lock
                .trees
                .values()
                .any(|tree| Some(tree) == worktree.digest())
    };
    let tree = match () {
        () if waiting.is_some() => "stopped",
        () if !worktree.is_written() => "missing",
        () if worktree.view().upto.is_some() => "partial",
        () if project.lock.as_ref().is_some_and(is_current) => "current",
        () => "outdated",
    };
    let pins = |lock: &Lock| {
        [format!("source {}", lock.source.label())]
            .into_iter()
            .chain(
                lock.layers
                    .iter()
                    .map(|layer| format!("layer {} {}", layer.name, layer.label())),
            )
            .collect()
    };
    report.detail = Some(Detail::Status(StatusDetail {
        name: project.manifest.name.clone(),
        pins: project.lock.as_ref().map(pins).unwrap_or_default(),
        tree,
        editing: worktree.view().editing_id(),
        hand_edits: worktree.hand_edits()?.into_keys().collect(),
        new_files: if worktree.is_written() {
            worktree.new_files()?.0
        } else {
            Vec::new()
        },
        waiting: waiting.unwrap_or_default(),
        stale: stale
            .iter()
            .map(|finding| finding.message.clone())
            .collect(),
    }));
    Ok(())
}

#[derive(Serialize)]
pub struct BlameDetail {
    pub path: TreePath,
    pub lines: Vec<BlameLine>,
}

#[derive(Serialize)]
pub struct BlameLine {
    pub line: usize,
    /// `upstream`, `layer NAME` or `fix N`.
    pub owner: String,
    pub fix: Option<FixId>,
    pub text: String,
}

pub fn blame(settings: &Settings<'_>, file: &Path, report: &mut Report) -> Result<()> {
    let workspace = Workspace::to_read(settings, report)?;
    let computed = workspace.compute(report)?;
    workspace.create_missing_lock(&computed.lock, report)?;
    let path = workspace.tree_path(file)?;
    let Some(entry) = computed.stack.tree.get(&path) else {
        return Err(Diagnostic::invalid(format!("the tree has no file {path}"))
            .help("give the path from the tree's root"));
    };
    let text = entry.blob.bytes()?;
    let line = |(line, (owner, text)): (usize, (Option<Item>, &[u8]))| BlameLine {
        line,
        owner: owner
            .as_ref()
            .map_or("upstream".to_owned(), Item::to_string),
        fix: if let Some(Item::Fix(id)) = owner {
            Some(id)
        } else {
            None
        },
        text: encoding::prose(line_end::chomp(text)),
    };
    let lines = (1..)
        .zip(
            computed
                .stack
                .blame(&path)?
                .into_iter()
                .zip(lines::split(&text)),
        )
        .map(line)
        .collect();
    report.detail = Some(Detail::Blame(BlameDetail { path, lines }));
    Ok(())
}

impl Workspace<'_> {
    /// A file named from the tree's root, or as the shell finds it.
    pub(super) fn tree_path(&self, file: &Path) -> Result<TreePath> {
        let full = self.settings.folder.join(file);
        TreePath::new(
            &full
                .strip_prefix(self.work().join("tree"))
                .unwrap_or(file)
                .to_string_lossy(),
        )
    }
}
