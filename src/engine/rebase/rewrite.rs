//! Rewrites records and resolutions, so that applied as written they give what a pass carried.

use std::collections::{BTreeMap, BTreeSet};

use super::intent::{RebaseKind, Request};
use super::pass::{Combination, Pass, PinnedProject};
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::in_place;
use crate::evaluate::{Context, Evaluator};
use crate::model::record::ABSORBED;
use crate::model::upstream::Status;
use crate::model::verdict::Outcome;
use crate::model::yaml::Document;
use crate::model::{features, resolution};
use crate::patch::unified::{Patch, Strictness};
use crate::project::{Changes, Project};
use crate::stack::Stack;
use crate::stack::carry::CarriedFix;
use crate::stack::refit::{Wanted, refit};
use crate::tree::{Delta, Tree, TreePath, short};

/// Rewrites each patch that no longer gives its carried change. A fix that has nothing left to
/// change is left as it is, unless it is one that the request amends, whose patch then becomes empty.
pub(super) fn patches(
    context: &Context,
    project: &Project,
    pass: &Pass,
    request: &Request,
) -> Result<Changes> {
    let amended = request.intent.amended();
    let carried = pass.combinations.iter().map(|it| &it.carried);
    let mut walks: Vec<_> = carried
        .map(|carried| (carried.base.clone(), carried.fixes.iter().peekable()))
        .collect();

    let mut changes = Changes::default();
    for fix in &project.fixes {
        // The tree before the fix, and the fix on it, in each combination that has it.
        let mut uses: Vec<(&mut Tree, &CarriedFix)> = Vec::new();
        for (tree, steps) in &mut walks {
            uses.extend(
                steps
                    .next_if(|step| step.fix.id == fix.id)
                    .map(|step| (tree, step)),
            );
        }

        if let Some(((onto, step), others)) = uses.split_first()
            && step.outcome != Outcome::Retired
            && (!step.outcome.is_emptied() || amended.contains(&fix.id))
        {
            let elsewhere = others.iter().map(|(tree, it)| (&**tree, &it.merged.delta));
            let wanted = Wanted {
                onto,
                delta: &step.merged.delta,
                elsewhere: &elsewhere.collect::<Vec<_>>(),
                renames: &step.merged.renames,
                as_diff: &BTreeSet::new(),
                spare_file: project.spare_patch_file(&fix.stem()),
                // An import leaves the files as it finds them.
                needs_exact_lines: in_place::file_of(project, fix).is_some()
                    && request.command() != RebaseKind::Import,
            };
            let refit = refit(fix, &wanted)?;
            for file in refit.files {
                changes.set(file.path, file.entry);
            }
            context.warnings.extend(refit.warnings);
        }
        for (tree, step) in uses {
            tree.apply(&step.merged.delta);
        }
    }
    Ok(changes)
}

/// The records of the fixes that have nothing left to change, each retired with the reason. One that other
/// fixes had absorbed gets a new reason if the user has let its change go.
pub(super) fn retirements(
    request: &Request,
    began: &Project,
    project: &Project,
    pass: &Pass,
) -> Result<Vec<Document>> {
    let amended = request.intent.amended();
    let mut documents = Vec::new();
    let mut done = BTreeSet::new();
    for step in pass
        .combinations
        .iter()
        .flat_map(|each| &each.carried.fixes)
    {
        if !done.insert(step.fix.id) {
            continue;
        }
        if step.outcome.is_emptied() && !amended.contains(&step.fix.id) {
            documents.push(retired(step, request, began, pass)?);
        } else if let Some(revived) = project.held_by_others(&step.fix)
            && pass.lacks(&revived)?
        {
            let mut document = step.fix.document.clone();
            document.set(
                "retired",
                format!("Given up in `{}`.", request.description(began)),
            )?;
            documents.push(document);
        }
    }
    Ok(documents)
}

fn retired(
    carried: &CarriedFix,
    request: &Request,
    began: &Project,
    pass: &Pass,
) -> Result<Document> {
    let fix = &carried.fix;
    let by_history = carried.absorbed_by.as_ref().and_then(|commit| {
        let mut histories = pass.histories.iter();
        histories.find(|history| history.commit(commit).is_some())
    });

    let is_given_up = carried.outcome == Outcome::GivenUp;
    let is_in_fixes = request.captured_id().is_some() || carried.is_in_earlier_fixes;
    let is_held = is_in_fixes && !is_given_up && !pass.lacks(fix)?;
    let reason = if let Some(id) = request.captured_id().filter(|_| is_held) {
        format!("{ABSORBED} by fix {id}, which now has its content.")
    } else if request.command() != RebaseKind::Bump || (carried.is_in_earlier_fixes && !is_held) {
        let verdict = if is_given_up {
            "Given up in"
        } else {
            "Left with nothing to change by"
        };
        format!("{verdict} `{}`.", request.description(began))
    } else if carried.is_in_earlier_fixes {
        format!("{ABSORBED} by the fixes before it, which have its content.")
    } else {
        let history = by_history.or(pass.histories.first());
        let pin = history.map_or(request.new.source.pin.as_str(), |history| {
            history.to.as_str()
        });
        let evidence = carried.reason.as_deref().unwrap_or_default();
        let verdict = if is_given_up { "Given up" } else { ABSORBED };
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
