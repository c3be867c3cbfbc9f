//! A project as it is to be, checked, with the lock that goes with it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::other_pins;
use super::workspace::Workspace;
use crate::evaluate::{Evaluation, Failure, Result, lock};
use crate::history::drift::DriftSearch;
use crate::model::lock::Lock;
use crate::model::pins::SourceKind;
pub use crate::overlay::OnEditedCopy;
use crate::project::Changes;
use crate::project::Project;
use crate::stack::by_file::StackResult;
use crate::stack::layer::LayerStep;
use crate::tree::{Tree, TreePath};
use crate::worktree::View;

pub struct Proposal {
    /// The project, with the planned changes laid over its files.
    pub project: Arc<Project>,
    pub lock: Lock,
    /// What the stack comes to, unless the lock could be told without the source.
    pub finished: Option<Evaluation<StackResult>>,
    /// The whole stack, if that has been worked out.
    pub evaluation: Option<Evaluation>,
    pub on_edited_copy: OnEditedCopy,
    /// Whether the project's findings of drift were made for just this lock.
    pub has_searched_drift: bool,
}

impl Proposal {
    /// Applies the records as they are written. It needs the source only if a patch has changed.
    pub fn new(workspace: &Workspace, project: Arc<Project>) -> Result<Self> {
        match lock::without_source(workspace.evaluator()?, &project) {
            Some(lock) => Ok(Self {
                project,
                lock,
                finished: None,
                evaluation: None,
                on_edited_copy: OnEditedCopy::Refuse,
                has_searched_drift: false,
            }),
            None => {
                let features = &workspace.context.features;
                let evaluation = workspace.evaluator()?.evaluate(&project, features)?;
                Self::with_evaluation(workspace, project, evaluation)
            }
        }
    }

    /// Applies the other combinations of features too, unless the stored lock vouches for them.
    pub fn with_evaluation(
        workspace: &Workspace,
        project: Arc<Project>,
        evaluation: Evaluation,
    ) -> Result<Self> {
        let proposal = Self::with_finished(workspace, project, evaluation.finished())
            .map_err(|failure| failure.with_stack(&evaluation.stack))?;
        Ok(Self {
            evaluation: Some(evaluation),
            ..proposal
        })
    }

    pub fn with_finished(
        workspace: &Workspace,
        project: Arc<Project>,
        finished: Evaluation<StackResult>,
    ) -> Result<Self> {
        Ok(Self {
            lock: lock::for_result(workspace.evaluator()?, &project, &finished)?,
            project,
            finished: Some(finished),
            evaluation: None,
            on_edited_copy: OnEditedCopy::Refuse,
            has_searched_drift: false,
        })
    }

    /// Whether the stored lock has to be replaced. Under `--locked` that is an error.
    pub fn changes_lock(&self, workspace: &Workspace) -> Result<bool> {
        lock::must_change(&workspace.context, &self.project, &self.lock).map_err(
            |error| match &self.evaluation {
                Some(evaluation) => Failure::from(error).with_stack(&evaluation.stack),
                None => Failure::from(error),
            },
        )
    }

    /// The tree that a view shows of the project. All of its stack must apply.
    pub fn tree(&self, workspace: &Workspace, view: &View) -> Result<Tree> {
        if let Some(evaluation) = &self.evaluation
            && evaluation.features == view.features
        {
            return Ok(view.tree_of(&evaluation.stack));
        }
        let evaluation = workspace
            .evaluator()?
            .evaluate(&self.project, &view.features)?;
        Ok(view.tree_of(&evaluation.stack))
    }

    /// The findings of drift, with the lines that they have in this project. So `status` and `check`
    /// need no source to tell what is open.
    pub fn rechecked_drift(&self, workspace: &Workspace, lock_changes: bool) -> Result<Changes> {
        let project = &self.project;
        // A file that cannot be read is left for `check` to report.
        let Ok(stored) = project.stored_drift() else {
            return Ok(Changes::default());
        };
        if self.has_searched_drift || workspace.context.is_locked {
            return Ok(Changes::default());
        }

        let pins = self.lock.pins();
        let search = DriftSearch {
            evaluator: workspace.evaluator()?,
            project,
            old: &pins,
            new: &pins,
        };
        // Any command may be the first to lock a merge with a branch that is on other pins.
        let sides = if lock_changes && self.finished.is_some() {
            other_pins::of_fixes(workspace, project, &pins)?
        } else {
            Vec::new()
        };

        let findings = if project.lacks_drift(&pins)? || !sides.is_empty() {
            let branches = sides.iter().map(|(project, pins)| (project, pins));
            // Where upstream's history is out of reach, `check` goes on saying that nobody has looked.
            search
                .stages()
                .and_then(|stages| search.with_branches(stages, branches))
                .ok()
        } else if lock_changes && self.finished.is_some() && !stored.is_empty() {
            Some(search.recheck()?)
        } else {
            None
        };
        Ok(findings.map_or_else(Changes::default, |it| project.storing_drift(&pins, it)))
    }

    /// A folder has no history, so a later bump needs a copy of the files that the fixes stand on.
    pub fn keep_source_folder(&self, workspace: &Workspace) -> Result<()> {
        let Some(Evaluation { pins, stack, .. }) = &self.finished else {
            return Ok(());
        };
        if pins.source.kind != SourceKind::Path {
            return Ok(());
        }

        let mut watched: BTreeSet<TreePath> = stack
            .layers
            .iter()
            .flat_map(LayerStep::watched_paths)
            .cloned()
            .collect();
        for fix in &self.project.fixes {
            watched.extend(fix.paths().into_iter().cloned());
        }
        let sources = &workspace.evaluator()?.sources;
        Ok(sources.keep_folder(&pins.source, &watched)?)
    }
}
