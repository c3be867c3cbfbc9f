//! A command's output together with its warnings: all that the program prints, and its exit code.

use std::path::Path;

use serde::Serialize;

use super::command_output::Output;
use crate::diagnostic::Diagnostic;
use crate::evaluate::{Context, Result};
use crate::sys::fs;
use crate::text::lines::printable;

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

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Severity {
    Warning,
    Error,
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
            Self {
                output: command(&context).unwrap_or_else(Output::from),
                warnings: context.warnings.to_vec(),
            }
        };

        let first = attempt();
        if first.output.errors.iter().any(|error| error.retry) {
            return attempt();
        }
        first
    }

    /// The answer of a run that got no further than this error.
    pub fn of_error(error: Diagnostic) -> Self {
        Self {
            output: Output::default().with_errors([error]),
            warnings: Vec::new(),
        }
    }

    pub fn exit_code(&self) -> u8 {
        let kinds = self.output.errors.iter().map(|error| error.kind as u8);
        kinds.max().unwrap_or(0)
    }

    pub fn envelope(&self) -> Envelope<'_> {
        Envelope::new(&self.output, &self.warnings)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(&self.envelope()).unwrap_or_default() + "\n"
    }

    /// The warnings and errors, for standard error.
    pub fn problems(&self) -> String {
        self.each_problem()
            .map(|(severity, problem)| printable(&format!("{severity}: {problem}\n")))
            .collect()
    }

    /// The warnings and errors as GitHub Actions annotations. GitHub wants each file's path from
    /// the checkout's root, which is where a workflow runs.
    pub fn annotations(&self, project: &Path, checkout: &Path) -> String {
        let mut text = String::new();
        for (severity, problem) in self.each_problem() {
            text += &format!("::{severity}");
            if let Some(place) = &problem.place {
                let file = fs::relative(checkout, &project.join(&place.file));
                let file = escape(&file).replace(':', "%3A").replace(',', "%2C");
                let line = place.line.unwrap_or(1);
                let column = place.column.unwrap_or(1);
                text += &format!(" file={file},line={line},col={column}");
            }

            let mut lines = vec![problem.message.as_str()];
            lines.extend(problem.notes.iter().map(String::as_str));
            lines.extend(problem.help.as_deref());
            text += &format!("::{}\n", escape(&lines.join("\n")));
        }
        text
    }

    fn each_problem(&self) -> impl Iterator<Item = (Severity, &Diagnostic)> {
        let warnings = self
            .warnings
            .iter()
            .map(|problem| (Severity::Warning, problem));
        let errors = self
            .output
            .errors
            .iter()
            .map(|problem| (Severity::Error, problem));
        warnings.chain(errors)
    }
}

/// Escapes text for a workflow command, which has to stay on one line.
fn escape(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}
