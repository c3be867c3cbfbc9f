//! A command's output together with its warnings: all that the program prints, and its exit code.

use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use super::command_output::Output;
use super::line::Line;
use super::screen::{MessageLevel, Screen};
use crate::diagnostic::{Cause, Diagnostic, count};
use crate::evaluate::{Context, Result};
use crate::model::without_secrets;
use crate::sys::fs;
use crate::text::lines::printable;

/// How many of a compiler's errors a terminal gets. Hundreds would push the first out of sight.
const MOST_COMPILE_ERRORS: usize = 5;

pub struct Answer {
    pub output: Output,
    pub warnings: Vec<Diagnostic>,
}

/// The one JSON object that `--json` prints.
#[derive(Serialize)]
pub struct Envelope<'a> {
    ok: bool,
    #[serde(flatten)]
    output: &'a Output,
    warnings: &'a [Diagnostic],
}

impl<'a> Envelope<'a> {
    pub fn new(output: &'a Output, warnings: &'a [Diagnostic]) -> Self {
        Self {
            ok: output.errors.is_empty(),
            output,
            warnings,
        }
    }
}

impl Answer {
    /// Runs a command to its end. One that met a damaged cache, now cleared, runs again.
    pub fn of(context: &Context, command: impl Fn(&Context) -> Result<Output>) -> Self {
        let attempt = || {
            let context = context.for_another_run();
            let output = command(&context).unwrap_or_else(Output::from);
            Self::new(output, context.warnings.to_vec())
        };

        let first = attempt();
        if first.output.errors.iter().any(|error| error.retry) {
            return attempt();
        }
        first
    }

    /// The answer of a run that got no further than this error.
    pub fn of_error(error: Diagnostic) -> Self {
        Self::new(Output::default().with_errors([error]), Vec::new())
    }

    /// A problem may quote any argument, and a URL gets typed where a path or a revision belongs.
    fn new(mut output: Output, mut warnings: Vec<Diagnostic>) -> Self {
        for problem in output.errors.iter_mut().chain(&mut warnings) {
            *problem = problem.clone().reworded(without_secrets);
        }
        Self { output, warnings }
    }

    pub fn exit_code(&self) -> u8 {
        let kinds = self.output.errors.iter().map(|error| error.kind as u8);
        kinds.max().unwrap_or(0)
    }

    pub fn envelope(&self) -> Envelope<'_> {
        Envelope::new(&self.output, &self.warnings)
    }

    pub fn to_json(&self) -> String {
        let json = serde_json::to_string_pretty(&self.envelope()).unwrap_or_default();

        // JSON lets the control characters above ASCII stand, and a terminal obeys some of them.
        let mut escaped = String::with_capacity(json.len() + 1);
        for character in json.chars() {
            match character {
                '\u{7f}'..='\u{9f}' => escaped += &format!("\\u{:04x}", u32::from(character)),
                _ => escaped.push(character),
            }
        }
        // GitHub Actions takes this for a command wherever it stands. It can only be in a string.
        escaped.replace("##[", "##\\u005b") + "\n"
    }

    /// The warnings and errors, for standard error.
    pub fn problems(&self, screen: &Screen) -> String {
        let is_compile_error = |problem: &Diagnostic| problem.is_caused_by(&Cause::CompileError);
        let all = self
            .each_problem()
            .filter(|(_, problem)| is_compile_error(problem))
            .count();

        let mut shown = Vec::new();
        let mut compile_errors = 0;
        for (severity, problem) in self.each_problem() {
            if screen.is_terminal() && is_compile_error(problem) {
                compile_errors += 1;
                if compile_errors == MOST_COMPILE_ERRORS + 1 {
                    let rest = count(all - MOST_COMPILE_ERRORS, "more error");
                    let line = Line::markup(&format!("the build's log and `--json` have {rest}"));
                    shown.push(screen.line(&line));
                }
                if compile_errors > MOST_COMPILE_ERRORS {
                    continue;
                }
            }
            shown.push(screen.problem(severity, problem));
        }

        let gap = if screen.is_terminal() { "\n" } else { "" };
        shown.iter().unique().join(gap)
    }

    /// The warnings and errors as GitHub Actions annotations. GitHub wants each file's path from
    /// the checkout's root, which is where a workflow runs.
    pub fn annotations(&self, project: &Path, checkout: &Path) -> String {
        let mut text = String::new();
        for (severity, problem) in self.each_problem() {
            text += &format!("::{severity}");
            let mut message = problem.message.clone();
            if let Some(place) = problem.place.as_ref().filter(|_| problem.is_in_tree) {
                // The checkout has no such file, or has one of its own by that name.
                message = format!("{place} in the patched tree: {message}");
            } else if let Some(place) = &problem.place {
                let file = fs::relative(checkout, &project.join(&place.file));
                let file = escape(&file).replace(':', "%3A").replace(',', "%2C");
                let line = place.line.unwrap_or(1);
                let column = place.column.unwrap_or(1);
                text += &format!(" file={file},line={line},col={column}");
            }

            let mut lines = vec![message.as_str()];
            lines.extend(problem.notes.iter().map(String::as_str));
            lines.extend(problem.help.as_deref());
            text += &format!("::{}\n", escape(&lines.join("\n")));
        }
        printable(&text)
    }

    fn each_problem(&self) -> impl Iterator<Item = (MessageLevel, &Diagnostic)> {
        let warnings = self
            .warnings
            .iter()
            .map(|problem| (MessageLevel::Warning, problem));
        let errors = self
            .output
            .errors
            .iter()
            .map(|problem| (MessageLevel::Error, problem));
        warnings.chain(errors)
    }
}

/// Escapes text for a workflow command, which has to stay on one line.
fn escape(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}
