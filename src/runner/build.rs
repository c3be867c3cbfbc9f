//! Runs the build steps.

use serde::{Deserialize, Serialize};

use super::compile::{self, Job};
use super::errors::{self, BuildError};
use super::{Log, NOT_FOUND, Site, last_lines};
use crate::diagnostic::{Result, count, listing};
use crate::model::build::{BuildStep, Cc, Cmake, StepKind};
use crate::model::record::slug;
use crate::model::verdict::Verdict;
use crate::sys::fs;
use crate::sys::process::{Exit, Finished};
use crate::tree::{PathFilter, Tree, TreePath};

#[derive(Clone, Serialize, Deserialize)]
pub struct BuildReport {
    pub result: Verdict,
    pub reason: Option<String>,
    pub steps: Vec<StepReport>,
    pub errors: Vec<BuildError>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct StepReport {
    pub name: String,
    pub result: Verdict,
    pub reason: Option<String>,
    pub log: String,
    /// The units that a `cc` step had to compile.
    pub compiled: Vec<String>,
    /// The end of the output, if it failed.
    pub output: Vec<String>,
}

impl BuildReport {
    pub fn not_run(reason: &str) -> Self {
        Self {
            result: Verdict::NotRun,
            reason: Some(reason.to_owned()),
            steps: Vec::new(),
            errors: Vec::new(),
        }
    }
}

impl Default for BuildReport {
    fn default() -> Self {
        Self::not_run("this command does not build")
    }
}

/// How one step ended.
pub struct Ending {
    pub result: Verdict,
    pub reason: Option<String>,
    pub output: Vec<u8>,
    pub compiled: Vec<String>,
    pub errors: Vec<BuildError>,
}

impl Ending {
    pub fn new(result: Verdict, reason: impl Into<Option<String>>) -> Self {
        Self {
            result,
            reason: reason.into(),
            output: Vec::new(),
            compiled: Vec::new(),
            errors: Vec::new(),
        }
    }

    pub fn of(what: &str, finished: Finished) -> Self {
        let result = match finished.exit {
            Exit::Code(0) => return Self::new(Verdict::Passed, None),
            Exit::TimedOut | Exit::Flooded => Verdict::TimedOut,
            _ => Verdict::Failed,
        };
        Self {
            output: finished.output,
            ..Self::new(result, format!("{what} {}", finished.exit))
        }
    }
}

impl Site<'_> {
    /// `tree` is what the site's folder holds.
    pub fn build(&self, tree: &Tree) -> Result<BuildReport> {
        fs::create_folder(&self.build_folder())?;
        if self.setup.steps.is_empty() {
            return Ok(BuildReport::not_run(
                "no build step is set: pass --build 'CMD', or add `build:` to fixstack.local.yaml",
            ));
        }
        let mut report = BuildReport {
            result: Verdict::Passed,
            reason: None,
            steps: Vec::new(),
            errors: Vec::new(),
        };
        for (number, step) in (1..).zip(&self.setup.steps) {
            let log = self.log(&format!("build-{number}"))?;
            let Some(kind) = step.kinds().next() else {
                continue;
            };
            let name = step.name.clone().unwrap_or_else(|| match kind {
                StepKind::Run(_) => "run".to_owned(),
                StepKind::Cmake(_) => "cmake".to_owned(),
                StepKind::Cc(_) => "cc".to_owned(),
                StepKind::Symbols(_) => "symbols".to_owned(),
            });
            let ending =
                self.setup
                    .progress
                    .during(&format!("building: {name}"), || match kind {
                        StepKind::Cc(cc) => self.cc(cc, step, number, tree, &log),
                        // Only compiling goes on after a failure, to show every error in one run.
                        _ if report.result != Verdict::Passed => Ok(Ending::new(
                            Verdict::NotRun,
                            "an earlier step did not pass".to_owned(),
                        )),
                        StepKind::Run(script) => Ok(Ending::of(
                            "the command",
                            log.run(self.shell(script), step.timeout, true)?,
                        )),
                        StepKind::Cmake(cmake) => self.cmake(cmake, step.timeout, &log),
                        StepKind::Symbols(symbols) => self.symbols(symbols, &log),
                    })?;
            if ending.result != Verdict::Passed
                && !report.result.is_failure()
                && (ending.result.is_failure() || report.reason.is_none())
            {
                (report.result, report.reason) = (
                    ending.result,
                    ending
                        .reason
                        .as_ref()
                        .map(|reason| format!("step {number} ({name}): {reason}")),
                );
            }
            report.errors.extend(
                errors::parse(&ending.output, &self.tree(), tree)
                    .into_iter()
                    .chain(ending.errors),
            );
            report.steps.push(StepReport {
                name,
                result: ending.result,
                reason: ending.reason,
                log: log.name,
                compiled: ending.compiled,
                output: last_lines(&ending.output),
            });
        }
        Ok(report)
    }

    fn cmake(&self, cmake: &Cmake, timeout: Option<f64>, log: &Log) -> Result<Ending> {
        let mut configure = self.command("cmake");
        configure
            .arg("-S")
            .arg(self.tree())
            .arg("-B")
            .arg(self.build_folder())
            .args(
                cmake
                    .defines
                    .iter()
                    .map(|define| format!("-D{}", self.expand(define))),
            );
        let configured = log.run(configure, timeout, true)?;
        match configured.exit {
            NOT_FOUND => {
                return Ok(Ending::new(
                    Verdict::NotRun,
                    "cmake is not installed".to_owned(),
                ));
            }
            Exit::Code(0) => {}
            _ => return Ok(Ending::of("configuring", configured)),
        }
        let mut build = self.command("cmake");
        build
            .arg("--build")
            .arg(self.build_folder())
            .args(["--parallel", &self.setup.jobs.to_string()]);
        build.args(cmake.targets.iter().flat_map(|target| ["--target", target]));
        let has = |file: &str| self.build_folder().join(file).exists();
        let keep_going: &[&str] = if has("build.ninja") {
            &["--", "-k", "0"]
        } else if has("Makefile") {
            &["--", "-k"]
        } else {
            &[]
        };
        build.args(keep_going);
        Ok(Ending::of("the build", log.run(build, timeout, true)?))
    }

    /// No shell reads a step's flags, so the three folders are filled in here.
    pub(super) fn expand(&self, text: &str) -> String {
        let folders = [
            ("TREE", self.tree()),
            ("BUILD", self.build_folder()),
            ("ROOT", self.setup.root.to_owned()),
        ];
        folders
            .iter()
            .fold(text.to_owned(), |text, (name, folder)| {
                let folder = folder.to_string_lossy();
                text.replace(&format!("${{FIXSTACK_{name}}}"), &folder)
                    .replace(&format!("$FIXSTACK_{name}"), &folder)
            })
    }

    fn cc(
        &self,
        cc: &Cc,
        step: &BuildStep,
        number: usize,
        tree: &Tree,
        log: &Log,
    ) -> Result<Ending> {
        let (keywords, globs): (Vec<String>, Vec<String>) =
            cc.files.iter().cloned().partition(|glob| glob == "changed");
        let (filter, wants_changed) = (PathFilter::new(&globs)?, !keywords.is_empty());
        let has_globs = globs.iter().any(|glob| !glob.starts_with('!'));
        let is_chosen = |path: &&TreePath| {
            // Another language, such as CUDA or assembly, is compiled only if a glob names its extension.
            let is_named = globs.iter().any(|glob| {
                glob.rsplit_once('.')
                    .is_some_and(|(_, ending)| ending == path.extension())
            });
            let by_glob = filter.matches(path) && (compile::is_unit(path) || is_named);
            (has_globs && by_glob)
                || (wants_changed
                    && self.setup.changed.contains(*path)
                    && compile::is_unit(path)
                    && (has_globs || by_glob))
        };
        let units: Vec<String> = tree
            .iter()
            .map(|(path, _)| path)
            .filter(is_chosen)
            .map(ToString::to_string)
            .collect();
        if units.is_empty() {
            let (result, reason) = if has_globs {
                (Verdict::Failed, "`files` matches no C or C++ unit")
            } else {
                (Verdict::NotRun, "no fix touches a C or C++ unit")
            };
            return Ok(Ending::new(result, reason.to_owned()));
        }
        let options = cc
            .include
            .iter()
            .map(|folder| format!("-I{folder}"))
            .chain(cc.defines.iter().map(|define| format!("-D{define}")));
        let flags = options
            .chain(cc.flags.iter().cloned())
            .map(|flag| self.expand(&flag))
            .collect();
        let objects = self.build_folder().join(format!("cc-{number}"));
        let job = Job {
            units,
            flags,
            compiler: cc.compiler.as_ref(),
            objects,
            timeout: step.timeout,
            jobs: self.setup.jobs,
        };
        let compiled = match self.compile(&job, log)? {
            Ok(compiled) => compiled,
            Err(missing) => return Ok(Ending::new(Verdict::NotRun, missing)),
        };
        let name = step.name.as_deref().map_or(format!("step{number}"), slug);
        let archive = self.build_folder().join(format!("lib{name}.a"));
        fs::remove(&archive)?;
        if !compiled.failures.is_empty() {
            let result = if compiled
                .failures
                .iter()
                .any(|failure| failure.exit == Exit::TimedOut)
            {
                Verdict::TimedOut
            } else {
                Verdict::Failed
            };
            let reason = format!(
                "{} of {} did not compile",
                compiled.failures.len(),
                count(job.units.len(), "unit")
            );
            let output = compiled
                .failures
                .into_iter()
                .flat_map(|failure| failure.output)
                .collect();
            return Ok(Ending {
                output,
                compiled: compiled.compiled,
                ..Ending::new(result, reason)
            });
        }
        let mut command = self.command(compile::archiver());
        command.arg("crs").arg(&archive).args(&compiled.objects);
        let mut ending = Ending::of("the archiver", log.run(command, step.timeout, false)?);
        let passed_over: Vec<_> = self
            .setup
            .changed
            .iter()
            .filter(|path| wants_changed && !job.units.contains(&path.to_string()))
            .collect();
        let summary = format!(
            "{} of {} compiled",
            compiled.compiled.len(),
            count(job.units.len(), "unit")
        );
        ending.reason.get_or_insert(if passed_over.is_empty() {
            summary
        } else {
            format!(
                "{summary}; changed, but not a unit: {}",
                listing(passed_over)
            )
        });
        Ok(Ending {
            compiled: compiled.compiled,
            ..ending
        })
    }
}
