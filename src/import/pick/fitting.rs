//! Fits a picked commit to what the project has of its repository: an archive's files, a layer's `paths`,
//! and a layer's ports.

use std::collections::BTreeMap;

use super::offer::Offer;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::drift::twins;
use crate::engine::rebase::PickedFrom;
use crate::evaluate::{Context, Evaluation};
use crate::model::manifest::SOURCE;
use crate::model::test_paths;
use crate::model::upstream::{Status, Upstream};
use crate::patch::unified;
use crate::project::Project;
use crate::source::Sources;
use crate::tree::{Change, Delta, TreePath};

pub(super) struct OfferFitter<'a> {
    pub context: &'a Context,
    pub project: &'a Project,
    pub sources: &'a Sources,
    pub evaluation: &'a Evaluation,
}

impl OfferFitter<'_> {
    /// `is_in_pin` says whether the source's pin has the offer's commit.
    pub fn fit(&self, offer: &mut Offer, is_in_pin: impl FnOnce(&Offer) -> bool) -> Result<()> {
        let Some(change) = offer.change.take() else {
            return Ok(());
        };
        match offer.record.upstream.to.clone() {
            Some(layer) => self.keep_to_paths(offer, &change, &layer),
            None => {
                let change = self.keep_to_archive(offer, change)?;
                self.carry_to_twins(offer, &change, is_in_pin)
            }
        }
    }

    /// A release often leaves out some of its repository's files, such as the tests.
    fn keep_to_archive(&self, offer: &mut Offer, change: Delta) -> Result<Delta> {
        let Evaluation { pins, stack, .. } = self.evaluation;
        let lacks =
            |path: &TreePath| stack.pin.get(path).is_none() && stack.tree.get(path).is_none();
        if pins.source.repository.is_none() || !change.paths().any(lacks) {
            return Ok(change);
        }
        let Ok(in_history) = self.sources.in_history(pins) else {
            return Ok(change);
        };
        let tagged = self.sources.tree(&in_history.source)?;
        let is_left_out = |path: &TreePath| lacks(path) && tagged.get(path).is_some();
        let left_out: Vec<&TreePath> = change.paths().filter(|it| is_left_out(it)).collect();
        if left_out.is_empty() {
            return Ok(change);
        }

        let code = left_out
            .iter()
            .filter(|it| test_paths::is_code(it))
            .collect::<Vec<_>>();
        if !code.is_empty() {
            let code = listing(code);
            offer.record.review = Some(format!(
                "The archive lacks {code}, so it is not the whole commit."
            ));
        }
        let (label, left_out) = (&offer.label, listing(left_out));
        let message = format!("the archive lacks {left_out}, so that part of {label} is left out");
        let help = "to have such files too, pin the repository itself with `git`";
        self.context.warn(Diagnostic::finding(message).help(help));
        let change = change.filtered(|path| !is_left_out(path));
        offer.patch = unified::write(&change)?.into();
        Ok(change)
    }

    /// A commit of a layer's fork brings only what a bump of the layer would.
    fn keep_to_paths(&self, offer: &mut Offer, change: &Delta, name: &str) -> Result<()> {
        let Some(step) = self.evaluation.stack.layer_step(name) else {
            return Ok(());
        };
        let filter = &step.layer.filter;
        let outside: Vec<&TreePath> = change.paths().filter(|it| !filter.matches(it)).collect();
        if outside.is_empty() {
            return Ok(());
        }

        let (label, outside) = (&offer.label, listing(outside));
        let message =
            format!("the `paths` of layer {name} leave out what {label} does to {outside}");
        let help = "to have those files too, add them to `paths` in the manifest, and pick again";
        self.context.warn(Diagnostic::finding(message).help(help));
        offer.patch = unified::write(&change.filtered(|path| filter.matches(path)))?.into();
        Ok(())
    }

    /// What a commit does to a file that a layer has ported, it is to do to the port too.
    fn carry_to_twins(
        &self,
        offer: &mut Offer,
        change: &Delta,
        is_in_pin: impl FnOnce(&Offer) -> bool,
    ) -> Result<()> {
        let stack = &self.evaluation.stack;
        let edits = change
            .iter()
            .filter(|it| it.before.is_some() && it.after.is_some());
        let mut all_twins = BTreeMap::new();
        let mut owner = None;
        for step in &stack.layers {
            let ported_from = &self.project.layer(&step.layer.name)?.ported_from;
            let mut found = twins::of(ported_from, [&step.layer.base, &stack.pin], &stack.tree)?;
            found.retain(|origin, _| edits.clone().any(|edit| edit.path == *origin));
            owner = owner.or((!found.is_empty()).then_some(&step.layer.name));
            all_twins.extend(found);
        }
        let (Some(layer), Some(commit)) = (owner, offer.commit.clone()) else {
            return Ok(());
        };

        let to_twin = |edit: &Change| {
            let path = all_twins.get(&edit.path)?.clone();
            Some(Change {
                path,
                ..edit.clone()
            })
        };
        let mut changes: Vec<Change> = edits.filter_map(to_twin).collect();
        if is_in_pin(offer) {
            // The fix is only the port, and that is the fork's to take.
            offer.label = format!("the port of {}", offer.label);
            offer.commit = None;
            offer.record.origin = offer.record.origin.take().map(|it| format!("port of {it}"));
            offer.record.upstream = Upstream {
                to: Some(layer.clone()),
                ..Upstream::with_status(Status::Candidate)
            };
        } else {
            changes.extend(change.iter().cloned());
            offer.record.upstream.to = Some(SOURCE.to_owned());
        }

        offer.record.ports.0.push(commit.to_string());
        offer.patch = unified::write(&changes.into_iter().collect())?.into();
        if let PickedFrom::Commits { twins, .. } = &mut offer.from {
            *twins = all_twins;
        }
        Ok(())
    }
}
