//! Decides whether a test that did not pass without the fix failed on the defect.

use std::sync::LazyLock;

use regex::Regex;

use super::inline_tests::names_file;
use super::interface;
use super::report::FailureReport;
use super::taken_out::TakenOut;
use crate::diagnostic::Result;
use crate::model::test::{Test, regex};
use crate::model::verdict::{ProofGap, Verdict};
use crate::syntax::lexer::Syntax;
use crate::text::{fixed_regex, lines};
use crate::tree::Entry;
use crate::tree::TreePath;
use crate::verify::signs::{self, Sign};
use crate::verify::tally;
use crate::verify::test::TestReport;

/// An excerpt has this many lines, of which the first few come before the telling one.
const EXCERPT_LINES: usize = 6;
const LEADING_LINES: usize = 2;
const EXCERPT_COLUMNS: usize = 300;

/// The lines that would fill an excerpt and tell nothing: make's unwinding, and stack frames.
static CHATTER: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(r"^g?make(?:\[\d+\])?: (?:\*\*\* \[|Leaving|Entering)|^\s+at .*:\d+\)?$")
});

#[derive(Clone, Copy, PartialEq)]
pub enum FailureCause {
    Defect,
    /// Nothing shows that the test started, and it may just have missed a file that the fix adds.
    DefectOrMissingFile,
    Other(ProofGap),
}

/// Why a test failed, and where its output shows that.
pub struct Diagnosis {
    pub cause: FailureCause,
    /// The place of the telling line, from 0.
    line: Option<usize>,
}

/// The runs of one test, or of one case of the suite, with and without the fix.
pub struct Runs<'a> {
    pub test: &'a Test,
    pub with: &'a TestReport,
    pub without: &'a TestReport,
    /// The project's files that make up the fix's tests.
    pub own_files: &'a [(TreePath, Entry)],
}

impl Runs<'_> {
    /// Why the test failed without the fix, or did not run as it does with it. Returns none if it
    /// did neither.
    pub fn diagnose(&self, taken_out: &TakenOut) -> Result<Option<Diagnosis>> {
        if self.without.result.is_failure() || self.without.unviable.is_some() {
            return self.diagnose_failure(taken_out).map(Some);
        }

        // The test that would have failed may be the one that is missing, or that skips itself.
        let passed = |report: &TestReport| match report.cases.first() {
            Some(case) => Some(case.size),
            None => tally::passed(&report.printed),
        };
        let is_partial =
            self.without.result == Verdict::Passed && passed(self.without) < passed(self.with);
        Ok(is_partial.then(|| Diagnosis::new(FailureCause::Other(ProofGap::NoSuchTest), None)))
    }

    fn diagnose_failure(&self, taken_out: &TakenOut) -> Result<Diagnosis> {
        let signs = self.new_signs();
        if let Some(gap) = self.without.unviable {
            let line = signs.first().map(|sign| sign.line);
            return Ok(Diagnosis::new(FailureCause::Other(gap), line));
        }

        if self.test.reads_tree_only() {
            return Ok(Diagnosis::new(FailureCause::Defect, None));
        }
        if let Some(pattern) = &self.test.fails_with {
            return self.by_pattern(pattern, &signs);
        }
        match signs.first() {
            Some(sign) => Ok(Diagnosis::of_sign(sign)),
            None => self.by_what_went_out(taken_out),
        }
    }

    /// The signs of trouble without the fix. What the passing test prints as often is just noise.
    fn new_signs(&self) -> Vec<Sign> {
        let count = |signs: &[Sign], gap| signs.iter().filter(|sign| sign.gap == gap).count();
        let noise = signs::find(&self.with.printed);
        let found = signs::find(&self.without.printed);

        let is_new = |sign: &&Sign| count(&found, sign.gap) > count(&noise, sign.gap);
        // The report has said that the case ran, so a file or a test that it misses is its own affair.
        let counts = |sign: &&Sign| {
            self.test.suite.is_empty()
                || matches!(sign.gap, ProofGap::BuildError | ProofGap::ImportError)
        };
        found
            .iter()
            .filter(is_new)
            .filter(counts)
            .copied()
            .collect()
    }

    /// The record's `fails-with` decides.
    fn by_pattern(&self, pattern: &str, signs: &[Sign]) -> Result<Diagnosis> {
        let pattern = regex(pattern)?;
        let printed = self.without.printed.as_bytes();
        let Some(found) = pattern.find(printed) else {
            return Ok(match signs.first() {
                Some(sign) => Diagnosis::of_sign(sign),
                None => Diagnosis::new(FailureCause::Other(ProofGap::OtherFailure), None),
            });
        };

        // A compiler quotes the test's source, which may hold the very words that are looked for.
        // So a build error is the defect only if the pattern matches the error's own line.
        let printed_lines = lines::split(printed);
        let is_wanted = |sign: &&Sign| pattern.is_match(printed_lines[sign.line]);
        let mut build_errors = signs.iter().filter(|sign| sign.gap == ProofGap::BuildError);
        if let Some(first) = build_errors.clone().next() {
            return Ok(match build_errors.find(is_wanted) {
                Some(wanted) => Diagnosis::new(FailureCause::Defect, Some(wanted.line)),
                None => Diagnosis::of_sign(first),
            });
        }

        let line = lines::count_newlines(&printed[..found.start()]);
        Ok(Diagnosis::new(FailureCause::Defect, Some(line)))
    }

    /// If the fix only edits code, the same test ran both times. If it also brings files or tests
    /// that went out with it, the lack of a sign is not enough: the test must be seen to have run.
    fn by_what_went_out(&self, taken_out: &TakenOut) -> Result<Diagnosis> {
        let missing = taken_out.missing_files();
        if let Some(line) = self.first_mention(&missing) {
            let cause = FailureCause::Other(ProofGap::MissingFile);
            return Ok(Diagnosis::new(cause, Some(line)));
        }

        for (line, text) in self.without.printed.lines().enumerate() {
            if let Some(name) = signs::unknown_name(text)
                && taken_out.introduces(name)?
            {
                let cause = FailureCause::Other(ProofGap::ImportError);
                return Ok(Diagnosis::new(cause, Some(line)));
            }
        }

        let check = signs::failed_check(&self.without.printed);
        if let Some(diagnosis) = self.by_new_names(taken_out, check.is_some())? {
            return Ok(diagnosis);
        }
        // A `cc` test is a program of the project's, and we have started it ourselves.
        if self.test.cc.is_some() {
            return Ok(Diagnosis::new(FailureCause::Defect, check));
        }

        // A check that fails in such a file may be one that the fix has rewritten.
        let mut mixed = taken_out.files_with_inline_tests(self.test)?;
        mixed.retain(|_| self.test.suite.is_empty());
        let is_outside_mixed = check.is_some() && self.first_mention(&mixed).is_none();
        let cause = if !mixed.is_empty() && !is_outside_mixed {
            FailureCause::Other(ProofGap::Inseparable)
        } else if !missing.is_empty() && check.is_none() {
            FailureCause::DefectOrMissingFile
        } else {
            FailureCause::Defect
        };
        Ok(Diagnosis::new(cause, check))
    }

    /// Says so if the test is written for another way of calling the code than the old one.
    fn by_new_names(
        &self,
        taken_out: &TakenOut,
        has_failed_check: bool,
    ) -> Result<Option<Diagnosis>> {
        let cannot_call = |line| {
            Some(Diagnosis::new(
                FailureCause::Other(ProofGap::CannotCall),
                line,
            ))
        };
        let names = interface::new_names(&taken_out.parted)?;
        let is_new = |called: &str| names.iter().any(|it| it.name == called);
        let mut printed = self.without.printed.lines();
        if let Some(line) = printed.position(|it| signs::wrongly_called(it).is_some_and(is_new)) {
            return Ok(cannot_call(Some(line)));
        }
        if has_failed_check || self.test.cc.is_some() || !self.test.suite.is_empty() {
            return Ok(None);
        }

        // A script may hide what its compiler says. An interpreter's errors are hidden with all else.
        let is_silent = self.without.printed.trim().is_empty();
        let kept = taken_out.parted.tests.iter();
        let kept = kept.map(|change| (&change.path, change.after.as_ref()));
        let own = self
            .own_files
            .iter()
            .map(|(path, entry)| (path, Some(entry)));
        for (path, entry) in kept.chain(own) {
            for name in names
                .iter()
                .filter(|it| is_silent || it.syntax != Syntax::Python)
            {
                if name.is_used_in(path, entry)? {
                    return Ok(cannot_call(None));
                }
            }
        }
        Ok(None)
    }

    /// The place of the first line of the output that names one of the files.
    fn first_mention(&self, files: &[&TreePath]) -> Option<usize> {
        let mut printed = self.without.printed.lines();
        printed.position(|line| files.iter().any(|file| names_file(line, file)))
    }
}

impl Diagnosis {
    fn new(cause: FailureCause, line: Option<usize>) -> Self {
        Self { cause, line }
    }

    fn of_sign(sign: &Sign) -> Self {
        Self::new(FailureCause::Other(sign.gap), Some(sign.line))
    }

    /// The failure as a person needs it to judge: the lines around the telling one, or the last.
    pub fn report(&self, without: &TestReport) -> FailureReport {
        let numbered = without.printed.lines().enumerate();
        let with_words: Vec<_> = numbered
            .filter(|(_, line)| line.contains(char::is_alphanumeric))
            .filter(|(index, line)| self.line == Some(*index) || !CHATTER.is_match(line))
            .collect();
        let start = match self.line {
            Some(telling) => with_words
                .partition_point(|(index, _)| *index < telling)
                .saturating_sub(LEADING_LINES),
            None => with_words.len().saturating_sub(EXCERPT_LINES),
        };

        // Files are named from the tree's root, as a person knows them.
        let tree_prefix = format!("{}/", without.tree_folder.display());
        let shorten = |line: &str| {
            let line = line.trim_end().replace(&tree_prefix, "");
            line.chars().take(EXCERPT_COLUMNS).collect()
        };
        let excerpt = with_words[start..].iter().take(EXCERPT_LINES);
        FailureReport {
            test: without.name.clone(),
            reason: without
                .reason
                .clone()
                .unwrap_or_else(|| without.result.to_string()),
            lines: excerpt.map(|(_, line)| shorten(line)).collect(),
            log: without.log.clone(),
        }
    }
}
