//! Keeps a branch's amendment of a fix that another branch has retired or removed meanwhile.

use itertools::Itertools;

use super::patches::changed_lines;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::Workspace;
use crate::engine::sides::{self, Branch};
use crate::history::marks;
use crate::limits;
use crate::model::fix::Fix;
use crate::model::record::Record;
use crate::project::{Changes, Files};

/// Brings back each fix that one side's bump has absorbed without another side's amendment, so that it is
/// judged again.
pub(super) fn kept(workspace: &Workspace, files: &Files, sides: &[Branch]) -> Result<Changes> {
    let mut changes = Changes::default();
    for (one, other) in sides.iter().cartesian_product(sides) {
        for retired in other.project.fixes.iter().filter(|fix| fix.is_retired()) {
            // Either side may have given it another number.
            let same = one
                .project
                .fixes
                .iter()
                .filter(|it| it.slug == retired.slug);
            let Some(fix) = same.exactly_one().ok().filter(|fix| !fix.is_retired()) else {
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

/// Git keeps a patch that one side has deleted with its record, if the other has changed it. That is refused,
/// unless the fix was only moved.
pub(super) fn without_orphans(
    workspace: &Workspace,
    files: &Files,
    sides: &[Branch],
) -> Result<Changes> {
    let fixes = || sides.iter().flat_map(|side| &side.project.fixes);
    let is_used = |file: &String| {
        fixes().any(|it| it.patch_files().contains(file) && files.exists(&it.document.file))
    };
    let is_orphan = |file: &String| {
        files.exists(file) && sides.iter().any(|it| !it.committed.exists(file)) && !is_used(file)
    };

    let mut changes = Changes::default();
    for fix in fixes().filter(|fix| !files.exists(&fix.document.file)) {
        for file in fix.patch_files().into_iter().filter(is_orphan) {
            let now = files.require(&file, limits::PATCH_BYTES)?.bytes;
            let base = sides::merged_versions(workspace)?.into_iter().next();
            let old = base.and_then(|base| base.require(&file, limits::PATCH_BYTES).ok());
            if old.is_none_or(|old| changed_lines(&old.bytes) != changed_lines(&now)) {
                let message =
                    format!("one branch has removed {fix}, and another has changed its patch");
                return Err(Diagnostic::finding(message).in_file(file).help(
                    "move this file out of the project, and run `fixstack render`; then make the \
                     change again, if it is still wanted",
                ));
            }
            changes.remove(file);
        }
    }
    Ok(changes)
}
