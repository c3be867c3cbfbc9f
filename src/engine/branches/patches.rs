//! Mends what git has made of the patches, where no person's lines are in conflict.

use std::collections::HashMap;

use bstr::ByteSlice;
use itertools::Itertools;

use crate::diagnostic::Result;
use crate::engine::Workspace;
use crate::engine::sides::{self, Branch};
use crate::limits;
use crate::model::in_place::RETIRED;
use crate::project::{Changes, Files};
use crate::text::Alignment;
use crate::text::merge::Merged;
use crate::text::{lines, merge};
use crate::tree::{Entry, FileContent};

pub(super) fn as_they_were_meant(
    workspace: &Workspace,
    files: &Files,
    sides: &[Branch],
) -> Result<Changes> {
    let fixes = sides.iter().flat_map(|side| &side.project.fixes);
    let mut changes = Changes::default();
    let mut in_conflict = Vec::new();
    for file in fixes.flat_map(|fix| fix.patch_files()).unique() {
        match files.read(&file, limits::PATCH_BYTES)? {
            Some(FileContent { mode, bytes }) if merge::new_conflict(&bytes, b"").is_some() => {
                in_conflict.push((file, mode));
            }
            Some(_) => {}
            None => changes.extend(moved_back(files, sides, &file)?),
        }
    }
    if in_conflict.is_empty() {
        return Ok(changes);
    }

    let versions = sides::merged_versions(workspace)?;
    for (file, mode) in in_conflict {
        let mut texts = Vec::new();
        for version in &versions {
            let content = version.read(&file, limits::PATCH_BYTES)?;
            texts.extend(content.map(|it| PlacelessPatch::of(&it.bytes)));
        }
        if let [base, ours, theirs] = &texts[..]
            && let Some(text) = merged(base, ours, theirs)
        {
            changes.set(file, Some(Entry::new(mode, text)));
        }
    }
    Ok(changes)
}

/// If one branch has retired all of a folder's patches, git takes that for a rename of the folder, and
/// moves the other's new patch along.
fn moved_back(files: &Files, sides: &[Branch], file: &str) -> Result<Changes> {
    let mut changes = Changes::default();
    let moved = format!("{RETIRED}/{}", file.rsplit('/').next().unwrap_or(file));
    if sides.iter().all(|side| !side.committed.exists(&moved))
        && let Some(content) = files.read(&moved, limits::PATCH_BYTES)?
    {
        changes.remove(moved);
        changes.set(file, Some(content.entry()));
    }
    Ok(changes)
}

/// A patch without its `index` lines, and without the places at which its hunks start. Any change of a
/// fix or of its file changes those, and they say nothing of the fix.
struct PlacelessPatch {
    text: Vec<u8>,
    /// Each hunk's header as it was, by the line that stands for it in `text`.
    headers: HashMap<Vec<u8>, Vec<u8>>,
}

impl PlacelessPatch {
    fn of(patch: &[u8]) -> Self {
        let mut text = Vec::new();
        let mut headers = HashMap::new();
        let all = lines::split(patch);
        for (index, line) in all.iter().enumerate() {
            if let Some(ranges) = line.strip_prefix(b"@@ ") {
                let ranges = ranges.fields_with(|c| c == ' ').take(2);
                let lengths = ranges.map(|it| it.split_once_str(",").map_or(&b"1"[..], |it| it.1));
                let change = all[index..]
                    .iter()
                    .find(|line| is_change(line))
                    .copied()
                    .unwrap_or(b"\n");

                let mut name = [b"@@ ", &bstr::join(" ", lengths)[..], change].concat();
                while headers.contains_key(&name) {
                    name.insert(0, b'@');
                }
                text.extend(&name);
                headers.insert(name, line.to_vec());
            } else if !is_index(line) {
                text.extend(*line);
            }
        }
        Self { text, headers }
    }
}

fn is_index(line: &[u8]) -> bool {
    line.starts_with(b"index ") && line.contains_str("..")
}

fn merged(
    base: &PlacelessPatch,
    ours: &PlacelessPatch,
    theirs: &PlacelessPatch,
) -> Option<Vec<u8>> {
    let merged = Merged::new(&base.text, &ours.text, &theirs.text, Alignment::Histogram);
    let text = merged.into_clean_text().ok()?;

    // The places of a side that has all the hunks agree with each other.
    let sides = if text == theirs.text {
        [theirs, ours]
    } else {
        [ours, theirs]
    };
    let mut patch = Vec::new();
    for line in lines::split(&text) {
        let header = sides.iter().find_map(|side| side.headers.get(line));
        patch.extend(header.map_or(line, Vec::as_slice));
    }
    Some(patch)
}

/// The lines that a patch adds or removes, which a move of the fix leaves as they are.
pub(super) fn changed_lines(patch: &[u8]) -> Vec<&[u8]> {
    patch.lines().filter(|line| is_change(line)).collect()
}

fn is_change(line: &[u8]) -> bool {
    line.starts_with(b"+") || line.starts_with(b"-")
}
