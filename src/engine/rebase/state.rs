//! All that a paused rebase must remember.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::request::Request;
use crate::diagnostic::Result;
use crate::engine::stored::StoredFile;
use crate::engine::tree_state::TreeState;
use crate::model::FixId;
use crate::model::verdict::Outcome;
use crate::project::rescue::DisplacedFile;
use crate::stack::Item;
use crate::stack::carry::OpenFile;
use crate::tree::{Change, Delta, Digest, Entry, FileContent, TreePath, Version};

#[derive(Serialize, Deserialize)]
pub struct RebaseState {
    #[serde(with = "as_json")]
    pub request: Request,
    /// The project's files when the rebase began. The user may edit records to fit the new pin.
    pub(super) snapshot: BTreeMap<String, FileContent>,
    pub(super) progress: Progress,
    /// The work tree when the rebase began, with the edits that a capture took from it.
    pub(super) tree_before: TreeState,
    /// The id of the log's newest operation when the rebase began.
    pub(in crate::engine) last_operation: u64,
}

/// How far the user has got. The first layout has the same fields, in the same order.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Progress {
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
pub(super) struct Subject {
    pub item: Item,
    pub layer_file: Option<TreePath>,
}

/// What the user made of a subject.
#[derive(Serialize, Deserialize)]
pub(super) struct Decision {
    /// The identity of the fix's patch. If the patch is edited afterwards, the patch counts.
    pub patch: Digest,
    pub changes: Vec<StoredChange>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredChange {
    pub path: TreePath,
    pub before: Option<FileContent>,
    pub after: Option<FileContent>,
}

/// A layer or fix that needs a person.
#[derive(Serialize, Deserialize)]
pub(super) struct Waiting {
    pub item: Item,
    pub outcome: Outcome,
    /// The identity of the fix's patch. For a layer it is empty.
    pub patch: Digest,
}

/// A file in the tree that the user may edit to settle an item.
#[derive(Serialize, Deserialize)]
pub(super) struct Open {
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
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredSides {
    pub upstream: Option<FileContent>,
    pub local: Option<FileContent>,
}

impl RebaseState {
    /// One line for each layer or fix that needs a person, with the files that are open for it.
    pub fn waiting_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for Waiting { item, outcome, .. } in &self.progress.waiting {
            let open = self.progress.open.iter().filter(|open| open.item == *item);
            let files: Vec<&str> = open.map(|open| open.path.as_str()).collect();
            let line = format!("{item}: {outcome} {}", files.join(", "));
            lines.push(line.trim_end().to_owned());
        }
        lines
    }

    /// The files of the chosen resolutions, as `rescue` takes them. What a capture began with is
    /// no resolution.
    pub(super) fn resolved_files(
        &self,
        is_chosen: impl Fn(&Subject, &Decision) -> bool,
    ) -> Vec<DisplacedFile> {
        let captured = self.request.amended_id().map(Subject::fix);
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
        Ok(Self { patch, changes })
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
    pub fn new(file: &OpenFile) -> Result<Self> {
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
        })
    }

    pub fn subject(&self) -> Subject {
        let is_layer = matches!(self.item, Item::Layer(_));
        Subject {
            item: self.item.clone(),
            layer_file: is_layer.then(|| self.origin.clone()),
        }
    }
}

/// Stores a value as JSON text. The lock's types leave out empty fields, which a state file's
/// format cannot do.
pub(super) mod as_json {
    use serde::de::{DeserializeOwned, Error as _};
    use serde::ser::Error as _;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(
        value: &impl Serialize,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&serde_json::to_string(value).map_err(S::Error::custom)?)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: DeserializeOwned>(
        deserializer: D,
    ) -> Result<T, D::Error> {
        serde_json::from_str(&String::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
