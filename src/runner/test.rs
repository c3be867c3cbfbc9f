//! Runs the tests that records link.

use serde::{Deserialize, Serialize};

use super::build::{BuildReport, Ending};
use super::reuse::Passes;
use super::{NOT_FOUND, Site, errors, in_parallel, last_lines, source_test};
use crate::diagnostic::Result;
use crate::model::FixId;
use crate::model::record::slug;
use crate::model::test::{Test, TestKind};
use crate::model::verdict::{Level, Verdict};
use crate::sys::process::{Exit, quote};
use crate::tree::{Digest, Tree};

/// Automake's convention.
pub const SKIPPED: Exit = Exit::Code(77);

#[derive(Clone)]
pub struct TestJob<'a> {
    pub fix: FixId,
    /// Its place in the record, from 0.
    pub index: usize,
    pub test: &'a Test,
    pub digest: Digest,
}

impl TestJob<'_> {
    pub(super) fn stem(&self) -> String {
        format!(
            "{:04}-{}-{}",
            self.fix,
            self.index + 1,
            slug(&self.test.name)
        )
    }

    pub(super) fn timeout(&self) -> f64 {
        self.test.timeout.unwrap_or(600.0)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct TestReport {
    pub name: String,
    pub level: Level,
    pub result: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// An earlier pass stands for this run.
    #[serde(default)]
    pub reused: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub output: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<Digest>,
    /// Under `--prove`: its result without the fix, or `unviable`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub without: Option<String>,
    /// It failed because it could not be built or started.
    #[serde(skip)]
    pub is_unviable: bool,
}

impl TestReport {
    pub fn not_run(test: &Test) -> Self {
        let (name, level) = (test.name.clone(), test.level());
        Self {
            name,
            level,
            result: Verdict::NotRun,
            reason: None,
            reused: false,
            log: None,
            output: Vec::new(),
            digest: None,
            without: None,
            is_unviable: false,
        }
    }
}

pub(super) struct Ran {
    pub ending: Ending,
    pub is_unviable: bool,
    pub was_reused: bool,
    /// Under which a pass is remembered.
    pub key: Option<Digest>,
}

impl From<Ending> for Ran {
    fn from(ending: Ending) -> Self {
        Self {
            ending,
            is_unviable: false,
            was_reused: false,
            key: None,
        }
    }
}

/// Earlier passes, and whether they may be used or only added to.
#[derive(Clone, Copy)]
pub(super) struct Memory<'a> {
    passes: Option<&'a Passes>,
    is_trusted: bool,
}

impl Memory<'_> {
    pub fn or_run(
        self,
        job: &TestJob<'_>,
        program: Option<&str>,
        run: impl FnOnce() -> Result<Ran>,
    ) -> Result<Ran> {
        let key = self.passes.and_then(|passes| passes.key(job, program));
        let is_known = self.is_trusted
            && self
                .passes
                .zip(key.as_ref())
                .is_some_and(|(passes, key)| passes.has(key));
        let ran = if is_known {
            Ran {
                was_reused: true,
                ..Ending::new(Verdict::Passed, None).into()
            }
        } else {
            run()?
        };
        Ok(Ran { key, ..ran })
    }
}

pub enum Reuse<'a> {
    /// For a scratch tree.
    Never,
    /// Remembers passes for the tree with this digest, and uses earlier ones unless `is_fresh`.
    For { tree: &'a Digest, is_fresh: bool },
}

impl Site<'_> {
    /// `tree` is what the site's folder holds. The reports are in the order of the jobs.
    pub fn test(
        &self,
        tree: &Tree,
        build: &BuildReport,
        jobs: &[TestJob<'_>],
        reuse: &Reuse<'_>,
    ) -> Result<Vec<TestReport>> {
        let passes = match reuse {
            Reuse::For { tree: digest, .. }
                if jobs
                    .iter()
                    .any(|job| job.test.cc.is_some() || job.test.run.is_some()) =>
            {
                Some(Passes::load(self, tree, digest)?)
            }
            _ => None,
        };
        let memory = Memory {
            passes: passes.as_ref(),
            is_trusted: matches!(
                reuse,
                Reuse::For {
                    is_fresh: false,
                    ..
                }
            ),
        };
        // A device, or the host project's own build, serves one test at a time.
        let runs_alone = |job: &TestJob<'_>| {
            job.test.exclusive || job.test.runner.is_some() || !job.test.requires.is_empty()
        };
        let run = |job: &TestJob<'_>| {
            self.setup.progress.during(
                &format!("testing fix {}: {}", job.fix, job.test.name),
                || self.run_test(job, tree, build, memory),
            )
        };
        let together = in_parallel(jobs, self.setup.jobs, |job| {
            (!runs_alone(job)).then(|| run(job))
        });
        let results: Vec<(TestReport, Option<Digest>)> = together
            .into_iter()
            .zip(jobs)
            .map(|(done, job)| done.unwrap_or_else(|| run(job)))
            .collect::<Result<_>>()?;
        passes
            .map(|passes| {
                passes.save(results.iter().filter_map(|(report, key)| {
                    Some((key.clone()?, report.result == Verdict::Passed))
                }))
            })
            .transpose()?;
        Ok(results.into_iter().map(|(report, _)| report).collect())
    }

    fn run_test(
        &self,
        job: &TestJob<'_>,
        tree: &Tree,
        build: &BuildReport,
        memory: Memory<'_>,
    ) -> Result<(TestReport, Option<Digest>)> {
        let mut log_name = None;
        let mut open_log = || {
            self.log(&format!("test-{}", job.stem()))
                .inspect(|log| log_name = Some(log.name.clone()))
        };
        let ran = match (self.obstacle(job.test, build), job.test.kind()) {
            (Some(reason), _) => Ran {
                is_unviable: job.test.needs_build() && build.result == Verdict::Failed,
                ..Ending::new(Verdict::NotRun, reason).into()
            },
            (_, TestKind::Absent(pattern) | TestKind::Present(pattern)) => {
                source_test::run(job.test, pattern, tree)?
            }
            (_, TestKind::Cc(file)) => self.cc_test(job, file, tree, &open_log()?, memory)?,
            (_, TestKind::Run(script)) => {
                memory.or_run(job, None, || self.shell_test(job, script, &open_log()?))?
            }
            (_, TestKind::Runner(name)) => {
                let words = self
                    .setup
                    .host
                    .runners
                    .get(name)
                    .map(|script| script.trim_end().to_owned())
                    .into_iter();
                self.shell_test(
                    job,
                    &words
                        .chain(job.test.args.iter().map(|word| quote(word)))
                        .collect::<Vec<_>>()
                        .join(" "),
                    &open_log()?,
                )?
            }
        };
        let report = TestReport {
            result: ran.ending.result,
            reason: ran.ending.reason,
            reused: ran.was_reused,
            log: log_name,
            output: last_lines(&ran.ending.output),
            digest: Some(job.digest.clone()),
            is_unviable: ran.is_unviable,
            ..TestReport::not_run(job.test)
        };
        Ok((report, ran.key))
    }

    /// Why the test cannot run here.
    fn obstacle(&self, test: &Test, build: &BuildReport) -> Option<String> {
        let host = self.setup.host;
        if let Some(lacking) = test
            .requires
            .iter()
            .find(|capability| !host.capabilities.contains(capability))
        {
            return Some(format!(
                "needs {lacking}, which the host file does not list under `capabilities`"
            ));
        }
        if let Some(name) = test
            .runner
            .as_ref()
            .filter(|name| !host.runners.contains_key(*name))
        {
            return Some(format!("the host file has no runner `{name}`"));
        }
        let uses_products = test
            .run
            .iter()
            .chain(test.flags.iter())
            .any(|text| text.contains("FIXSTACK_BUILD"));
        let waits_for_build = uses_products || (test.needs_build() && !self.setup.steps.is_empty());
        (waits_for_build && build.result != Verdict::Passed)
            .then(|| format!("the build is {}", build.result))
    }

    fn shell_test(&self, job: &TestJob<'_>, script: &str, log: &super::Log) -> Result<Ran> {
        let finished = log.run(self.shell(script), Some(job.timeout()), true)?;
        let lacks_script = matches!(script.split_whitespace().take(2).collect::<Vec<_>>()[..], ["sh" | "bash" | "python" | "python3" | "perl" | "ruby" | "node", file]
            if file.starts_with(|c: char| c.is_alphanumeric() || c == '.') && !self.tree().join(file).exists());
        let is_unviable = lacks_script
            || matches!(finished.exit, Exit::Code(126) | NOT_FOUND)
            || errors::shows_build_failure(&finished.output);
        Ok(match finished.exit {
            SKIPPED => Ending::new(Verdict::NotRun, "the command skipped itself".to_owned()).into(),
            NOT_FOUND if job.test.runner.is_some() => Ending::new(
                Verdict::NotRun,
                "the runner's command was not found".to_owned(),
            )
            .into(),
            exit => Ran {
                is_unviable: is_unviable && exit != Exit::Code(0),
                ..Ending::of("the command", finished).into()
            },
        })
    }
}
