//! Gets a result for each case that a test names, also where one case takes the others down.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::driver::{Course, Driver, SuiteAnswer, SuiteCall, SuiteReport};
use super::{cargo, ctest, doctest, go, gtest, junit, node, pytest, unittest};
use crate::diagnostic::{Result, count};
use crate::limits;
use crate::model::suite::{Framework, Suite};
use crate::model::verdict::{ProofGap, Verdict};
use crate::sys::fs;
use crate::sys::process::{self, Exit};
use crate::text::encoding;
use crate::tree::Tree;
use crate::verify::build_folder::BuildFolder;
use crate::verify::ending::Ending;
use crate::verify::log::{Log, NOT_FOUND};
use crate::verify::test_job::{JobMode, TestJob};
use crate::verify::test_run::{CaseResult, TestRun};
use crate::verify::{shell_test, signs};

/// More cases than this do not fit a command line, so the whole suite runs.
const MOST_NAMED: usize = 100;

pub fn run(
    folder: &BuildFolder<'_>,
    job: &TestJob<'_>,
    tree: &Tree,
    log: &Log<'_>,
) -> Result<TestRun> {
    let Some(suite) = &folder.setup.suite else {
        return Ok(Ending::not_run("there is no `suite`").into());
    };
    let runner = SuiteRunner {
        folder,
        job,
        tree,
        log,
        suite,
        driver: driver(suite.framework),
    };

    let lists = job.mode == JobMode::List;
    // The time that a case may take before it is said to hang has none to spare for compiling.
    if matches!(job.mode, JobMode::RunWithin(_)) && runner.driver.compiles() {
        runner.call(&[], true)?;
    }
    let is_named = lists || job.cases.len() <= MOST_NAMED;
    let first = runner.call(if is_named { &job.cases } else { &[] }, lists)?;
    if first.exit == NOT_FOUND && first.report.cases.is_empty() {
        let reason = format!("the command for {} was not found", suite.framework);
        return Ok(Ending::not_run(reason).into());
    }

    if lists || job.cases.is_empty() {
        return Ok(first.into_test_run());
    }
    let mut cases = runner.results(&job.cases, &first)?;
    cases.sort_by_key(|case| job.cases.iter().position(|name| *name == case.name));
    Ok(conclude(cases))
}

fn driver(framework: Framework) -> &'static dyn Driver {
    match framework {
        Framework::Pytest => &pytest::Pytest,
        Framework::Unittest => &unittest::Unittest,
        Framework::Cargo => &cargo::Cargo,
        Framework::Ctest => &ctest::Ctest,
        Framework::Gtest => &gtest::Gtest,
        Framework::Doctest => &doctest::Doctest,
        Framework::Go => &go::Go,
        Framework::Node => &node::Node,
        Framework::Junit => &junit::Junit,
    }
}

struct SuiteRunner<'a> {
    folder: &'a BuildFolder<'a>,
    job: &'a TestJob<'a>,
    tree: &'a Tree,
    log: &'a Log<'a>,
    suite: &'a Suite,
    driver: &'static dyn Driver,
}

/// What all the commands of one call have come to.
struct Called {
    report: SuiteReport,
    exit: Exit,
    printed: String,
}

impl SuiteRunner<'_> {
    fn call(&self, wanted: &[String], lists: bool) -> Result<Called> {
        let products = self.folder.test_products(self.job);
        fs::create_folder(&products)?;
        let call = SuiteCall {
            folder: self.folder,
            tree: self.tree,
            own_command: self.suite.run.as_deref(),
            wanted,
            lists,
            report: products.join("report.xml"),
        };
        let commands = match call.own_command {
            Some(command) => vec![command.trim_end().to_owned()],
            None => self.driver.usual_commands(&call)?,
        };
        let timeout = match lists {
            true => self.job.longest_seconds(),
            false => self.job.timeout_seconds(),
        };

        let mut called = Called {
            report: SuiteReport::without_cases(Course::Finished),
            exit: Exit::Code(0),
            printed: String::new(),
        };
        for command in commands {
            let arguments = self.driver.arguments(&call);
            let quoted = arguments.iter().map(|argument| process::quote(argument));
            let text = std::iter::once(command).chain(quoted).join(" ");
            let mut script = shell_test::script(self.folder, &text, timeout);
            script.variables.extend(self.driver.variables(&call)?);

            fs::remove(&call.report)?;
            let finished = script.run(self.folder, self.log)?;
            let written = fs::read(&call.report, limits::FILE_BYTES)?;
            let answer = SuiteAnswer {
                exit: finished.exit,
                printed: encoding::without_colour(&finished.output),
                written: encoding::lossy(&written.map_or(Vec::new(), |it| it.0)).into_owned(),
            };

            let report = self.driver.read(&call, &answer);
            if report.course >= called.report.course {
                called.report.course = report.course;
                called.exit = answer.exit;
            }
            called.report.cases.extend(report.cases);
            called.printed += &answer.printed;
        }
        Ok(called)
    }

    /// One result for each name. What a crash or a hang has kept from the report is run again in
    /// ever smaller groups, until the case that is at fault runs alone.
    fn results(&self, wanted: &[String], called: &Called) -> Result<Vec<CaseResult>> {
        let reported = called.report.cases.iter();
        let reported: BTreeMap<&str, Vec<&CaseResult>> = reported
            .into_group_map_by(|case| case.name.as_str())
            .into_iter()
            .collect();

        let mut results = Vec::new();
        let mut missing = Vec::new();
        for name in wanted {
            let covered = || {
                let cases = called.report.cases.iter();
                cases
                    .filter(|it| self.driver.covers(name, &it.name))
                    .collect()
            };
            let found = reported.get(name.as_str()).cloned().unwrap_or_else(covered);
            let size = found.len();
            match worst(found) {
                Some(case) => results.push(CaseResult {
                    name: name.clone(),
                    size,
                    ..case.clone()
                }),
                None => missing.push(name.clone()),
            }
        }

        let groups = self.groups_to_try(&missing, wanted.len(), called.report.course);
        if groups.is_empty() {
            results.extend(missing.iter().map(|name| called.missing_case(name)));
        }
        for group in groups {
            results.extend(self.results(&group, &self.call(&group, false)?)?);
        }
        Ok(results)
    }

    fn groups_to_try(&self, missing: &[String], tried: usize, course: Course) -> Vec<Vec<String>> {
        if course == Course::CutShort && tried > 1 {
            let size = missing.len().min(tried.div_ceil(2)).clamp(1, MOST_NAMED);
            return missing.chunks(size).map(<[String]>::to_vec).collect();
        }
        let by_file = missing.iter().cloned();
        let by_file = by_file.into_group_map_by(|case| self.driver.file_of(case).to_owned());
        if course == Course::NotStarted && by_file.len() > 1 && tried <= MOST_NAMED {
            return by_file.into_values().sorted().collect();
        }
        Vec::new()
    }
}

impl Called {
    /// The result of a case that the report lacks, and that no further run can tell more about.
    fn missing_case(&self, name: &str) -> CaseResult {
        let (result, unviable) = match (self.report.course, self.exit) {
            (Course::Finished, _) => (Verdict::NotRun, Some(ProofGap::NoSuchTest)),
            (Course::NotStarted, _) => (Verdict::Failed, Some(self.obstacle())),
            (Course::CutShort, Exit::TimedOut | Exit::Flooded) => (Verdict::TimedOut, None),
            (Course::CutShort, _) => (Verdict::Failed, None),
        };
        CaseResult {
            unviable,
            ..CaseResult::new(name, result, &self.printed)
        }
    }

    fn obstacle(&self) -> ProofGap {
        let mut gaps = signs::find(&self.printed).into_iter().map(|sign| sign.gap);
        let is_telling =
            |gap: &ProofGap| matches!(gap, ProofGap::BuildError | ProofGap::ImportError);
        gaps.find(is_telling).unwrap_or(ProofGap::NotStarted)
    }

    /// For a listing, or a run of the whole suite. It has failed if its report may lack cases.
    fn into_test_run(self) -> TestRun {
        let ending = match self.report.course {
            Course::Finished => Ending::passed(),
            Course::NotStarted => Ending::failed("some cases could not be loaded"),
            Course::CutShort => Ending::failed(format!("the suite {}", self.exit)),
        };
        let output = self.printed;
        TestRun {
            cases: self.report.cases,
            ..Ending { output, ..ending }.into()
        }
    }
}

/// The case that decides for all of them. Where one was skipped, they have not passed.
fn worst<'a>(cases: impl IntoIterator<Item = &'a CaseResult>) -> Option<&'a CaseResult> {
    let rank = |case: &&CaseResult| match case.result {
        Verdict::Failed if case.unviable.is_none() => 0,
        Verdict::TimedOut => 1,
        Verdict::Failed => 2,
        Verdict::NotRun => 3,
        Verdict::Passed => 4,
    };
    cases.into_iter().min_by_key(rank)
}

fn conclude(cases: Vec<CaseResult>) -> TestRun {
    let Some(worst) = worst(&cases).filter(|case| case.result != Verdict::Passed) else {
        return TestRun {
            cases,
            ..Ending::passed().into()
        };
    };

    let mut reason = worst.reason();
    let others = cases.iter().filter(|it| it.result == worst.result).count() - 1;
    if others > 0 {
        reason += &format!(", like {}", count(others, "other case"));
    }
    let ending = Ending {
        output: worst.printed.to_string(),
        ..Ending::new(worst.result, reason)
    };
    TestRun {
        unviable: worst.unviable,
        ending,
        cases,
    }
}
