//! What the committed evidence says of each fix, in few words.

use std::collections::BTreeSet;
use std::iter;

use serde::Serialize;

use crate::diagnostic::Result;
use crate::evaluate::{lock, pins};
use crate::model::FixId;
use crate::model::evidence::Evidence;
use crate::model::fix::Fix;
use crate::model::pins::SourceKind;
use crate::model::verdict::{Proof, Verdict};
use crate::project::Project;
use crate::render::verification::Observations;
use crate::tree::Digest;

/// The recorded results of one fix. A stale result counts as nothing else.
#[derive(Default, Serialize)]
pub struct FixEvidence {
    fix: FixId,
    pub tests: usize,
    pub passed: usize,
    /// The tests that fail or time out on any host.
    pub failed: usize,
    pub stale: usize,
    pub proof: Option<Proof>,
    pub proof_is_stale: bool,
    /// Whether the tree that the proof is of has been built.
    pub is_built: bool,
}

/// The recorded results, and the trees that they must have been seen on.
pub struct RecordedResults {
    evidence: Evidence,
    trees: BTreeSet<Digest>,
}

impl RecordedResults {
    pub fn of(project: &Project) -> Result<Option<Self>> {
        let Some(evidence) = project.evidence()? else {
            return Ok(None);
        };
        let written = pins::written(project);

        // A lock that has fallen behind has the trees of other patches, or of another pin. Only a
        // folder's own files could tell whether it has moved.
        let has_moved =
            written.source.kind != SourceKind::Path && !pins::moves(project, &written).is_empty();
        let trees = match &project.lock {
            Some(lock) if !has_moved && lock::is_for_patches_of(lock, project) => {
                evidence.present_trees(lock)
            }
            _ => BTreeSet::new(),
        };
        Ok(Some(Self { evidence, trees }))
    }

    pub fn of_fix(&self, project: &Project, fix: &Fix) -> Result<FixEvidence> {
        let Self { evidence, trees } = self;
        let fingerprints = project.fingerprints(fix)?;
        let mut found = FixEvidence::none(fix);

        for (test, digest) in iter::zip(&fix.record.tests, &fingerprints.tests) {
            let seen = Observations::select(&evidence.tests, fix.id, &test.name, digest, trees);
            if seen.include(Verdict::Failed) || seen.include(Verdict::TimedOut) {
                found.failed += 1;
            } else if seen.include(Verdict::Passed) {
                found.passed += 1;
            } else if seen.is_stale() {
                found.stale += 1;
            }
        }

        // As in LOCAL_FIXES.md, one host's proof is enough, and a failure outweighs it.
        if !fix.is_retired() && found.failed == 0 {
            let seen =
                Observations::select(&evidence.proofs, fix.id, "", &fingerprints.proof, trees);
            let mut proofs = [Proof::Proven, Proof::PassesWithout, Proof::Unviable].into_iter();
            found.proof = proofs.find(|proof| seen.include(*proof));
            found.proof_is_stale = seen.is_stale();
            found.is_built = seen.are_on_a_built_tree(&evidence.builds);
        }
        Ok(found)
    }
}

impl FixEvidence {
    /// The evidence of a fix for which nothing is recorded.
    pub fn none(fix: &Fix) -> Self {
        Self {
            fix: fix.id,
            tests: fix.record.tests.len(),
            ..Self::default()
        }
    }

    pub fn has_stale(&self) -> bool {
        self.stale > 0 || self.proof_is_stale
    }
}
