//! pytest, whose cases are named as in `tests/test_tiles.py::Grid::test_partial`.

use roxmltree::Node;

use super::driver::{Course, Driver, SuiteAnswer, SuiteCall, SuiteReport};
use super::junit::{self, attribute};
use super::unittest::python_path;
use crate::diagnostic::Result;
use crate::model::verdict::ProofGap;
use crate::sys::process::Exit;

/// pytest's exit codes for a case that it does not find, and for finding none.
const NO_SUCH_CASE: [Exit; 2] = [Exit::Code(4), Exit::Code(5)];

pub struct Pytest;

impl Driver for Pytest {
    fn usual_commands(&self, _call: &SuiteCall<'_>) -> Result<Vec<String>> {
        let command = match which::which("pytest") {
            Ok(_) => "pytest",
            Err(_) => "python3 -m pytest",
        };
        Ok(vec![command.to_owned()])
    }

    fn arguments(&self, call: &SuiteCall<'_>) -> Vec<String> {
        let options = "--rootdir=. --continue-on-collection-errors --maxfail=0 --tb=short";
        let mut arguments: Vec<String> = options.split(' ').map(str::to_owned).collect();
        let cache = call.report.with_file_name("cache");
        arguments.push(format!("--override-ini=cache_dir={}", cache.display()));

        if call.lists {
            arguments.extend(["--collect-only", "--verbosity=-1"].map(str::to_owned));
        } else {
            // Only this family of the format names each case's file.
            arguments
                .extend(["--verbosity=1", "--override-ini=junit_family=xunit1"].map(str::to_owned));
            arguments.push(format!("--junitxml={}", call.report.display()));
            arguments.extend_from_slice(call.wanted);
        }
        arguments
    }

    fn variables(&self, call: &SuiteCall<'_>) -> Result<Vec<(&'static str, String)>> {
        Ok(vec![("PYTHONPATH", python_path(call, Vec::new()))])
    }

    fn read(&self, call: &SuiteCall<'_>, answer: &SuiteAnswer) -> SuiteReport {
        if call.lists && answer.printed.contains("::") {
            let names = answer.printed.lines().take_while(|line| !line.is_empty());
            return SuiteReport::listing(names.filter(|line| line.contains("::")));
        }

        let mut has_load_error = false;
        let report = junit::read(&answer.written, |node| {
            let error = node.children().find(|child| child.has_tag_name("error"));
            let error = error.map_or("", |error| attribute(error, "message"));
            if error == "collection failure" {
                has_load_error = true;
                return None;
            }
            let mut case = junit::result(node, &node_id(node));
            case.unviable = error
                .starts_with("failed on setup")
                .then_some(ProofGap::NotStarted);
            Some(case)
        });

        match report {
            Some(report) if has_load_error => SuiteReport {
                course: Course::NotStarted,
                ..report
            },
            Some(report) => report,
            None if NO_SUCH_CASE.contains(&answer.exit) && answer.printed.contains("not found") => {
                SuiteReport::without_cases(Course::Finished)
            }
            None => SuiteReport::without_cases(
                answer.course_without_report(answer.printed.contains("::")),
            ),
        }
    }

    fn file_of<'a>(&self, case: &'a str) -> &'a str {
        case.split("::").next().unwrap_or(case)
    }
}

/// The report has the file and the classes of a case as one dotted name.
fn node_id(case: Node<'_, '_>) -> String {
    let [file, dotted, name] = ["file", "classname", "name"].map(|key| attribute(case, key));
    let module = file.trim_end_matches(".py").replace('/', ".");
    let own = dotted
        .strip_prefix(&module)
        .filter(|it| it.is_empty() || it.starts_with('.'));

    let (file, classes) = match own {
        Some(classes) => (file.to_owned(), classes),
        // `file` is where an inherited case is defined.
        None => {
            let mut dots = dotted.match_indices('.').map(|(at, _)| at);
            let class = dots.find(|at| dotted[at + 1..].starts_with(char::is_uppercase));
            let (module, classes) = dotted.split_at(class.unwrap_or(dotted.len()));
            (module.replace('.', "/") + ".py", classes)
        }
    };
    format!("{file}{}::{name}", classes.replace('.', "::"))
}
