//! Lets an `apply` with nothing to do skip the records: if no input has changed, neither has the tree.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::report::{FixReport, LayerReport, Report};
use crate::diagnostic::{Diagnostic, Result};
use crate::project::{Files, LOCK, WORK};
use crate::sys::fs::Stat;
use crate::sys::sealed;
use crate::tree::Digest;
use crate::worktree::View;

#[derive(Serialize, Deserialize)]
pub struct Memo {
    program: Option<Stat>,
    view: View,
    inputs: Vec<(String, Option<Stat>)>,
    /// By content: we may have written it a moment ago, too recently for its time to be trusted.
    lock: u32,
    pub digest: Digest,
    /// As JSON, which copes with the reports' optional fields.
    said: String,
}

type Said = (Vec<LayerReport>, Vec<FixReport>, Vec<Diagnostic>);

fn file(root: &Path) -> PathBuf {
    root.join(WORK).join("state").join("memo")
}

fn program() -> Option<Stat> {
    Stat::of(&std::env::current_exe().ok()?)
}

fn lock_checksum(root: &Path) -> u32 {
    crc32fast::hash(&std::fs::read(root.join(LOCK)).unwrap_or_default())
}

impl Memo {
    pub fn recall(root: &Path, view: &View) -> Option<Self> {
        let memo: Self = sealed::load(&file(root)).intact()?;
        let is_unchanged =
            |(name, stat): &(String, Option<Stat>)| Stat::of_target(&root.join(name)) == *stat;
        (memo.program == program()
            && memo.view == *view
            && memo.lock == lock_checksum(root)
            && memo.inputs.par_iter().with_min_len(256).all(is_unchanged))
        .then_some(memo)
    }

    pub fn repeat(&self, report: &mut Report) -> Option<()> {
        let (layers, fixes, warnings): Said = serde_json::from_str(&self.said).ok()?;
        (report.layers, report.fixes) = (layers, fixes);
        report.warnings.extend(warnings);
        Some(())
    }

    /// `started` is a moment before any input was read.
    pub fn keep(
        files: &Files,
        started: SystemTime,
        view: &View,
        digest: &Digest,
        report: &Report,
        warnings: &[Diagnostic],
    ) -> Result<()> {
        let inputs: Vec<_> = files
            .inputs()
            .into_iter()
            .filter(|(name, _)| name != LOCK)
            .collect();
        if !inputs
            .iter()
            .all(|(_, stat)| stat.is_none_or(|stat| stat.was_settled_at(started)))
        {
            return Ok(());
        }
        let said =
            serde_json::to_string(&(&report.layers, &report.fixes, warnings)).unwrap_or_default();
        let memo = Self {
            program: program(),
            view: view.clone(),
            inputs,
            lock: lock_checksum(files.root()),
            digest: digest.clone(),
            said,
        };
        sealed::save(&file(files.root()), &memo)
    }
}
