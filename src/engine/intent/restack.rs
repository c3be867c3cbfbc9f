//! Rebases the fixes after a change among them, on the same pins. It never pauses: where a person
//! would be needed, it refuses.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, listing};
use crate::engine::proposal::Proposal;
use crate::engine::rebase::pass::{Combination, Pass, PassInput, PinnedProject, Renumbered};
use crate::engine::rebase::rewrite;
use crate::engine::workspace::Workspace;
use crate::evaluate::{Failure, Result, pins};
use crate::model::FixId;
use crate::model::features::{self, Features};
use crate::model::pins::Pins;
use crate::model::verdict::Outcome;
use crate::project::Project;
use crate::stack::Stack;
use crate::stack::carry::{CarriedFix, Decisions};
use crate::tree::TreePath;

pub(super) struct Restack<'a> {
    workspace: &'a Workspace,
    /// The project that the patches were written for.
    old: &'a Project,
    new: Arc<Project>,
    /// The features whose stack is the transaction's result.
    pub features: &'a Features,
    /// The fixes that are to make another change than their patches do.
    pub decisions: Decisions,
    pub renumbered: &'a [Renumbered],
}

pub(super) struct Restacked {
    pub proposal: Proposal,
    /// The combinations whose trees are not what they were.
    pub changed_trees: Vec<ChangedTree>,
}

pub(super) struct ChangedTree {
    pub features: Features,
    pub paths: Vec<TreePath>,
}

impl<'a> Restack<'a> {
    pub fn new(workspace: &'a Workspace, old: &'a Project, new: Arc<Project>) -> Self {
        Self {
            workspace,
            old,
            new,
            features: &workspace.context.features,
            decisions: Decisions::default(),
            renumbered: &[],
        }
    }

    pub fn run(mut self) -> Result<Restacked> {
        let workspace = self.workspace;
        let evaluator = workspace.evaluator()?;
        let pins = pins::settled(&self.new, &evaluator.sources)?;

        // Review is for what upstream has changed. Here the lock's own warning is enough.
        self.decisions.reviewed = self.new.fixes.iter().map(|fix| fix.id).collect();
        let pass = self.pass(&pins)?;

        let is_merged = |combination: &Combination| self.unmerged(combination).is_empty();
        let mut project = self.new.clone();
        let stacks = if pass.combinations.iter().all(is_merged) {
            let amended: BTreeSet<FixId> = self.decisions.fixes.keys().copied().collect();
            let changes = rewrite::patches(&workspace.context, &project, &pass, &amended)?;
            project = Arc::new(project.with(&changes)?);
            let rewritten = PinnedProject {
                project: &project,
                pins: &pins,
            };
            rewrite::reapply(evaluator, rewritten, &pass)?
        } else {
            self.as_written(&pins, &pass)?
        };

        let mut changed_trees = Vec::new();
        let mut in_use = None;
        for (combination, stack) in pass.combinations.iter().zip(stacks) {
            changed_trees.extend(ChangedTree::new(combination, &stack));
            if combination.features == *self.features {
                in_use = Some(stack);
            }
        }

        let evaluation = match in_use {
            Some(stack) => evaluator.accept(&self.new, pins, self.features, stack)?,
            None => evaluator.evaluate(&project, self.features)?,
        };
        Ok(Restacked {
            proposal: Proposal::with_evaluation(workspace, project, evaluation)?,
            changed_trees,
        })
    }

    /// Carries each combination that applied before. The others have nothing to merge from.
    fn pass(&self, pins: &Pins) -> Result<Pass> {
        let input = PassInput {
            old: PinnedProject {
                project: self.old,
                pins,
            },
            new: PinnedProject {
                project: &self.new,
                pins,
            },
            features: self.features,
            decisions: &self.decisions,
            renumbered: self.renumbered,
            sides: &[],
            surgery: None,
        };
        let mut pass = Pass::new(self.workspace.evaluator()?, &input)?;
        pass.combinations
            .retain(|combination| combination.old.is_sound());
        Ok(pass)
    }

    /// The fixes that conflict, or that would be left with nothing to do. One that says it needs
    /// a fix, and whose patch rests on it, is not merged away from it either.
    fn unmerged<'c>(&self, combination: &'c Combination) -> Vec<&'c CarriedFix> {
        let is_taken_out = |id: &FixId| {
            let was_applied = self.old.fix(*id).is_ok_and(|fix| !fix.is_retired());
            was_applied && self.new.fix(*id).is_ok_and(|fix| fix.is_retired())
        };
        let is_unmerged = |carried: &&CarriedFix| match carried.outcome {
            Outcome::Absorbed => !self.decisions.fixes.contains_key(&carried.fix.id),
            Outcome::Merged => carried.fix.record.needs.iter().any(is_taken_out),
            outcome => outcome.needs_a_person(),
        };
        combination
            .carried
            .fixes
            .iter()
            .filter(is_unmerged)
            .collect()
    }

    /// The stacks of the patches as they stand, for where they do not merge. An anchored edit or a
    /// copy may still apply.
    fn as_written(&self, pins: &Pins, pass: &Pass) -> Result<Vec<Stack>> {
        let evaluator = self.workspace.evaluator()?;
        let mut stacks = Vec::new();

        for combination in &pass.combinations {
            let stack = evaluator.stack(&self.new, pins, &combination.features)?;
            let unmerged = self.unmerged(combination);
            if unmerged.is_empty() {
                stacks.push(stack);
                continue;
            }

            if !stack.is_sound() || !self.decisions.fixes.is_empty() {
                let errors = unmerged
                    .iter()
                    .map(|carried| conflict(carried, combination));
                return Err(Failure::new(errors.collect()).with_stack(&stack));
            }
            for carried in unmerged {
                let message = format!("{} does not merge, and is applied as written", carried.fix);
                let help = format!("check its result with `fixstack show {}`", carried.fix.id);
                let warning = Diagnostic::finding(message).in_file(&carried.fix.document.file);
                self.workspace.context.warn(warning.help(help));
            }
            stacks.push(stack);
        }

        stacks.iter().try_for_each(Failure::unless_sound)?;
        Ok(stacks)
    }
}

fn conflict(carried: &CarriedFix, combination: &Combination) -> Diagnostic {
    let fix = &carried.fix;
    let problem = match (&carried.reason, carried.outcome) {
        (_, Outcome::Absorbed) => "would be left with nothing to change".to_owned(),
        (_, Outcome::Merged) => "would lose a fix that it needs".to_owned(),
        (Some(reason), _) => reason.clone(),
        _ if carried.merged.conflicts.is_empty() => "would not apply".to_owned(),
        _ => format!(
            "would conflict in {}",
            listing(carried.merged.conflict_paths())
        ),
    };

    let mut message = format!("{fix} {problem}");
    if !combination.features.is_empty() {
        message += &format!(
            ", with features `{}`",
            features::label(&combination.features)
        );
    }
    Diagnostic::finding(message)
        .at(fix.document.place("patch"))
        .help(format!(
            "its lines meet those that you change: run `fixstack retire {}` first, or make your \
             change with `fixstack edit` and `capture`, which lets you resolve the conflict",
            fix.id
        ))
}

impl ChangedTree {
    fn new(combination: &Combination, stack: &Stack) -> Option<Self> {
        let difference = combination.old.tree.diff(&stack.tree);
        (!difference.is_empty()).then(|| Self {
            features: combination.features.clone(),
            paths: difference.paths().cloned().collect(),
        })
    }

    /// A warning that this operation, which should leave every tree alone, has changed this one.
    pub fn warning(&self, operation: &str) -> Diagnostic {
        Diagnostic::finding(format!(
            "{operation} has changed the tree for features `{}`: {}",
            features::label(&self.features),
            listing(&self.paths)
        ))
        .help("if you did not mean that, run `fixstack undo`")
    }
}
