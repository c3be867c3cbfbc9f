//! `link`: finds the cases of the source's suite that fail without a fix, and makes them its test.

use std::collections::BTreeSet;

use crate::diagnostic::Diagnostic;
use crate::engine::Workspace;
use crate::engine::plans;
use crate::engine::rebase::pause;
use crate::engine::verification::link::{self, LinkRequest};
use crate::engine::verification::tree_to_verify::TreeRequest;
use crate::engine::work_tree::edits::refuse_retired;
use crate::evaluate::{Context, Evaluation, Result};
use crate::model::FixId;
use crate::output::{Line, Output};
use crate::project::Project;
use crate::verify::build_options::BuildOptions;

#[derive(clap::Args)]
pub struct Args {
    /// The fixes; by default each that has no test
    #[arg(value_name = "N", value_delimiter = ',')]
    ids: Vec<FixId>,

    /// Use the work tree and its build, and restore both; this saves a full build
    #[arg(long)]
    in_place: bool,

    #[command(flatten)]
    building: BuildOptions,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    let project = workspace.project()?;
    pause::require_none(workspace.root())?;

    let evaluation = if args.in_place {
        let request = TreeRequest {
            workspace: &workspace,
            is_dirty: false,
            upto: None,
            tested: &[],
            description: "link",
        };
        request.write(request.view()?)?.evaluation
    } else {
        workspace.evaluate()?
    };
    let fixes = chosen_fixes(&project, &evaluation, &args.ids)?;
    let request = LinkRequest {
        project: &project,
        evaluation: &evaluation,
        fixes: &fixes,
        is_in_place: args.in_place,
        building: &args.building,
    };
    let links = link::find(&workspace, &request)?;

    let changes = link::with_tests(&project, &links)?;
    let mut updated = Vec::new();
    if !changes.0.is_empty() {
        updated = plans::edit_records(&workspace, &changes)?
            .commit("link")?
            .updated;
    }

    let mut output = Output::of_project(&*workspace.project()?).with_updated(updated);
    let mut lines = Vec::new();
    for report in &mut output.fixes {
        let link = links.iter().find(|link| link.id == report.id);
        report.linked = Some(link.map_or(Vec::new(), |link| link.cases.clone()));
    }
    for link in &links {
        let fix = project.fix(link.id)?;
        if let Some(reason) = &link.reason {
            let warning = Diagnostic::finding(format!("no case was found for {fix}: {reason}"));
            context.warn(warning.help("write a test that fails without the fix"));
        } else {
            lines.push(Line::from(format!("{fix}: these fail without it")));
            lines.extend(
                link.cases
                    .iter()
                    .map(|case| Line::from(format!("    {case}"))),
            );
        }
    }
    if links.is_empty() {
        lines.push("every fix has a test".into());
    } else if !lines.is_empty() {
        lines.push(Line::markup("next: `fixstack verify --prove`"));
    }
    Ok(output.with_lines(lines))
}

fn chosen_fixes(
    project: &Project,
    evaluation: &Evaluation,
    ids: &[FixId],
) -> Result<BTreeSet<FixId>> {
    for id in ids {
        refuse_retired(project.fix(*id)?)?;
        if evaluation.stack.step(*id).is_none() {
            let error = Diagnostic::invalid(format!("fix {id} is for other features"));
            return Err(error.help("pass its `when` as --features").into());
        }
    }
    if !ids.is_empty() {
        return Ok(ids.iter().copied().collect());
    }
    let fixes = evaluation.stack.steps.iter().map(|step| &step.fix);
    let untested = fixes.filter(|fix| fix.record.tests.is_empty() && !fix.is_retired());
    Ok(untested.map(|fix| fix.id).collect())
}
