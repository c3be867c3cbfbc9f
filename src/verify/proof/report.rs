//! What is said of one fix's proof.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::model::FixId;
use crate::model::verdict::{Level, Proof, ProofGap};
use crate::tree::TreePath;

#[derive(Clone, Serialize, Deserialize)]
pub struct ProofReport {
    pub proof: Proof,
    pub proof_level: Option<Level>,
    pub proof_reason: Option<String>,
    /// What stands in the way of a proof, where that has a name.
    #[serde(default)]
    pub proof_gap: Option<ProofGap>,
    /// The failure without the fix on which the verdict rests.
    #[serde(default)]
    pub proof_failure: Option<FailureReport>,
    /// The fixes that depend on this one, and were taken out with it.
    pub taken_out_with: BTreeSet<FixId>,
    /// The fix's test files, which stayed as they are with the fix.
    #[serde(default)]
    pub kept: Vec<TreePath>,
    /// The fix's other files, whose changes were taken out.
    #[serde(default)]
    pub taken_out: Vec<TreePath>,
}

/// How a test ended without the fix.
#[derive(Clone, Serialize, Deserialize)]
pub struct FailureReport {
    pub test: String,
    pub reason: String,
    /// The lines of its output that bear on the verdict.
    pub lines: Vec<String>,
    pub log: Option<String>,
}

impl ProofReport {
    pub fn new(proof: Proof, reason: impl Into<String>) -> Self {
        Self {
            proof,
            proof_reason: Some(reason.into()),
            ..Self::default()
        }
    }
}

impl Default for ProofReport {
    fn default() -> Self {
        Self {
            proof: Proof::NotRun,
            proof_level: None,
            proof_reason: None,
            proof_gap: None,
            proof_failure: None,
            taken_out_with: BTreeSet::new(),
            kept: Vec::new(),
            taken_out: Vec::new(),
        }
    }
}
