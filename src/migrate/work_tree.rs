//! Reads the state of a work tree as the releases of format 1 stored it. Uncaptured edits and
//! stopped work must outlast an upgrade, so that state cannot just be rebuilt.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::model::FixId;
use crate::model::features::Features;
use crate::sys::fs::Stat;
use crate::sys::state::{Layout, Loaded};
use crate::tree::{Digest, TreePath, Version};
use crate::worktree::{Editing, Pending, State, Tracked, View, Worktree};

/// Opens a folder, whichever release has written it.
pub fn open_worktree(folder: &Path, work: &Path) -> Worktree {
    Worktree::open_with(folder, work, |file| {
        let [first, second] = Layout::RELEASED;
        match second.load::<ReleasedState<View>>(file) {
            Loaded::Intact(state, stat) => Loaded::Intact(state.upgrade(file, folder), stat),
            _ => match first.load::<ReleasedState<FirstView>>(file) {
                Loaded::Intact(state, stat) => Loaded::Intact(state.upgrade(file, folder), stat),
                _ => Loaded::Damaged,
            },
        }
    })
}

#[derive(Deserialize)]
struct ReleasedState<V> {
    files: BTreeMap<TreePath, Tracked>,
    pending: BTreeMap<TreePath, Option<Version>>,
    products: BTreeSet<TreePath>,
    view: V,
    digest: Option<Digest>,
}

#[derive(Deserialize)]
enum LastRun {
    Begun(BTreeSet<TreePath>),
    Ended(BTreeMap<TreePath, i64>),
}

impl<V: Into<View>> ReleasedState<V> {
    /// Takes in the files that lay beside the state `file`.
    fn upgrade(self, file: &Path, folder: &Path) -> State {
        let pending = self.pending.into_iter();
        let mut state = State {
            files: self.files,
            pending: pending
                .map(|(path, version)| (path, Pending::unedited(version)))
                .collect(),
            view: self.view.into(),
            digest: self.digest,
            rewritten: load_beside(file, "rewritten").unwrap_or_default(),
            archive: load_beside(file, "archive"),
            ..State::default()
        };

        let last_run = load_beside(file, "products");
        for path in self.products {
            let modified = match &last_run {
                Some(LastRun::Ended(times)) => times.get(&path).copied(),
                _ => Stat::of(&folder.join(path.as_str())).map(|stat| stat.modified),
            };
            state.products.insert(path, modified);
        }
        if let Some(LastRun::Begun(unexplained)) = last_run {
            state.unfinished_run = Some(unexplained);
        }
        state
    }
}

fn load_beside<T: DeserializeOwned>(file: &Path, extension: &str) -> Option<T> {
    let beside = file.with_added_extension(extension);
    Layout::RELEASED[0].load(&beside).intact()
}

/// A view as the first release stored it.
#[derive(Deserialize)]
pub struct FirstView {
    features: Features,
    upto: Option<FixId>,
    editing: Option<FixId>,
}

impl From<FirstView> for View {
    fn from(view: FirstView) -> Self {
        Self {
            features: view.features,
            upto: view.upto,
            editing: view.editing.map(|id| Editing { id, slug: None }),
        }
    }
}
