//! Runs the build steps.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::build_folder::BuildFolder;
use super::cmake_cache::CmakeCache;
use super::ending::{Ending, StepEnding};
use super::errors::{self, BuildError};
use super::log::Log;
use super::shell::Script;
use super::{cc_step, cmake_step, symbols_step};
use crate::diagnostic::Result;
use crate::model::build::{BuildStep, StepKind};
use crate::model::verdict::Verdict;
use crate::sys::fs;
use crate::tree::Tree;

#[derive(Clone, Serialize, Deserialize)]
pub struct BuildReport {
    pub result: Verdict,
    pub reason: Option<String>,
    pub steps: Vec<StepReport>,
    pub errors: Vec<BuildError>,
    /// The open findings of `drift` that this build has shown to be harmless.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub closes: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct StepReport {
    pub name: String,
    pub result: Verdict,
    pub reason: Option<String>,
    pub log: String,
    /// The units that a `cc` step had to compile.
    pub compiled: Vec<String>,
    /// The end of the output, if the step failed.
    pub output: Vec<String>,
    /// All that the step printed, without colour.
    #[serde(skip)]
    pub(super) printed: Arc<str>,
}

impl BuildReport {
    pub fn not_run(reason: &str) -> Self {
        Self {
            result: Verdict::NotRun,
            reason: Some(reason.to_owned()),
            steps: Vec::new(),
            errors: Vec::new(),
            closes: Vec::new(),
        }
    }

    /// Whether the build takes its result from the next step. The first failure decides, and
    /// short of one, the first step that did not run.
    fn is_decided_by(&self, next: &StepReport) -> bool {
        match next.result {
            Verdict::Passed => false,
            Verdict::NotRun => self.result == Verdict::Passed,
            Verdict::Failed | Verdict::TimedOut => !self.result.is_failure(),
        }
    }
}

impl Default for BuildReport {
    fn default() -> Self {
        Self::not_run("this command does not build")
    }
}

/// A build step that is about to run.
struct NumberedStep<'a> {
    /// Its place among the steps, from 1.
    number: usize,
    step: &'a BuildStep,
    kind: StepKind<'a>,
}

impl NumberedStep<'_> {
    fn name(&self) -> String {
        let of_kind = match self.kind {
            StepKind::Run(_) => "run",
            StepKind::Cmake(_) => "cmake",
            StepKind::Cc(_) => "cc",
            StepKind::Symbols(_) => "symbols",
        };
        self.step.name.as_deref().unwrap_or(of_kind).to_owned()
    }

    fn run(&self, folder: &BuildFolder<'_>, tree: &Tree, log: &Log<'_>) -> Result<StepEnding> {
        let timeout = self.step.timeout;
        match self.kind {
            StepKind::Run(text) => {
                let script = Script {
                    text,
                    timeout_seconds: timeout,
                    variables: Vec::new(),
                };
                let finished = script.run(folder, log)?;
                Ok(Ending::of_command("the command", finished).into())
            }
            StepKind::Cmake(cmake) => Ok(cmake_step::run(folder, cmake, timeout, log)?.into()),
            StepKind::Cc(cc) => cc_step::run(folder, cc, self.step, self.number, tree, log),
            StepKind::Symbols(symbols) => symbols_step::run(folder, symbols, log),
        }
    }
}

impl BuildFolder<'_> {
    /// Runs the build steps. The folder must hold `tree` already.
    pub(super) fn build(&self, tree: &Tree) -> Result<BuildReport> {
        fs::create_folder(&self.products())?;
        self.touch_changes(tree)?;
        if self.setup.steps.is_empty() && self.setup.has_nothing_to_build {
            return Ok(BuildReport {
                result: Verdict::Passed,
                ..BuildReport::not_run("there is nothing to build")
            });
        }
        if self.setup.steps.is_empty() {
            return Ok(BuildReport::not_run(
                "no build step is set: pass --build 'CMD', or add `build:` to fixstack.local.yaml, or \
                 `build: []` to the manifest",
            ));
        }

        let Some(cache) = CmakeCache::of(self, tree) else {
            return self.run_steps(tree);
        };
        cache.drop_if_stale()?;
        let report = self.run_steps(tree)?;
        cache.vouch()?;
        Ok(report)
    }

    fn run_steps(&self, tree: &Tree) -> Result<BuildReport> {
        let mut report = BuildReport {
            result: Verdict::Passed,
            reason: None,
            steps: Vec::new(),
            errors: Vec::new(),
            closes: Vec::new(),
        };
        for (number, step) in (1..).zip(&self.setup.steps) {
            let log = self.create_log(&format!("build-{number}"))?;
            let Some(kind) = step.kinds().next() else {
                continue;
            };
            let step = NumberedStep { number, step, kind };
            let name = step.name();

            // Only compiling goes on after a failure, to show every error in one run.
            let may_run = report.result == Verdict::Passed || matches!(step.kind, StepKind::Cc(_));
            let StepEnding {
                ending,
                compiled,
                undefined,
            } = if may_run {
                let task = format!("building: {name}");
                self.setup
                    .progress
                    .during_step(&task, || step.run(self, tree, &log))?
            } else {
                Ending::not_run("an earlier step did not pass").into()
            };

            if ending.result.is_failure() {
                report
                    .errors
                    .extend(errors::parse(&ending.output, self, tree));
            }
            for symbol in &undefined {
                report.errors.push(BuildError::undefined(symbol));
            }

            let step_report = StepReport {
                output: ending.last_lines(self.setup.root),
                printed: ending.output.into(),
                name,
                result: ending.result,
                reason: ending.reason,
                log: log.name,
                compiled,
            };
            if report.is_decided_by(&step_report) {
                report.result = step_report.result;
                report.reason = step_report
                    .reason
                    .as_ref()
                    .map(|reason| format!("step {number} ({}): {reason}", step_report.name));
            }
            report.steps.push(step_report);
        }
        Ok(report)
    }
}
