//! The tree that a package is made for, and what its fixes do there.

use serde::Serialize;

use super::selection::{Group, Home, Staying};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::evaluate::Evaluation;
use crate::model::pins::commit_label;
use crate::model::verdict::Outcome;
use crate::model::{CommitId, Location};
use crate::source::{SourceView, Sources};
use crate::stack::lines::choice::Transplant;
use crate::stack::merge::Merger;
use crate::tree::Tree;

pub(super) struct DestinationTree {
    pub tree: Tree,
    pub label: String,
    pub location: Location,
    pub commit: Option<CommitId>,
    pub tree_place: TreePlace,
}

impl DestinationTree {
    /// The source or the layer with this name, at its pin or at `onto`.
    pub fn new(
        sources: &Sources,
        evaluation: &Evaluation,
        name: &str,
        onto: Option<&str>,
    ) -> Result<Self> {
        let view = sources.view(&evaluation.pins);
        if let Some(layer) = evaluation.pins.layer(name) {
            return Self::in_repository(sources, &view, &layer.git, &layer.commit, onto);
        }
        let source = &sources.in_history(&evaluation.pins)?.source;
        if let Some(commit) = source.commit() {
            return Self::in_repository(sources, &view, &source.location, &commit, onto);
        }

        if onto.is_some() {
            let error = Diagnostic::invalid("--onto needs a destination that is a git repository");
            return Err(error
                .help("name the archive's `repository` under `source`; or bump, and then export"));
        }
        Ok(Self {
            tree: evaluation.stack.pin.clone(),
            label: source.label(),
            location: source.location.clone(),
            commit: None,
            tree_place: TreePlace::default(),
        })
    }

    fn in_repository(
        sources: &Sources,
        view: &SourceView<'_>,
        location: &Location,
        pin: &CommitId,
        onto: Option<&str>,
    ) -> Result<Self> {
        let commit = match onto {
            Some(rev) => sources.resolve(location, rev, Some(pin))?,
            None => pin.clone(),
        };
        Ok(Self {
            tree: view.tree(location, &commit)?,
            label: commit_label(location, &commit),
            location: location.clone(),
            commit: Some(commit),
            tree_place: TreePlace::default(),
        })
    }

    /// Why a group has to wait, if a member's `after` names a commit that the destination lacks.
    pub fn awaited(&self, sources: &Sources, group: &Group) -> Option<Staying> {
        let has = |hash: &&String| {
            let commit = sources
                .resolve(&self.location, hash, self.commit.as_ref())
                .ok();
            let both = commit.as_ref().zip(self.commit.as_ref());
            both.is_some_and(|(commit, tip)| sources.is_ancestor(commit, tip).unwrap_or(false))
        };
        let mut awaited = group
            .members
            .iter()
            .flat_map(|fix| &fix.record.upstream.after);
        let hash = awaited.find(|hash| !has(hash))?;
        let reason = format!("It is held back until its destination has {hash}.");
        Some(Staying {
            is_waiting: true,
            ..Staying::as_expected(reason)
        })
    }

    /// Merges a group onto the destination. The inner error says why the group has to stay.
    pub fn transplant(
        &self,
        group: &Group,
        merger: &Merger,
    ) -> Result<std::result::Result<Transplant, Staying>> {
        let Home {
            stack,
            lines,
            rebases,
            ..
        } = &*group.home;
        let members = group.members.iter().map(|fix| fix.id).collect();
        if let Some(by_lines) = lines.transplant(stack, &members, &group.needs, &self.tree) {
            return Ok(Ok(by_lines));
        }

        let label = &self.label;
        let mut was = stack.base.clone();
        let mut tree = self.tree.clone();
        let mut deltas = Vec::new();
        for step in &stack.steps {
            let id = step.fix.id;
            if !group.has(id) && !group.needs.contains(&id) {
                was.apply(&step.delta);
                continue;
            }
            let rebased = rebases.rebase(merger, step, &was, &tree)?;
            was.apply(&step.delta);

            let outcome = rebased.outcome;
            if outcome.needs_a_person() {
                let mut reason = format!("Fix {id} does not apply to {label}: {outcome}");
                if !rebased.merged.conflicts.is_empty() {
                    reason += &format!(" in {}", listing(rebased.merged.conflict_paths()));
                }
                return Ok(Err(Staying::as_error(reason + ".")));
            }

            let delta = rebased.merged.delta;
            tree.apply(&delta);
            if !group.has(id) {
                continue;
            }
            if outcome == Outcome::Absorbed {
                return Ok(Err(Staying::as_expected(format!(
                    "{label} has fix {id} already."
                ))));
            }
            if delta.is_empty() {
                return Ok(Err(Staying::as_expected(format!(
                    "Fix {id} changes nothing."
                ))));
            }
            deltas.push(delta);
        }
        Ok(Ok(Transplant { tree, deltas }))
    }
}

/// How the tree lies to the repository that a package is for. Both paths have a final slash, and at
/// most one is not empty.
#[derive(Clone, Default, Serialize)]
pub(super) struct TreePlace {
    /// The folder of that repository which is the tree.
    pub subdir: String,
    /// The folder of the tree which is that repository.
    pub submodule: String,
}

impl TreePlace {
    /// A path or a glob of the tree as that repository has it, if it does.
    pub fn in_target(&self, glob: &str) -> String {
        if self.subdir.is_empty() && self.submodule.is_empty() {
            return glob.to_owned();
        }
        if let Some(excluded) = glob.strip_prefix('!') {
            return format!("!{}", self.in_target(excluded));
        }
        match format!("{glob}/").strip_prefix(&self.submodule) {
            Some("") => "**".to_owned(),
            Some(inner) => format!("{}{}", self.subdir, inner.trim_end_matches('/')),
            None => glob.to_owned(),
        }
    }
}
