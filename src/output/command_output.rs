//! The result of one command.

use std::borrow::Cow;
use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value};

use super::drift;
use super::line::Line;
use super::reports::{FixReport, LayerReport, TreeReport};
use super::screen::Screen;
use crate::diagnostic::{Diagnostic, count, listing};
use crate::drift::Finding;
use crate::engine::Committed;
use crate::engine::verification::FixResults;
use crate::engine::work_tree::checkout::WrittenTree;
use crate::evaluate::Failure;
use crate::history::forecast::Forecast;
use crate::model::verdict::Outcome;
use crate::project::Project;
use crate::stack::{Item, Stack};
use crate::sys::fs;
use crate::tree::TreePath;
use crate::verify::build::BuildReport;

/// What a command found and did. `--json` prints its fields, so they are a promise.
#[derive(Default, Serialize)]
#[must_use]
pub struct Output {
    pub layers: Vec<LayerReport>,
    pub fixes: Vec<FixReport>,
    pub build: BuildReport,
    /// The files that were written into the tree, or into the output folder.
    pub written: Vec<TreePath>,
    pub removed: Vec<TreePath>,
    /// The files of the project that changed.
    pub updated: Vec<String>,
    pub tree: Option<TreeReport>,
    /// What fails the command although it ran to its end, as a failed test does.
    pub errors: Vec<Diagnostic>,
    /// The fields that only this command has.
    #[serde(flatten)]
    detail: Map<String, Value>,
    #[serde(skip)]
    text: Text,
    /// What a table of several projects shows in place of the text.
    #[serde(skip)]
    pub row: [Line; 2],
}

/// What a person reads.
enum Text {
    /// Messages, and rows of tables.
    Lines(Vec<Line>),
    /// A file's content, or hunks, which a pipe gets as they are.
    Verbatim(Line),
    /// A document that holds a diff, in any encoding.
    Diff(Vec<u8>),
}

impl Default for Text {
    fn default() -> Self {
        Self::Lines(Vec::new())
    }
}

impl Output {
    /// An output that reports what each layer and fix did.
    pub fn of_stack(stack: &Stack) -> Self {
        Self {
            layers: stack.layers.iter().map(LayerReport::of_step).collect(),
            fixes: stack.steps.iter().map(FixReport::of_step).collect(),
            ..Self::default()
        }
    }

    /// An output that reports each layer and fix without applying it. The files are the lock's.
    pub fn of_project(project: &Project) -> Self {
        let mut output = Self::default();
        for layer in &project.manifest.layers {
            output.layers.push(LayerReport::new(&layer.name));
        }
        for fix in &project.fixes {
            let mut report = FixReport::new(fix);
            if let Some(locked) = project.lock.as_ref().and_then(|lock| lock.fix(fix.id)) {
                report.files.clone_from(&locked.files);
            }
            output.fixes.push(report);
        }
        output
    }

    /// An output that reports what is to become of each layer and fix.
    pub fn of_forecast(project: &Project, forecast: &Forecast) -> Self {
        let outcome = |item: &Item, known: Option<Outcome>| {
            let last = forecast.outcomes.get(item).copied();
            last.or(known).or(Some(Outcome::Clean))
        };
        let breaks_at = |item: &Item| forecast.breaks_at(item).map(|commit| commit.id.clone());

        let mut output = Self::of_project(project);
        for layer in &mut output.layers {
            let item = Item::Layer(layer.name.clone());
            layer.outcome = outcome(&item, layer.outcome);
            layer.breaks_at = Some(breaks_at(&item));
        }
        for fix in &mut output.fixes {
            let item = Item::Fix(fix.id);
            fix.outcome = outcome(&item, fix.outcome);
            fix.breaks_at = Some(breaks_at(&item));
        }
        output
    }

    /// An output that reports a transaction, with its stack if it had to work that out.
    pub fn of_commit(committed: &Committed) -> Self {
        let output = match &committed.evaluation {
            Some(evaluation) => Self::of_stack(&evaluation.stack),
            None => Self::default(),
        };
        output
            .with_tree(committed.tree.clone())
            .with_updated(committed.updated.clone())
    }

    /// An output that is one document, such as a schema.
    pub fn of_document(text: String) -> Self {
        Self::default()
            .with_detail("text", &text)
            .with_verbatim(text)
    }

    pub fn with_tree(mut self, tree: Option<WrittenTree>) -> Self {
        if let Some(tree) = tree {
            self.written = tree.written;
            self.removed = tree.removed;
            self.tree = Some(TreeReport {
                path: tree.folder.display().to_string(),
                digest: tree.digest,
            });
        }
        self
    }

    pub fn with_updated(mut self, files: Vec<String>) -> Self {
        for file in files {
            if !self.updated.contains(&file) {
                self.updated.push(file);
            }
        }
        self
    }

    /// Gives the fixes the results of their tests and proofs.
    pub fn with_results(mut self, results: &[FixResults]) -> Self {
        for tested in results {
            if let Some(report) = self.fixes.iter_mut().find(|report| report.id == tested.id) {
                report.tests.clone_from(&tested.tests);
                report.proof = tested.proof.clone();
            }
        }
        self
    }

    pub fn with_errors(mut self, errors: impl IntoIterator<Item = Diagnostic>) -> Self {
        self.errors.extend(errors);
        self
    }

    /// Adds `drift[]` to the JSON.
    pub fn with_drift(self, findings: &[Finding]) -> Self {
        let entries: Vec<_> = findings.iter().flat_map(drift::entries).collect();
        self.with_detail("drift", &entries)
    }

    /// Adds a field to the JSON.
    pub fn with_detail(mut self, key: &str, value: &impl Serialize) -> Self {
        let value = serde_json::to_value(value).unwrap_or_default();
        self.detail.insert(key.to_owned(), value);
        self
    }

    /// Adds each field of a struct to the JSON.
    pub fn with_fields(mut self, value: &impl Serialize) -> Self {
        if let Ok(Value::Object(fields)) = serde_json::to_value(value) {
            self.detail.extend(fields);
        }
        self
    }

    /// Says what the command made, and what to do next, in the text and in the JSON. The message is
    /// [markup](Line::markup).
    pub fn with_message(self, message: impl Into<String>) -> Self {
        self.with_styled_message(Line::markup(&message.into()))
    }

    /// The same as `with_message`, for a message that quotes the user.
    pub fn with_styled_message(self, message: Line) -> Self {
        self.with_detail("message", &message.to_string())
            .with_lines(vec![message])
    }

    /// Sets the text. A terminal gets it wrapped. Strings stay plain.
    pub fn with_lines(mut self, lines: Vec<impl Into<Line>>) -> Self {
        self.text = Text::Lines(lines.into_iter().map(Into::into).collect());
        self
    }

    pub fn add_line(&mut self, line: Line) {
        if let Text::Lines(lines) = &mut self.text {
            lines.push(line);
        }
    }

    pub fn with_row(mut self, cells: [Line; 2]) -> Self {
        self.row = cells;
        self
    }

    pub fn is_of_several_projects(&self) -> bool {
        self.detail.contains_key("projects")
    }

    /// Sets a text that a pipe gets byte for byte. A terminal gets the diff in it in colour.
    pub fn with_diff(mut self, text: impl Into<Vec<u8>>) -> Self {
        self.text = Text::Diff(text.into());
        self
    }

    /// Sets a text that is never wrapped. It brings its own newlines.
    pub fn with_verbatim(mut self, text: impl Into<Line>) -> Self {
        self.text = Text::Verbatim(text.into());
        self
    }

    /// The line that says what was written into the tree, if it was written.
    pub fn tree_line(&self) -> Option<String> {
        let tree = self.tree.as_ref()?;
        let folder = fs::shown(Path::new(&tree.path));

        let outcomes = self.fixes.iter().filter_map(|fix| fix.outcome);
        let mut applied = count(
            outcomes
                .filter(|outcome| Outcome::is_carried(*outcome))
                .count(),
            "fix",
        );
        if !self.layers.is_empty() {
            applied = format!("{} and {applied}", count(self.layers.len(), "layer"));
        }
        Some(format!(
            "applied {applied} to {folder}: {} written, {} removed",
            count(self.written.len(), "file"),
            self.removed.len()
        ))
    }

    /// Whether the text is a file's content, which may be on its way to a file.
    pub fn is_document(&self) -> bool {
        matches!(self.text, Text::Verbatim(_) | Text::Diff(_))
    }

    /// What goes to standard output, unless JSON is asked for.
    pub fn to_text(&self, screen: &Screen) -> Cow<'_, [u8]> {
        let mut text: String = match &self.text {
            Text::Verbatim(text) => return screen.verbatim(text).into(),
            Text::Diff(bytes) => return screen.diff(bytes),
            Text::Lines(lines) => lines.iter().map(|line| screen.line(line)).collect(),
        };
        if !self.updated.is_empty() {
            text += &screen.line(&format!("updated {}", listing(&self.updated)).into());
        }
        text.into_bytes().into()
    }
}

impl From<Failure> for Output {
    fn from(failure: Failure) -> Self {
        let output = failure.stack.as_deref().map(Self::of_stack);
        output.unwrap_or_default().with_errors(failure.errors)
    }
}
