//! Puts an upstream commit back into the files of a fix that has undone it, and checks the result.

use std::collections::{BTreeMap, BTreeSet};
use std::slice;

use super::restore_lines::Texts;
use crate::diagnostic::Result;
use crate::presence::arrivals::Arrivals;
use crate::presence::file_commit::FileCommit;
use crate::presence::undoing::{OwnChange, undone_commits};
use crate::stack::step::Step;
use crate::text::lines::{self, is_binary};
use crate::text::merge::{Merged, Side};
use crate::text::{diff, rename};
use crate::tree::{Change, Delta, Entry, Mode, TreePath, content};

/// What a commit did to each of a fix's files, by their present names.
pub type CommitFiles = BTreeMap<TreePath, FileCommit>;

/// One fix with the commit put back.
pub struct RestoredFix<'a> {
    pub step: &'a Step,
    /// The files that are to change, or to go. A text in conflict has markers.
    files: BTreeMap<TreePath, Option<Entry>>,
    pub conflicts: BTreeSet<TreePath>,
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
    pub fn new(step: &'a Step, commit: &CommitFiles) -> Result<Self> {
        let mut restored = Self {
            step,
            files: BTreeMap::new(),
            conflicts: BTreeSet::new(),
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

        let arrivals = Arrivals::of_amended(&step.delta, &restored.files)?;
        for file in &shared {
            restored.check(file, &arrivals)?;
        }
        Ok(restored)
    }

    /// The fix's change, with the commit put back.
    pub fn delta(&self) -> Delta {
        let changes = self.step.delta.iter().map(|ours| Change {
            after: self.files.get(&ours.path).unwrap_or(&ours.after).clone(),
            ..ours.clone()
        });
        changes.collect()
    }

    /// The files that are to change in the fix's result. None deletes one.
    pub fn files(&self) -> impl Iterator<Item = (&TreePath, &Option<Entry>)> {
        self.files.iter()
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

        self.conflicts.insert(ours.path.clone());
        if has_lines(after)? {
            let sides = Merged::whole_file(b"", &after.blob.bytes()?);
            let marked = Entry::new(after.mode, sides.text(Side::Marked(&self.label())));
            self.files.insert(ours.path.clone(), Some(marked));
        }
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
                self.conflicts.insert(file.path.clone());
            }
            result = Entry::new(result.mode, merged.text(Side::Marked(&self.label())));
        } else if is_settled(before) || is_settled(landed) || parent.blob == landed.blob {
            // The fix has taken nothing of the commit out.
        } else if after.blob == parent.blob {
            result.blob = landed.blob.clone();
        } else {
            self.conflicts.insert(file.path.clone());
        }
        self.files.insert(file.path.clone(), Some(result));
        Ok(())
    }

    /// A clean merge can be wrong. One that is in doubt becomes a conflict at each of the fix's
    /// hunks. `arrivals` are those of the restored fix.
    fn check(&mut self, file: &SharedFile<'_>, arrivals: &Arrivals) -> Result<()> {
        let Some(Some(result)) = self.files.get(&file.path) else {
            return Ok(());
        };
        if self.conflicts.contains(&file.path) || !file.has_lines()? {
            return Ok(());
        }

        let texts = file.texts()?;
        let text = content(Some(result))?;
        if texts.contradicts(&text)
            || doubles_lines(&texts.after, &text, arrivals)
            || file.is_undone_in(result, arrivals)?
        {
            let marked = Entry::new(result.mode, texts.with_hunks_marked(&self.label()));
            self.files.insert(file.path.clone(), Some(marked));
            self.conflicts.insert(file.path.clone());
        }
        Ok(())
    }

    fn label(&self) -> String {
        self.step.fix.to_string()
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
    fn is_undone_in(&self, result: &Entry, arrivals: &Arrivals) -> Result<bool> {
        let change = Change {
            path: self.path.clone(),
            before: Some(self.before.clone()),
            after: Some(result.clone()),
        };
        let own = OwnChange {
            change: &change,
            upstream: Some(self.before),
            result: Some(result),
            arrivals,
        };
        let undone = undone_commits(&[own], slice::from_ref(self.commit))?;
        Ok(undone.iter().any(|commits| !commits.is_empty()))
    }
}

fn has_lines(entry: &Entry) -> Result<bool> {
    Ok(entry.mode != Mode::Link && !is_binary(&entry.blob.bytes()?))
}

/// Whether lines were put back that the fix has in another place.
fn doubles_lines(after: &[u8], result: &[u8], arrivals: &Arrivals) -> bool {
    let result = lines::split(result);
    let mut put_back = diff::regions(&lines::split(after), &result).into_iter();
    put_back.any(|region| arrivals.has_most_of(&result[region.new]))
}
