//! Rewrites records and resolutions, so that applied as written they give what a pass carried.

use std::collections::{BTreeMap, BTreeSet};

use super::new_top;
use super::pass::{Combination, Pass, PinnedProject};
use super::request::Request;
use crate::diagnostic::{Diagnostic, Result};
use crate::evaluate::{Context, Evaluator};
use crate::model::fix::Fix;
use crate::model::upstream::Status;
use crate::model::verdict::Outcome;
use crate::model::yaml::Document;
use crate::model::{FixId, features, resolution};
use crate::patch::unified::{Patch, Strictness};
use crate::project::{Changes, Project};
use crate::stack::Stack;
use crate::stack::carry::CarriedFix;
use crate::stack::refit::{Wanted, refit};
use crate::stack::step::Step;
use crate::tree::{Delta, Tree, TreePath, short};

/// Rewrites each patch that no longer gives its carried change. An absorbed fix is left as it is,
/// unless it is one of the `amended`, whose patch then becomes empty.
pub fn patches(
    context: &Context,
    project: &Project,
    pass: &Pass,
    amended: &BTreeSet<FixId>,
) -> Result<Changes> {
    let mut changes = Changes::default();
    let mut done = BTreeSet::new();

    for Combination { carried, .. } in &pass.combinations {
        let mut tree = carried.base.clone();
        for step in &carried.fixes {
            let has_patch = match step.outcome {
                Outcome::Retired => false,
                Outcome::Absorbed => amended.contains(&step.fix.id),
                _ => true,
            };
            if done.insert(step.fix.id) && has_patch {
                let wanted = Wanted {
                    onto: &tree,
                    delta: &step.merged.delta,
                    renames: &step.merged.renames,
                    as_diff: &BTreeSet::new(),
                    spare_file: project.spare_patch_file(&step.fix.stem()),
                };
                let refit = refit(&step.fix, &wanted)?;
                for file in refit.files {
                    changes.set(file.path, file.entry);
                }
                context.warnings.extend(refit.warnings);
            }
            tree.apply(&step.merged.delta);
        }
    }
    Ok(changes)
}

/// The records of the absorbed fixes, each retired with its evidence.
pub(super) fn retirements(request: &Request, pass: &Pass) -> Result<Vec<Document>> {
    let mut documents = Vec::new();
    let mut done = BTreeSet::new();
    for step in pass
        .combinations
        .iter()
        .flat_map(|each| &each.carried.fixes)
    {
        if done.insert(step.fix.id)
            && step.outcome == Outcome::Absorbed
            && request.amended_id() != Some(step.fix.id)
        {
            documents.push(retired(step, request, pass)?);
        }
    }
    Ok(documents)
}

fn retired(carried: &CarriedFix, request: &Request, pass: &Pass) -> Result<Document> {
    let fix = &carried.fix;
    let by_history = carried.absorbed_by.as_ref().and_then(|commit| {
        let mut histories = pass.histories.iter();
        histories.find(|history| history.commit(commit).is_some())
    });

    let reason = if let Some(id) = request.amended_id() {
        format!("Absorbed by fix {id}, which now has its content.")
    } else if let Some(surgery) = &request.surgery {
        let verdict = if carried.is_given_up {
            "Given up in"
        } else {
            "Left with nothing to change by"
        };
        format!("{verdict} `{}`.", surgery.description())
    } else {
        let history = by_history.or(pass.histories.first());
        let pin = history.map_or(request.new.source.pin.as_str(), |history| {
            history.to.as_str()
        });
        let evidence = carried.reason.as_deref().unwrap_or_default();
        let verdict = if carried.is_given_up {
            "Given up"
        } else {
            "Absorbed"
        };
        format!("{verdict} at {}: {evidence}.", short(pin))
    };

    let mut document = fix.document.clone();
    document.set("retired", reason)?;
    if by_history.is_some() && fix.record.upstream.status == Status::Submitted {
        document.set("upstream.status", "merged")?;
    }
    Ok(document)
}

/// Writes the resolutions that the layers need now, and removes those that they do not.
pub(super) fn resolutions(project: &Project, pass: &Pass) -> Result<Changes> {
    let mut changes = Changes::default();
    let mut needed = BTreeSet::new();
    let mut carried_layers = BTreeSet::new();

    for Combination { carried, .. } in &pass.combinations {
        let mut tree = carried.pin.clone();
        for layer in &carried.layers {
            carried_layers.insert(&layer.name);
            let stored = project.resolutions.get(&layer.name);
            for (path, delta) in &layer.resolutions {
                let file = resolution::file(&layer.name, path);
                if needed.insert(file.clone()) && !is_stored(stored, path, &tree, delta) {
                    changes.write(file, resolution::write(&layer.name, path, delta)?);
                }
            }
            tree.apply(&layer.merged.delta);
        }
    }

    for (layer, stored) in &project.resolutions {
        for file in stored.keys().map(|path| resolution::file(layer, path)) {
            if carried_layers.contains(layer) && !needed.contains(&file) {
                changes.remove(file);
            }
        }
    }
    Ok(changes)
}

/// Whether a layer's stored resolution of this file already makes this change to this tree.
fn is_stored(
    stored: Option<&BTreeMap<TreePath, Patch>>,
    path: &TreePath,
    tree: &Tree,
    delta: &Delta,
) -> bool {
    let Some(patch) = stored.and_then(|stored| stored.get(path)) else {
        return false;
    };
    matches!(patch.apply(tree, Strictness::Strict), Ok(Ok(applied)) if applied.delta == *delta)
}

/// Applies the rewritten project from scratch, which must give the very trees that were carried.
/// Returns one stack for each combination of the pass.
pub fn reapply(
    evaluator: &Evaluator,
    rewritten: PinnedProject<'_>,
    pass: &Pass,
) -> Result<Vec<Stack>> {
    let mut stacks = Vec::new();
    for combination in &pass.combinations {
        let stack = evaluator.stack(rewritten.project, rewritten.pins, &combination.features)?;
        let difference = stack.tree.diff(&combination.carried.tree);
        if !stack.is_sound() || !difference.is_empty() {
            return Err(mismatch(combination, &stack, &difference));
        }
        stacks.push(stack);
    }
    Ok(stacks)
}

fn mismatch(combination: &Combination, stack: &Stack, difference: &Delta) -> Diagnostic {
    let message = format!(
        "with features `{}` the carried records do not give the merged tree",
        features::label(&combination.features)
    );
    Diagnostic::finding(message)
        .notes(
            stack
                .problems()
                .iter()
                .map(|problem| problem.message.clone()),
        )
        .notes(difference.paths().map(|path| format!("{path} differs")))
        .help(
            "one patch file or resolution now needs to differ between its uses: give each record, \
             or each `when`, its own",
        )
}

/// A warning if a retired fix did not apply before and does now: what absorbed it has left the pin.
pub(super) fn needed_again(
    project: &Project,
    fix: &Fix,
    combination: &Combination,
) -> Option<Diagnostic> {
    if !fix.is_retired() {
        return None;
    }
    let revived = new_top::revived(project, fix)?;

    let applies = |tree: &Tree| Step::new(&revived, tree).is_ok_and(|step| !step.delta.is_empty());
    if !applies(&combination.carried.tree) || applies(&combination.old.tree) {
        return None;
    }
    let message = format!("{fix} is retired, but the new pin no longer has its change");
    Some(
        Diagnostic::finding(message)
            .at(fix.document.place("retired"))
            .help("take `retired:` out of its record to apply it again"),
    )
}
