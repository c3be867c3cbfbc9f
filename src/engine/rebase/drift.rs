//! What a bump leaves open, and the file that keeps it.

use super::in_progress::Rebase;
use super::intent::RebaseKind;
use super::pass::Pass;
use crate::diagnostic::Result;
use crate::diagnostic::{Diagnostic, Kind};
use crate::drift::Finding;
use crate::engine::sides;
use crate::history::drift::{DriftSearch, Stage};
use crate::model::pins::Pins;
use crate::project::Project;
use crate::stack::Stack;

/// The findings, open or not, of a bump that moves a pin. `carried` has the stack of each combination on the
/// new pins, and is empty if the bump has stopped.
pub(super) fn of_bump(
    rebase: &Rebase<'_>,
    pass: &Pass,
    project: &Project,
    carried: &[Stack],
) -> Option<Vec<Finding>> {
    let request = &rebase.state.request;
    if request.command() != RebaseKind::Bump {
        return None;
    }
    // A merged branch may have written its fixes for other pins.
    let sides = match &rebase.sides[..] {
        [] => sides::on_other_pins(rebase.workspace, &rebase.began, &request.new),
        // A merge that has stopped has stored its new numbers, which no lock knows.
        merged => {
            let others = merged.iter().filter(|side| side.pins != request.new);
            others
                .map(|it| Ok((Project::load(it.project.files.clone())?, it.pins.clone())))
                .collect()
        }
    };
    if request.old == request.new && sides.as_ref().is_ok_and(Vec::is_empty) {
        return None;
    }

    // A folder that was changed in place has its old headers only where a tree was written from it.
    let found = sides.and_then(|sides| search(rebase, pass, project, carried, &sides));
    let warn = |error: Diagnostic| {
        let warning = Diagnostic::finding("drift could not be looked for").note(&error.message);
        let general = "build the tree to learn whether upstream has changed what the fixes use";
        let help = error
            .help
            .as_deref()
            .filter(|_| error.kind == Kind::Invalid)
            .unwrap_or(general);
        rebase.workspace.context.warn(warning.help(help));
    };
    found.map_err(warn).ok()
}

fn search(
    rebase: &Rebase<'_>,
    pass: &Pass,
    project: &Project,
    carried: &[Stack],
    sides: &[(Project, Pins)],
) -> Result<Vec<Finding>> {
    let request = &rebase.state.request;
    let evaluator = rebase.workspace.evaluator()?;
    let combinations = pass.combinations.iter().enumerate();
    let stages = combinations.map(|(index, it)| Stage {
        features: it.features.clone(),
        old: it.old.clone(),
        new: carried.get(index).cloned(),
    });
    let stages: Vec<Stage> = stages.collect();

    let search = DriftSearch {
        evaluator,
        project,
        old: request.starting_pins(),
        new: &request.new,
    };
    search.with_branches(stages, sides.iter().map(|(project, pins)| (project, pins)))
}
