//! Begins a surgery, and goes on with one that has stopped.

use super::abort::abort;
use super::in_progress::Rebase;
use super::pass::Pass;
use super::request::{RebaseKind, Request};
use super::resume::resume;
use super::run::{Run, RunOptions, run};
use super::surgery::Surgery;
use super::{pause, surgery_result};
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::checkout::WrittenTree;
use crate::engine::log;
use crate::engine::placing::Beside;
use crate::engine::workspace::Workspace;
use crate::evaluate::pins;
use crate::model::FixId;

/// The options of a command that can stop at a conflict.
#[derive(clap::Args)]
#[group(id = "stopped", multiple = true)]
pub struct StopOptions {
    /// Go on after a stop, taking your edits in the tree as the resolution
    #[arg(long = "continue")]
    resume: bool,
    /// Go on, and take this fix as the tree shows it: for `review`, and conflicts without markers
    #[arg(long, value_name = "N", value_delimiter = ',')]
    accept: Vec<String>,
    /// Give up after a stop, and put the tree back
    #[arg(long, conflicts_with_all = ["resume", "accept"])]
    abort: bool,
}

/// What became of a surgery that had been begun before.
pub enum Resumed {
    Ran(Box<Run>),
    Aborted(Option<WrittenTree>),
    /// A killed run had done all but write its files, and opening the project has written them.
    Recovered,
}

impl StopOptions {
    /// Does what the options ask of the stopped command. Returns nothing if a new one may begin.
    pub fn resume(&self, workspace: &Workspace, command: RebaseKind) -> Result<Option<Resumed>> {
        if self.abort {
            return Ok(Some(Resumed::Aborted(abort(workspace, command)?)));
        }
        if !self.resume && self.accept.is_empty() {
            pause::require_none(workspace.root())?;
            return Ok(None);
        }

        let Some(state) = pause::load(workspace.root())? else {
            if log::recovered(workspace)?.is_some() {
                return Ok(Some(Resumed::Recovered));
            }
            let error = Diagnostic::invalid(format!("no {command} has stopped"));
            return Err(error.help("there is nothing to go on with"));
        };
        pause::require_owner(&state, command)?;

        let options = RunOptions {
            accepted: &self.accept,
            is_dry_run: false,
        };
        let run = run(resume(workspace, state)?, &options)?;
        Ok(Some(Resumed::Ran(Box::new(run))))
    }
}

/// Makes the surgery, or stops where it needs a person.
pub fn operate(workspace: &Workspace, surgery: Surgery) -> Result<Run> {
    let mut rebase = begin(workspace, surgery.clone())?;
    if let Surgery::Reorder { id, place } = surgery {
        pass_adjoining_lines(&mut rebase, id, place)?;
    }
    run(rebase, &RunOptions::default())
}

/// What would become of each fix in this surgery.
pub fn rehearse(workspace: &Workspace, surgery: Surgery) -> Result<Pass> {
    begin(workspace, surgery)?.pass()
}

fn begin(workspace: &Workspace, surgery: Surgery) -> Result<Rebase<'_>> {
    let pins = pins::settled(&*workspace.project()?, &workspace.evaluator()?.sources)?;
    let request = Request {
        old: pins.clone(),
        new: pins,
        features: workspace.context.features.clone(),
        verify: None,
        amended: None,
        surgery: Some(surgery),
        is_without_old_pin: false,
    };
    Rebase::new(workspace, request)
}

/// In a merge, changes to lines that adjoin conflict, since their order is in doubt. In a reorder
/// the finished tree settles that.
fn pass_adjoining_lines(rebase: &mut Rebase<'_>, id: FixId, place: Beside) -> Result<()> {
    let pass = rebase.pass()?;
    let shown = pass.shown();
    if !pass.needs_a_person() || !shown.old.is_sound() {
        return Ok(());
    }

    let position = match place {
        Beside::Before(neighbour) => shown.old.count_before(neighbour),
        Beside::After(neighbour) => shown.old.count_through(neighbour),
    };
    let Some(deltas) = shown.old.with_fix_moved(id, position)? else {
        return Ok(());
    };
    for (id, delta) in deltas {
        if shown.old.step(id).is_some_and(|step| step.delta != delta) {
            rebase.decide(id, &delta)?;
        }
    }

    let tried = rebase.pass()?;
    let mut combinations = tried.combinations.iter();
    if tried.needs_a_person() || combinations.any(|it| surgery_result::side_effect(it).is_some()) {
        rebase.state.progress.decided.clear();
    }
    Ok(())
}
