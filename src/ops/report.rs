//! What a command found and did. `--json` prints it as it is, so its fields are a promise.

use serde::{Deserialize, Serialize};

use super::bump::BumpDetail;
use super::export::ExportDetail;
use super::import::ImportDetail;
use super::read::{BlameDetail, ShowDetail, StatusDetail};
use super::results::RunDetail;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::FixId;
use crate::model::fix::Fix;
use crate::model::upstream::Status;
use crate::model::verdict::Outcome;
use crate::runner::build::BuildReport;
use crate::runner::proof::ProofReport;
use crate::runner::test::TestReport;
use crate::stack::Stack;
use crate::stack::conflict::{Conflict, ConflictKind};
use crate::stack::layer::LayerStep;
use crate::stack::step::Step;
use crate::tree::{Digest, TreePath};
use crate::worktree::Synced;

#[derive(Default, Serialize)]
pub struct Report {
    pub ok: bool,
    pub layers: Vec<LayerReport>,
    pub fixes: Vec<FixReport>,
    pub build: BuildReport,
    /// Files of the tree, or of the output folder.
    pub written: Vec<TreePath>,
    pub removed: Vec<TreePath>,
    /// Files of the project that changed.
    pub updated: Vec<String>,
    pub tree: Option<TreeReport>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    #[serde(flatten)]
    pub detail: Option<Detail>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    Run(RunDetail),
    Bump(BumpDetail),
    Export(ExportDetail),
    Import(ImportDetail),
    Show(ShowDetail),
    Status(StatusDetail),
    Blame(BlameDetail),
    Demo(super::demo::DemoDetail),
    /// What a command made, and what to do next.
    Message(String),
    Text(String),
    #[serde(untagged)]
    Forecast(super::forecast::ForecastDetail),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct TreeReport {
    pub path: String,
    pub digest: Digest,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LayerReport {
    pub name: String,
    pub outcome: Option<Outcome>,
    pub files: Vec<TreePath>,
    pub conflicts: Vec<ConflictReport>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub breaks_at: Option<Option<String>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct FixReport {
    pub id: FixId,
    pub slug: String,
    pub title: String,
    pub status: Status,
    /// Null where the command does not apply the fix.
    pub outcome: Option<Outcome>,
    /// The evidence for `absorbed`, what `blocked` waits on, or why it is retired.
    pub reason: Option<String>,
    pub files: Vec<TreePath>,
    pub conflicts: Vec<ConflictReport>,
    pub tests: Vec<TestReport>,
    #[serde(flatten)]
    pub proof: ProofReport,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub breaks_at: Option<Option<String>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ConflictReport {
    pub path: TreePath,
    pub kind: ConflictKind,
    pub hunks: usize,
    pub caused_by: Option<String>,
}

impl ConflictReport {
    pub fn new(conflict: &Conflict) -> Self {
        Self {
            path: conflict.path.clone(),
            kind: conflict.kind,
            hunks: conflict.hunks(),
            caused_by: None,
        }
    }
}

impl FixReport {
    pub fn new(fix: &Fix) -> Self {
        Self {
            id: fix.id,
            slug: fix.slug.clone(),
            title: fix.title(),
            status: fix.record.upstream.status,
            outcome: fix.is_retired().then_some(Outcome::Retired),
            reason: fix.record.retired.clone(),
            files: Vec::new(),
            conflicts: Vec::new(),
            tests: fix.record.tests.iter().map(TestReport::not_run).collect(),
            proof: ProofReport::default(),
            breaks_at: None,
        }
    }

    fn of_step(step: &Step) -> Self {
        let problems = step
            .problems
            .chunk_by(|a, b| a.path == b.path)
            .filter(|_| step.outcome == Outcome::Conflict);
        let conflicts = problems.map(|run| ConflictReport {
            path: run[0].path.clone(),
            kind: ConflictKind::Patch,
            hunks: run.len(),
            caused_by: None,
        });
        Self {
            outcome: Some(step.outcome),
            files: step.delta.paths().cloned().collect(),
            conflicts: conflicts.collect(),
            ..Self::new(&step.fix)
        }
    }
}

impl Report {
    pub fn describe(&mut self, stack: &Stack) {
        let layer = |step: &LayerStep| LayerReport {
            name: step.layer.name.clone(),
            outcome: Some(step.outcome),
            files: step.delta.paths().cloned().collect(),
            conflicts: step.conflicts.iter().map(ConflictReport::new).collect(),
            breaks_at: None,
        };
        self.layers = stack.layers.iter().map(layer).collect();
        self.fixes = stack.steps.iter().map(FixReport::of_step).collect();
    }

    pub fn add_sync(&mut self, synced: Synced) {
        (self.written, self.removed) = (synced.written, synced.removed);
        self.warnings.extend(synced.warnings);
    }

    pub fn say(&mut self, message: impl Into<String>) {
        self.detail = Some(Detail::Message(message.into()));
    }

    /// Fails with all of these problems, if there are any.
    pub fn stop_at(&mut self, mut problems: Vec<Diagnostic>) -> Result<()> {
        let last = problems.pop();
        self.errors.extend(problems);
        last.map_or(Ok(()), Err)
    }

    pub fn fix_mut(&mut self, id: FixId) -> Option<&mut FixReport> {
        self.fixes.iter_mut().find(|fix| fix.id == id)
    }

    /// Runs a use case to its end. One that met a damaged cache, now cleared, runs again.
    pub fn of(work: impl Fn(&mut Self) -> Result<()>) -> Self {
        let attempt = || {
            let mut report = Self::default();
            let result = work(&mut report);
            report.errors.extend(result.err());
            report.ok = report.errors.is_empty();
            let mut seen = Vec::new();
            report.warnings.retain(|warning| {
                !seen.contains(warning) && {
                    seen.push(warning.clone());
                    true
                }
            });
            report
        };
        let first = attempt();
        if first.errors.iter().any(|error| error.retry) {
            attempt()
        } else {
            first
        }
    }

    pub fn exit_code(&self) -> u8 {
        self.errors
            .iter()
            .map(|error| error.kind as u8)
            .max()
            .unwrap_or(0)
    }
}
