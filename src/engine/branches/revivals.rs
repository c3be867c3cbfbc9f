//! Brings back the fixes that one branch's bump has retired, on grounds that do not hold after the merge.

use itertools::Itertools;

use crate::diagnostic::{Diagnostic, Result};
use crate::engine::Workspace;
use crate::engine::sides::Branch;
use crate::evaluate::features_including;
use crate::history::marks;
use crate::model::fix::Fix;
use crate::model::record::Record;
use crate::project::{Changes, Files};
use crate::stack::step::is_missing_from;

/// Those that another side has amended.
pub(super) fn amended(workspace: &Workspace, files: &Files, sides: &[Branch]) -> Result<Changes> {
    let mut changes = Changes::default();
    for (one, other) in sides.iter().cartesian_product(sides) {
        for retired in other.project.fixes.iter().filter(|fix| fix.is_retired()) {
            let Some(fix) = same_on(one, retired).filter(|fix| !fix.is_retired()) else {
                continue;
            };
            let as_retired = other.project.revived(retired);
            if as_retired.is_none_or(|it| marks::version_of(&it) == marks::version_of(fix)) {
                continue;
            }
            for file in [&retired.document.file, &fix.document.file]
                .into_iter()
                .dedup()
            {
                changes.extend(judged_again(workspace, files, file, fix)?);
            }
        }
    }
    Ok(changes)
}

/// Those that were absorbed at other pins than the ones that stay, which are those of `staying`.
pub(super) fn absorbed_elsewhere(
    workspace: &Workspace,
    files: &Files,
    staying: &Branch,
    others: &[&Branch],
) -> Result<Changes> {
    let mut changes = Changes::default();
    for other in others.iter().filter(|it| it.pins != staying.pins) {
        let fixes = other.project.fixes.iter();
        for retired in fixes.filter(|fix| fix.record.absorbed_at().is_some()) {
            let own = same_on(staying, retired);
            let is_needed = match (own, other.project.revived(retired)) {
                (Some(own), _) => !own.is_retired(),
                (None, Some(revived)) => {
                    let preferred = &workspace.context.features;
                    let features = features_including(&other.project, preferred, retired)?;
                    let evaluator = workspace.evaluator()?;
                    let stack = evaluator.stack(&staying.project, &staying.pins, &features)?;
                    is_missing_from(&revived, &stack.tree)
                }
                (None, None) => false,
            };
            let versions = own.into_iter().chain([&**retired]).filter(|_| is_needed);
            for file in versions.map(|it| &it.document.file).dedup() {
                changes.extend(judged_again(workspace, files, file, retired)?);
            }
        }
    }
    Ok(changes)
}

/// Either side may have given a fix another number.
fn same_on<'s>(side: &'s Branch, fix: &Fix) -> Option<&'s Fix> {
    let same = side.project.fixes.iter().filter(|it| it.slug == fix.slug);
    same.exactly_one().ok().map(|it| &**it)
}

/// A fix that a person has retired stays so.
fn judged_again(workspace: &Workspace, files: &Files, file: &str, fix: &Fix) -> Result<Changes> {
    let mut changes = Changes::default();
    if let Ok(Some(mut merged)) = files.yaml(file)
        && let Ok(record) = Record::read(&merged)
    {
        if record.absorbed_at().is_some() {
            merged.remove("retired")?;
            changes.save(&merged);
        } else if record.retired.is_some() {
            let message = format!("one branch has retired {fix}, and another has more in it");
            let help = "if that is still wanted, `fixstack restore` the fix and amend it";
            let warning = Diagnostic::finding(message).in_file(file);
            workspace.context.warn(warning.help(help));
        }
    }
    Ok(changes)
}
