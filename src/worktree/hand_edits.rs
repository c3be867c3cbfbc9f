//! Finds the files that are no longer as we wrote them, and tells whether a build did that.

use rayon::prelude::*;

use super::folder::Worktree;
use super::state::{HandEdits, Tracked};
use crate::diagnostic::{Diagnostic, Result, count, listing};
use crate::sys::fs::{self, OpenFolder};
use crate::tree::TreePath;

/// Fewer files than this are not worth handing to another thread.
const FILES_PER_TASK: usize = 128;

/// The tracked files that are not as we wrote them, by who has changed them.
#[derive(Default)]
pub struct ChangedFiles {
    pub edited: Vec<TreePath>,
    /// The files that are as a build left them.
    pub rewritten: Vec<TreePath>,
    /// Those of the edited files that a build had rewritten before.
    pub mixed: Vec<TreePath>,
}

/// A path whose file may have changed.
struct SuspectPath<'a> {
    path: &'a TreePath,
    tracked: Option<&'a Tracked>,
}

/// What reading a candidate found.
struct Reread {
    path: TreePath,
    found: Option<Tracked>,
}

impl Worktree {
    /// Finds the tracked files that are not as we wrote them.
    ///
    /// On the way, it takes into the state whatever a killed sync had already done.
    pub fn hand_edits(&mut self) -> Result<HandEdits> {
        let pending = std::mem::take(&mut self.state.pending);
        self.unswept.extend(pending.keys().cloned());
        let reread = self.reread_files(pending.keys())?;
        self.is_dirty |= !pending.is_empty();

        let mut edits = HandEdits::new();
        for Reread { path, found } in reread {
            let version = found.map(|found| found.version);
            let written = match pending.get(&path) {
                Some(pending) if version == pending.on_disk => pending.written,
                // A sync that is killed while it replaces a file of ours may leave it missing.
                Some(pending) if version.is_none() && pending.on_disk == pending.written => None,
                _ => self.written(&path),
            };

            if version == written {
                self.track(path, found);
                continue;
            }
            if written != self.written(&path) {
                let stat = None;
                let tracked = written.map(|version| Tracked { version, stat });
                self.track(path.clone(), tracked);
            }
            if written.is_some() {
                edits.insert(path, version);
            }
        }
        Ok(edits)
    }

    pub fn changed_files(&mut self) -> Result<ChangedFiles> {
        let edits = self.hand_edits()?;
        Ok(self.by_author(&edits))
    }

    pub fn by_author(&self, edits: &HandEdits) -> ChangedFiles {
        let mut changed = ChangedFiles::default();
        for (path, version) in edits {
            let path = path.clone();
            match self.state.rewritten.get(&path) {
                Some(left) if left == version => changed.rewritten.push(path),
                Some(_) => {
                    changed.mixed.push(path.clone());
                    changed.edited.push(path);
                }
                None => changed.edited.push(path),
            }
        }
        changed
    }

    /// Reads the `pending` files, and the tracked ones that their metadata does not vouch for.
    fn reread_files<'a>(
        &'a self,
        pending: impl Iterator<Item = &'a TreePath>,
    ) -> Result<Vec<Reread>> {
        let mut candidates = Vec::with_capacity(self.state.files.len());
        for (path, tracked) in &self.state.files {
            let tracked = Some(tracked);
            candidates.push(SuspectPath { path, tracked });
        }
        for path in pending {
            let tracked = None;
            candidates.push(SuspectPath { path, tracked });
        }

        let folder = OpenFolder::new(&self.folder);
        candidates
            .par_iter()
            .with_min_len(FILES_PER_TASK)
            .filter_map(|candidate| self.reread(&folder, candidate).transpose())
            .collect()
    }

    /// Reads a file, unless its metadata shows that it is as tracked.
    fn reread(&self, folder: &OpenFolder, candidate: &SuspectPath<'_>) -> Result<Option<Reread>> {
        let stat = folder.stat(candidate.path);
        if let Some(tracked) = candidate.tracked
            && tracked.stat == stat
            && stat.is_some_and(|stat| stat.changed < self.saved_at)
        {
            return Ok(None);
        }

        let entry = self.read(candidate.path)?;
        Ok(Some(Reread {
            path: candidate.path.clone(),
            found: entry.map(|entry| Tracked::new(&entry, stat)),
        }))
    }
}

/// The refusal to overwrite these edits.
pub fn hand_edit_error(worktree: &Worktree, edits: &HandEdits) -> Diagnostic {
    let rewritten = worktree.by_author(edits).rewritten;
    let mut names = Vec::new();
    for (path, found) in edits {
        if rewritten.contains(path) {
            names.push(format!("{path} (by a build)"));
        } else if found.is_none() {
            names.push(format!("{path} (deleted)"));
        } else if !worktree.is_tracked(path) {
            names.push(format!("{path} (in the way)"));
        } else {
            names.push(path.to_string());
        }
    }

    let how_many = count(edits.len(), "hand edit");
    let help = if worktree.is_out_folder() {
        "set them aside by adding --force to `fixstack apply --out`; for a fix, make them in \
         .fixstack/tree"
    } else if rewritten.len() == edits.len() {
        "set them aside with `fixstack apply --force`, or make one part of a fix with \
         `fixstack capture --add FILE`"
    } else {
        "make them part of a fix with `fixstack capture`, or set them aside with \
         `fixstack apply --force`"
    };
    Diagnostic::finding(format!("the tree has {how_many}: {}", listing(names)))
        .in_file(fs::shown(&worktree.folder))
        .help(help)
}
