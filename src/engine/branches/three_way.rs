//! Merges each fix anew where git has not made one fix of it.
//!
//! Git knows files. It leaves half of a fix that one side has removed, and both copies of one that has two
//! numbers. It takes a new record for the heir of a removed one, since records look alike, and gives
//! it the other side's changes to that. A person may have been at the files since, and loses nothing.

use itertools::Itertools;

use super::fix_version::FixVersion;
use super::leftovers::Leftovers;
use super::merged_commits::{FixVersions, MergedCommits};
use super::{patches, records, twins};
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::Workspace;
use crate::model::in_place::RETIRED;
use crate::model::record::Record;
use crate::model::yaml::Document;
use crate::patch::unified::Patch;
use crate::project::{Changes, Files};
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
        disk: Leftovers::new(&merge, Files::new(workspace.root()))?,
        is_settled,
    };

    for fix in merge.fixes.iter().filter(|it| merger.disk.is_as_merged(it)) {
        changes.extend(match (&fix.base, &fix.ours, &fix.theirs) {
            (Some(base), Some(ours), Some(theirs))
                if ours.is_same_as(base) && theirs.is_same_as(base) =>
            {
                continue;
            }
            (Some(base), Some(ours), Some(theirs)) => merger.on_both_sides([base, ours, theirs])?,
            (Some(base), Some(kept), None) | (Some(base), None, Some(kept)) => {
                merger.removed_on_one_side(base, kept)?
            }
            (None, Some(new), None) | (None, None, Some(new)) => merger.on_both_sides([new; 3])?,
            (None, Some(ours), Some(theirs))
                if ours.record.title != theirs.record.title
                    && merger.disk.has_markers(&ours.name.file) =>
            {
                return Err(namesakes(ours));
            }
            (Some(base), None, None) => {
                merger.warn_of_fold(base);
                continue;
            }
            _ => continue,
        });
    }
    Ok(changes)
}

fn namesakes(fix: &FixVersion) -> Diagnostic {
    let error = Diagnostic::invalid("two branches have each added a fix under this name");
    error.in_file(&fix.name.file).help(
        "give up the merge, and rename one's record and patch on its branch; if they are one fix, \
         resolve the conflict markers",
    )
}

struct FixMerger<'a> {
    workspace: &'a Workspace,
    merge: &'a MergedCommits,
    disk: Leftovers<'a>,
    is_settled: bool,
}

impl FixMerger<'_> {
    /// The versions are the base's, ours and theirs.
    fn on_both_sides(&self, versions: [&FixVersion; 3]) -> Result<Changes> {
        let mut changes = Changes::default();
        let present = self.disk.records(versions);
        let Some(some_file) = present.first() else {
            return Ok(changes);
        };
        let versions = self.with_namer_first(versions)?;
        let [base, first, second] = versions;
        let record_of = |side: &FixVersion| {
            let own_file = present.iter().find(|it| **it == side.name.file);
            self.disk
                .record_of(side, own_file.unwrap_or(some_file), versions)
        };

        let mut document = record_of(first)?;
        if present.len() > 1 || self.disk.is_torn_record(some_file) {
            document = match records::merged(&base.document, &document, &record_of(second)?) {
                Err(_) if present.len() > 1 => return Err(twins::differ(second, first)),
                merged => merged?,
            };
            document.file.clone_from(&first.name.file);
            present.iter().for_each(|file| changes.remove(*file));
            changes.save(&document);
        } else if document.text
            != Document::new(some_file, &self.disk.bytes(some_file).unwrap_or_default())?.text
        {
            changes.save(&document);
        }

        let Ok(record) = Record::read(&document) else {
            return Ok(changes);
        };
        match record.patch.diff_file() {
            Some(file) => changes.extend(self.diff(&file, &record, versions)?),
            None => self.refuse_unnamed_amendment(&record, versions)?,
        }
        Ok(changes)
    }

    /// One side may have amended a diff that the other has taken out of the record.
    fn refuse_unnamed_amendment(&self, record: &Record, versions: [&FixVersion; 3]) -> Result<()> {
        let [base, sides @ ..] = versions;
        for side in sides.iter().filter(|it| it.change() != base.change()) {
            if let Some((file, _)) = side.diff()
                && !record.patch.files().contains(&file)
                && self.disk.is_left_of(&file, &versions)
            {
                let message =
                    format!("one branch has amended {side}, and the other has given up this patch");
                return Err(Diagnostic::finding(message).in_file(file).help(
                    "move this file out of the project, and run `fixstack render`; then make the \
                     change again, if it is still wanted",
                ));
            }
        }
        Ok(())
    }

    /// One side may have folded a fix into another, and so kept the code that the other side has taken out.
    fn warn_of_fold(&self, base: &FixVersion) {
        let has_taken_it = |fix: &&FixVersions| {
            let sides = || fix.ours.iter().chain(&fix.theirs);
            fix.base.as_ref().is_some_and(|it| !it.has_lines_of(base))
                && sides().filter(|it| it.has_lines_of(base)).count() == 1
        };
        let heir = self.merge.fixes.iter().find(has_taken_it);
        if let Some(heir) = heir
            .and_then(|it| it.ours.as_ref())
            .filter(|_| !self.is_settled)
        {
            let message =
                format!("one branch has taken {base} out, and the other has folded it into {heir}");
            let warning = Diagnostic::finding(message).in_file(&heir.name.file);
            let help = "its change is applied; amend that fix if it should not be";
            self.workspace.context.warn(warning.help(help));
        }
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

        // If one side has retired or restored all of a folder's patches, git takes that for a rename of the
        // folder, and moves the other's new patch along.
        let name = file.rsplit('/').next().unwrap_or(file);
        let manifest = versions[1].files.sound_manifest();
        let folders = manifest.iter().flat_map(|it| &it.in_place);
        let moved_along = folders.map(|it| it.file(name));
        let moved_along = moved_along.chain([format!("{RETIRED}/{name}")]);
        let moved_along = moved_along.filter(|it| !self.merge.is_in_any(it));

        let is_stray = |it: &String| it != file && self.disk.is_left_of(it, &versions);
        let strays = known.into_iter().chain(moved_along).filter(is_stray);
        let strays = strays.unique().collect_vec();

        let strip = record.strip.unwrap_or(1);
        let is_changed_twice = versions.iter().map(|it| it.change()).all_unique();
        let is_doubtful = is_changed_twice || self.disk.has_markers(file);
        let bytes = self.disk.bytes(file).filter(|_| is_doubtful);
        let fault = bytes.and_then(|it| Patch::parse(file, &it, strip).err());
        if fault.is_none() && strays.is_empty() && self.disk.is_sound_diff(file, versions) {
            return Ok(changes);
        }

        // The merge is made from the commits, and would not have an edit by hand.
        let mut files = strays.iter().map(String::as_str).chain([file]);
        let merged = if files.any(|it| self.disk.is_edited_diff(it, versions)) {
            None
        } else {
            patches::merged(self.workspace, versions)?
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
        strays.iter().for_each(|file| changes.remove(file));
        Ok(changes)
    }

    /// The fix goes, unless a person has kept it. An amendment or a new test would go with it, so
    /// that is refused.
    fn removed_on_one_side(&self, base: &FixVersion, kept: &FixVersion) -> Result<Changes> {
        let mut changes = Changes::default();
        // A file that is copied whole may be the host's own.
        let mut own_files = kept.own_files();
        own_files.retain(|it| !self.merge.is_in_all(it));
        let mut left = own_files.clone();
        left.retain(|it| self.disk.is_left_of(it, &[base, kept]));

        let has_lost_work = kept.change() != base.change()
            || kept.record.tests.len() > base.record.tests.len()
            || kept.advisory_count() > base.advisory_count()
            || left.iter().any(|it| self.disk.has_unknown_line(it));
        if kept.record.retired.is_some() && base.record.retired.is_none() {
            self.warn_of_fold(base);
        }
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

        let mut is_kept = left == own_files;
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
}
