//! Joins the JSON that `verify` printed for several shards and hosts into the results of one run.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::command_output::Output;
use super::reports::{FixReport, LayerReport, TreeReport};
use super::run_summary::{RunSummary, Shard};
use crate::diagnostic::{self, Diagnostic, listing};
use crate::engine::verification::evidence::HostResults;
use crate::limits;
use crate::model::features;
use crate::model::lock::Lock;
use crate::project::Project;
use crate::sys::fs;
use crate::text::encoding;
use crate::verify::build::BuildReport;

/// The JSON that one `verify` printed.
#[derive(Deserialize)]
pub struct Verified {
    layers: Vec<LayerReport>,
    fixes: Vec<FixReport>,
    build: BuildReport,
    pub tree: TreeReport,
    pub run: RunSummary,
}

impl Verified {
    pub fn read(file: &Path) -> diagnostic::Result<Self> {
        let bytes = fs::read_named(file, limits::LOCK_BYTES)?;
        let text = encoding::decode(&file.to_string_lossy(), &bytes)?.text;

        serde_json::from_str(&text).map_err(|error| {
            // If that run failed early, its own error explains more than a missing field does.
            let json: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
            let cause = match json["errors"][0]["message"].as_str() {
                Some(message) => message.to_owned(),
                None => error.to_string(),
            };
            let message =
                format!("this is not the result of a verify that got as far as its tests: {cause}");
            Diagnostic::invalid(message).help("make it with `fixstack verify --json > FILE`")
        })
    }

    /// The results must be for the tree, the fixes and the tests that the project has now.
    pub fn check_project(&self, project: &Project, lock: &Lock) -> diagnostic::Result<()> {
        let again = "run that shard again, on this commit of the project";
        let locked = lock.stack_digest(&features::label(&self.run.features));
        if locked.is_none_or(|it| it != self.run.stack && it != self.tree.digest) {
            let message = format!(
                "these results are for another tree, {}",
                self.tree.digest.short()
            );
            return Err(Diagnostic::finding(message).help(again));
        }

        let active = project.active_fixes(&self.run.features);
        let has_same_fixes = self
            .fixes
            .iter()
            .map(|fix| fix.id)
            .eq(active.iter().map(|fix| fix.id));
        for fix in self.run.selected_of(&self.fixes) {
            if !has_same_fixes || !has_same_tests(project, fix)? {
                let message = format!(
                    "these results are for other records or tests (fix {})",
                    fix.id
                );
                return Err(Diagnostic::finding(message).help(again));
            }
        }
        Ok(())
    }

    pub fn check_same_tree(&self, first: Option<&Self>) -> diagnostic::Result<()> {
        if first.is_none_or(|first| first.tree.digest == self.tree.digest) {
            return Ok(());
        }
        Err(
            Diagnostic::finding("these results are for other features than the first file's")
                .help("merge each combination of features on its own"),
        )
    }

    fn host(&self) -> String {
        self.run.hosts.join(", ")
    }

    pub fn results(&self) -> HostResults {
        let selected = self.run.selected_of(&self.fixes);
        HostResults {
            host: self.host(),
            host_steps: None,
            build: self.build.clone(),
            fixes: selected.into_iter().map(FixReport::results).collect(),
        }
    }
}

fn has_same_tests(project: &Project, report: &FixReport) -> diagnostic::Result<bool> {
    let present = project.fingerprints(project.fix(report.id)?)?.tests;
    let tested = report.tests.iter().map(|test| test.digest.as_ref());
    Ok(tested.eq(present.iter().map(Some)))
}

/// The run that the parts make together. Each host must have given all of its shards.
pub fn joined_run(first: &Verified, parts: &[Verified]) -> diagnostic::Result<RunSummary> {
    let mut hosts: BTreeMap<String, Vec<&RunSummary>> = BTreeMap::new();
    for part in parts {
        hosts.entry(part.host()).or_default().push(&part.run);
    }
    for (host, runs) in &hosts {
        if let Some(problem) = problem_with_shards(runs) {
            return Err(Diagnostic::finding(format!("for machine {host}, {problem}")).help(
                "give each shard of one run once; machines of the same kind need a `name` in their \
                 machine files",
            ));
        }
    }

    Ok(RunSummary {
        hosts: hosts.into_keys().collect(),
        features: first.run.features.clone(),
        stack: first.run.stack.clone(),
        shard: None,
        proved: parts.iter().any(|part| part.run.proved),
        selected: parts
            .iter()
            .flat_map(|part| &part.run.selected)
            .copied()
            .collect(),
        unexplained: parts
            .iter()
            .flat_map(|part| &part.run.unexplained)
            .cloned()
            .collect(),
    })
}

fn problem_with_shards(runs: &[&RunSummary]) -> Option<String> {
    let shards: Vec<Shard> = runs.iter().filter_map(|run| run.shard).collect();
    let count = shards.first()?.count;
    if shards.iter().any(|shard| shard.count != count) {
        return Some("the shards are from different splits".to_owned());
    }

    let missing = (1..=count).filter(|&index| !shards.contains(&Shard { index, count }));
    let missing: Vec<String> = missing.map(|index| format!("{index}/{count}")).collect();
    if !missing.is_empty() {
        return Some(format!("shard {} is missing", listing(missing)));
    }
    if shards.len() > count {
        return Some("a shard is given twice".to_owned());
    }
    if runs
        .iter()
        .any(|run| run.shard.is_some() && run.proved != runs[0].proved)
    {
        return Some("only some shards ran with --prove".to_owned());
    }
    None
}

/// A failure anywhere outranks a pass, and a pass outranks not having run.
pub fn joined_output(first: &Verified, parts: &[Verified]) -> Output {
    let mut output = Output::default();
    output.layers.clone_from(&first.layers);
    output.tree = Some(first.tree.clone());
    output.build = first.build.clone();

    let mut tested: BTreeMap<_, FixReport> = BTreeMap::new();
    for part in parts {
        if part.build.result > output.build.result {
            output.build = part.build.clone();
        }
        for fix in part.run.selected_of(&part.fixes) {
            let joined = match tested.remove(&fix.id) {
                Some(known) => joined_fix(known, fix),
                None => fix.clone(),
            };
            tested.insert(fix.id, joined);
        }
    }

    for fix in &first.fixes {
        output
            .fixes
            .push(tested.remove(&fix.id).unwrap_or_else(|| fix.clone()));
    }
    output
}

fn joined_fix(mut fix: FixReport, other: &FixReport) -> FixReport {
    for (known, other) in fix.tests.iter_mut().zip(&other.tests) {
        if other.result > known.result {
            known.clone_from(other);
        }
    }
    if (other.proof.proof, other.proof.proof_level) > (fix.proof.proof, fix.proof.proof_level) {
        fix.proof = other.proof.clone();
    }
    fix
}
