//! Looks for drift between two sets of pins, and names the commit behind each finding.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::file_history::FileHistories;
use crate::diagnostic::Result;
use crate::drift::DeclarationReader;
use crate::drift::{Finding, Passage, Present, Suspect, Watch, twins};
use crate::evaluate::Evaluator;
use crate::model::features::Features;
use crate::model::pins::Pins;
use crate::model::{CommitId, Location};
use crate::patch::unified;
use crate::project::Project;
use crate::stack::Stack;
use crate::stack::layer::{ForkLayer, LayerStep};
use crate::stack::merge::Merger;
use crate::text::encoding;
use crate::text::merge::Side;
use crate::tree::{Tree, TreePath, is_inside};

/// The way of a project from its old pins to new ones. The two may be the same.
pub struct DriftSearch<'a> {
    pub evaluator: &'a Evaluator,
    pub project: &'a Project,
    pub old: &'a Pins,
    pub new: &'a Pins,
}

/// The stack for one combination of features.
pub struct Stage {
    pub features: Features,
    pub old: Stack,
    /// The stack on the new pins, if it has been carried there.
    pub new: Option<Stack>,
}

/// The commits of one repository after `base`, up to `tip`.
struct CommitSpan<'a> {
    location: &'a Location,
    base: CommitId,
    tip: CommitId,
}

impl DriftSearch<'_> {
    /// The open findings that a bump would leave, with the lines as they are before it.
    pub fn ahead(&self) -> Result<Vec<Finding>> {
        self.project.open_drift(self.run(&self.stages()?)?)
    }

    /// The same as `run`, and also from the pins of merged branches, for the fixes that each has.
    pub fn with_branches<'b>(
        &self,
        mut stages: Vec<Stage>,
        branches: impl Iterator<Item = (&'b Project, &'b Pins)>,
    ) -> Result<Vec<Finding>> {
        let mut found = self.run(&stages)?;
        for (branch, pins) in branches {
            for stage in &mut stages {
                stage.old = self.evaluator.stack(branch, pins, &stage.features)?;
            }
            let from_branch = DriftSearch {
                project: &self
                    .project
                    .with(&self.project.storing_drift(self.new, found))?,
                old: pins,
                ..*self
            };
            found = from_branch.run(&stages)?;
        }
        Ok(found)
    }

    /// The stored findings, with the lines that they have on the old pins.
    pub fn recheck(&self) -> Result<Vec<Finding>> {
        let reader = DeclarationReader::default();
        let stages = self.stages()?;
        let stacks = stages.iter().map(|stage| &stage.old);
        let presents = stacks.map(|it| Present::new(it, &it.tree, &reader));

        let mut findings = self.project.stored_drift()?;
        locate(&presents.collect::<Vec<_>>(), &mut findings)?;
        Ok(findings)
    }

    /// The stack of each combination of features, on the old pins.
    pub fn stages(&self) -> Result<Vec<Stage>> {
        let mut stages = Vec::new();
        for features in self.project.combinations() {
            let old = self.evaluator.stack(self.project, self.old, &features)?;
            let new = (self.old == self.new).then(|| old.clone());
            stages.push(Stage { features, old, new });
        }
        Ok(stages)
    }

    /// What is new on the way, and what earlier bumps have left. It has closed findings too, but
    /// for earlier ones that are mended and no longer on the way.
    pub fn run(&self, stages: &[Stage]) -> Result<Vec<Finding>> {
        let reader = DeclarationReader::default();
        let mut presents = Vec::new();
        let mut found = Vec::new();
        for stage in stages {
            let present = match &stage.new {
                Some(stack) => Present::new(stack, &stack.tree, &reader),
                None => Present::new(&stage.old, &self.preview(stage)?, &reader),
            };
            found.extend(self.in_layers(stage, &present, &reader)?);
            found.extend(self.in_fixes(stage, &present, &reader)?);
            presents.push(present);
        }

        let mut findings = Vec::new();
        merge_into(&mut findings, found);
        let on_the_way = findings.len();
        merge_into(&mut findings, self.project.stored_drift()?);
        locate(&presents, &mut findings)?;
        let earlier = findings.split_off(on_the_way).into_iter();
        let located = findings
            .into_iter()
            .chain(earlier.filter(|it| !it.lines.is_empty()));
        // Two findings may have turned out to be at one line.
        let mut findings = Vec::new();
        merge_into(&mut findings, located.collect());

        findings.sort_by_key(|it| match it.watch {
            // These keep the order of their commits.
            Watch::Port { .. } => (it.kind, None),
            _ => (
                it.kind,
                Some((it.path.clone(), it.lines.first().map(|own| own.line))),
            ),
        });
        Ok(findings)
    }

    /// The tree that a bump would give, with upstream's side of each conflict.
    fn preview(&self, stage: &Stage) -> Result<Tree> {
        let merger = Merger::default();
        let old = &stage.old;
        let mut tree = self.evaluator.sources.tree(&self.new.source)?;
        let mut was = &old.pin;
        if self.moved_layers().next().is_some() {
            for layer in self.layers(stage)? {
                let merged = layer.merge_files(&merger, &tree, |_| true)?;
                tree.apply(&merged.taking(Side::Upstream));
            }
            was = &old.base;
        }
        let merged = merger.merge(&was.diff(&old.tree), was, &tree)?;
        Ok(tree.with(&merged.taking(Side::Upstream)))
    }

    fn layers(&self, stage: &Stage) -> Result<Vec<Arc<ForkLayer>>> {
        (self.evaluator).layers(self.project, self.new, &stage.features)
    }

    /// The name of each layer whose fork moves, and its commits on the way.
    fn moved_layers(&self) -> impl Iterator<Item = (&str, CommitSpan<'_>)> {
        self.new.layers.iter().filter_map(|new| {
            let old = self.old.layer(&new.name)?;
            let span = CommitSpan {
                location: &new.git,
                base: old.commit.clone(),
                tip: new.commit.clone(),
            };
            (old.commit != new.commit).then_some((new.name.as_str(), span))
        })
    }

    fn source_since(&self, base: Option<CommitId>) -> Option<CommitSpan<'_>> {
        Some(CommitSpan {
            location: self.new.source.history()?,
            base: base?,
            tip: self.evaluator.sources.pinned_commit(self.new)?,
        })
    }

    /// A fork was written for its base, however many bumps ago that was.
    fn in_layers(
        &self,
        stage: &Stage,
        present: &Present<'_>,
        reader: &DeclarationReader,
    ) -> Result<Vec<Finding>> {
        let pin = self.evaluator.sources.tree(&self.new.source)?;
        let stack = stage.new.as_ref().unwrap_or(&stage.old);
        let pins = if stage.new.is_some() {
            self.new
        } else {
            self.old
        };

        let mut found = Vec::new();
        for LayerStep { layer, .. } in &stack.layers {
            let alone = [layer.with_head(layer.head.clone()).into()];
            let passage = Passage {
                written: &Stack::new(layer.base.clone(), &alone, &[], stack.order.clone())?,
                files: layer.delta.paths().cloned().collect(),
                is_under_fixes: false,
                from: &layer.base,
                to: &pin,
            };
            let span = self.source_since(pins.layer(&layer.name).map(|it| it.base.clone()));
            found.extend(self.with_commits(passage.suspects(present)?, span.as_ref(), reader)?);
            if let Some(span) = &span
                && !self.project.layer(&layer.name)?.ported_from.is_empty()
            {
                found.extend(self.unported(layer, &pin, &stack.tree, span)?);
            }
        }
        Ok(found)
    }

    /// Fixes and resolutions were right on the old pins.
    fn in_fixes(
        &self,
        stage: &Stage,
        present: &Present<'_>,
        reader: &DeclarationReader,
    ) -> Result<Vec<Finding>> {
        let old = &stage.old;
        let resolved = old.layers.iter().flat_map(|step| step.resolved.keys());
        let mut found = Vec::new();
        if self.old.source != self.new.source {
            let passage = Passage {
                written: old,
                files: resolved.cloned().chain(old.fixed_paths()).collect(),
                is_under_fixes: false,
                from: &old.pin,
                to: &self.evaluator.sources.tree(&self.new.source)?,
            };
            let span = self.source_since(self.evaluator.sources.pinned_commit(self.old));
            found.extend(self.with_commits(passage.suspects(present)?, span.as_ref(), reader)?);
        }

        for (name, span) in self.moved_layers() {
            let layers = self.layers(stage)?;
            let new = layers.iter().find(|layer| layer.name == name);
            let Some((step, new)) = old.layer_step(name).zip(new) else {
                continue;
            };
            let passage = Passage {
                written: old,
                files: old.fixed_paths(),
                is_under_fixes: true,
                from: &step.layer.base.with(&step.layer.delta),
                to: &new.base.with(&new.delta),
            };
            found.extend(self.with_commits(passage.suspects(present)?, Some(&span), reader)?);
        }
        Ok(found)
    }

    fn histories<'p>(
        &self,
        span: &CommitSpan<'_>,
        paths: impl IntoIterator<Item = &'p TreePath>,
    ) -> Result<FileHistories> {
        let view = self.evaluator.sources.view(self.new).at(span.location);
        let paths: BTreeSet<&TreePath> = paths.into_iter().collect();
        if paths.is_empty() || span.base == span.tip {
            return Ok(FileHistories::default());
        }
        FileHistories::read(&view, &span.tip, Some(&span.base), paths)
    }

    /// An archive or a folder has no commits to name.
    fn with_commits(
        &self,
        suspects: Vec<Suspect>,
        span: Option<&CommitSpan<'_>>,
        reader: &DeclarationReader,
    ) -> Result<Vec<Finding>> {
        let leads = suspects.iter().flat_map(|suspect| &suspect.leads);
        let histories = match span {
            Some(span) => self.histories(span, leads.map(|lead| &lead.path))?,
            None => FileHistories::default(),
        };

        let with_commit = |Suspect { mut finding, leads }| {
            for lead in &leads {
                if let Some(commits) = histories.by_path.get(&lead.path)
                    && let Some(commit) = lead.culprit(commits, reader)?
                {
                    finding.subject = Some(self.evaluator.sources.commit(commit)?.subject);
                    finding.commit = Some(commit.clone());
                    break;
                }
            }
            Ok(finding)
        };
        suspects.into_par_iter().map(with_commit).collect()
    }

    /// Upstream's commits to the files that a layer's were ported from, oldest first.
    fn unported(
        &self,
        layer: &ForkLayer,
        pin: &Tree,
        ours: &Tree,
        span: &CommitSpan<'_>,
    ) -> Result<Vec<Finding>> {
        let ported_from = &self.project.layer(&layer.name)?.ported_from;
        let twins = twins::of(ported_from, [&layer.base, pin], ours)?;
        for (own, origin) in ported_from {
            if !twins
                .values()
                .any(|twin| is_inside(twin, own.trim_end_matches('/')))
            {
                let key = format!(
                    "layers.{}.ported-from",
                    self.project.layer_index(&layer.name)?
                );
                let message = format!("no file in `{own}` has a twin in upstream's `{origin}`");
                let help =
                    "give the layer's folder first, and then the one that it was ported from";
                return Err(self.project.document.invalid(&key, message).help(help));
            }
        }

        // The history of a renamed file is read under its last name.
        let is_superseded = |origin: &TreePath| {
            let mut others = twins.iter().filter(|(_, twin)| **twin == twins[origin]);
            pin.get(origin).is_none() && others.any(|(other, _)| pin.get(other).is_some())
        };
        let origins = twins.keys().filter(|origin| !is_superseded(origin));

        let mut found = Vec::new();
        for (origin, commits) in &self.histories(span, origins)?.by_path {
            for commit in commits
                .iter()
                .filter(|it| it.change.before != it.change.after)
            {
                let mut finding = twins::unported(&layer.name, commit, &twins[origin], ours)?;
                finding.subject = Some(self.evaluator.sources.commit(&commit.commit)?.subject);
                found.push(finding);
            }
        }
        let in_order = self.evaluator.sources.range(&span.base, &span.tip)?;
        found.sort_by_key(|it| {
            (in_order.iter()).position(|other| it.commit.as_ref() == Some(&other.id))
        });
        Ok(found)
    }

    /// What the commit of an unported finding did to upstream's file.
    pub fn hunks(&self, finding: &Finding) -> Result<Option<String>> {
        let (Watch::Port { .. }, Some(id)) = (&finding.watch, &finding.commit) else {
            return Ok(None);
        };
        let sources = &self.evaluator.sources;
        let change = sources.view(self.new).change_of(&sources.commit(id)?)?;
        let diff = unified::write(&change.filtered(|path| *path == finding.upstream_path))?;
        Ok(Some(encoding::lossy(&diff).into_owned()))
    }
}

/// Adds findings, each to any that is about the same.
pub fn merge_into(findings: &mut Vec<Finding>, more: Vec<Finding>) {
    for finding in more {
        if !findings.iter_mut().any(|known| known.absorb(&finding)) {
            findings.push(finding);
        }
    }
}

fn locate(presents: &[Present<'_>], findings: &mut [Finding]) -> Result<()> {
    for finding in findings.iter_mut() {
        if !matches!(finding.watch, Watch::Port { .. }) {
            finding.lines.clear();
        }
    }
    presents.iter().try_for_each(|it| it.locate(findings))
}
