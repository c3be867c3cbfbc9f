//! Merges each fix anew where git has not made one fix of it.
//!
//! Git knows files. It leaves half of a fix that one side has removed, and both copies of one that has two
//! numbers. It takes a new record for the heir of a removed one, since records look alike, and gives
//! it the other side's changes to that. A person may have been at the files since, and loses nothing.

use std::collections::HashSet;

use bstr::ByteSlice;
use bytes::Bytes;
use itertools::Itertools;
use serde_yaml::Value;

use super::fix_version::{FixVersion, changed_lines};
use super::merged_commits::{FixVersions, MergedCommits};
use super::{patches, records, twins};
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::Workspace;
use crate::engine::records::record_files::Records;
use crate::limits;
use crate::model::in_place::RETIRED;
use crate::model::record::Record;
use crate::model::yaml::Document;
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
        homeless: merge.homeless_changes(),
        is_settled,
    };

    for fix in merge.fixes.iter().filter(|it| merger.is_as_merged(it)) {
        changes.extend(match (&fix.base, &fix.ours, &fix.theirs) {
            (Some(base), Some(ours), Some(theirs)) => merger.on_both_sides([base, ours, theirs])?,
            (Some(base), Some(kept), None) | (Some(base), None, Some(kept)) => {
                merger.removed_on_one_side(base, kept)?
            }
            (None, Some(new), None) | (None, None, Some(new)) => merger.on_both_sides([new; 3])?,
            (None, Some(ours), Some(theirs)) if merger.are_namesakes(ours, theirs) => {
                let error = Diagnostic::invalid("two branches have each added a fix under this name");
                return Err(error.in_file(&ours.name.file).help(
                    "give up the merge, and rename one's record and patch on its branch; if they are \
                     one fix, resolve the conflict markers",
                ));
            }
            _ => continue,
        });
    }
    Ok(changes)
}

struct FixMerger<'a> {
    workspace: &'a Workspace,
    merge: &'a MergedCommits,
    disk: Records,
    homeless: Vec<[Value; 2]>,
    is_settled: bool,
}

impl FixMerger<'_> {
    /// Whether nothing has changed the fix since the merge was committed, or it is still there twice.
    fn is_as_merged(&self, fix: &FixVersions) -> bool {
        let Some(committed) = &self.merge.committed else {
            return true;
        };
        let mut files = fix.all().flat_map(files_of);
        files.all(|file| bytes_in(committed, &file) == self.on_disk(&file))
            || self.records_on_disk(fix.all()).len() > 1
    }

    fn records_on_disk<'v>(
        &self,
        versions: impl IntoIterator<Item = &'v FixVersion>,
    ) -> Vec<&'v str> {
        let names = versions.into_iter().map(|it| it.name.file.as_str());
        names
            .unique()
            .filter(|it| self.disk.files.exists(it))
            .collect()
    }

    fn are_namesakes(&self, ours: &FixVersion, theirs: &FixVersion) -> bool {
        let is_marked = self
            .on_disk(&ours.name.file)
            .is_some_and(|it| has_markers(&it));
        is_marked && ours.record.title != theirs.record.title
    }

    /// The versions are the base's, ours and theirs.
    fn on_both_sides(&self, versions: [&FixVersion; 3]) -> Result<Changes> {
        let mut changes = Changes::default();
        let present = self.records_on_disk(versions);
        if present.is_empty() {
            return Ok(changes);
        }

        let versions = self.with_namer_first(versions)?;
        let [base, first, second] = versions;
        let own = self.record_of(first, &present, versions)?;
        let other = self.record_of(second, &present, versions)?;
        let is_whole =
            matches!(present[..], [file] if !self.on_disk(file).is_some_and(|it| has_markers(&it)));
        let mut document = own;
        if !is_whole {
            document = match records::merged(&base.document, &document, &other) {
                Err(_) if present.len() > 1 => return Err(twins::differ(second, first)),
                merged => merged?,
            };
            document.file.clone_from(&first.name.file);
        }

        if !is_whole || self.on_disk(present[0]).as_deref() != Some(&document.to_bytes()) {
            present.iter().for_each(|file| changes.remove(*file));
            changes.save(&document);
        }
        if let Ok(record) = Record::read(&document)
            && let Some(file) = record.patch.diff_file()
        {
            changes.extend(self.diff(&file, &record, versions)?);
        }
        Ok(changes)
    }

    /// One side's record as the disk has it, with what git and a person have added, but for what git has
    /// added by mistake.
    fn record_of(
        &self,
        side: &FixVersion,
        present: &[&str],
        versions: [&FixVersion; 3],
    ) -> Result<Document> {
        let file = present
            .iter()
            .find(|it| **it == side.name.file)
            .unwrap_or(&present[0]);
        let bytes = self.on_disk(file).unwrap_or_default();
        let is_ours = self.merge.is_ours(side);
        let mut found = match has_markers(&bytes) {
            true => Document::new(
                file,
                &records::without_markers(&bytes, &[is_ours, !is_ours]),
            )?,
            false => Document::new(file, &bytes)?,
        };

        let is_of_this_fix =
            |record: Record| versions.iter().any(|it| it.record.title == record.title);
        match Record::read(&found) {
            // Loading the project reports what is wrong with it.
            Err(_) if !has_markers(&bytes) => return Ok(found),
            Ok(record) if !has_markers(&bytes) || is_of_this_fix(record.clone()) => {}
            _ => return Ok(side.document.clone()),
        }
        let own = [&versions[1].document, &versions[2].document, &side.document];
        for change in &self.homeless {
            found = records::without_change_of(&found, &own, change)?;
        }
        Ok(found)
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

        // The merge is made from the commits, and would not have an edit by hand.
        let is_edited = strays
            .iter()
            .map(String::as_str)
            .chain([file])
            .any(|it| self.is_edited(it, versions));
        let merged = match is_edited {
            true => None,
            false => patches::merged(self.workspace, versions)?,
        };
        match (merged, fault) {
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

    /// The fix goes, unless a person has kept it. An amendment or a new test would go with it, so that is refused.
    fn removed_on_one_side(&self, base: &FixVersion, kept: &FixVersion) -> Result<Changes> {
        let mut changes = Changes::default();
        let versions = [base, kept];
        // A file that is copied whole may be the host's own.
        let own_files = || files_of(kept).filter(|it| !self.merge.is_in_all(it));
        let is_left = |file: &String| {
            self.disk.files.exists(file) && !self.is_of_another_fix(file, &versions)
        };
        let left = own_files().filter(is_left).collect_vec();
        let has_lost_work = kept.change() != base.change()
            || kept.record.tests.len() > base.record.tests.len()
            || kept.record.advisories.len() > base.record.advisories.len();
        let goes =
            Diagnostic::finding(format!("{kept} goes, since one side of the merge lacks it"));
        let goes = goes
            .in_file(&kept.name.file)
            .help("git has the other side's version of it");
        let Some(first) = left.first() else {
            // Git may have taken its files for another fix's.
            if has_lost_work && !self.is_settled {
                self.workspace.context.warn(goes);
            }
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

        if has_lost_work {
            let message =
                format!("one side of the merge lacks {kept}, and the other has added to it");
            return Err(Diagnostic::finding(message).in_file(first).help(format!(
                "to let it go, move {} out of the project; to keep it, `git add` that branch's \
                 record and patch. Then run `fixstack render`",
                left.join(" and ")
            )));
        }
        self.workspace.context.warn(goes);
        left.into_iter().for_each(|file| changes.remove(file));
        Ok(changes)
    }

    /// Whether a diff has a line that no commit has given it, or lacks one that all its versions have.
    fn is_edited(&self, file: &str, versions: [&FixVersion; 3]) -> bool {
        let Some(found) = self.on_disk(file) else {
            return false;
        };
        let found = records::without_markers(&found, &[true, true]);
        let found: HashSet<&[u8]> = found.lines().collect();
        let text_of = |it: &FixVersion| it.diff().map(|it| it.1.bytes).unwrap_or_default();
        let all = self
            .merge
            .fixes
            .iter()
            .flat_map(FixVersions::all)
            .map(text_of)
            .collect_vec();
        let known: HashSet<&[u8]> = all.iter().flat_map(|it| it.lines()).collect();

        let [base, first, second] = versions.map(text_of);
        let is_in_both =
            |line: &&[u8]| first.lines().contains(line) && second.lines().contains(line);
        let mut common = changed_lines(&base).into_iter().filter(is_in_both);
        !found.is_subset(&known) || common.any(|line| !found.contains(line))
    }

    /// Whether the fix's diff is on disk, without markers, and without another fix's changes.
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

/// The old and the new text of the diff, wherever a side has changed it.
fn text_changes(fix: &FixVersions) -> Vec<[Bytes; 2]> {
    let sides = fix.ours.iter().chain(&fix.theirs);
    let pairs = fix.base.iter().cartesian_product(sides);
    let pairs = pairs.filter_map(|(base, side)| Some([base.diff()?.1.bytes, side.diff()?.1.bytes]));
    pairs.filter(|[old, new]| old != new).collect()
}
