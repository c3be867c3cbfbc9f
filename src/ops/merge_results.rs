//! `merge`: joins the results of shards and hosts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::report::{Detail, FixReport, LayerReport, Report, TreeReport};
use super::results::{self, ResultOptions, RunDetail};
use super::workspace::{Settings, Workspace};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::limits;
use crate::model::features;
use crate::model::lock::Lock;
use crate::project::Project;
use crate::runner::build::BuildReport;
use crate::sys::fs;
use crate::text::encoding;
use crate::tree::short;

#[derive(clap::Args)]
pub struct Options {
    /// What `fixstack verify --json` printed, one file for each shard and host
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub results: ResultOptions,
}

#[derive(Deserialize)]
struct Part {
    layers: Vec<LayerReport>,
    fixes: Vec<FixReport>,
    build: BuildReport,
    tree: TreeReport,
    run: RunDetail,
}

pub fn merge(settings: &Settings<'_>, options: &Options, report: &mut Report) -> Result<()> {
    let workspace = Workspace::to_write(settings, report)?;
    let project = &workspace.project;
    let lock = workspace.lock_for(project, report)?;
    let parts = options
        .files
        .iter()
        .map(|file| {
            read(&settings.path(file), project, &lock)
                .map_err(|error| error.in_file(file.display()))
        })
        .collect::<Result<Vec<_>>>()?;
    let Some(first) = parts.first() else {
        return Ok(());
    };
    if let Some((file, _)) = options
        .files
        .iter()
        .zip(&parts)
        .find(|(_, part)| part.tree.digest != first.tree.digest)
    {
        return Err(Diagnostic::finding(
            "these results are for other features than the first file's",
        )
        .in_file(file.display())
        .help("merge each combination of features on its own"));
    }
    let mut hosts: BTreeMap<String, Vec<&RunDetail>> = BTreeMap::new();
    parts.iter().for_each(|part| {
        hosts
            .entry(part.run.hosts.join(", "))
            .or_default()
            .push(&part.run)
    });
    hosts
        .iter()
        .try_for_each(|(host, runs)| check_complete(host, runs))?;
    let selected = parts
        .iter()
        .flat_map(|part| &part.run.selected)
        .copied()
        .collect();
    let run = RunDetail {
        hosts: hosts.into_keys().collect(),
        shard: None,
        proved: parts.iter().any(|part| part.run.proved),
        selected,
        ..first.run.clone()
    };
    report.layers.clone_from(&first.layers);
    report.tree = Some(first.tree.clone());
    report.build = parts
        .iter()
        .map(|part| &part.build)
        .rev()
        .max_by_key(|build| build.result)
        .cloned()
        .unwrap_or_default();
    let of_fix = |id| {
        parts
            .iter()
            .filter(move |part| part.run.selected.contains(&id))
            .flat_map(move |part| part.fixes.iter().filter(move |fix| fix.id == id))
    };
    report.fixes = first
        .fixes
        .iter()
        .map(|fix| {
            of_fix(fix.id)
                .cloned()
                .reduce(combine)
                .unwrap_or_else(|| fix.clone())
        })
        .collect();
    if options.results.record {
        let changes = results::recorded(
            project,
            &lock,
            &first.tree.digest,
            parts.iter().map(|part| (&part.run, &part.fixes[..])),
        )?;
        workspace.commit_with_page(&project.with(&changes)?, &lock, report)?;
    }
    results::conclude(settings, project, &run, &options.results, report)?;
    report.detail = Some(Detail::Run(run));
    Ok(())
}

fn read(file: &Path, project: &Project, lock: &Lock) -> Result<Part> {
    let text = encoding::decode(
        &file.to_string_lossy(),
        &fs::read_named(file, limits::LOCK_BYTES)?,
    )?
    .text;
    let part: Part = serde_json::from_str(&text).map_err(|error| {
        let own_error = serde_json::from_str::<serde_json::Value>(&text)
            .ok()
            .and_then(|run| Some(run["errors"][0]["message"].as_str()?.to_owned()));
        let error = own_error.unwrap_or_else(|| error.to_string());
        Diagnostic::invalid(format!(
            "this is not the result of a verify that got as far as its tests: {error}"
        ))
        .help("make it with `fixstack verify --json > FILE`")
    })?;
    let again = "run that shard again, on this commit of the project";
    if lock.trees.get(&features::label(&part.run.features)) != Some(&part.tree.digest) {
        return Err(Diagnostic::finding(format!(
            "these results are for another tree, {}",
            short(&part.tree.digest)
        ))
        .help(again));
    }
    let same_fixes = part.fixes.iter().map(|fix| fix.id).eq(project
        .active_fixes(&part.run.features)
        .iter()
        .map(|fix| fix.id));
    for fix in part
        .fixes
        .iter()
        .filter(|fix| part.run.selected.contains(&fix.id))
    {
        if !same_fixes
            || !fix.tests.iter().map(|test| test.digest.as_ref()).eq(project
                .fingerprints(project.fix(fix.id)?)?
                .tests
                .iter()
                .map(Some))
        {
            return Err(Diagnostic::finding(format!(
                "these results are for other records or tests (fix {})",
                fix.id
            ))
            .help(again));
        }
    }
    Ok(part)
}

fn check_complete(host: &str, runs: &[&RunDetail]) -> Result<()> {
    let shards: Vec<_> = runs.iter().filter_map(|run| run.shard).collect();
    let Some(count) = shards.first().map(|shard| shard.count) else {
        return Ok(());
    };
    let times = |index: usize| shards.iter().filter(|shard| shard.index == index).count();
    let missing: Vec<String> = (1..=count)
        .filter(|index| times(*index) == 0)
        .map(|index| format!("{index}/{count}"))
        .collect();
    let problem = match () {
        () if shards.iter().any(|shard| shard.count != count) => {
            "the shards are from different splits".to_owned()
        }
        () if !missing.is_empty() => format!("shard {} is missing", listing(missing)),
        () if shards.len() > count => "a shard is given twice".to_owned(),
        () if runs
            .iter()
            .any(|run| run.shard.is_some() && run.proved != runs[0].proved) =>
        {
            "only some shards ran with --prove".to_owned()
        }
        () => return Ok(()),
    };
    Err(Diagnostic::finding(format!("for host {host}, {problem}"))
        .help("give each shard of one run once; hosts of the same kind need a `name` in their host files"))
}

/// A failure anywhere outranks a pass, and a pass outranks not having run.
fn combine(mut fix: FixReport, other: FixReport) -> FixReport {
    for (own, other) in fix
        .tests
        .iter_mut()
        .zip(other.tests)
        .filter(|(own, other)| other.result > own.result)
    {
        *own = other;
    }
    if (other.proof.proof, other.proof.proof_level) > (fix.proof.proof, fix.proof.proof_level) {
        fix.proof = other.proof;
    }
    fix
}
