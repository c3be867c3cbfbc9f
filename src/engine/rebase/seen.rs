//! Keeps `upstream.seen` true while a command writes patches.
//!
//! A fix that differs from the commit in which it has landed was either changed in review, or amended
//! here. A bump drops the difference in the first case, so it has to tell the two apart.

use super::in_progress::Rebase;
use crate::diagnostic::Result;
use crate::history::marks::{self, FixMarks};
use crate::model::FixId;
use crate::model::fix::Fix;
use crate::project::{Changes, Project};

/// The changes to the records of `rewritten`, which is the project with its new patches.
pub(super) fn changes(rebase: &Rebase<'_>, rewritten: &Project) -> Result<Changes> {
    let intent = &rebase.state.request.intent;
    let sources = &rebase.workspace.evaluator()?.sources;
    let is_upstreams =
        |fix: &Fix| fix.record.upstream.status.can_land() || FixMarks::of(fix, sources).are_given();
    let is_picked = |id: FixId| intent.picks().iter().any(|picked| picked.id() == id);
    let amended = intent.amended();

    let mut changes = Changes::default();
    for new in rewritten.fixes.iter().filter(|fix| !fix.is_retired()) {
        let seen = new.record.upstream.seen.as_ref();
        // A fix with a new number, or one that comes back, is only in the project of the intent.
        let old = rebase.stored.fix(new.id).ok();
        let old = old.filter(|old| old.slug == new.slug && !old.is_retired());
        let old = old.or(rebase.project.fix(new.id).ok());
        let old = old.filter(|old| old.patch_digest != new.patch_digest && !old.is_draft());

        let version = match old {
            _ if is_picked(new.id) => is_upstreams(new).then(|| marks::version_of(new)),
            Some(old) if amended.contains(&new.id) => {
                (seen.is_none() && is_upstreams(old)).then(|| marks::version_of(old))
            }
            // The fix was only carried, so it is what it was.
            Some(old) if seen.is_some() && !marks::is_amended(old) => Some(marks::version_of(new)),
            _ => None,
        };
        if let Some(version) = version.filter(|version| seen != Some(version)) {
            let mut document = new.document.clone();
            document.set("upstream.seen", version)?;
            changes.save(&document);
        }
    }
    Ok(changes)
}
