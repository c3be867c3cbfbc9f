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

/// The branch that a commit came from is looked for among so many of those that have its record.
const MOST_BRANCHES: usize = 8;

pub(super) struct TwinSearch<'a> {
    pub host: &'a HostRepository,
    pub sources: &'a Sources,
}

impl TwinSearch<'_> {
    /// The base of two new fixes with one slug, if they are one fix. It has the number that is to go.
    pub fn base_of(&self, ours: &FixVersion, theirs: &FixVersion) -> Result<Option<FixVersion>> {
        if self.is_superseded(theirs, ours)? {
            return Ok(FixVersion::with_slug(&theirs.commit, &theirs.files, theirs));
        }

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
        let mut versions = self.versions(&leaving.commit, leaving)?;
        if let Some(index) = versions.iter().position(|it| is_among(it, &kept)) {
            return Ok(Some(versions.remove(index)));
        }
        let is_like_first =
            |it: &FixVersion| kept.last().is_some_and(|first| make_one_change(it, first));
        if leaving.name.file != staying.name.file && versions.iter().any(is_like_first) {
            return Err(differ(leaving, staying));
        }
        Ok(None)
    }

    /// Whether the incoming version's branch went on to one that is here already. A rebase or a pick
    /// brings a fix's first version after its last one was squashed.
    fn is_superseded(&self, incoming: &FixVersion, own: &FixVersion) -> Result<bool> {
        let kept = self.versions(&own.commit, own)?;
        let mut tips = self.host.tips_with(&incoming.name.file)?;
        tips.retain(|tip| ![&own.commit, &incoming.commit].contains(&tip));
        for tip in tips.iter().take(MOST_BRANCHES) {
            let all = self.versions(tip, incoming)?;
            let now = all.iter().position(|it| it.commit == incoming.commit);
            if all[..now.unwrap_or(0)].iter().any(|it| is_among(it, &kept)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// What the fix has been up to this commit, newest first.
    fn versions(&self, tip: &CommitId, fix: &FixVersion) -> Result<Vec<FixVersion>> {
        let files = fix.record.patch.files();
        let mut patterns = files.iter().map(|it| globset::escape(it)).collect_vec();
        let slug = globset::escape(&fix.name.slug);
        patterns.push(format!("{FIXES}/*-{slug}.y*ml"));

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

fn is_among(version: &FixVersion, all: &[FixVersion]) -> bool {
    all.iter()
        .any(|it| prose(it) == prose(version) && make_one_change(it, version))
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
