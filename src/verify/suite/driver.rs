//! What differs from one test framework to another.

use std::path::PathBuf;

use itertools::Itertools;

use crate::diagnostic::Result;
use crate::model::verdict::Verdict;
use crate::sys::process::Exit;
use crate::tree::Tree;
use crate::verify::build_folder::BuildFolder;
use crate::verify::test_run::CaseResult;

pub trait Driver {
    /// The shell commands that run the suite, unless the project has its own.
    fn usual_commands(&self, call: &SuiteCall<'_>) -> Result<Vec<String>>;

    /// The arguments that choose the cases and ask for the report.
    fn arguments(&self, call: &SuiteCall<'_>) -> Vec<String>;

    fn variables(&self, _call: &SuiteCall<'_>) -> Result<Vec<(&'static str, String)>> {
        Ok(Vec::new())
    }

    fn read(&self, call: &SuiteCall<'_>, answer: &SuiteAnswer) -> SuiteReport;

    /// Whether its command compiles the cases, which a listing then does too.
    fn compiles(&self) -> bool {
        false
    }

    /// Whether a name in a record means a case that has another.
    fn covers(&self, name: &str, case: &str) -> bool {
        let rest = case.strip_prefix(name).unwrap_or_default();
        ["::", "[", ".", "/", " > "]
            .iter()
            .any(|it| rest.starts_with(it))
    }

    /// The file of a case, where a file that cannot be loaded keeps the others from running.
    fn file_of<'a>(&self, _case: &'a str) -> &'a str {
        ""
    }
}

/// One run of the suite's command.
pub struct SuiteCall<'a> {
    pub folder: &'a BuildFolder<'a>,
    pub tree: &'a Tree,
    /// The project's own command.
    pub own_command: Option<&'a str>,
    /// The cases to run, or none for all. For a listing, these are the test files of interest.
    pub wanted: &'a [String],
    pub lists: bool,
    /// The file that the framework is to write its report to.
    pub report: PathBuf,
}

/// All that a run has left.
pub struct SuiteAnswer {
    pub exit: Exit,
    pub printed: String,
    /// The text of the report's file, which is empty if there is none.
    pub written: String,
}

pub struct SuiteReport {
    pub cases: Vec<CaseResult>,
    pub course: Course,
}

/// How far a run has come, which says why a case is missing from its report.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Course {
    /// The suite has no such case.
    Finished,
    /// Some cases could not be compiled or loaded.
    NotStarted,
    /// A case has crashed, or did not end.
    CutShort,
}

impl SuiteAnswer {
    /// The course of a run that has left no report.
    pub fn course_without_report(&self, has_begun_a_case: bool) -> Course {
        if has_begun_a_case {
            Course::CutShort
        } else if self.exit == Exit::Code(0) {
            Course::Finished
        } else {
            Course::NotStarted
        }
    }
}

impl SuiteReport {
    pub fn without_cases(course: Course) -> Self {
        Self {
            cases: Vec::new(),
            course,
        }
    }

    /// For a framework whose cases may have namesakes. Each case comes with its full name, which
    /// it also answers to. A listing has that only where the short one would not do.
    pub fn with_full_names(cases: Vec<(String, CaseResult)>, course: Course, lists: bool) -> Self {
        let counts = cases.iter().map(|(_, case)| case.name.clone()).counts();
        let mut all = Vec::new();
        for (name, case) in cases {
            let has_namesake = counts[&case.name] > 1;
            if !lists || has_namesake {
                all.push(CaseResult {
                    name,
                    ..case.clone()
                });
            }
            if !lists || !has_namesake {
                all.push(case);
            }
        }
        Self { cases: all, course }
    }

    pub fn listing<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let case = |name: &str| CaseResult::new(name, Verdict::NotRun, "");
        Self {
            cases: names.map(case).collect(),
            course: Course::Finished,
        }
    }
}
