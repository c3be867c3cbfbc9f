//! What a bump leaves open, and the file that keeps it.

use std::sync::Arc;

use super::in_progress::Rebase;
use super::intent::RebaseKind;
use super::pass::Pass;
use crate::diagnostic::Result;
use crate::diagnostic::{Diagnostic, Kind};
use crate::drift::Finding;
use crate::engine::other_pins;
use crate::history::drift::{DriftSearch, Stage};
use crate::model::fix::Fix;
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
    let sides = on_other_pins(rebase);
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

fn on_other_pins(rebase: &Rebase<'_>) -> Result<Vec<(Project, Pins)>> {
    let new = &rebase.state.request.new;
    let mut found = Vec::new();
    for side in rebase.sides.iter().filter(|side| side.pins != *new) {
        found.push((
            Project::load(side.project.files.clone())?,
            side.pins.clone(),
        ));
    }

    let is_of_a_side = |fix: &Arc<Fix>| {
        let mut of_sides = rebase.sides.iter().flat_map(|side| &side.project.fixes);
        of_sides.any(|own| own.slug == fix.slug)
    };
    if !rebase.began.fixes.iter().all(is_of_a_side) {
        found.extend(other_pins::of_fixes(rebase.workspace, &rebase.began, new)?);
    }
    Ok(found)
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
