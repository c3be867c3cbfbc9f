//! Resolves a patch in which git's conflicts are all in lines that no person wrote.

use bstr::ByteSlice;
use itertools::Itertools;

use crate::diagnostic::Result;
use crate::engine::sides::Branch;
use crate::limits;
use crate::project::{Changes, Files};
use crate::text::{lines, merge};
use crate::tree::{Entry, FileContent};

/// Two branches that change different hunks of one fix both change its `index` line, and may both move
/// a later hunk. Neither says anything of the change.
pub(super) fn without_generated_conflicts(files: &Files, sides: &[Branch]) -> Result<Changes> {
    let fixes = sides.iter().flat_map(|side| &side.project.fixes);
    let mut changes = Changes::default();
    for file in fixes.flat_map(|fix| fix.patch_files()).unique() {
        if let Some(FileContent { mode, bytes }) = files.read(&file, limits::PATCH_BYTES)?
            && let Some(text) = resolved(&bytes)
        {
            changes.set(file.as_str(), Some(Entry::new(mode, text)));
        }
    }
    Ok(changes)
}

fn resolved(patch: &[u8]) -> Option<Vec<u8>> {
    merge::new_conflict(patch, b"")?;
    let all = lines::split(patch);
    let mut text = Vec::new();
    let mut end = 0;
    for conflict in merge::conflict_spans(patch) {
        let inside = all.get(conflict.start + 1..conflict.end - 1)?;
        let is_marker = |line: &&[u8]| line.starts_with(b"=======") || line.starts_with(b"|||||||");
        let versions = inside.split(is_marker).collect_vec();
        let (ours, theirs) = (versions.first()?, versions.last()?);
        if meaning(ours) != meaning(theirs) {
            return None;
        }

        text.extend(all.get(end..conflict.start)?.concat());
        text.extend(without_index(ours).flatten());
        end = conflict.end;
    }
    text.extend(all[end..].concat());
    Some(text)
}

/// The lines without the places at which their hunks start.
fn meaning(lines: &[&[u8]]) -> Vec<Vec<u8>> {
    let without_starts = |line: &[u8]| match line.strip_prefix(b"@@ ") {
        Some(rest) => {
            let ranges = rest.fields_with(|c| c == ' ').take(2);
            let lengths = ranges.map(|it| it.split_once_str(",").map_or(&b"1"[..], |it| it.1));
            bstr::join(" ", lengths)
        }
        None => line.to_vec(),
    };
    without_index(lines).map(without_starts).collect()
}

fn without_index<'l>(lines: &[&'l [u8]]) -> impl Iterator<Item = &'l [u8]> {
    let lines = lines.iter().copied();
    lines.filter(|line| !line.starts_with(b"index "))
}
