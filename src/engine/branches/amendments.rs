//! Keeps a branch's amendment of a fix that another branch has retired or removed meanwhile.

use crate::diagnostic::{Diagnostic, Result};
use crate::engine::sides::Branch;
use crate::history::marks;
use crate::model::fix::Fix;
use crate::model::record::Record;
use crate::project::{Changes, Files};

/// Brings back each fix that one side's bump has absorbed without another side's amendment, so that it is
/// judged again. A patch that git has kept without its record is refused.
pub(super) fn kept(files: &Files, sides: &[Branch]) -> Result<Changes> {
    let fixes = sides.iter().flat_map(|side| &side.project.fixes);
    let mut changes = Changes::default();
    for fix in fixes.filter(|fix| !fix.is_retired()) {
        if !files.exists(&fix.document.file) {
            refuse_orphan(files, fix, sides)?;
            continue;
        }

        let is_absorbed_otherwise = |side: &Branch| {
            let own = side.project.fix(fix.id).ok();
            let own = own.filter(|own| own.slug == fix.slug && own.record.absorbed_at().is_some());
            let own = own.and_then(|own| side.project.revived(own));
            own.is_some_and(|own| marks::version_of(&own) != marks::version_of(fix))
        };
        if sides.iter().any(is_absorbed_otherwise)
            && let Ok(Some(mut merged)) = files.yaml(&fix.document.file)
            && Record::read(&merged).is_ok_and(|record| record.absorbed_at().is_some())
        {
            merged.remove("retired")?;
            changes.save(&merged);
        }
    }
    Ok(changes)
}

/// Git keeps a file that one side has deleted only if the other has changed it.
fn refuse_orphan(files: &Files, fix: &Fix, sides: &[Branch]) -> Result<()> {
    let is_used = |file: &String| {
        let mut all = sides.iter().flat_map(|side| &side.project.fixes);
        all.any(|it| it.patch_files().contains(file) && files.exists(&it.document.file))
    };
    let was_deleted = |file: &String| sides.iter().any(|side| !side.committed.exists(file));
    let mut patches = fix.patch_files().into_iter();
    match patches.find(|file| files.exists(file) && was_deleted(file) && !is_used(file)) {
        Some(file) => {
            let message =
                format!("one branch has removed {fix}, and another has changed its patch");
            Err(Diagnostic::finding(message).in_file(file).help(
                "move this file out of the project, and run `fixstack render`; then make the change \
                 again, if it is still wanted",
            ))
        }
        None => Ok(()),
    }
}
