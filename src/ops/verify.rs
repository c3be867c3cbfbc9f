//! `verify`: apply, build, test, prove, render.

use std::collections::BTreeSet;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::report::{Detail, Report};
use super::results::{self, ResultOptions, RunDetail};
use super::workspace::{Settings, Workspace};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::FixId;
use crate::model::build::{BuildStep, Symbols};
use crate::model::features::{self, Features};
use crate::model::fix::Fix;
use crate::project::{Files, Project};
use crate::runner::{self, BuildFolder, Building, Results, Reuse, Scratch, Setup, TestJob};
use crate::stack::Stack;

use crate::tree::Digest;
use crate::worktree::{OnEdit, Worktree};

#[derive(Clone, Default, Serialize, Deserialize, clap::Args)]
pub struct BuildOptions {
    /// Build with this shell command, in place of the steps in the manifest or host file
    #[arg(long, value_name = "CMD")]
    pub build: Option<String>,
    /// After the build, fail on symbols under PREFIX that its static archives use and nowhere define
    #[arg(long, value_name = "PREFIX")]
    pub symbols: Option<String>,
}

#[derive(Default, clap::Args)]
pub struct Options {
    /// Also take each fix out, and see that its tests fail without it
    #[arg(long)]
    pub prove: bool,
    /// Test only these fixes; the whole stack is still applied
    #[arg(long, value_name = "N", value_delimiter = ',')]
    pub only: Vec<FixId>,
    /// Test only this share of the fixes, such as 2/3; `fixstack merge` joins the --json results
    #[arg(long, value_name = "I/N", conflicts_with = "only")]
    pub shard: Option<Shard>,
    /// Run every test, even where an earlier pass could be reused
    #[arg(long)]
    pub fresh: bool,
    #[command(flatten)]
    pub building: BuildOptions,
    #[command(flatten)]
    pub results: ResultOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let shard = text.split_once('/').and_then(|(index, count)| {
            Some(Self {
                index: index.parse().ok()?,
                count: count.parse().ok()?,
            })
        });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index) && shard.count <= 10_000)
            .ok_or("write it as I/N, with I from 1 to N")
    }
}

pub fn verify(settings: &Settings<'_>, options: &Options, report: &mut Report) -> Result<()> {
    let workspace = Workspace::to_write(settings, report)?;
    let project = &workspace.project;
    workspace.require_no_session()?;
    for id in &options.only {
        if !features::holds(&project.fix(*id)?.record.when, &settings.features) {
            return Err(
                Diagnostic::invalid(format!("fix {id} is for other features"))
                    .help("pass its `when` as --features"),
            );
        }
    }
    let computed = workspace.compute(report)?;
    workspace.lock_change(&computed.lock)?;
    let mut worktree = workspace.worktree();
    workspace.sync(
        &mut worktree,
        (&computed.stack.tree, &computed.digest),
        &workspace.view(),
        OnEdit::Refuse,
        report,
    )?;
    workspace.commit_with_page(project, &computed.lock, report)?;
    // Fixes with tests are dealt out first, so that each shard gets its share of the work.
    let mut ids: Vec<(bool, FixId)> = computed
        .stack
        .steps
        .iter()
        .map(|step| (step.fix.record.tests.is_empty(), step.fix.id))
        .collect();
    ids.sort_unstable();
    let is_selected = |place: usize, id: &FixId| {
        options
            .shard
            .is_none_or(|shard| place % shard.count + 1 == shard.index)
            && (options.only.is_empty() || options.only.contains(id))
    };
    let selected = ids
        .iter()
        .enumerate()
        .filter(|(place, (_, id))| is_selected(*place, id))
        .map(|(_, (_, id))| *id)
        .collect();
    let plan = Plan {
        project,
        stack: &computed.stack,
        features: &settings.features,
        selected: &selected,
        proves: options.prove,
        building: &options.building,
    };
    workspace.run(
        &plan,
        Place::Tree {
            worktree: &mut worktree,
            digest: &computed.digest,
            is_fresh: options.fresh,
        },
        report,
    )?;
    let run = RunDetail {
        hosts: vec![workspace.host_name()],
        features: settings.features.clone(),
        shard: options.shard,
        proved: options.prove,
        selected,
    };
    if options.results.record {
        // The lock and the page have been written since the project was read.
        let current = Workspace::load(
            settings,
            Files::new(workspace.root()),
            None,
            &mut Report::default(),
        )?;
        let changes = results::recorded(
            &current.project,
            &computed.lock,
            &computed.digest,
            [(&run, &report.fixes[..])],
        )?;
        current.commit_with_page(&current.project.with(&changes)?, &computed.lock, report)?;
    }
    results::conclude(settings, project, &run, &options.results, report)?;
    report.detail = Some(Detail::Run(run));
    Ok(())
}

pub(super) struct Plan<'a> {
    pub project: &'a Project,
    pub stack: &'a Stack,
    pub features: &'a Features,
    pub selected: &'a BTreeSet<FixId>,
    pub proves: bool,
    pub building: &'a BuildOptions,
}

pub(super) enum Place<'a> {
    /// The user's tree, which holds the stack already.
    Tree {
        worktree: &'a mut Worktree,
        digest: &'a Digest,
        is_fresh: bool,
    },
    Scratch,
}

pub(super) fn jobs_of<'a>(project: &Project, fix: &'a Fix) -> Result<Vec<TestJob<'a>>> {
    let digests = project.fingerprints(fix)?.tests;
    Ok(fix
        .record
        .tests
        .iter()
        .zip(digests)
        .enumerate()
        .map(|(index, (test, digest))| TestJob {
            fix: fix.id,
            index,
            test,
            digest,
        })
        .collect())
}

impl Workspace<'_> {
    pub(super) fn setup<'a>(
        &'a self,
        options: &BuildOptions,
        features: &'a Features,
        stack: &Stack,
    ) -> Setup<'a> {
        let written = if self.host.build.is_empty() {
            &self.project.manifest.build
        } else {
            &self.host.build
        };
        let mut steps: Vec<BuildStep> = match &options.build {
            Some(script) => vec![BuildStep {
                run: Some(script.clone()),
                ..BuildStep::default()
            }],
            None => written
                .iter()
                .filter(|step| features::holds(&step.when, features))
                .cloned()
                .collect(),
        };
        let symbols = |prefix: &String| BuildStep {
            symbols: Some(Symbols {
                prefix: prefix.clone(),
                ..Symbols::default()
            }),
            ..BuildStep::default()
        };
        steps.extend(options.symbols.iter().map(symbols));
        let (jobs, progress) = (self.settings.jobs(), self.settings.progress);
        Setup {
            root: self.root(),
            host: &self.host,
            steps,
            features,
            changed: stack.fixed_paths(),
            jobs,
            progress,
            compilers: Default::default(),
        }
    }

    /// Builds, tests and proves, and puts the results into the report's fixes.
    pub(super) fn run(&self, plan: &Plan<'_>, place: Place<'_>, report: &mut Report) -> Result<()> {
        let (setup, work) = (
            self.setup(plan.building, plan.features, plan.stack),
            self.work(),
        );
        let fixes: Vec<&Fix> = plan
            .stack
            .steps
            .iter()
            .map(|step| &*step.fix)
            .filter(|fix| plan.selected.contains(&fix.id))
            .collect();
        let jobs = fixes
            .iter()
            .map(|fix| jobs_of(plan.project, fix))
            .collect::<Result<Vec<_>>>()?;
        let (tree, scratch) = (&plan.stack.tree, Scratch::new(&setup, &work));
        let Results { build, tests } =
            match place {
                Place::Scratch => scratch.verify("bump", tree, &jobs.concat(), Building::Always)?,
                Place::Tree {
                    worktree,
                    digest,
                    is_fresh,
                } => {
                    let folder = BuildFolder::new(&setup, work.clone());
                    let reuse = if is_fresh {
                        Reuse::RecordOnly { tree: digest }
                    } else {
                        Reuse::Allowed { tree: digest }
                    };
                    let results =
                        worktree.noting_products(|| folder.verify(tree, &jobs.concat(), reuse))?;
                    let altered = worktree.hand_edits()?;
                    if !altered.is_empty() {
                        let warning = Diagnostic::finding(format!(
                            "files of the tree changed during the build or the tests: {}",
                            listing(altered.keys())
                        ));
                        report.warnings.push(warning.help(
                            "they now count as hand edits; let builds write to $FIXSTACK_BUILD",
                        ));
                    }
                    results
                }
            };
        report.build = build;
        report.build.errors = runner::with_owners(&report.build.errors, plan.stack)?;
        let (mut tests, has_built) = (tests.into_iter(), !report.build.result.is_failure());
        for (fix, jobs) in fixes.iter().zip(&jobs) {
            let Some(own) = report.fix_mut(fix.id) else {
                continue;
            };
            own.tests = tests.by_ref().take(jobs.len()).collect();
            if plan.proves && has_built {
                let results = scratch.prove(plan.stack, fix.id, jobs, &own.tests)?;
                own.proof = results.proof;
                own.tests = results.tests;
            } else if plan.proves {
                own.proof.proof_reason = Some("the build fails even with the fix".to_owned());
            }
        }
        Ok(())
    }
}
