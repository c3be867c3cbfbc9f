//! Finds the fixes that a merge brings a second time, since a squash or a pick had brought them before.
//!
//! The twin that came then has a later number. Two branches may also give one title to different fixes, so
//! only the history tells: the later twin began as a version of the earlier one.

use bytes::Bytes;
use itertools::Itertools;

use crate::diagnostic::{Diagnostic, Result};
use crate::engine::Workspace;
use crate::engine::host_repository::HostRepository;
use crate::engine::sides::Branch;
use crate::limits;
use crate::model::fix::Fix;
use crate::project::{Changes, Files};

/// The keys of a record that a new number may change.
const NUMBERED_KEYS: [&str; 3] = ["patch:", "needs:", "after:"];

/// A fix at one commit, without its number.
#[derive(PartialEq)]
struct FixContent {
    record: String,
    patches: Vec<Bytes>,
}

/// Removes each such fix under its first number. One that has changed there since is refused.
pub(super) fn without_twins(
    workspace: &Workspace,
    files: &Files,
    sides: &[Branch],
) -> Result<Changes> {
    let mut changes = Changes::default();
    for (one, other) in sides.iter().cartesian_product(sides) {
        let only_in = |side: &Branch, fix: &Fix| {
            !side.committed.exists(&fix.document.file) && files.exists(&fix.document.file)
        };
        for fix in one.project.fixes.iter().filter(|fix| only_in(other, fix)) {
            let mut later = other.project.fixes.iter().filter(|it| it.id > fix.id);
            let Some(twin) = later.find(|it| it.slug == fix.slug && only_in(one, it)) else {
                continue;
            };
            let Some(first) = versions(workspace, other, twin)?.pop() else {
                continue;
            };

            let own = versions(workspace, one, fix)?;
            if own.first() == Some(&first) || own.first() == Some(&content(&other.committed, twin)?)
            {
                changes.remove(&fix.document.file);
                let kept = twin.patch_files();
                for file in fix.patch_files().iter().filter(|it| !kept.contains(it)) {
                    changes.remove(file);
                }
            } else if own.contains(&first) {
                let message = format!("{fix} came here before as {twin}, and has changed since");
                return Err(Diagnostic::finding(message).in_file(&fix.document.file).help(
                    "delete the record and the patch of one of the two, run `fixstack render`, and \
                     amend the other with what it lacks",
                ));
            }
        }
    }
    Ok(changes)
}

/// What the fix has been on its branch, newest first.
fn versions(workspace: &Workspace, side: &Branch, fix: &Fix) -> Result<Vec<FixContent>> {
    let Some(host) = HostRepository::of(workspace.root()) else {
        return Ok(Vec::new());
    };
    let sources = &workspace.evaluator()?.sources;
    let mut files = fix.patch_files();
    files.push(fix.document.file.clone());

    let mut versions = Vec::new();
    for commit in host.changing(&side.commit, &files)? {
        versions.push(content(&host.files_at(sources, &commit)?, fix)?);
    }
    // A draft has no patch to be known by.
    versions.retain(|version| !version.patches.is_empty());
    Ok(versions)
}

fn content(files: &Files, fix: &Fix) -> Result<FixContent> {
    let text = files.text(&fix.document.file)?.unwrap_or_default();
    let is_numbered = |line: &str| NUMBERED_KEYS.iter().any(|key| line.starts_with(key));
    let mut patches = Vec::new();
    for file in fix.patch_files() {
        let patch = files.read(&file, limits::PATCH_BYTES)?.map(|it| it.bytes);
        patches.extend(patch.filter(|bytes| !bytes.is_empty()));
    }
    Ok(FixContent {
        record: text.lines().filter(|line| !is_numbered(line)).join("\n"),
        patches,
    })
}
