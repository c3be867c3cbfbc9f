//! Judges a fix at the commit in which it has landed upstream.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use crate::diagnostic::Result;
use crate::model::{CommitId, FixId};
use crate::presence::landed::{FileLanding, LandedFile};
use crate::stack::carry::rebased::RebasedFix;
use crate::stack::merge::Merger;
use crate::text::{diff, lines};
use crate::tree::{Change, Delta, Entry, Tree, TreePath};

pub const AMENDED: &str = "you have amended the fix since";

/// For each fix, the commits that may be it, oldest first.
pub type Landings = BTreeMap<FixId, Vec<Landing>>;

/// A commit that history shows to be a fix. Only its content can confirm that.
#[derive(Clone)]
pub struct Landing {
    pub commit: CommitId,
    /// The index of the first-parent commit that brings it.
    pub index: usize,
    /// How the commit is known to be the fix, in words.
    pub evidence: String,
    /// What in the record speaks against it.
    pub doubt: Option<String>,
    /// Whether the fix was made from this very commit, or from its mail.
    pub is_origin: bool,
    /// What the commit changed.
    pub change: Delta,
    /// What later commits do to all of that, oldest first.
    pub turns: Vec<Turn>,
}

/// A commit that takes a landing back, or brings it again.
#[derive(Clone)]
pub struct Turn {
    /// Its index on the first-parent line.
    pub index: usize,
    pub reverted_by: Option<CommitId>,
    /// A file and a line at which the old code is back, if the content shows that.
    pub place: Option<String>,
}

/// What a landing means for its fix.
pub enum Judgement {
    /// The fix stays whole, for this reason.
    Kept(String),
    /// Upstream has all but this part of the fix's change, which may be empty.
    Landed { rest: Delta, is_reworked: bool },
}

/// A fix on the new tree, with the change that it made on the old one.
pub struct FixOnNewTree<'a> {
    pub was: &'a Tree,
    pub old: &'a Delta,
    pub onto: &'a Tree,
    /// Merges all of it onto the new tree. A fix that has landed whole does not need that.
    pub rebase: &'a dyn Fn() -> Result<RebasedFix>,
}

impl Turn {
    /// Where a commit's content and its message disagree, the content counts.
    pub fn order(&self) -> (usize, bool, bool) {
        (self.index, self.reverted_by.is_none(), self.place.is_some())
    }

    /// Where and by which commit a change is taken back, as the end of a sentence.
    pub fn loss(&self) -> Option<String> {
        let commit = self.reverted_by.as_ref()?.short();
        let place = self.place.as_ref().map(|place| format!(" at {place}"));
        Some(format!(
            "{}, since {commit} took it back",
            place.unwrap_or_default()
        ))
    }
}

impl Landing {
    /// What is known of it at the first-parent commit with this index, if it has happened by then.
    pub fn as_of(&self, index: usize) -> Option<Self> {
        let mut known = (self.index <= index).then(|| self.clone())?;
        known.turns.retain(|turn| turn.index <= index);
        Some(known)
    }

    pub fn judge(&self, fix: &FixOnNewTree<'_>, merger: &Merger) -> Result<Judgement> {
        let kept = |reason: &str| Ok(Judgement::Kept(reason.to_owned()));
        let files = self.files_of(fix, merger)?;
        if files.is_empty() {
            return kept("that commit changes none of the fix's files");
        }
        if let Some(doubt) = &self.doubt {
            return kept(doubt);
        }

        let compare = |file: &LandedFile<'_>| merger.landings.of(file, &merger.analyses);
        let landed: Vec<Arc<FileLanding>> = files.par_iter().map(compare).collect::<Result<_>>()?;
        if !landed.iter().any(|file| file.is_met) {
            return kept("that commit changes none of the fix's lines");
        }
        if let Some(loss) = self.turns.last().and_then(Turn::loss) {
            return kept(&format!("the new pin no longer has that change{loss}"));
        }

        // A fix may have been edited before it had a record, or within a resolution. It began as this
        // very change, and needs no new word to fit other lines.
        let is_reworked = landed.iter().any(|file| file.is_reworked);
        let is_only_adapted = landed.iter().any(|file| file.has_other_base)
            && !landed.iter().any(|file| file.has_own_word);
        if is_reworked && self.is_origin && !is_only_adapted {
            return kept(AMENDED);
        }

        let mut rest = Vec::new();
        for ours in fix.old {
            match files.iter().position(|file| file.ours.path == ours.path) {
                Some(at) => rest.extend(untaken_part(&files[at], &landed[at])?),
                None => rest.push(ours.clone()),
            }
        }
        let rest = rest.into_iter().collect();
        Ok(Judgement::Landed { rest, is_reworked })
    }

    /// Those of the fix's files that the commit changes, under any name that they have had.
    fn files_of<'a>(
        &'a self,
        fix: &FixOnNewTree<'a>,
        merger: &Merger,
    ) -> Result<Vec<LandedFile<'a>>> {
        let mut files = Vec::new();
        for ours in fix.old {
            let edits = |change: &&Change| change.after.is_some() || ours.after.is_none();
            let mut theirs = self.change.get(&ours.path).filter(edits);
            if theirs.is_none() {
                theirs = self.change.get(&fix.path_now(&ours.path, merger)?);
            }
            if theirs.is_none()
                && let Some(other) = self.other_name_of(ours, merger)?
                && fix.was.get(&other).is_none()
                && fix.old.get(&other).is_none()
            {
                theirs = self.change.get(&other);
            }
            files.extend(theirs.map(|theirs| LandedFile { ours, theirs }));
        }
        Ok(files)
    }

    /// The file of the commit that is most like one of the fix's, which it had under another name.
    fn other_name_of(&self, ours: &Change, merger: &Merger) -> Result<Option<TreePath>> {
        let gone = Change {
            path: ours.path.clone(),
            before: ours.after.clone(),
            after: None,
        };
        let results = self.change.iter().map(|theirs| Change {
            before: None,
            ..theirs.clone()
        });
        let delta: Delta = results
            .filter(|it| it.path != ours.path)
            .chain([gone])
            .collect();
        merger.renames.successor(&delta, &ours.path)
    }
}

/// The fix's change to a file, as far as it has not landed. It starts from the rest of that change.
fn untaken_part(file: &LandedFile<'_>, landed: &FileLanding) -> Result<Option<Change>> {
    let (Some(before), Some(after)) = (&file.ours.before, &file.ours.after) else {
        return Ok((!landed.untaken.is_empty()).then(|| file.ours.clone()));
    };
    let has_mode = file
        .theirs
        .after
        .as_ref()
        .is_none_or(|it| it.mode == after.mode);
    if landed.untaken.is_empty() && (has_mode || before.mode == after.mode) {
        return Ok(None);
    }

    let (old_text, new_text) = (before.blob.bytes()?, after.blob.bytes()?);
    let (old, new) = (lines::split(&old_text), lines::split(&new_text));
    let mut regions = diff::regions(&old, &new);
    regions.retain(|region| {
        !landed
            .untaken
            .iter()
            .any(|it| diff::touches(it, &region.old))
    });
    Ok(Some(Change {
        before: Some(Entry::new(
            before.mode,
            diff::with_regions(&old, &new, &regions),
        )),
        ..file.ours.clone()
    }))
}

impl FixOnNewTree<'_> {
    /// The path that a file of the fix has in the new tree.
    fn path_now(&self, path: &TreePath, merger: &Merger) -> Result<TreePath> {
        let rebased = (self.rebase)()?;
        let renamed = rebased.merged.renamed(path);
        if self.onto.get(renamed).is_some() || self.was.get(path).is_none() {
            return Ok(renamed.clone());
        }
        let successor = merger.renames.successor(&self.was.diff(self.onto), path)?;
        Ok(successor.unwrap_or_else(|| path.clone()))
    }
}
