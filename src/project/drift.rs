//! The findings that the last bump left, and what closes one other than a change of its lines.

use super::changes::Changes;
use super::loaded::Project;
use crate::diagnostic::Result;
use crate::drift::{DriftFile, Finding, Watch};
use crate::model::evidence::DRIFT_FILE;
use crate::model::fix::Fix;
use crate::model::upstream::Status;
use crate::model::{CommitId, is_hash};
use crate::tree::is_inside;

impl Project {
    /// All that the file lists, open or not.
    pub fn stored_drift(&self) -> Result<Vec<Finding>> {
        match self.files.text(DRIFT_FILE)? {
            Some(text) => Ok(DriftFile::read(&text)?.findings),
            None => Ok(Vec::new()),
        }
    }

    /// Those of the findings that no fix, no recorded build and no word of the manifest has closed.
    pub fn open_drift(&self, mut findings: Vec<Finding>) -> Result<Vec<Finding>> {
        findings.retain(|finding| !finding.lines.is_empty() && !self.is_answered(finding));
        if findings.is_empty() {
            return Ok(findings);
        }

        let builds = self.evidence()?.unwrap_or_default().builds;
        findings.retain(|finding| !builds.iter().any(|it| it.closes.contains(&finding.id())));
        Ok(findings)
    }

    fn is_answered(&self, finding: &Finding) -> bool {
        let names_commit = |hash: &String| {
            let is_named = |commit: &CommitId| is_hash(hash) && commit.is_named_by(hash);
            finding.commit.as_ref().is_some_and(is_named)
        };
        let Watch::Port { layer } = &finding.watch else {
            let mut harmless = self.manifest.harmless_drift.keys();
            return harmless.any(|key| *key == finding.symbol || names_commit(key));
        };

        // A port that the fork has taken is retired, and still there.
        let is_in_tree =
            |fix: &Fix| !fix.is_retired() || fix.record.upstream.status == Status::Merged;
        let ports = self.fixes.iter().filter(|fix| is_in_tree(fix));
        let mut ported = ports.flat_map(|fix| fix.record.ports.iter());
        let Ok(layer) = self.layer(layer) else {
            return true;
        };
        let mut folders = layer.ported_from.keys();
        !folders.any(|it| is_inside(&finding.path, it.trim_end_matches('/')))
            || layer.not_ported.keys().any(names_commit)
            || ported.any(names_commit)
    }
}

/// The change that makes the file list these findings. With none, there is no file.
pub fn storing_drift(findings: Vec<Finding>) -> Changes {
    let mut changes = Changes::default();
    if findings.is_empty() {
        changes.remove(DRIFT_FILE);
    } else {
        changes.write(DRIFT_FILE, DriftFile::new(findings).to_text());
    }
    changes
}
