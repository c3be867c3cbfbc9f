//! A tree on disk, and the record of what we wrote there, by which a hand edit is told from our own work.

pub mod ledger;
mod products;
mod state;
mod sync;
mod view;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use self::state::{State, Tracked};
pub use self::sync::{OnEdit, Synced, hand_edit_error};
pub use self::view::{Editing, View};
use crate::diagnostic::Result;
use crate::sys::batch;
use crate::sys::fs::{self, Stat};
use crate::sys::sealed::Loaded;
use crate::tree::{Digest, Entry, Tree, TreePath, Version, join, sha256};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Intact,
    /// The folder is ours, but what we wrote there is no longer known.
    Lost,
    Foreign,
}

pub struct Worktree {
    pub folder: PathBuf,
    /// Where copies of overwritten edits go.
    work: PathBuf,
    state_file: PathBuf,
    state: State,
    origin: Origin,
    /// When the state was saved. A file changed in that same tick may have changed again unseen.
    saved_at: i64,
    is_dirty: bool,
    /// The paths beside which a killed sync may have left temporary files. Only `save` removes
    /// those, since to a reader a sync that is under way looks the same.
    unswept: Vec<TreePath>,
}

impl Worktree {
    /// A folder inside `work` is ours even without a state; any other only if we filled it.
    pub fn open(folder: &Path, work: &Path) -> Self {
        let name = folder.strip_prefix(work).map_or_else(
            |_| sha256(folder.to_string_lossy().as_bytes())[..32].to_owned(),
            |inner| inner.to_string_lossy().replace('/', "-"),
        );
        let state_file = work.join("state").join(name);
        let (mut state, origin, saved_at) = match State::load(&state_file) {
            Loaded::Intact(state, stat) => (state, Origin::Intact, stat.changed),
            Loaded::Missing if !folder.starts_with(work) => (State::default(), Origin::Foreign, 0),
            _ => (State::default(), Origin::Lost, 0),
        };
        let is_empty = fs::is_empty_folder(folder);
        if is_empty {
            state = State {
                view: state.view,
                ..State::default()
            };
        }
        Self {
            folder: folder.to_owned(),
            work: work.to_owned(),
            state_file,
            state,
            origin: if is_empty { Origin::Intact } else { origin },
            saved_at,
            is_dirty: false,
            unswept: Vec::new(),
        }
    }

    pub fn view(&self) -> &View {
        &self.state.view
    }

    pub fn set_view(&mut self, view: &View) {
        self.is_dirty |= self.state.view != *view;
        self.state.view = view.clone();
    }

    /// The digest of the tree that was last written whole.
    pub fn digest(&self) -> Option<&Digest> {
        self.state.digest.as_ref()
    }

    pub fn is_written(&self) -> bool {
        !self.state.files.is_empty() || self.state.digest.is_some()
    }

    /// Whether the folder has files, and it is no longer known which of their bytes we wrote.
    pub fn is_lost(&self) -> bool {
        self.origin == Origin::Lost
    }

    /// The paths at which what we wrote differs from `tree`.
    pub fn differences(&self, tree: &Tree) -> Vec<TreePath> {
        join(self.state.files.iter(), tree.iter())
            .filter(|(_, tracked, entry)| {
                tracked.map(|tracked| tracked.version) != entry.map(Entry::version)
            })
            .map(|(path, ..)| path.clone())
            .collect()
    }

    /// Takes `tree` as what we wrote, so that each file that differs from it is a hand edit.
    pub fn disown_differences(&mut self, tree: &Tree) -> Result<()> {
        for path in self.differences(tree) {
            let tracked = tree.get(&path).map(|entry| Tracked {
                version: entry.version(),
                stat: None,
            });
            self.track(path, tracked);
        }
        self.state.digest = Some(tree.digest());
        self.save()
    }

    /// The version that we last wrote.
    pub fn written(&self, path: &str) -> Option<Version> {
        self.state.files.get(path).map(|tracked| tracked.version)
    }

    /// What is on disk. Whatever lies behind a symbolic link is not in the tree.
    pub fn read(&self, path: &TreePath) -> Result<Option<Entry>> {
        let is_folder =
            |folder: &str| Stat::of(&self.folder.join(folder)).is_some_and(|stat| stat.is_folder());
        if path.folders().all(is_folder) {
            fs::read_entry(&self.folder.join(path.as_str()))
        } else {
            Ok(None)
        }
    }

    pub fn save(&mut self) -> Result<()> {
        // Saved, a lost state would pass for an intact one.
        if std::mem::take(&mut self.is_dirty) && !self.is_lost() {
            if !self.unswept.is_empty() {
                batch::sweep(&self.folder, self.unswept.iter().map(TreePath::as_str));
                self.unswept.clear();
            }
            self.state.save(&self.state_file)?;
        }
        Ok(())
    }

    /// Rebuilds a lost state, taking `tree` as what was written: a file that differs then counts as a hand edit.
    fn recover(&mut self, tree: &Tree) {
        if self.origin == Origin::Lost {
            let is_there = |path: &TreePath| Stat::of(&self.folder.join(path.as_str())).is_some();
            let present = tree.iter().filter(|(path, _)| is_there(path));
            self.state.files = present
                .map(|(path, entry)| {
                    (
                        path.clone(),
                        Tracked {
                            version: entry.version(),
                            stat: None,
                        },
                    )
                })
                .collect();
            batch::sweep(&self.folder, tree.iter().map(|(path, _)| path.as_str()));
            (self.origin, self.is_dirty) = (Origin::Intact, true);
        }
    }

    /// The tracked files that are not as we wrote them, with what they are now.
    pub fn hand_edits(&mut self) -> Result<BTreeMap<TreePath, Option<Version>>> {
        let pending = std::mem::take(&mut self.state.pending);
        self.unswept.extend(pending.keys().cloned());
        let candidates: Vec<(&TreePath, Option<&Tracked>)> = self
            .state
            .files
            .iter()
            .map(|(path, tracked)| (path, Some(tracked)))
            .chain(pending.keys().map(|path| (path, None)))
            .collect();
        let look = |(path, tracked): &(&TreePath, Option<&Tracked>)| {
            let stat = Stat::of(&self.folder.join(path.as_str()));
            if stat.is_some_and(|stat| stat.changed < self.saved_at)
                && tracked.is_some_and(|tracked| tracked.stat == stat)
            {
                return None;
            }
            Some(self.read(path).map(|entry| {
                (
                    (*path).clone(),
                    entry.map(|entry| Tracked {
                        version: entry.version(),
                        stat,
                    }),
                )
            }))
        };
        let read: Vec<(TreePath, Option<Tracked>)> = candidates
            .par_iter()
            .with_min_len(128)
            .filter_map(look)
            .collect::<Result<_>>()?;
        self.is_dirty |= !pending.is_empty();
        let mut edits = BTreeMap::new();
        for (path, found) in read {
            let version = found.map(|found| found.version);
            let is_ours = version == self.written(&path)
                || pending
                    .get(&path)
                    .is_some_and(|wanted| version.is_none() || version == *wanted);
            if is_ours {
                self.track(path, found);
            } else if self.state.files.contains_key(&path) {
                edits.insert(path, version);
            }
        }
        Ok(edits)
    }

    fn track(&mut self, path: TreePath, tracked: Option<Tracked>) {
        self.is_dirty = true;
        match tracked {
            Some(tracked) => drop(self.state.files.insert(path, tracked)),
            None => drop(self.state.files.remove(&path)),
        }
    }

    /// Takes edits as our own, once they are safe elsewhere. A file that has changed again stays a hand edit.
    pub fn adopt<'a>(
        &mut self,
        edits: impl IntoIterator<Item = (&'a TreePath, Option<&'a Entry>)>,
    ) -> Result<()> {
        for (path, entry) in edits {
            self.track(
                path.clone(),
                entry.map(|entry| Tracked {
                    version: entry.version(),
                    stat: None,
                }),
            );
            self.state.digest = None;
        }
        self.save()
    }
}
