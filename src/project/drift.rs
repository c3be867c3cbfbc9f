//! The findings that the last bump left, and what closes one other than a change of its lines.

use super::changes::Changes;
use super::loaded::Project;
use crate::diagnostic::Result;
use crate::drift::{DriftFile, Finding, Watch};
use crate::model::evidence::DRIFT_FILE;
use crate::model::fix::Fix;
use crate::model::pins::{LayerPin, Pins};
use crate::model::upstream::Status;
use crate::model::{CommitId, is_hash};
use crate::tree::is_inside;
use crate::tree::{Digest, Hasher};

impl Project {
    /// All that the file lists, open or not.
    pub fn stored_drift(&self) -> Result<Vec<Finding>> {
        Ok(self.drift_file()?.map_or_else(Vec::new, |it| it.findings))
    }

    fn drift_file(&self) -> Result<Option<DriftFile>> {
        let text = self.files.text(DRIFT_FILE)?;
        text.map(|text| DriftFile::read(&text)).transpose()
    }

    /// Whether a layer is behind the pin, and the file does not say what that means for it. So it
    /// is when a fork has just been adopted, or the file is gone.
    pub fn lacks_drift(&self, pins: &Pins) -> Result<bool> {
        let Some(behind) = self.layers_behind(pins) else {
            return Ok(false);
        };
        Ok(self.drift_file()?.and_then(|file| file.layers) != Some(behind))
    }

    /// A digest of all that decides the layers' findings, if any layer is behind the pin.
    fn layers_behind(&self, pins: &Pins) -> Option<Digest> {
        let pin = pins.source.commit();
        let is_behind = |layer: &&LayerPin| Some(&layer.base) != pin.as_ref();
        let behind = pins.layers.iter().filter(is_behind).map(|layer| {
            let declared = self.layer(&layer.name).ok();
            let choices = declared.map(|it| (&it.paths, &it.ported_from));
            (&layer.commit, &layer.base, choices)
        });
        let behind: Vec<_> = behind.collect();
        let inputs = (&pins.source.pin, &behind);
        (!behind.is_empty()).then(|| Hasher::default().value(&inputs).finish())
    }

    /// The change that makes the file list what was found on these pins. There is no file where
    /// nothing was found and no layer is behind.
    pub fn storing_drift(&self, pins: &Pins, findings: Vec<Finding>) -> Changes {
        let layers = self.layers_behind(pins);
        let mut changes = Changes::default();
        if findings.is_empty() && layers.is_none() {
            changes.remove(DRIFT_FILE);
        } else {
            changes.write(DRIFT_FILE, DriftFile::new(layers, findings).to_text());
        }
        changes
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
