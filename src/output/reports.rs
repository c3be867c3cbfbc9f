//! Layers, fixes and trees as `--json` prints them. Programs rely on these fields.

use serde::{Deserialize, Serialize};

use crate::engine::verification::FixResults;
use crate::model::fix::Fix;
use crate::model::upstream::Status;
use crate::model::verdict::Outcome;
use crate::model::verdict::Verdict;
use crate::model::{CommitId, FixId};
use crate::stack::layer::LayerStep;
use crate::stack::merge::{Conflict, ConflictKind};
use crate::stack::step::Step;
use crate::tree::{Digest, TreePath};
use crate::verify::proof::ProofReport;
use crate::verify::test::TestReport;

#[derive(Clone, Serialize, Deserialize)]
pub struct TreeReport {
    pub path: String,
    pub digest: Digest,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LayerReport {
    pub name: String,
    /// The outcome, or null where the command does not apply the layer.
    pub outcome: Option<Outcome>,
    pub files: Vec<TreePath>,
    pub conflicts: Vec<ConflictReport>,
    /// The commit at which the layer first needs a person, or null. Only a forecast has the field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub breaks_at: Option<Option<CommitId>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct FixReport {
    pub id: FixId,
    pub slug: String,
    pub title: String,
    pub status: Status,
    /// The link of its pull request. Only `list` has the field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The outcome, or null where the command does not apply the fix.
    pub outcome: Option<Outcome>,
    /// The evidence for `absorbed`, what `blocked` waits on, or why the fix is retired.
    pub reason: Option<String>,
    pub files: Vec<TreePath>,
    pub conflicts: Vec<ConflictReport>,
    pub tests: Vec<TestReport>,
    #[serde(flatten)]
    pub proof: ProofReport,
    /// The cases that fail without the fix. Only `link` has the field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub linked: Option<Vec<String>>,
    /// The result of its tests on the new pin without it, if it stops a bump that verifies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub without: Option<Verdict>,
    /// The commit at which the fix first needs a person, or null. Only a forecast has the field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub breaks_at: Option<Option<CommitId>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ConflictReport {
    pub path: TreePath,
    pub kind: ConflictKind,
    pub hunks: usize,
    /// The upstream commit since which the conflict exists, if that is known.
    pub caused_by: Option<CommitId>,
}

impl LayerReport {
    /// The report of a layer that has not been applied.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            outcome: None,
            files: Vec::new(),
            conflicts: Vec::new(),
            breaks_at: None,
        }
    }

    pub(super) fn of_step(step: &LayerStep) -> Self {
        Self {
            outcome: Some(step.outcome),
            files: step.delta.paths().cloned().collect(),
            conflicts: step.conflicts.iter().map(ConflictReport::new).collect(),
            ..Self::new(&step.layer.name)
        }
    }
}

impl FixReport {
    /// The report of a fix that has not been applied.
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
            url: None,
            linked: None,
            without: None,
            breaks_at: None,
        }
    }

    pub(super) fn of_step(step: &Step) -> Self {
        let mut conflicts = Vec::new();
        if step.outcome == Outcome::Conflict {
            for in_one_file in step.problems.chunk_by(|a, b| a.path == b.path) {
                conflicts.push(ConflictReport {
                    path: in_one_file[0].path.clone(),
                    kind: ConflictKind::Patch,
                    hunks: in_one_file.len(),
                    caused_by: None,
                });
            }
        }
        Self {
            outcome: Some(step.outcome),
            files: step.delta.paths().cloned().collect(),
            conflicts,
            ..Self::new(&step.fix)
        }
    }

    pub fn is_retired(&self) -> bool {
        self.outcome == Some(Outcome::Retired)
    }

    /// The upstream status, or `retired`.
    pub fn standing(&self) -> String {
        if self.is_retired() {
            return "retired".to_owned();
        }
        self.status.to_string()
    }

    pub fn results(&self) -> FixResults {
        FixResults {
            id: self.id,
            tests: self.tests.clone(),
            proof: self.proof.clone(),
        }
    }
}

impl ConflictReport {
    pub(super) fn new(conflict: &Conflict) -> Self {
        Self {
            path: conflict.path.clone(),
            kind: conflict.kind,
            hunks: conflict.hunks(),
            caused_by: None,
        }
    }
}
