//! Puts an upstream commit back into the files of a fix that has undone it, and checks the result.

use std::collections::BTreeMap;
use std::slice;
use std::sync::Arc;

use super::file_history::FileHistories;
use super::restore_lines::Texts;
use crate::diagnostic::Result;
use crate::model::CommitId;
use crate::model::pins::Pins;
use crate::presence::moved::MovedLines;
use crate::presence::undoing::{FileCommit, OwnChange, undone_commits};
use crate::source::Sources;
use crate::stack::carry::{Addition, Decisions};
use crate::stack::merge::{Conflict, ConflictKind};
use crate::stack::step::Step;
use crate::text::lines::{self, is_binary};
use crate::text::merge::{Merged, Side};
use crate::text::{diff, rename};
use crate::tree::{Change, Delta, Entry, Mode, TreePath, content};

/// What a commit did to each of a fix's files, by their present names.
type CommitFiles = BTreeMap<TreePath, FileCommit>;

/// The decisions that put a commit back into these fixes.
pub fn decisions(
    sources: &Sources,
    pins: &Pins,
    commit: &CommitId,
    steps: &[&Step],
) -> Result<Decisions> {
    let mut decisions = Decisions::default();
    for step in steps {
        let restored = RestoredFix::new(step, &commit_files(sources, pins, commit, step)?)?;
        let id = step.fix.id;
        decisions.fixes.insert(id, restored.delta());
        if !restored.conflicts.is_empty() {
            let conflicts = restored.conflicts.into_values().collect();
            decisions
                .additions
                .insert(id, Addition::Conflicts(conflicts));
        }
    }
    Ok(decisions)
}

/// What the commit did to the fix's files, which upstream may have renamed since.
fn commit_files(
    sources: &Sources,
    pins: &Pins,
    commit: &CommitId,
    step: &Step,
) -> Result<CommitFiles> {
    let forks = pins.layers.iter().map(|layer| layer.commit.clone());
    let mut files = CommitFiles::new();
    for tip in pins.source.commit().into_iter().chain(forks) {
        let histories = FileHistories::read(&sources.view(pins), &tip, None, step.delta.paths())?;
        for (path, history) in histories.by_path {
            if let Some(file) = history.into_iter().find(|file| file.commit == *commit) {
                files.insert(path, file);
            }
        }
        if !files.is_empty() {
            break;
        }
    }
    Ok(files)
}

/// One fix with the commit put back.
struct RestoredFix<'a> {
    step: &'a Step,
    /// The files that are to change, or to go.
    files: BTreeMap<TreePath, Option<Entry>>,
    conflicts: BTreeMap<TreePath, Conflict>,
}

/// A file that exists on both sides of the commit and of the fix, under whatever names.
struct SharedFile<'a> {
    /// Where the result goes.
    path: TreePath,
    commit: &'a FileCommit,
    parent: &'a Entry,
    landed: &'a Entry,
    before: &'a Entry,
    after: &'a Entry,
}

impl<'a> RestoredFix<'a> {
    fn new(step: &'a Step, commit: &CommitFiles) -> Result<Self> {
        let mut restored = Self {
            step,
            files: BTreeMap::new(),
            conflicts: BTreeMap::new(),
        };

        let mut shared = Vec::new();
        for ours in &step.delta {
            shared.extend(restored.place(ours, commit)?);
        }
        for ours in &step.delta {
            if let Some(theirs) = commit.get(&ours.path) {
                restored.delete_again(ours, &theirs.change)?;
            }
        }
        for file in &shared {
            restored.merge(file)?;
        }

        let moved = MovedLines::of_amended(&step.delta, &restored.files)?;
        for file in &shared {
            restored.check(file, &moved)?;
        }
        Ok(restored)
    }

    /// The fix's change, with the commit put back.
    fn delta(&self) -> Delta {
        let changes = self.step.delta.iter().map(|ours| Change {
            after: self.files.get(&ours.path).unwrap_or(&ours.after).clone(),
            ..ours.clone()
        });
        changes.collect()
    }

    /// Settles whether a file that upstream has is to exist, and under which name. Returns it if
    /// its content has to be merged.
    fn place<'c>(
        &mut self,
        ours: &'c Change,
        commit: &'c CommitFiles,
    ) -> Result<Option<SharedFile<'c>>>
    where
        'a: 'c,
    {
        let (Some(theirs), Some(before)) = (commit.get(&ours.path), &ours.before) else {
            return Ok(None);
        };
        let Some(landed) = &theirs.change.after else {
            return Ok(None);
        };
        let mut parent = theirs.change.before.as_ref();

        let Some((name, after)) = self.own_version(ours, theirs)? else {
            // To delete a file that is older than the commit is the fix's own change.
            if parent.is_none() {
                self.files.insert(ours.path.clone(), Some(before.clone()));
            }
            return Ok(None);
        };

        // A name of the fix's own stays, and one that the commit did away with goes.
        let mut path = name;
        if let Some(former) = commit.get(name)
            && former.change.after.is_none()
        {
            self.files.insert(name.clone(), None);
            self.files.insert(ours.path.clone(), Some(after.clone()));
            parent = former.change.before.as_ref();
            path = &ours.path;
        }

        Ok(parent.map(|parent| SharedFile {
            path: path.clone(),
            commit: theirs,
            parent,
            landed,
            before,
            after,
        }))
    }

    /// The name and the content that a file has after the fix. None if the fix deletes it.
    fn own_version(
        &self,
        ours: &Change,
        theirs: &FileCommit,
    ) -> Result<Option<(&'a TreePath, &'a Entry)>> {
        let delta = &self.step.delta;
        let is_added = |name: &&TreePath| delta.get(name).is_some_and(|own| own.before.is_none());

        let name = if ours.after.is_some() {
            Some(ours.path.clone())
        } else if let Some(former) = theirs.former_name.as_ref().filter(is_added) {
            Some(former.clone())
        } else {
            rename::successor(delta, &ours.path)?
        };
        let own = name.and_then(|name| delta.get(&name));
        Ok(own.and_then(|own| Some((&own.path, own.after.as_ref()?))))
    }

    /// Takes out a file that the commit deleted and the fix brought back, unless that would lose
    /// an edit.
    fn delete_again(&mut self, ours: &Change, theirs: &Change) -> Result<()> {
        let (None, Some(after), Some(parent), None) =
            (&ours.before, &ours.after, &theirs.before, &theirs.after)
        else {
            return Ok(());
        };
        if after.blob == parent.blob || self.files.contains_key(&ours.path) {
            self.files.insert(ours.path.clone(), None);
            return Ok(());
        }

        let text = after.blob.bytes()?;
        let sides = has_lines(after)?.then(|| Merged::whole_file(b"", &text));
        self.add_conflict(&ours.path, None, after, sides);
        Ok(())
    }

    fn merge(&mut self, file: &SharedFile<'_>) -> Result<()> {
        let SharedFile {
            parent,
            landed,
            before,
            after,
            ..
        } = file;
        let mut result = Entry::clone(after);
        if after.mode == parent.mode && before.mode == landed.mode {
            result.mode = landed.mode;
        }

        let is_settled = |other: &Entry| after.blob == other.blob;
        if file.has_lines()? {
            let merged = file.texts()?.merged();
            if merged.conflicts() > 0 {
                self.add_conflict(&file.path, Some(landed), &result, Some(merged));
                return Ok(());
            }
            result = Entry::new(result.mode, merged.text(Side::Local));
        } else if is_settled(before) || is_settled(landed) || parent.blob == landed.blob {
            // The fix has taken nothing of the commit out.
        } else if after.blob == parent.blob {
            result.blob = landed.blob.clone();
        } else {
            self.add_conflict(&file.path, Some(landed), &result, None);
        }
        self.files.insert(file.path.clone(), Some(result));
        Ok(())
    }

    /// A clean merge can be wrong. One that is in doubt becomes a conflict at each of the fix's
    /// hunks. `moved` are the lines that the restored fix moves.
    fn check(&mut self, file: &SharedFile<'_>, moved: &MovedLines) -> Result<()> {
        let Some(Some(result)) = self.files.get(&file.path) else {
            return Ok(());
        };
        if self.conflicts.contains_key(&file.path) || !file.has_lines()? {
            return Ok(());
        }

        let texts = file.texts()?;
        let text = content(Some(result))?;
        if texts.contradicts(&text)
            || doubles_lines(&texts.after, &text, moved)
            || file.is_undone_in(result, moved)?
        {
            let hunks = Merged::of_every_difference(&texts.before, &texts.after);
            self.add_conflict(&file.path, Some(file.before), file.after, Some(hunks));
        }
        Ok(())
    }

    /// Leaves a file as the fix has it, for the user to settle. `text` is its merge by lines, and
    /// `landed` what the commit made of it.
    fn add_conflict(
        &mut self,
        path: &TreePath,
        landed: Option<&Entry>,
        own: &Entry,
        text: Option<Merged>,
    ) {
        let side = |side| {
            text.as_ref()
                .map(|text| Entry::new(own.mode, text.text(side)))
        };
        let conflict = Conflict {
            path: path.clone(),
            origin: path.clone(),
            kind: match (landed, &text) {
                (None, _) => ConflictKind::DeletedUpstream,
                (_, None) => ConflictKind::Unmergeable,
                _ => ConflictKind::Content,
            },
            base: None,
            upstream: landed.and_then(|landed| side(Side::Upstream).or(Some(landed.clone()))),
            local: side(Side::Local).or(Some(own.clone())),
            text: text.map(Arc::new),
        };
        self.conflicts.insert(path.clone(), conflict);
        self.files.insert(path.clone(), Some(own.clone()));
    }
}

impl SharedFile<'_> {
    fn has_lines(&self) -> Result<bool> {
        for entry in [self.parent, self.landed, self.before, self.after] {
            if !has_lines(entry)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn texts(&self) -> Result<Texts> {
        let texts = Texts {
            parent: self.parent.blob.bytes()?,
            landed: self.landed.blob.bytes()?,
            before: self.before.blob.bytes()?,
            after: self.after.blob.bytes()?,
        };
        Ok(texts.with_own_line_ends())
    }

    /// Whether an audit would still find the commit undone in the result.
    fn is_undone_in(&self, result: &Entry, moved: &MovedLines) -> Result<bool> {
        let change = Change {
            path: self.path.clone(),
            before: Some(self.before.clone()),
            after: Some(result.clone()),
        };
        let own = OwnChange {
            change: &change,
            upstream: Some(self.before),
            result: Some(result),
            moved,
        };
        let undone = undone_commits(&[own], slice::from_ref(self.commit))?;
        Ok(undone.iter().any(|commits| !commits.is_empty()))
    }
}

fn has_lines(entry: &Entry) -> Result<bool> {
    Ok(entry.mode != Mode::Link && !is_binary(&entry.blob.bytes()?))
}

/// Whether lines were put back that the fix has in another place.
fn doubles_lines(after: &[u8], result: &[u8], moved: &MovedLines) -> bool {
    let result = lines::split(result);
    let mut put_back = diff::regions(&lines::split(after), &result).into_iter();
    put_back.any(|region| moved.has_most_of(&result[region.new]))
}
