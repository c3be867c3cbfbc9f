//! Runs one command in every project below a folder, and gives one table.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::diagnostic::{Diagnostic, Place, count};
use crate::evaluate::{Context, Result};
use crate::git::ignore;
use crate::output::table::table;
use crate::output::{Answer, Envelope, Line, Output, styles};
use crate::project::projects_in;
use crate::sys::fs;
use crate::sys::progress::Silent;
use crate::sys::shell_word::quote;
use crate::verify::parallel;

/// An item of `projects[]` in the JSON.
#[derive(Serialize)]
struct ProjectAnswer<'a> {
    path: &'a str,
    #[serde(flatten)]
    envelope: Envelope<'a>,
}

pub fn run(
    context: &Context,
    roots: &[PathBuf],
    command: impl Fn(&Context) -> Result<Output> + Sync,
) -> Output {
    let at_once = context.jobs().min(roots.len());
    let jobs = context.jobs() / at_once;
    let answer_of = |root: &PathBuf| {
        let own = Context {
            folder: root.clone(),
            jobs: Some(jobs),
            progress: &Silent,
            ..context.clone()
        };
        // In a shared pool, a thread that holds one project's lock on the cache could take up the
        // work of another that waits for it.
        match rayon::ThreadPoolBuilder::new().num_threads(jobs).build() {
            Ok(pool) => pool.install(|| Answer::of(&own, &command)),
            Err(error) => Answer::of_error(Diagnostic::environment(format!(
                "cannot start a thread: {error}"
            ))),
        }
    };
    let task = format!("working on {}", count(roots.len(), "project"));
    let answers = (context.progress).during(&task, || parallel::map(roots, at_once, answer_of));

    let paths: Vec<String> = roots
        .iter()
        .map(|it| fs::way_to(&context.folder, it))
        .map(|way| if way.is_empty() { ".".to_owned() } else { way })
        .collect();
    let mut output = Output::default();
    let mut projects = Vec::new();
    let mut rows = Vec::new();
    for ((path, root), answer) in paths.iter().zip(roots).zip(&answers) {
        let from_here =
            |problem: &Diagnostic| seen_from_above(problem, path, &fs::shown(root), context);
        context
            .warnings
            .extend(answer.warnings.iter().map(from_here));
        output
            .errors
            .extend(answer.output.errors.iter().map(from_here));
        let updated = answer.output.updated.iter();
        output
            .updated
            .extend(updated.map(|file| file_from_above(context, path, file)));

        let envelope = answer.envelope();
        projects.push(ProjectAnswer { path, envelope });
        let [first, second] = answer.output.row.clone();
        rows.push([path.as_str().into(), verdict(answer), first, second]);
    }
    output
        .with_detail("projects", &projects)
        .with_lines(table(rows))
}

/// What to say at a host's top that is a project itself, lest its result pass for the others' too.
pub fn others_below(folder: &Path) -> Option<Line> {
    ignore::host_top(folder).filter(|top| *top == folder)?;
    let others = projects_in(folder).len().saturating_sub(1);
    let text = format!(
        "not checked: {} below this one; `fixstack check --every-project` covers all",
        count(others, "project")
    );
    (others > 0).then(|| Line::markup(&text))
}

fn verdict(answer: &Answer) -> Line {
    match (answer.output.errors.len(), answer.warnings.len()) {
        (0, 0) => Line::from(""),
        (0, warnings) => Line::styled(styles::DOUBTFUL, count(warnings, "warning")),
        (errors, _) => Line::styled(styles::BAD, count(errors, "error")),
    }
}

/// A project's problem, with a place and a remedy that hold where the command was run.
fn seen_from_above(problem: &Diagnostic, path: &str, shown: &str, context: &Context) -> Diagnostic {
    let mut problem = problem.clone().about(path);
    if let Some(place) = problem.place.clone().filter(|_| !problem.is_in_tree) {
        let file = file_from_above(context, path, &place.file);
        problem = problem.at(Place { file, ..place });
    }
    match problem.help.clone() {
        Some(help) => {
            problem.help(help.replace("`fixstack ", &format!("`fixstack -C {} ", quote(shown))))
        }
        None => problem,
    }
}

fn file_from_above(context: &Context, path: &str, file: &str) -> String {
    fs::way_to(
        &context.folder,
        &fs::absolute(&context.folder.join(path).join(file)),
    )
}
