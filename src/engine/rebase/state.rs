//! All that a paused rebase must remember.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::intent::Request;
use super::renumber;
use crate::diagnostic::Result;
use crate::engine::workspace::Workspace;
use crate::model::FixId;
use crate::model::features::Features;
use crate::model::verdict::Outcome;
use crate::project::Files;
use crate::project::rescue::DisplacedFile;
use crate::stack::Item;
use crate::stack::carry::OpenFile;
use crate::stack::merge::Conflict;
use crate::text::merge::Side;
use crate::tree::{Change, Delta, Digest, Entry, FileContent, TreePath, Version};
use crate::worktree::snapshot::{Snapshot, StoredFile, UncapturedEdit};

#[derive(Serialize, Deserialize)]
pub struct RebaseState {
    pub request: Request,
    /// The project's files when the rebase began. The user may edit records to fit the new pin.
    pub files: BTreeMap<String, FileContent>,
    pub progress: RebaseProgress,
    /// The work tree when the rebase began, with the edits that a capture took from it.
    pub tree_before: Snapshot,
    /// The uncaptured edits whose files a conflict has needed. They come back at the end.
    pub set_aside: Vec<UncapturedEdit>,
    /// The id of the log's newest operation when the rebase began.
    pub last_operation: u64,
}

/// How far the user has got.
#[derive(Default, Serialize, Deserialize)]
pub struct RebaseProgress {
    pub decided: BTreeMap<Subject, Decision>,
    /// The fixes whose outcome `review` the user has accepted.
    pub reviewed: BTreeSet<FixId>,
    pub waiting: Vec<Waiting>,
    pub open: Vec<Open>,
    /// The edits that are safe in this state, and that the tree may still take for hand edits.
    pub to_adopt: Vec<StoredFile>,
}

/// What one decision is about: a whole fix, or one file of a layer.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Subject {
    pub item: Item,
    pub layer_file: Option<TreePath>,
}

/// What the user made of a subject.
#[derive(Serialize, Deserialize)]
pub struct Decision {
    /// The identity of the fix's patch. If the patch is edited afterwards, the patch counts.
    pub patch: Digest,
    pub changes: Vec<StoredChange>,
    /// The features of the tree in which a conflict was resolved. A capture has none.
    pub resolved_with: Option<Features>,
    /// Whether the changes include what the intent adds to the fix.
    pub has_addition: bool,
}

#[derive(Serialize, Deserialize)]
pub struct StoredChange {
    pub path: TreePath,
    pub before: Option<FileContent>,
    pub after: Option<FileContent>,
}

/// A layer or fix that needs a person.
#[derive(Serialize, Deserialize)]
pub struct Waiting {
    pub item: Item,
    pub outcome: Outcome,
    /// The identity of the fix's patch. For a layer it is empty.
    pub patch: Digest,
    /// Whether the tree shows the fix with what the intent adds to it.
    pub has_addition: bool,
}

/// A file in the tree that the user may edit to settle an item.
#[derive(Serialize, Deserialize)]
pub struct Open {
    pub item: Item,
    pub path: TreePath,
    /// The file's path before it was renamed.
    pub origin: TreePath,
    /// The file without the item.
    pub before: Option<FileContent>,
    /// The file as the user got it.
    pub shown: Option<Version>,
    /// The two sides, if the file has conflict markers.
    pub sides: Option<StoredSides>,
    /// None if the file has merged.
    pub conflict: Option<StoredConflict>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredConflict {
    /// The file with the item's hunks that merged, and with upstream's side of the others.
    pub merged_part: Option<FileContent>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct StoredSides {
    pub upstream: Option<FileContent>,
    pub local: Option<FileContent>,
}

impl RebaseState {
    /// One line for each layer or fix that needs a person, with its files that are in conflict.
    /// One that has no conflict, as under review, has all of its files named.
    pub fn waiting_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for Waiting { item, outcome, .. } in &self.progress.waiting {
            let open = self.progress.open.iter().filter(|open| open.item == *item);
            let has_conflict = open.clone().any(|open| open.conflict.is_some());
            let open = open.filter(|open| open.conflict.is_some() || !has_conflict);
            let files: Vec<&str> = open.map(|open| open.path.as_str()).collect();
            let line = format!("{item}: {outcome} {}", files.join(", "));
            lines.push(line.trim_end().to_owned());
        }
        lines
    }

    /// The files whose uncaptured edits are out of the tree until the rebase ends.
    pub fn put_away(&self) -> Vec<TreePath> {
        self.set_aside
            .iter()
            .map(|edit| edit.file.path.clone())
            .collect()
    }

    /// The outcome of a layer or fix, if it needs a person.
    pub fn waiting_outcome(&self, item: &Item) -> Option<Outcome> {
        let mut waiting = self.progress.waiting.iter();
        let found = waiting.find(|waiting| waiting.item == *item)?;
        Some(found.outcome)
    }

    /// Whether a file has an edit from before the rebase, which has stayed in the tree.
    pub fn has_earlier_edit(&self, path: &TreePath) -> bool {
        self.tree_before.has_uncaptured(path)
            && self.progress.open.iter().all(|open| open.path != *path)
            && self.set_aside.iter().all(|edit| edit.file.path != *path)
    }

    /// The files of the project when the rebase began.
    pub fn files_at_start(&self, workspace: &Workspace) -> Files {
        let mut files = Files::from_snapshot(workspace.root(), &self.files);
        files.index = workspace.index().clone();
        renumber::without_duplicates(&files, self.request.intent.renumbered())
    }

    /// The files of the chosen resolutions, as `rescue` takes them. What a capture began with is
    /// no resolution.
    pub fn resolved_files(
        &self,
        is_chosen: impl Fn(&Subject, &Decision) -> bool,
    ) -> Vec<DisplacedFile> {
        let captured = self.request.captured_id().map(Subject::fix);
        let mut files = BTreeMap::new();
        for (subject, decision) in &self.progress.decided {
            if Some(subject) == captured.as_ref() || !is_chosen(subject, decision) {
                continue;
            }
            for change in &decision.changes {
                if let Some(after) = &change.after {
                    files.insert(change.path.to_string(), after.entry());
                }
            }
        }
        files
            .into_iter()
            .map(|(name, entry)| DisplacedFile { name, entry })
            .collect()
    }
}

impl Subject {
    pub fn fix(id: FixId) -> Self {
        Self {
            item: Item::Fix(id),
            layer_file: None,
        }
    }
}

impl Decision {
    pub fn new(patch: Digest, delta: &Delta) -> Result<Self> {
        let mut changes = Vec::new();
        for change in delta {
            changes.push(StoredChange {
                path: change.path.clone(),
                before: FileContent::of(change.before.as_ref())?,
                after: FileContent::of(change.after.as_ref())?,
            });
        }
        Ok(Self {
            patch,
            changes,
            resolved_with: None,
            has_addition: false,
        })
    }

    pub fn delta(&self) -> Delta {
        let changes = self.changes.iter().map(|change| Change {
            path: change.path.clone(),
            before: change.before.as_ref().map(FileContent::entry),
            after: change.after.as_ref().map(FileContent::entry),
        });
        changes.collect()
    }
}

impl Open {
    pub fn new(file: &OpenFile, conflict: Option<&Conflict>) -> Result<Self> {
        let conflict = match conflict {
            Some(conflict) => Some(StoredConflict {
                merged_part: FileContent::of(conflict.entry(Side::Upstream).as_ref())?,
            }),
            None => None,
        };
        let sides = match &file.sides {
            Some(sides) => Some(StoredSides {
                upstream: FileContent::of(sides.upstream.as_ref())?,
                local: FileContent::of(sides.local.as_ref())?,
            }),
            None => None,
        };
        Ok(Self {
            item: file.item.clone(),
            path: file.path.clone(),
            origin: file.origin.clone(),
            before: FileContent::of(file.before.as_ref())?,
            shown: file.shown.as_ref().map(Entry::version),
            sides,
            conflict,
        })
    }

    /// The same file under a name that the user has given it.
    pub fn renamed_to(&self, path: TreePath) -> Self {
        Self {
            item: self.item.clone(),
            path,
            origin: self.origin.clone(),
            before: None,
            shown: None,
            sides: self.sides.clone(),
            conflict: None,
        }
    }

    pub fn subject(&self) -> Subject {
        let is_layer = matches!(self.item, Item::Layer(_));
        Subject {
            item: self.item.clone(),
            layer_file: is_layer.then(|| self.origin.clone()),
        }
    }
}
