//! How a run of builds, tests and proofs is reported.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::command_output::Output;
use super::junit::JunitFile;
use super::line::Line;
use super::reports::FixReport;
use super::styles;
use super::table::tally;
use crate::diagnostic::{Cause, Diagnostic, Result, count, listing};
use crate::engine::verification::findings::{self, NotRunPolicy};
use crate::evaluate::Context;
use crate::model::FixId;
use crate::model::features::Features;
use crate::model::verdict::{Outcome, Proof, Verdict};
use crate::project::Project;
use crate::sys::fs;
use crate::tree::{Digest, TreePath};
use crate::verify::build::BuildReport;
use crate::verify::proof::ProofReport;

const MOST_SHARDS: usize = 10_000;

#[derive(clap::Args)]
pub struct ResultOptions {
    /// Fail if the build, a test or a proof was not run
    #[arg(long)]
    pub strict: bool,
    /// Add the results to fixstack.evidence.json, and show them in LOCAL_FIXES.md
    #[arg(long)]
    pub record: bool,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
}

/// Where and what was run.
#[derive(Clone, Serialize, Deserialize)]
pub struct RunSummary {
    pub hosts: Vec<String>,
    pub features: Features,
    /// The digest by which the lock knows the tree.
    #[serde(default)]
    pub stack: Digest,
    pub shard: Option<Shard>,
    pub proved: bool,
    pub selected: BTreeSet<FixId>,
    /// The files of the tree that no record explains.
    #[serde(default)]
    pub unexplained: BTreeSet<TreePath>,
}

/// One share of the fixes.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// The share's number, from 1.
    pub index: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        if let Some((index, count)) = text.split_once('/')
            && let Ok(index) = index.parse()
            && let Ok(count) = count.parse()
            && (1..=count).contains(&index)
            && count <= MOST_SHARDS
        {
            return Ok(Self { index, count });
        }
        Err("write it as I/N, with I from 1 to N")
    }
}

impl RunSummary {
    /// Completes an output that has the results, with their errors and their text. It writes the
    /// JUnit file if one is asked for.
    pub fn conclude(
        &self,
        context: &Context,
        project: &Project,
        options: &ResultOptions,
        output: Output,
    ) -> Result<Output> {
        let fixes = self.selected_of(&output.fixes);
        let mut errors = self.errors(project, options, &output.build, &fixes)?;

        if let Some(file) = &options.junit {
            let junit = JunitFile {
                project: &project.manifest.name,
                build: &output.build,
                fixes: &fixes,
                has_proofs: self.proved,
            };
            errors.extend(fs::write(&context.path(file), junit.to_xml()?.as_bytes()).err());
        }

        let mut lines: Vec<Line> = output.tree_line().into_iter().map(Line::from).collect();
        let results = ResultsText {
            build: &output.build,
            fixes,
            has_proofs: self.proved,
            problems: &errors,
        };
        lines.extend(results.lines());
        let totals = results
            .totals()
            .into_iter()
            .reduce(|all, line| all + "; " + line);
        let build = Line::from("build ") + Line::result(output.build.result);
        Ok(output
            .with_row([build, totals.unwrap_or_default()])
            .with_errors(errors)
            .with_detail("run", self)
            .with_lines(lines))
    }

    /// Whether the results are those of the records, and of nothing else in the tree.
    pub fn may_be_recorded(&self) -> bool {
        self.unexplained.is_empty()
    }

    pub fn selected_of<'a>(&self, fixes: &'a [FixReport]) -> Vec<&'a FixReport> {
        fixes
            .iter()
            .filter(|fix| self.selected.contains(&fix.id))
            .collect()
    }

    fn errors(
        &self,
        project: &Project,
        options: &ResultOptions,
        build: &BuildReport,
        fixes: &[&FixReport],
    ) -> Result<Vec<Diagnostic>> {
        let not_run = if options.strict {
            NotRunPolicy::Fail
        } else {
            NotRunPolicy::Allow
        };

        let mut errors = findings::of_build(build, not_run);
        for report in fixes {
            let fix = project.fix(report.id)?;
            let results = report.results();
            errors.extend(findings::of_tests(fix, &results, not_run));
            if self.proved {
                errors.extend(findings::of_proof(fix, &results, not_run));
            }
        }

        if options.record {
            errors.extend(findings::of_unexplained(&self.unexplained));
        }
        Ok(errors)
    }
}

/// Results as a person reads them.
pub(super) struct ResultsText<'a> {
    pub build: &'a BuildReport,
    pub fixes: Vec<&'a FixReport>,
    pub has_proofs: bool,
    /// The errors and warnings that follow the results. What they explain is not said twice.
    pub problems: &'a [Diagnostic],
}

impl ResultsText<'_> {
    pub fn lines(&self) -> Vec<Line> {
        let build = self.build;
        let mut line = Line::from("build ") + Line::result(build.result);
        if !self.has_problem(&Cause::Build) {
            line += because(&build.reason);
        }

        let mut lines = vec![line];
        for step in &build.steps {
            if step.result == Verdict::Passed && step.reason.is_some() {
                lines.push(format!("    {}{}", step.name, because(&step.reason)).into());
            }
        }

        for fix in self.fixes.iter().filter(|fix| !fix.tests.is_empty()) {
            lines.extend(self.lines_of(fix));
        }
        lines.extend(self.totals());
        lines
    }

    fn lines_of(&self, fix: &FixReport) -> Vec<Line> {
        let mut heading = Line::styled(styles::STRONG, format!("fix {} ({})", fix.id, fix.slug));
        if fix.is_retired() {
            heading += Line::from(", ") + Line::result(Outcome::Retired);
        }
        let mut lines = vec![heading];

        for test in &fix.tests {
            let cause = Cause::Test {
                fix: fix.id,
                name: test.name.clone(),
            };
            let note = if self.has_problem(&cause) {
                String::new()
            } else {
                because(&test.reason)
            };
            lines.push(Line::row([
                Line::from("    ") + Line::result(test.result).padded(9),
                format!("{:6}", test.level).into(),
                format!("{}{note}", test.name).into(),
            ]));
        }
        if self.has_proofs && !fix.is_retired() {
            let mut line = proof_line(&fix.proof);
            let mut grounds = grounds(&fix.proof);
            if !self.has_problem(&Cause::Proof { fix: fix.id }) {
                line += because(&fix.proof.proof_reason);
                grounds.extend(fix.proof.proof_gap.map(findings::remedy).map(Line::help));
            }
            lines.push(line);
            lines.extend(
                grounds
                    .into_iter()
                    .map(|line| Line::from("        ") + line),
            );
        }
        lines
    }

    fn has_problem(&self, cause: &Cause) -> bool {
        self.problems
            .iter()
            .any(|problem| problem.is_caused_by(cause))
    }

    fn totals(&self) -> Vec<Line> {
        let tests = self.fixes.iter().flat_map(|fix| &fix.tests);
        let mut line = Line::from("tests: ") + tally(tests.map(|test| test.result), Line::result);
        let untested = self.fixes.iter().filter(|fix| fix.tests.is_empty()).count();
        if untested > 0 {
            line += format!("; {} untested", count(untested, "fix"));
        }

        let mut lines = vec![line];
        if self.has_proofs {
            let live = self.fixes.iter().filter(|fix| !fix.is_retired());
            lines.push(
                Line::from("proofs: ") + tally(live.map(|fix| fix.proof.proof), Line::result),
            );
        }
        if self.build.result == Verdict::NotRun
            && let Some(last) = lines.last_mut()
        {
            *last += Line::from("; ") + Line::styled(styles::DOUBTFUL, "the tree was not built");
        }
        lines
    }
}

fn proof_line(proof: &ProofReport) -> Line {
    let mut line = Line::from("    proof: ") + Line::result(proof.proof);
    if let Some(level) = proof.proof_level
        && proof.proof == Proof::Proven
    {
        line += format!(" at {level} level");
    }
    if !proof.taken_out_with.is_empty() {
        line += format!(" (taken out with fix {})", listing(&proof.taken_out_with));
    }
    line
}

/// What a person needs to judge a proof.
fn grounds(proof: &ProofReport) -> Vec<Line> {
    let mut lines = Vec::new();
    if !proof.kept.is_empty() {
        lines.push(format!("test files left in place: {}", listing(&proof.kept)).into());
    }

    if let Some(failure) = &proof.proof_failure {
        lines.push(format!("without the fix, `{}`: {}", failure.test, failure.reason).into());
        lines.extend(failure.lines.iter().map(|line| Line::quote(line)));
        if let Some(log) = failure.log.as_ref().filter(|_| !failure.lines.is_empty()) {
            lines.push(format!("its output is in {log}").into());
        }
    }
    lines
}

fn because(reason: &Option<String>) -> String {
    match reason {
        Some(reason) => format!(": {reason}"),
        None => String::new(),
    }
}
