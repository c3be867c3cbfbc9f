//! Python's unittest, whose cases are named as in `tests.test_tiles.Grid.test_partial`.
//!
//! It writes no report, so a module that Python loads at its start notes each result.

use std::path::PathBuf;

use itertools::Itertools;
use serde::Deserialize;

use super::driver::{Course, Driver, SuiteAnswer, SuiteCall, SuiteReport};
use crate::diagnostic::Result;
use crate::model::verdict::{ProofGap, Verdict};
use crate::sys::process::Exit;
use crate::sys::{fs, process};
use crate::tree::{Tree, TreePath};
use crate::verify::test_run::CaseResult;

const REPORTER: &str = include_str!("sitecustomize.py");

pub struct Unittest;

/// A line that the reporter writes.
#[derive(Deserialize)]
struct UnittestEvent {
    name: String,
    event: String,
    text: String,
}

impl Driver for Unittest {
    /// Discovery passes over a folder that is no package, so the modules are named.
    fn usual_commands(&self, call: &SuiteCall<'_>) -> Result<Vec<String>> {
        let modules = test_files(call.tree).map(|file| {
            let file = file.strip_prefix("src/").unwrap_or(file);
            file.trim_end_matches(".py").replace('/', ".")
        });
        let is_wanted = |module: &String| {
            let mut names = call.wanted.iter();
            let is_in_module = |name: &String| name == module || self.covers(module, name);
            call.lists || call.wanted.is_empty() || names.any(is_in_module)
        };
        let (wanted, others): (Vec<_>, Vec<_>) = modules.partition(is_wanted);
        let modules = if wanted.is_empty() { others } else { wanted };
        let modules = modules
            .iter()
            .map(|module| process::quote(module))
            .join(" ");
        Ok(vec![format!("python3 -m unittest {modules}")])
    }

    fn arguments(&self, call: &SuiteCall<'_>) -> Vec<String> {
        let names = call.wanted.iter().filter(|_| !call.lists);
        let patterns = names.flat_map(|name| [format!("-k*{name}"), format!("-k*{name}.*")]);
        patterns.collect()
    }

    fn variables(&self, call: &SuiteCall<'_>) -> Result<Vec<(&'static str, String)>> {
        let folder = call.report.with_file_name("python");
        fs::create_folder(&folder)?;
        fs::write(&folder.join("sitecustomize.py"), REPORTER.as_bytes())?;

        // Tests in a folder that is no package import their helpers by bare names.
        let is_loose = |folder: &&str| call.tree.get(&format!("{folder}/__init__.py")).is_none();
        let loose = test_files(call.tree).filter_map(|file| file.folders().next_back());
        let loose = loose
            .unique()
            .filter(is_loose)
            .filter(|_| call.own_command.is_none());
        let mut folders = vec![folder];
        folders.extend(loose.map(|it| call.folder.tree().join(it)));

        Ok(vec![
            ("PYTHONPATH", python_path(call, folders)),
            (
                "FIXSTACK_UNITTEST_REPORT",
                call.report.display().to_string(),
            ),
            (
                "FIXSTACK_UNITTEST_LISTS",
                if call.lists { "1" } else { "" }.to_owned(),
            ),
        ])
    }

    fn read(&self, _call: &SuiteCall<'_>, answer: &SuiteAnswer) -> SuiteReport {
        let mut report = SuiteReport::without_cases(Course::Finished);
        let mut is_in_case = false;
        for line in answer.written.lines() {
            let Ok(UnittestEvent { name, event, text }) = serde_json::from_str(line) else {
                continue;
            };
            let case = |result: Verdict| CaseResult::new(&name, result, &text);
            match event.as_str() {
                "started" | "stopped" => is_in_case = event == "started",
                "not-loaded" => report.course = Course::NotStarted,
                "passed" => report.cases.push(case(Verdict::Passed)),
                "failed" => report.cases.push(case(Verdict::Failed)),
                "not-set-up" => report.cases.push(CaseResult {
                    unviable: Some(ProofGap::NotStarted),
                    ..case(Verdict::Failed)
                }),
                _ => report.cases.push(case(Verdict::NotRun)),
            }
        }

        // Since Python 3.12, that is the exit code for finding no case.
        let has_died = answer.written.is_empty() && answer.exit != Exit::Code(5);
        if is_in_case || has_died {
            report.course = answer.course_without_report(is_in_case);
        }
        report
    }

    /// With `discover`, the names lack the folder that it starts in.
    fn covers(&self, name: &str, case: &str) -> bool {
        case.starts_with(&format!("{name}.")) || case.ends_with(&format!(".{name}"))
    }
}

pub fn test_files(tree: &Tree) -> impl Iterator<Item = &TreePath> {
    let paths = tree.iter().map(|(path, _)| path);
    paths.filter(|path| path.file_name().starts_with("test") && path.extension() == "py")
}

/// `PYTHONPATH` with more folders. For the usual command the tree comes first, so that a copy of the
/// package which is installed does not stand in for it.
pub fn python_path(call: &SuiteCall<'_>, more: Vec<PathBuf>) -> String {
    let tree = call.folder.tree();
    let mut folders = Vec::new();
    if call.own_command.is_none() {
        folders.extend([tree.clone(), tree.join("src")]);
    }
    folders.extend(more);

    // The user's own may name the work tree, and then follows the proof.
    let command = call.folder.command("python3");
    let redirected = command.get_envs().find(|(name, _)| *name == "PYTHONPATH");
    let own = redirected.and_then(|(_, value)| value.map(ToOwned::to_owned));
    let own = own.or_else(|| std::env::var_os("PYTHONPATH"));
    folders.extend(own.map(PathBuf::from));
    folders.iter().map(|folder| folder.display()).join(":")
}
