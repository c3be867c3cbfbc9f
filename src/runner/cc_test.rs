//! Builds a test's program against the tree, and runs it once for each case.

use std::path::Path;
use std::time::Duration;

use super::build::Ending;
use super::compile::{self, Job};
use super::test::{Memory, Ran, TestJob};
use super::{Log, Site};
use crate::diagnostic::{Result, count};
use crate::limits;
use crate::model::test::Case;
use crate::model::verdict::Verdict;
use crate::sys::fs;
use crate::sys::process::{self, Exit, Streams};
use crate::text::encoding;
use crate::tree::{PathFilter, Tree, sha256};

/// A test's own time-out is for running it; a slow compiler must not use it up.
const COMPILE_SECONDS: f64 = 1800.0;

impl Site<'_> {
    pub(super) fn cc_test(
        &self,
        job: &TestJob<'_>,
        file: &str,
        tree: &Tree,
        log: &Log,
        memory: Memory<'_>,
    ) -> Result<Ran> {
        let test = job.test;
        let unbuilt = |ending: Ending| {
            Ok(Ran {
                is_unviable: true,
                ..ending.into()
            })
        };
        let filter = PathFilter::new(&test.sources)?;
        let mut units = vec![self.setup.root.join(file).to_string_lossy().into_owned()];
        units.extend(
            tree.iter()
                .map(|(path, _)| path.to_string())
                .filter(|path| {
                    !test.sources.is_empty() && filter.matches(path) && compile::is_unit(path)
                }),
        );
        if !test.sources.is_empty() && units.len() == 1 {
            return unbuilt(Ending::new(
                Verdict::Failed,
                "`sources` matches no C or C++ unit".to_owned(),
            ));
        }
        let own_flags: Vec<String> = test.flags.iter().map(|flag| self.expand(flag)).collect();
        let is_for_linker = |flag: &&String| {
            ["-l", "-L", "-Wl,"]
                .iter()
                .any(|start| flag.starts_with(start))
                || flag.ends_with(".a")
        };
        let flags = ["-std=c++17".to_owned()]
            .iter()
            .chain(own_flags.iter().filter(|flag| !is_for_linker(flag)))
            .cloned()
            .collect();
        let objects = self.folder.join("tests").join(job.stem());
        let compile = Job {
            units,
            flags,
            compiler: None,
            objects,
            timeout: Some(COMPILE_SECONDS),
            jobs: 1,
        };
        let linker = self
            .setup
            .compilers
            .get(compile.units.iter().any(|unit| compile::is_cpp(unit)), None);
        let (compiled, linker) = match self
            .compile(&compile, log)?
            .and_then(|compiled| Ok((compiled, linker?)))
        {
            Ok(found) => found,
            Err(missing) => return Ok(Ending::new(Verdict::NotRun, missing).into()),
        };
        if let Some(failure) = compiled.failures.into_iter().next() {
            return unbuilt(Ending::of("the compiler", failure));
        }
        let program = compile.objects.join("program");
        fs::remove(&program)?;
        let mut link = linker.command(self, false);
        link.args(&compiled.objects)
            .args(&own_flags)
            .args(["-pthread", "-lm", "-o"])
            .arg(&program);
        let linked = Ending::of("the linker", log.run(link, compile.timeout, false)?);
        if linked.result != Verdict::Passed {
            return unbuilt(linked);
        }
        let digest = sha256(fs::read_named(&program, limits::FILE_BYTES)?);
        memory.or_run(job, Some(&digest), || {
            self.cases(job, &program, log).map(Ran::from)
        })
    }

    fn cases(&self, job: &TestJob<'_>, program: &Path, log: &Log) -> Result<Ending> {
        let (test, plain) = (job.test, [Case::default()]);
        let cases = if test.cases.is_empty() {
            &plain[..]
        } else {
            &test.cases
        };
        let mut endings = Vec::new();
        for (number, case) in (1..).zip(cases) {
            let label = if test.cases.is_empty() {
                "the program".to_owned()
            } else {
                format!("case {}", case.name.clone().unwrap_or(format!("{number}")))
            };
            endings.push(self.case(program, case, &label, job.timeout(), log)?);
        }
        let failures = endings
            .iter()
            .filter(|ending| ending.result.is_failure())
            .count();
        let mut worst = endings
            .into_iter()
            .rev()
            .max_by_key(|ending| (ending.result != Verdict::Passed, ending.result))
            .unwrap_or(Ending::new(Verdict::NotRun, None));
        if failures > 1 {
            worst.reason = worst
                .reason
                .map(|reason| format!("{reason} ({} failed)", count(failures, "case")));
        }
        Ok(worst)
    }

    fn case(
        &self,
        program: &Path,
        case: &Case,
        label: &str,
        timeout: f64,
        log: &Log,
    ) -> Result<Ending> {
        let mut command = self.command(program);
        command.args(case.args.iter());
        for (name, value) in &case.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let mut finished = process::run(
            command,
            Some(Duration::from_secs_f64(timeout)),
            &Streams::Apart,
        )
        .map_err(|error| fs::failed("run", program, &error))?;
        let [stdout, stderr] =
            [&finished.output, &finished.errors].map(|bytes| encoding::lossy(bytes).into_owned());
        log.line(&format!("{label} {}\n{stdout}{stderr}", finished.exit))?;
        finished.output.append(&mut finished.errors);
        let shorten = |text: &str| text.trim_end().chars().take(200).collect::<String>();
        let differs = |name: &str, found: &str, wanted: &Option<String>| {
            let wanted = wanted
                .as_ref()
                .filter(|wanted| wanted.trim_end() != found.trim_end())?;
            Some(format!(
                "{label} printed {:?} on {name}, expected {:?}",
                shorten(found),
                shorten(wanted)
            ))
        };
        Ok(match finished.exit {
            Exit::Code(code) if code == case.exit => {
                match differs("stdout", &stdout, &case.stdout)
                    .or_else(|| differs("stderr", &stderr, &case.stderr))
                {
                    Some(reason) => Ending::new(Verdict::Failed, reason),
                    None => Ending::new(Verdict::Passed, None),
                }
            }
            Exit::Code(0) => Ending::new(
                Verdict::Failed,
                format!("{label} exited with 0, expected {}", case.exit),
            ),
            super::test::SKIPPED => Ending::new(Verdict::NotRun, format!("{label} skipped itself")),
            _ => Ending::of(label, finished),
        })
    }
}
