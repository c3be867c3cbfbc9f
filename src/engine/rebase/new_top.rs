//! Carries fixes to a wider or narrower `subdir` of the same source. Every file is the same then,
//! and has another path. A merge would take one `Makefile` for another.

use std::borrow::Cow;

use crate::diagnostic::{Diagnostic, Result};
use crate::model::lock::Pins;
use crate::project::Project;
use crate::stack::Stack;
use crate::stack::carry::Decisions;
use crate::stack::step::Step;
use crate::tree::{Change, Delta, TreePath};

/// The user's decisions, and for each other fix its old change at the new paths.
pub(super) fn decisions<'a>(
    decided: &'a Decisions,
    old_stack: &Stack,
    project: &Project,
    [old, new]: [&Pins; 2],
) -> Result<Cow<'a, Decisions>> {
    let [from, to] = [old, new].map(|pins| pins.source.shape.prefix());
    let is_nested = from != to && (from.starts_with(&to) || to.starts_with(&from));
    if !is_nested || old.source.pin != new.source.pin {
        return Ok(Cow::Borrowed(decided));
    }

    let mut decisions = decided.clone();
    for step in old_stack.steps.iter().filter(|step| !step.delta.is_empty()) {
        let fix = project.fix(step.fix.id);
        if fix.is_ok_and(|fix| fix.patch_digest == step.fix.patch_digest) {
            let moved = moved(step, &from, &to)?;
            decisions.fixes.entry(step.fix.id).or_insert(moved);
        }
    }
    Ok(Cow::Owned(decisions))
}

fn moved(step: &Step, from: &str, to: &str) -> Result<Delta> {
    let mut changes = Vec::new();
    for change in &step.delta {
        let in_source = format!("{from}{}", change.path);
        let Some(path) = in_source.strip_prefix(to) else {
            let fix = &step.fix;
            let message = format!("{fix} changes {in_source}, which is outside the new `subdir`");
            return Err(Diagnostic::finding(message)
                .in_file(&fix.document.file)
                .help(
                    "put the old `subdir` back, and first retire the fix or take that change out",
                ));
        };
        changes.push(Change {
            path: TreePath::new(path)?,
            ..change.clone()
        });
    }
    Ok(changes.into_iter().collect())
}
