//! What the disk has of each fix after git's merge: which of it is git's doing, and which a person's.

use std::collections::HashSet;

use bstr::ByteSlice;
use bytes::Bytes;
use itertools::Itertools;
use serde_yaml::Value;

use super::fix_version::{FixVersion, changed_lines};
use super::merged_commits::{FixVersions, MergedCommits};
use super::records;
use crate::diagnostic::Result;
use crate::engine::records::record_files::Records;
use crate::limits;
use crate::model::record::Record;
use crate::model::yaml::Document;
use crate::project::Files;
use crate::text::Alignment;
use crate::text::merge::{self, KeptSides, Merged};

pub(super) struct Leftovers<'a> {
    merge: &'a MergedCommits,
    disk: Records,
    /// The changes that git may have given to the wrong record.
    homeless: Vec<[Value; 2]>,
}

impl<'a> Leftovers<'a> {
    pub fn new(merge: &'a MergedCommits, disk: Files) -> Result<Self> {
        Ok(Self {
            merge,
            disk: Records::of(disk)?,
            homeless: merge.homeless_changes(),
        })
    }

    pub fn bytes(&self, file: &str) -> Option<Bytes> {
        bytes_in(&self.disk.files, file)
    }

    pub fn has_markers(&self, file: &str) -> bool {
        merge::opens_a_conflict(&self.bytes(file).unwrap_or_default())
    }

    /// Without a conflict, git may still have written a key twice.
    pub fn is_torn_record(&self, file: &str) -> bool {
        let document = Document::new(file, &self.bytes(file).unwrap_or_default());
        self.has_markers(file) || document.is_ok_and(|it| it.parse::<Value>().is_err())
    }

    /// Whether nothing has changed the fix since the merge was committed, or it is still there twice.
    pub fn is_as_merged(&self, fix: &FixVersions) -> bool {
        let Some(committed) = &self.merge.committed else {
            return true;
        };
        let mut files = fix.all().flat_map(FixVersion::own_files);
        files.all(|file| bytes_in(committed, &file) == self.bytes(&file))
            || self.records(fix.all()).len() > 1
    }

    /// The names under which these versions' records are there.
    pub fn records<'v>(&self, versions: impl IntoIterator<Item = &'v FixVersion>) -> Vec<&'v str> {
        let names = versions.into_iter().map(|it| it.name.file.as_str());
        let present = names.unique().filter(|it| self.disk.files.exists(it));
        present.collect()
    }

    /// One side's record as this file has it, with what git and a person have added, but for what git
    /// has added by mistake. The versions are the base's, and those of the two sides.
    pub fn record_of(
        &self,
        side: &FixVersion,
        file: &str,
        versions: [&FixVersion; 3],
    ) -> Result<Document> {
        let bytes = self.bytes(file).unwrap_or_default();
        let mut found = Document::new(file, &bytes)?;
        if self.is_torn_record(file) {
            let kept = if self.merge.is_ours(side) {
                KeptSides::First
            } else {
                KeptSides::Second
            };
            let own_side = merge::without_markers(&bytes, kept);
            let own_side = Document::new(file, &own_side)?;
            let is_this_fix = Record::read(&own_side)
                .is_ok_and(|record| versions.iter().any(|it| it.record.title == record.title));
            if is_this_fix {
                found = own_side;
            } else if !self.has_unknown_line(file) {
                return Ok(side.document.clone());
            }
        }

        found.parse::<Value>()?;
        let own = [&versions[1].document, &versions[2].document, &side.document];
        for change in &self.homeless {
            found = records::without_change_of(&found, &own, change)?;
        }
        Ok(found)
    }

    /// Whether a diff has a line that no commit has given it, or lacks a change that all its versions have.
    pub fn is_edited_diff(&self, file: &str, versions: [&FixVersion; 3]) -> bool {
        let Some(found) = self.bytes(file) else {
            return false;
        };
        let text_of = |it: &FixVersion| it.diff().map(|it| it.1.bytes).unwrap_or_default();
        let [base, first, second] = versions.map(text_of);
        let is_in = |text: &Bytes, line: &[u8]| text.lines().contains(&line);
        let is_taken_out =
            |line| is_in(&first, line) && is_in(&second, line) && !is_in(&found, line);
        self.has_unknown_line(file) || changed_lines(&base).into_iter().any(is_taken_out)
    }

    /// Whether a file has a line that no record and no patch of the merge's commits has.
    pub fn has_unknown_line(&self, file: &str) -> bool {
        let mut texts = Vec::new();
        for fix in self.merge.fixes.iter().flat_map(FixVersions::all) {
            texts.extend(
                fix.own_files()
                    .iter()
                    .filter_map(|it| Some(fix.content(it)?.bytes)),
            );
        }
        let known: HashSet<&[u8]> = texts.iter().flat_map(|it| it.lines()).collect();
        let found = merge::without_markers(&self.bytes(file).unwrap_or_default(), KeptSides::Both);
        found.lines().any(|line| !known.contains(line))
    }

    /// Whether the fix's diff is there, without markers, and without another fix's changes.
    pub fn is_sound_diff(&self, file: &str, versions: [&FixVersion; 3]) -> bool {
        let Some(found) = self.bytes(file) else {
            return false;
        };
        let own = versions.iter().filter_map(|it| it.content(file));
        let own = own.map(|it| it.bytes).collect_vec();
        if own.contains(&found) {
            return true;
        }

        let name = &versions[0].name.file;
        let is_another = |it: &&FixVersions| it.all().all(|it| it.name.file != *name);
        let others = self.merge.fixes.iter().filter(is_another);
        let is_blend = others.flat_map(diff_changes).any(|[old, new]| {
            own.iter().any(|own| {
                let blend = Merged::new(&old, own, &new, Alignment::Histogram);
                blend.into_clean_text().is_ok_and(|text| text == found)
            })
        });
        !is_blend && !self.has_markers(file)
    }

    /// Whether the file is there, and no record but those of these versions has it as its patch.
    pub fn is_left_of(&self, file: &str, versions: &[&FixVersion]) -> bool {
        let records = self.disk.all.iter();
        let mut others = records.filter(|it| versions.iter().all(|own| own.name.file != it.file));
        self.disk.files.exists(file)
            && !others.any(|it| {
                let record = self.disk.document(it).and_then(|it| Record::read(&it));
                record.is_ok_and(|record| record.patch.files().iter().any(|it| it == file))
            })
    }
}

fn bytes_in(files: &Files, file: &str) -> Option<Bytes> {
    Some(files.read(file, limits::PATCH_BYTES).ok()??.bytes)
}

/// The old and the new text of the diff, wherever a side has changed it.
fn diff_changes(fix: &FixVersions) -> Vec<[Bytes; 2]> {
    let sides = fix.ours.iter().chain(&fix.theirs);
    let pairs = fix.base.iter().cartesian_product(sides);
    let pairs = pairs.filter_map(|(base, side)| Some([base.diff()?.1.bytes, side.diff()?.1.bytes]));
    pairs.filter(|[old, new]| old != new).collect()
}
