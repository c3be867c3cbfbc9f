//! Finds the fixes that a merge brings a second time, since a squash or a pick had brought them before.

use itertools::Itertools;

use crate::engine::sides::Branch;
use crate::history::marks;
use crate::model::fix::Fix;
use crate::project::{Changes, Files};

/// Removes each such fix under its first number. The later one is that which a merge has given it.
pub(super) fn without_twins(files: &Files, sides: &[Branch]) -> Changes {
    let is_there = |fix: &Fix| files.exists(&fix.document.file);
    let has_slug_once = |side: &Branch, fix: &Fix| {
        let same = side.project.fixes.iter().filter(|it| it.slug == fix.slug);
        same.count() == 1
    };

    let mut changes = Changes::default();
    for (one, other) in sides.iter().cartesian_product(sides) {
        for fix in one.project.fixes.iter().filter(|fix| !fix.is_draft()) {
            let mut later = other.project.fixes.iter().filter(|it| it.id > fix.id);
            if let Some(twin) = later.find(|it| it.slug == fix.slug)
                && (has_slug_once(one, fix) && has_slug_once(other, fix))
                && (is_there(fix) && is_there(twin))
                && is_same_fix(fix, twin)
            {
                changes.remove(&fix.document.file);
                let kept = twin.patch_files();
                for file in fix.patch_files().iter().filter(|it| !kept.contains(it)) {
                    changes.remove(file);
                }
            }
        }
    }
    changes
}

/// Whether the one that goes says nothing that the other does not.
fn is_same_fix(fix: &Fix, twin: &Fix) -> bool {
    let said = |fix: &Fix| {
        let is_numbered = |line: &&str| {
            ["patch:", "needs:", "after:"]
                .iter()
                .any(|key| line.starts_with(key))
        };
        let lines = fix.document.text.lines();
        lines.filter(|line| !is_numbered(line)).join("\n")
    };
    marks::version_of(fix) == marks::version_of(twin) && said(fix) == said(twin)
}
