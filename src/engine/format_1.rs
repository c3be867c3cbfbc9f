//! Reads the undo log and stopped work as the releases of format 1 stored them.
//!
//! Those files hold their fields by position, so the types here must never change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::operation::{ChangedFile, Operation, PutBack, Role};
use super::rebase::BumpTrial;
use super::rebase::state::{
    Decision, Open, RebaseProgress, RebaseState, StoredChange, StoredConflict, StoredSides,
    Subject, Waiting,
};
use super::rebase::{Intent, PickedFix, PickedFrom, Request};
use super::records::draft::NewFixFiles;
use super::records::placing::Beside;
use super::workspace::Workspace;
use crate::diagnostic::Result;
use crate::migrate::FirstView;
use crate::model::FixId;
use crate::model::features::Features;
use crate::model::pins::Pins;
use crate::model::verdict::Outcome;
use crate::stack::Item;
use crate::sys::fs;
use crate::sys::state::Layout;
use crate::tree::{Digest, FileContent, TreePath, Version};
use crate::verify::build_options::BuildOptions;
use crate::worktree::View;
use crate::worktree::repository::Repository;
use crate::worktree::snapshot::{self, Snapshot, StoredFile, UncapturedEdit};

/// The edits that a stopped capture had put away, from the work folder.
const SHELF: &str = "state/shelf";

/// The outcomes, in the order by which they were stored.
const OUTCOMES: [Outcome; 9] = [
    Outcome::Retired,
    Outcome::Clean,
    Outcome::Moved,
    Outcome::Absorbed,
    Outcome::Merged,
    Outcome::Review,
    Outcome::Blocked,
    Outcome::Gone,
    Outcome::Conflict,
];

pub(super) fn operation(file: &Path) -> Option<Operation> {
    let old: OldOperation = Layout::RELEASED[0].load(file).intact()?;
    Some(Operation {
        id: old.id,
        description: old.description,
        time: old.time,
        role: old.role,
        files: old.files,
        patches: old.patches,
        tree: old.tree.map(Snapshot::from),
        put_back: old.put_back,
    })
}

pub(super) fn rebase_state(file: &Path, work: &Path) -> Option<RebaseState> {
    let [first, second] = Layout::RELEASED;
    let (old, request) = match second.load::<OldState>(file).intact() {
        Some(old) => {
            let request = request::<View>(&old.request)?;
            (old, request)
        }
        None => {
            let old: FirstState = first.load(file).intact()?;
            let request = request::<FirstView>(&old.request)?;
            (old.with_view_of(&request), request)
        }
    };
    Some(RebaseState {
        request,
        files: old.files,
        progress: old.progress.upgrade()?,
        tree_before: old.tree_before.into(),
        set_aside: shelved_edits(work),
        last_operation: old.last_operation,
    })
}

/// Removes the shelf once no command is stopped. An edit that has not come back is rescued.
pub(super) fn clear_shelf(workspace: &Workspace) -> Result<()> {
    let mut files = snapshot::files_of(&shelved_edits(&workspace.work()));
    if files.is_empty() {
        return Ok(());
    }
    let worktree = workspace.worktree();
    files.retain(|file| worktree.stored(&file.path).as_ref() != Ok(file));
    workspace.keep_copies(&snapshot::copies(&files))?;
    fs::remove(&workspace.work().join(SHELF))
}

fn shelved_edits(work: &Path) -> Vec<UncapturedEdit> {
    let shelved = Layout::RELEASED[0].load::<Vec<(StoredFile, Option<Version>)>>(&work.join(SHELF));
    let repository = Repository::in_work_folder(work);

    let mut edits = Vec::new();
    for (file, made_on) in shelved.intact().unwrap_or_default() {
        let base = made_on.and_then(|version| repository.entry(version));
        let base = FileContent::of(base.as_ref()).unwrap_or_default();
        edits.push(UncapturedEdit { file, base });
    }
    edits
}

#[derive(Deserialize)]
struct OldOperation {
    id: u64,
    description: String,
    time: i64,
    role: Role,
    files: Vec<ChangedFile>,
    patches: Option<Digest>,
    tree: Option<OldSnapshot>,
    put_back: Vec<PutBack>,
}

#[derive(Default, Deserialize)]
struct OldSnapshot {
    view: View,
    digest: Option<Digest>,
    written: Vec<StoredFile>,
    taken: Vec<StoredFile>,
    uncaptured: Vec<StoredFile>,
}

impl From<OldSnapshot> for Snapshot {
    fn from(old: OldSnapshot) -> Self {
        let without_bases = |files: Vec<StoredFile>| {
            let edit = |file| UncapturedEdit { file, base: None };
            files.into_iter().map(edit).collect()
        };
        Self {
            view: old.view,
            digest: old.digest,
            written: old.written,
            taken: without_bases(old.taken),
            uncaptured: without_bases(old.uncaptured),
        }
    }
}

#[derive(Deserialize)]
struct OldState {
    /// An `OldRequest`, as JSON.
    request: String,
    files: BTreeMap<String, FileContent>,
    progress: OldProgress,
    tree_before: OldSnapshot,
    last_operation: u64,
}

/// The state of the first release.
#[derive(Deserialize)]
struct FirstState {
    request: String,
    files: BTreeMap<String, FileContent>,
    progress: OldProgress,
    captured: Vec<StoredFile>,
}

impl FirstState {
    fn with_view_of(self, request: &Request) -> OldState {
        let view = match &request.intent {
            Intent::Capture { view, .. } => view.clone(),
            _ => View::whole(&request.features),
        };
        OldState {
            request: self.request,
            files: self.files,
            progress: self.progress,
            tree_before: OldSnapshot {
                view,
                taken: self.captured,
                ..OldSnapshot::default()
            },
            last_operation: 0,
        }
    }
}

#[derive(Deserialize)]
struct OldProgress {
    decided: BTreeMap<Subject, (Digest, Vec<StoredChange>)>,
    reviewed: BTreeSet<FixId>,
    /// Each item, with its index in `OUTCOMES` and the identity of its patch.
    waiting: Vec<(Item, usize, Digest)>,
    open: Vec<OldOpen>,
    to_adopt: Vec<StoredFile>,
}

#[derive(Deserialize)]
struct OldOpen {
    item: Item,
    path: TreePath,
    origin: TreePath,
    before: Option<FileContent>,
    shown: Option<Version>,
    sides: Option<StoredSides>,
}

impl OldProgress {
    fn upgrade(self) -> Option<RebaseProgress> {
        let mut progress = RebaseProgress {
            reviewed: self.reviewed,
            to_adopt: self.to_adopt,
            ..RebaseProgress::default()
        };
        for (subject, (patch, changes)) in self.decided {
            let decision = Decision {
                patch,
                changes,
                resolved_with: None,
                has_addition: false,
            };
            progress.decided.insert(subject, decision);
        }
        for (item, outcome, patch) in self.waiting {
            progress.waiting.push(Waiting {
                item,
                outcome: *OUTCOMES.get(outcome)?,
                patch,
                has_addition: false,
            });
        }
        for old in self.open {
            let merged_part = old.before.clone();
            progress.open.push(Open {
                conflict: old
                    .sides
                    .is_some()
                    .then_some(StoredConflict { merged_part }),
                item: old.item,
                path: old.path,
                origin: old.origin,
                before: old.before,
                shown: old.shown,
                sides: old.sides,
            });
        }
        Some(progress)
    }
}

#[derive(Deserialize)]
struct OldRequest<V> {
    old: Pins,
    new: Pins,
    features: Features,
    verify: Option<BuildOptions>,
    amended: Option<OldCapture<V>>,
    surgery: Option<OldStackEdit>,
    #[serde(default)]
    is_without_old_pin: bool,
}

#[derive(Deserialize)]
struct OldCapture<V> {
    id: FixId,
    view: V,
}

#[derive(Deserialize)]
enum OldStackEdit {
    Pick(Vec<OldPick>),
    Reorder { id: FixId, place: Beside },
    Drop(FixId),
    Restore(FixId),
}

#[derive(Deserialize)]
struct OldPick {
    id: FixId,
    record_file: String,
    record: String,
    patch_file: String,
    /// The patch, in base64.
    patch: String,
    from: PickedFrom,
}

fn request<V: DeserializeOwned + Into<View>>(json: &str) -> Option<Request> {
    let old: OldRequest<V> = serde_json::from_str(json).ok()?;
    let intent = match (old.surgery, old.amended) {
        (Some(OldStackEdit::Pick(picks)), _) => {
            Intent::Pick(picks.into_iter().map(picked_fix).collect::<Option<_>>()?)
        }
        (Some(OldStackEdit::Reorder { id, place }), _) => Intent::Reorder { id, place },
        (Some(OldStackEdit::Drop(id)), _) => Intent::Drop(id),
        (Some(OldStackEdit::Restore(id)), _) => Intent::Restore(id),
        (None, Some(OldCapture { id, view })) => Intent::Capture {
            id,
            view: view.into(),
        },
        (None, None) => Intent::Bump {
            verify: old.verify.map(|building| BumpTrial {
                building,
                records: false,
                is_in_place: false,
            }),
            is_without_old_pin: old.is_without_old_pin,
        },
    };
    Some(Request {
        old: old.old,
        new: old.new,
        features: old.features,
        intent,
    })
}

fn picked_fix(old: OldPick) -> Option<PickedFix> {
    let files = NewFixFiles {
        id: old.id,
        record_file: old.record_file,
        record: old.record,
        patch_file: old.patch_file,
        patch: BASE64_STANDARD.decode(old.patch).ok()?.into(),
    };
    Some(PickedFix {
        is_refresh: false,
        in_place: None,
        files,
        from: old.from,
    })
}
