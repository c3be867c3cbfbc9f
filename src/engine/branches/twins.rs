//! Finds the version from which two copies of a fix descend, where a squash or a pick has brought one.
//!
//! Git knows nothing of that descent. Two branches may also give one title to different fixes, so only
//! their histories tell: one copy has been what the other was.

use bstr::ByteSlice;
use itertools::Itertools;

use super::fix_version::{FixVersion, changed_lines, without_places};
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::host_repository::HostRepository;
use crate::model::CommitId;
use crate::model::record::PatchSpec;
use crate::project::FIXES;
use crate::source::Sources;
use crate::text::lines;

/// The keys of a record that a new number may change.
const NUMBERED_KEYS: [&str; 3] = ["patch:", "needs:", "after:"];

pub(super) struct TwinSearch<'a> {
    pub host: &'a HostRepository,
    pub sources: &'a Sources,
}

impl TwinSearch<'_> {
    /// The base of two new fixes with one slug, if they are one fix. It has the number that is to go.
    pub fn base_of(&self, ours: &FixVersion, theirs: &FixVersion) -> Result<Option<FixVersion>> {
        let mut pair = [ours, theirs];
        pair.sort_by_key(|it| it.name.id);
        if self
            .host
            .first_on_main(&pair.map(|it| it.name.file.as_str()))?
            == Some(0)
        {
            pair.reverse();
        }
        let [leaving, staying] = pair;
        let kept = self.versions(&staying.commit, staying)?;
        let has_been_kept = |version: &FixVersion| {
            let is_same =
                |it: &FixVersion| prose(it) == prose(version) && make_one_change(it, version);
            kept.iter().any(is_same)
        };

        // A rebase brings a fix's first version after its last one was squashed.
        if let Some(tip) = self.host.tip_being_rebased()? {
            let all = self.versions(&tip, leaving)?;
            let now = all.iter().position(|it| make_one_change(it, leaving));
            if all[..now.unwrap_or(0)].iter().any(has_been_kept) {
                return Ok(FixVersion::with_slug(
                    &leaving.commit,
                    &leaving.files,
                    leaving,
                ));
            }
        }

        let mut versions = self.versions(&leaving.commit, leaving)?;
        if let Some(index) = versions.iter().position(has_been_kept) {
            return Ok(Some(versions.remove(index)));
        }
        let is_like_first =
            |it: &FixVersion| kept.last().is_some_and(|first| make_one_change(it, first));
        if leaving.name.file != staying.name.file && versions.iter().any(is_like_first) {
            return Err(differ(leaving, staying));
        }
        Ok(None)
    }

    /// What the fix has been up to this commit, newest first.
    fn versions(&self, tip: &CommitId, fix: &FixVersion) -> Result<Vec<FixVersion>> {
        let mut patterns = fix.record.patch.files();
        patterns.push(format!("{FIXES}/*-{}.yaml", fix.name.slug));

        let mut versions = Vec::new();
        for commit in self.host.changing(tip, &patterns)? {
            let files = self.host.files_at(self.sources, &commit)?.into();
            versions.extend(FixVersion::with_slug(&commit, &files, fix));
        }
        Ok(versions)
    }
}

pub(super) fn differ(leaving: &FixVersion, staying: &FixVersion) -> Diagnostic {
    let message = format!("{leaving} came here before as {staying}, and the two differ");
    Diagnostic::finding(message).in_file(&leaving.name.file).help(
        "delete one's record, and its patch unless they share it; run `fixstack render`, and amend \
         the other with what it lacks. If they are two fixes, rename one's record",
    )
}

/// The record without its numbers.
fn prose(fix: &FixVersion) -> String {
    let is_numbered = |line: &str| NUMBERED_KEYS.iter().any(|key| line.starts_with(key));
    let lines = fix.document.text.lines();
    lines.filter(|line| !is_numbered(line)).join("\n")
}

/// Whether both make the same change at one place, although a merge may have changed lines close by.
fn make_one_change(one: &FixVersion, other: &FixVersion) -> bool {
    let Some(((_, one), (_, other))) = one.diff().zip(other.diff()) else {
        let has_edits = matches!(&one.record.patch, PatchSpec::Edits(edits) if !edits.is_empty());
        return has_edits && one.change() == other.change();
    };
    let is_telling = |line: &&[u8]| line.starts_with(b" ") && lines::has_word(line);
    let mut context = one.bytes.lines().filter(is_telling);
    without_places(&one.bytes) == without_places(&other.bytes)
        || (changed_lines(&one.bytes) == changed_lines(&other.bytes)
            && context.any(|line| other.bytes.lines().contains(&line)))
}
