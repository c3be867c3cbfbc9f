//! Decides which files a sync writes, and what becomes of the hand edits in its way.

use super::folder::{Origin, Worktree};
use super::hand_edits::hand_edit_error;
use super::state::{HandEdits, Tracked};
use crate::diagnostic::{Diagnostic, Result};
use crate::project::rescue::{DisplacedFile, rescue};
use crate::sys::fs::{self, Stat};
use crate::tree::join;
use crate::tree::{Entry, Mode, Tree, TreePath};

const LOST_STATE: &str = "the record of what fixstack wrote there is lost or damaged, so your \
    edits cannot be told from its own";
const LOST_STATE_REMEDY: &str = "`fixstack apply --force` writes the tree anew, and keeps a copy \
    of each file that differs in .fixstack/rescued";

/// What a sync does when it meets a hand edit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnEdit {
    Refuse,
    /// The edit stays. If its file has to change, the edit must have been merged onto the new
    /// version first, as a `Checkout` does.
    Keep,
    /// The sync overwrites the edit, and keeps a copy.
    Rescue,
    /// The sync overwrites the edit. This is for a scratch tree, where nobody edits by hand.
    Discard,
}

impl OnEdit {
    pub(super) fn overwrites(self) -> bool {
        matches!(self, Self::Rescue | Self::Discard)
    }
}

#[derive(Default)]
pub struct SyncPlan<'a> {
    pub updates: Vec<Update<'a>>,
    /// The hand edits that stay.
    pub kept: HandEdits,
    pub warnings: Vec<Diagnostic>,
}

/// A path and what it is to hold. Without an entry, its file is removed.
pub struct Update<'a> {
    pub path: TreePath,
    pub entry: Option<&'a Entry>,
}

/// How the folder stands to the wanted tree.
#[derive(Default)]
struct FolderComparison<'a> {
    updates: Vec<Update<'a>>,
    /// The hand edits that have made a file just what is wanted.
    already_made: Vec<Update<'a>>,
    /// The hand edits that may stay, in files that need not change.
    kept: HandEdits,
    /// All other hand edits, and the untracked files that are in the way.
    obstacles: HandEdits,
}

impl Worktree {
    /// Works out what makes the folder equal to `tree`, and rescues the edits that this overwrites.
    pub(super) fn plan<'a>(&mut self, tree: &'a Tree, on_edit: OnEdit) -> Result<SyncPlan<'a>> {
        let mut plan = SyncPlan::default();
        let was_lost = self.is_lost();
        let mut leftovers = HandEdits::new();
        let has_state = self.origin == Origin::Intact;
        if !has_state {
            let takeover = self.take_in(tree, on_edit)?;
            leftovers = takeover.leftovers;
            plan.warnings.extend(takeover.warning);
        }

        let edits = self.hand_edits()?;
        if was_lost && !edits.is_empty() && !on_edit.overwrites() {
            // What differs may be another view of the stack, so it must not pass for edits.
            let error = hand_edit_error(self, &edits);
            self.forget_rebuilt_state();
            return Err(error.note(LOST_STATE).help(LOST_STATE_REMEDY));
        }

        let rewritten = self.by_author(&edits).rewritten;
        // Another version of the tree may have been put over the one that was written.
        let is_overwritten = has_state && self.is_out_folder() && edits.len() > rewritten.len();
        if is_overwritten && on_edit == OnEdit::Rescue {
            leftovers = self.as_leftovers(self.strays()?)?;
            leftovers.retain(|path, _| tree.get(path).is_none());
        }
        let mut comparison = self.compare(tree, edits, on_edit)?;
        comparison.obstacles.extend(leftovers);
        plan.updates = comparison.updates;
        for Update { path, entry } in comparison.already_made {
            self.track(path, entry.map(Tracked::unverified));
        }

        // What a build has rewritten is no work to wait for, and the next build makes it again.
        let mut on_edit = on_edit;
        let mut obstacles = comparison.obstacles.keys();
        if on_edit == OnEdit::Keep && obstacles.all(|path| rewritten.contains(path)) {
            on_edit = OnEdit::Rescue;
        }
        plan.kept = comparison.kept;

        if !comparison.obstacles.is_empty() && !on_edit.overwrites() {
            return Err(hand_edit_error(self, &comparison.obstacles));
        }
        self.take_over(comparison.obstacles, tree, on_edit, &mut plan)?;
        Ok(plan)
    }

    /// The user's edited and new files that a sync to `tree` would have to overwrite or remove.
    pub fn edits_in_the_way(&mut self, tree: &Tree) -> Result<Vec<TreePath>> {
        // Without a state nothing is known to be an edit, and the sync says so.
        if self.origin != Origin::Intact {
            return Ok(Vec::new());
        }
        let edits = self.hand_edits()?;
        // A deleted file that the tree lacks too may be there under a new name.
        let mut deleted = edits.clone();
        deleted.retain(|path, found| found.is_none() && tree.get(path).is_none());

        let mut obstacles = self.compare(tree, edits, OnEdit::Keep)?.obstacles;
        obstacles.extend(deleted);
        Ok(self.by_author(&obstacles).edited)
    }

    fn forget_rebuilt_state(&mut self) {
        self.state.files.clear();
        self.origin = Origin::Lost;
        self.is_dirty = false;
    }

    fn compare<'a>(
        &self,
        tree: &'a Tree,
        mut edits: HandEdits,
        on_edit: OnEdit,
    ) -> Result<FolderComparison<'a>> {
        let mut comparison = FolderComparison::default();
        let is_empty = fs::is_empty_folder(&self.folder);

        for (path, tracked, entry) in join(self.state.files.iter(), tree.iter()) {
            if tracked.is_none() && !is_empty {
                edits.extend(self.untracked_files_at(path)?);
            }

            let wanted = entry.map(Entry::version);
            let must_change = tracked.map(|tracked| tracked.version) != wanted;
            let edit = edits.get(path);
            if edit.is_none() && !must_change {
                continue;
            }

            let path = path.clone();
            if edit == Some(&wanted) {
                comparison.already_made.push(Update { path, entry });
            } else if !must_change && on_edit == OnEdit::Keep {
                comparison.kept.insert(path, edit.copied().flatten());
            } else {
                comparison.updates.push(Update { path, entry });
            }
        }

        for update in &comparison.already_made {
            edits.remove(&update.path);
        }
        for path in comparison.kept.keys() {
            edits.remove(path);
        }
        comparison.obstacles = edits;
        Ok(comparison)
    }

    /// The untracked files where a new file is to go: at its path, in a folder of its name, or in
    /// the place of one of its folders.
    fn untracked_files_at(&self, path: &TreePath) -> Result<HandEdits> {
        let mut found = HandEdits::new();
        let mut files = Vec::new();
        match self.stat(path) {
            Some(stat) if stat.is_folder() => {
                for inner in fs::walk(&self.folder.join(path.as_str()), &|_| false)? {
                    files.push(TreePath::new(&format!("{path}/{inner}"))?);
                }
            }
            Some(_) => files.push(path.clone()),
            None => {
                // A link above is refused when the files are written.
                let is_file = |stat: Stat| !stat.is_folder() && stat.mode() != Mode::Link;
                let above = path.folders().find(|it| self.stat(it).is_some_and(is_file));
                files.extend(above.map(TreePath::new).transpose()?);
            }
        }

        for file in files {
            if !self.is_tracked(&file)
                && let Some(entry) = self.read(&file)?
            {
                found.insert(file, Some(entry.version()));
            }
        }
        Ok(found)
    }

    /// Tracks the obstacles as if we had written them, so that the sync may replace or remove them.
    fn take_over(
        &mut self,
        obstacles: HandEdits,
        tree: &Tree,
        on_edit: OnEdit,
        plan: &mut SyncPlan<'_>,
    ) -> Result<()> {
        let mut copies = Vec::new();
        for (path, found) in obstacles {
            if let Some(entry) = self.read(&path)?
                && on_edit == OnEdit::Rescue
            {
                copies.push(DisplacedFile::new(&path, entry));
            }

            // A file that is neither wanted nor tracked has no update yet.
            if tree.get(&path).is_none() && !self.is_tracked(&path) {
                let path = path.clone();
                plan.updates.push(Update { path, entry: None });
            }

            let stat = None;
            self.track(path, found.map(|version| Tracked { version, stat }));
        }

        plan.warnings.extend(rescue(&self.work, &copies)?);
        Ok(())
    }
}
