//! Stores as plain diffs those locked results that today's rules would not give.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;

use super::old_rules::LockedStack;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::features::{self, Features};
use crate::model::fix::{self, Fix};
use crate::model::yaml::Document;
use crate::model::{FixId, resolution};
use crate::patch::unified;
use crate::project::{Changes, FIXES, Project};
use crate::stack::layer::LayerStep;
use crate::stack::merge::{MergeRules, Merger};
use crate::stack::refit::{Wanted, refit};
use crate::stack::step::Step;
use crate::tree::{Delta, Tree, TreePath};

const WHOLE_DIFF_NOTE: &[u8] = b"The diff below is all that this fix does.\n\n";

/// The changes by which today's rules give the locked stacks, and what a person should look at.
#[derive(Default)]
pub struct KeptResults {
    pub changes: Changes,
    pub warnings: Vec<Diagnostic>,
}

/// What one fix did in one combination of features.
struct OldResult<'a> {
    features: &'a Features,
    onto: Tree,
    delta: &'a Delta,
}

impl KeptResults {
    pub fn of(project: &Project, locked: &[LockedStack]) -> Result<Self> {
        let mut kept = Self::default();
        let mut results: BTreeMap<FixId, Vec<OldResult<'_>>> = BTreeMap::new();
        for LockedStack {
            features, stack, ..
        } in locked
        {
            let mut onto = stack.pin.clone();
            for step in &stack.layers {
                kept.keep_merges(step, &onto)?;
                onto.apply(&step.delta);
            }
            for step in &stack.steps {
                results.entry(step.fix.id).or_default().push(OldResult {
                    features,
                    onto: onto.clone(),
                    delta: &step.delta,
                });
                onto.apply(&step.delta);
            }
        }

        for (id, results) in results {
            kept.keep_results(project, project.fix(id)?, &results)?;
        }
        Ok(kept)
    }

    /// Writes a resolution for each file of a layer that git's rules merge otherwise, or not at all.
    fn keep_merges(&mut self, step: &LayerStep, onto: &Tree) -> Result<()> {
        let layer = &step.layer;
        let today = LayerStep::new(layer, onto, &Merger::default())?;
        if today.conflicts.is_empty() && today.delta == step.delta {
            return Ok(());
        }

        let unresolved = |path: &&TreePath| !step.resolved.contains_key(*path);
        for path in layer.delta.paths().filter(unresolved) {
            let merge =
                |rules| layer.merge_files(&Merger::with_rules(rules), onto, |it| it == path);
            let [then, now] = [merge(MergeRules::Format1)?, merge(MergeRules::Git)?];
            if now.conflicts.is_empty() && now.delta == then.delta {
                continue;
            }

            let file = resolution::file(&layer.name, path);
            let text = resolution::write(&layer.name, path, &then.delta)?;
            self.changes.write(&file, text);
            let message = format!(
                "layer {} keeps its locked {path} as a resolution, which needs a review",
                layer.name
            );
            let warning = Diagnostic::finding(message)
                .in_file(file)
                .note("today's rules do not merge the file that way");
            self.warnings.push(warning.help(
                "to resolve the file yourself, delete the resolution and run `fixstack bump`",
            ));
        }
        Ok(())
    }

    fn keep_results(
        &mut self,
        project: &Project,
        fix: &Arc<Fix>,
        results: &[OldResult<'_>],
    ) -> Result<()> {
        let Some(lost) = results.iter().find(|result| !result.is_given_by(fix)) else {
            return Ok(());
        };
        let reason = lost.objection(fix);

        let as_diff = lost.as_diff(project, fix)?;
        let rewritten = project.with(&as_diff)?.fix(fix.id)?.clone();
        let count_given = |fix| results.iter().filter(|it| it.is_given_by(fix)).count();
        let kept = if count_given(&rewritten) == results.len() || count_given(fix) == 0 {
            self.changes.extend(as_diff);
            &rewritten
        } else {
            fix
        };

        // No one diff fits where other features have changed the same lines.
        let mut document = kept.document.clone();
        let mut when = kept.record.when.0.clone();
        for result in results.iter().filter(|result| !result.is_given_by(kept)) {
            let terms = self.add_twin(project, fix, result)?;
            when.push(terms.iter().map(|term| negation(term)).join("|"));
            document.set("when", when.clone())?;
        }
        self.ask_for_review(document, &fix.to_string(), &reason)
    }

    /// Adds a record that stands in for the fix in one combination, and returns its `when`.
    fn add_twin(
        &mut self,
        project: &Project,
        fix: &Arc<Fix>,
        result: &OldResult<'_>,
    ) -> Result<Vec<String>> {
        let project = project.with(&self.changes)?;
        let combinations = project.combinations();
        let term = |name: &String| {
            let sign = if result.features.contains(name) {
                ""
            } else {
                "!"
            };
            format!("{sign}{name}")
        };
        let when: Vec<String> = combinations.iter().flatten().unique().map(term).collect();

        // New conditions would otherwise imply new combinations.
        let mut manifest = project.document.clone();
        let lists = combinations
            .iter()
            .map(|it| Vec::from_iter(it.iter().cloned()));
        if project.manifest.features.is_empty() {
            manifest.set("features", lists.collect::<Vec<_>>())?;
            self.changes.save(&manifest);
        }

        let id = project.next_id();
        let stem = fix::stem(id, &fix.slug);
        let patch = project.spare_patch_file(&stem);
        self.changes.write(&patch, unified::write(result.delta)?);

        let mut document = fix.document.clone();
        document.file = format!("{FIXES}/{stem}.yaml");
        document.remove("strip")?;
        document.remove("directory")?;
        document.set("patch", patch)?;
        document.set("when", when.clone())?;
        document.set("after", fix.id)?;

        let label = features::label(result.features);
        let subject = format!("fix {id}, which is {fix} for features `{label}`,");
        self.ask_for_review(document, &subject, &result.objection(fix))?;
        Ok(when)
    }

    fn ask_for_review(
        &mut self,
        mut document: Document,
        subject: &str,
        reason: &str,
    ) -> Result<()> {
        let review = format!("A diff keeps the result of a lock of format 1, although {reason}.");
        document.set("review", review)?;
        self.changes.save(&document);

        let message = format!("{subject} keeps its locked result as a diff, which needs a review");
        let warning = Diagnostic::finding(message).in_file(&document.file);
        self.warnings.push(
            warning
                .note(reason)
                .help("look at it with `fixstack show`, and then take `review` out of the record"),
        );
        Ok(())
    }
}

impl OldResult<'_> {
    fn is_given_by(&self, fix: &Arc<Fix>) -> bool {
        let step = Step::new(fix, &self.onto);
        step.is_ok_and(|step| step.problems.is_empty() && step.delta == *self.delta)
    }

    /// The files in which today's rules refuse the fix, or give something else.
    fn lost_files(&self, fix: &Arc<Fix>) -> BTreeSet<TreePath> {
        let Ok(step) = Step::new(fix, &self.onto) else {
            return BTreeSet::new();
        };
        if !step.problems.is_empty() {
            return step.problems.into_iter().map(|it| it.path).collect();
        }
        let difference = self
            .onto
            .with(&step.delta)
            .diff(&self.onto.with(self.delta));
        difference.paths().cloned().collect()
    }

    /// What today's rules have against the result, as a clause.
    fn objection(&self, fix: &Arc<Fix>) -> String {
        let refusal = match Step::new(fix, &self.onto) {
            Ok(step) => step.problems.into_iter().next().map(|it| it.diagnostic),
            Err(error) => Some(error),
        };
        match refusal {
            Some(refusal) => {
                let about_fix = format!("{fix}: ");
                let message = refusal.message.trim_start_matches(&about_fix);
                format!("today's rules refuse it: {message}")
            }
            None => format!(
                "today's rules give another {}",
                listing(self.lost_files(fix))
            ),
        }
    }

    /// The changes that make the fix give this result. Its edits of other files stay.
    fn as_diff(&self, project: &Project, fix: &Arc<Fix>) -> Result<Changes> {
        let wanted = Wanted {
            onto: &self.onto,
            delta: self.delta,
            needs_exact_lines: false,
            renames: &BTreeMap::new(),
            elsewhere: &[],
            as_diff: &self.lost_files(fix),
            spare_file: project.spare_patch_file(&fix.stem()),
        };

        // A notice of diff's at the end of a header would have the new diff refused too.
        let mut noted = Fix::clone(fix);
        if Step::new(fix, &self.onto).is_err() {
            noted = fix.with_diffs(|patch| {
                patch.header = [&patch.header[..], WHOLE_DIFF_NOTE].concat().into();
            });
        }

        let mut changes = Changes::default();
        for file in refit(&Arc::new(noted), &wanted)?.files {
            changes.set(file.path, file.entry);
        }
        Ok(changes)
    }
}

fn negation(term: &str) -> String {
    match term.strip_prefix('!') {
        Some(name) => name.to_owned(),
        None => format!("!{term}"),
    }
}
