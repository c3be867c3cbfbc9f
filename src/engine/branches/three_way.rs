//! Merges each fix anew where git has not made one fix of it.
//!
//! Git knows files. It leaves half of a fix that one side has removed, and both copies of one that has two
//! numbers. It takes a new record for the heir of a removed one, since records look alike, and gives
//! it the other side's changes to that. What is whole on disk may be a person's resolution, and stays.

use bstr::ByteSlice;
use bytes::Bytes;
use itertools::Itertools;

use super::fix_version::FixVersion;
use super::merged_commits::{FixVersions, MergedCommits};
use super::{patches, records, twins};
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::Workspace;
use crate::engine::records::record_files::Records;
use crate::limits;
use crate::model::in_place::RETIRED;
use crate::model::record::Record;
use crate::patch::unified::Patch;
use crate::project::{Changes, Files};
use crate::text::Alignment;
use crate::text::merge::Merged;
use crate::tree::{Entry, Mode};

/// `is_settled` tells whether the lock and the numbers show nothing to do.
pub(super) fn changes(workspace: &Workspace, is_settled: bool) -> Result<Changes> {
    let mut changes = Changes::default();
    let Some(merge) = MergedCommits::of(workspace, is_settled)? else {
        return Ok(changes);
    };
    let merger = FixMerger {
        workspace,
        merge: &merge,
        disk: Records::of(Files::new(workspace.root()))?,
        is_settled,
    };

    for fix in merge.fixes.iter().filter(|it| merger.is_as_merged(it)) {
        changes.extend(match (&fix.base, &fix.ours, &fix.theirs) {
            (Some(base), Some(ours), Some(theirs)) => merger.on_both_sides([base, ours, theirs])?,
            (Some(base), Some(kept), None) | (Some(base), None, Some(kept)) => {
                merger.removed_on_one_side(base, kept)?
            }
            (None, Some(new), None) | (None, None, Some(new)) => merger.on_both_sides([new; 3])?,
            _ => continue,
        });
    }
    Ok(changes)
}

struct FixMerger<'a> {
    workspace: &'a Workspace,
    merge: &'a MergedCommits,
    disk: Records,
    is_settled: bool,
}

impl FixMerger<'_> {
    /// Whether nothing has changed the fix since the merge was committed.
    fn is_as_merged(&self, fix: &FixVersions) -> bool {
        let Some(committed) = &self.merge.committed else {
            return true;
        };
        let mut files = fix.all().flat_map(files_of);
        files.all(|file| bytes_in(committed, &file) == self.on_disk(&file))
    }

    /// The versions are the base's, ours and theirs.
    fn on_both_sides(&self, versions: [&FixVersion; 3]) -> Result<Changes> {
        let mut changes = Changes::default();
        let names = versions.iter().map(|it| it.name.file.as_str()).unique();
        let present = names.filter(|it| self.disk.files.exists(it)).collect_vec();
        let versions = self.with_namer_first(versions)?;

        let document = match present[..] {
            [] => return Ok(changes),
            [file] if self.is_sound(file, &versions) => self.disk.files.yaml(file)?,
            _ => {
                let [base, first, second] = versions.map(|it| &it.document);
                let merged = match records::merged(base, first, second) {
                    Some(merged) => merged,
                    None if present.len() > 1 => {
                        return Err(twins::differ(versions[2], versions[1]));
                    }
                    // Loading the project reports the markers.
                    None => return Ok(changes),
                };
                present.iter().for_each(|file| changes.remove(*file));
                changes.save(&merged);
                Some(merged)
            }
        };
        if let Some(record) = document.and_then(|it| Record::read(&it).ok())
            && let Some(file) = record.patch.diff_file()
        {
            changes.extend(self.diff(&file, &record, versions)?);
        }
        Ok(changes)
    }

    /// The base, the side whose number the fix is to have, and the other side.
    fn with_namer_first<'v>(&self, versions: [&'v FixVersion; 3]) -> Result<[&'v FixVersion; 3]> {
        let [base, ours, theirs] = versions;
        let [old, own, other] = versions.map(|it| it.name.file.as_str());
        let is_theirs = other != old
            && other != own
            && (own == old || self.merge.host.first_on_main(&[own, other])? == Some(1));
        Ok(if is_theirs {
            [base, theirs, ours]
        } else {
            versions
        })
    }

    /// The changes that leave the fix one diff, in this file.
    fn diff(&self, file: &str, record: &Record, versions: [&FixVersion; 3]) -> Result<Changes> {
        let mut changes = Changes::default();
        let known = versions.iter().filter_map(|it| Some(it.diff()?.0));
        let known = known.collect_vec();
        if !known.iter().any(|it| it == file) {
            return Ok(changes);
        }

        // If one side has retired all of a folder's patches, git takes that for a rename of the folder.
        let moved_along = format!("{RETIRED}/{}", file.rsplit('/').next().unwrap_or(file));
        let is_stray = |it: &String| {
            it != file && self.disk.files.exists(it) && !self.is_of_another_fix(it, &versions)
        };
        let strays = known.into_iter().chain([moved_along]).filter(is_stray);
        let strays = strays.unique().collect_vec();

        let strip = record.strip.unwrap_or(1);
        let is_changed_twice = versions.iter().map(|it| it.change()).all_unique();
        let fault = self.on_disk(file).and_then(|bytes| {
            let is_doubtful = is_changed_twice || has_markers(&bytes);
            is_doubtful.then(|| Patch::parse(file, &bytes, strip).err())?
        });
        if fault.is_none() && strays.is_empty() && self.is_sound(file, &versions) {
            return Ok(changes);
        }

        match (patches::merged(self.workspace, versions)?, fault) {
            (Some(text), _) => changes.set(file, Some(Entry::new(Mode::File, text))),
            (None, Some(fault)) => return Err(fault),
            (None, None) if strays.is_empty() => {}
            (None, None) => {
                let error = Diagnostic::finding("two branches' changes to this patch conflict");
                return Err(error.in_file(file).help(format!(
                    "one has it as {}; keep either under this name, delete the other, and run \
                     `fixstack render`. Then amend the fix",
                    strays[0]
                )));
            }
        }
        strays.into_iter().for_each(|file| changes.remove(file));
        Ok(changes)
    }

    /// The fix goes, unless a person has kept it. An amendment would go with it, so that is refused.
    fn removed_on_one_side(&self, base: &FixVersion, kept: &FixVersion) -> Result<Changes> {
        let mut changes = Changes::default();
        let versions = [base, kept];
        // A file that is copied whole may be the host's own.
        let own_files = || files_of(kept).filter(|it| !self.merge.is_in_all(it));
        let is_left = |file: &String| {
            self.disk.files.exists(file) && !self.is_of_another_fix(file, &versions)
        };
        let left = own_files().filter(is_left).collect_vec();
        let Some(first) = left.first() else {
            return Ok(changes);
        };

        let mut is_kept = own_files().all(|it| left.contains(&it));
        for file in &left {
            is_kept &= self.merge.host.has_staged(file)?;
        }
        if is_kept {
            if !self.is_settled {
                let message = format!("one branch has removed {kept}, and the merge has kept it");
                let warning = Diagnostic::finding(message).in_file(first);
                (self.workspace.context)
                    .warn(warning.help("`fixstack drop` it, unless that was meant"));
            }
            return Ok(changes);
        }

        if kept.change() != base.change() {
            let message =
                format!("one branch has removed {kept}, and another has changed its patch");
            return Err(Diagnostic::finding(message).in_file(first).help(format!(
                "to let it go, move {} out of the project; to keep it, `git add` that branch's \
                 record and patch. Then run `fixstack render`",
                left.join(" and ")
            )));
        }
        let message = format!("{kept} goes, since one branch has removed it");
        let warning = Diagnostic::finding(message).in_file(first);
        (self.workspace.context).warn(warning.help("git has the other branch's version of it"));
        left.into_iter().for_each(|file| changes.remove(file));
        Ok(changes)
    }

    /// Whether a file of this fix is on disk, without markers, and without another fix's changes.
    fn is_sound(&self, file: &str, versions: &[&FixVersion]) -> bool {
        let Some(found) = self.on_disk(file) else {
            return false;
        };
        let own = versions.iter().filter_map(|it| it.content(file));
        let own = own.map(|it| it.bytes).collect_vec();
        if own.contains(&found) {
            return true;
        }

        let is_another =
            |it: &&FixVersions| it.all().all(|it| it.name.file != versions[0].name.file);
        let mut changes_of_others = self
            .merge
            .fixes
            .iter()
            .filter(is_another)
            .flat_map(text_changes);
        let is_blend = changes_of_others.any(|[old, new]| {
            own.iter().any(|own| {
                let blend = Merged::new(&old, own, &new, Alignment::Histogram);
                blend.into_clean_text().is_ok_and(|text| text == found)
            })
        });
        !is_blend && !has_markers(&found)
    }

    /// Whether a record on disk that is no version of this fix has the file as its patch.
    fn is_of_another_fix(&self, file: &str, versions: &[&FixVersion]) -> bool {
        let records = self.disk.all.iter();
        let mut others = records.filter(|it| versions.iter().all(|own| own.name.file != it.file));
        others.any(|it| {
            let record = self.disk.document(it).and_then(|it| Record::read(&it));
            record.is_ok_and(|record| record.patch.files().iter().any(|it| it == file))
        })
    }

    fn on_disk(&self, file: &str) -> Option<Bytes> {
        bytes_in(&self.disk.files, file)
    }
}

/// Git makes its markers longer in a file that it takes for renamed.
fn has_markers(text: &[u8]) -> bool {
    text.lines().any(|line| line.starts_with(b"<<<<<<<"))
}

fn bytes_in(files: &Files, file: &str) -> Option<Bytes> {
    Some(files.read(file, limits::PATCH_BYTES).ok()??.bytes)
}

fn files_of(fix: &FixVersion) -> impl Iterator<Item = String> + use<> {
    [fix.name.file.clone()]
        .into_iter()
        .chain(fix.record.patch.files())
}

/// The old and the new text of the record and of the diff, wherever a side has changed them.
fn text_changes(fix: &FixVersions) -> Vec<[Bytes; 2]> {
    let texts = |version: &FixVersion| {
        let diff = version.diff().map(|(_, content)| content.bytes);
        [version.document.to_bytes().into(), diff.unwrap_or_default()]
    };
    let sides = fix.ours.iter().chain(&fix.theirs);
    let pairs = fix.base.iter().cartesian_product(sides);
    let pairs = pairs.flat_map(|(base, side)| texts(base).into_iter().zip(texts(side)));
    pairs
        .filter(|(old, new)| old != new)
        .map(Into::into)
        .collect()
}
