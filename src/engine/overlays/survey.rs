//! Compares the overlays' folders with a lock. It needs no source.

use std::cell::LazyCell;

use crate::diagnostic::{Diagnostic, Result};
use crate::engine::host_repository::HostRepository;
use crate::engine::log::OperationLog;
use crate::model::lock::Lock;
use crate::model::overlay::Overlay;
use crate::project::Project;
use crate::text::{line_end, merge};
use crate::tree::{Digest, Entry, TreePath, join};
use crate::worktree::ignore_rules::is_backup;
use crate::worktree::overlay::{self, copy_digest};

/// A file of an overlay that is not as the lock has it.
pub struct Difference {
    pub overlay: Overlay,
    /// The file's name in the overlay.
    pub name: TreePath,
    pub found: Option<Entry>,
    pub digest: Option<Digest>,
    /// The digest that the lock has for it.
    pub wanted: Option<Digest>,
    pub state: CopyState,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CopyState {
    Missing,
    /// It is what an earlier lock had, on the same pins.
    Stale,
    /// It is what a lock had on other pins, and so lacks upstream's changes since.
    OfOtherPins,
    /// A checkout has converted its line ends.
    Converted,
    /// A merge has left conflict markers in it.
    Unmerged,
    Edited,
    /// No lock has a file of this name.
    Extra,
}

/// Each difference between the folders and the stored lock, if that is for the declared overlays.
pub fn differences(project: &Project) -> Result<Vec<Difference>> {
    match &project.lock {
        Some(lock) if lock.is_for_overlays(&project.manifest.overlays) => survey(project, lock),
        _ => Ok(Vec::new()),
    }
}

/// Each difference between the folders and the overlays of `lock`.
pub fn survey(project: &Project, lock: &Lock) -> Result<Vec<Difference>> {
    let earlier = LazyCell::new(|| earlier_locks(project));

    let mut differences = Vec::new();
    for locked in &lock.copies() {
        let overlay = &locked.declared;
        let found = overlay::read(project, &project.root().join(overlay.folder()))?;

        for (name, found, wanted) in join(found.iter(), locked.files.iter()) {
            let digest = found.map(copy_digest).transpose()?;
            if digest.as_ref() == wanted {
                continue;
            }
            let was_locked = project
                .lock
                .iter()
                .any(|it| it.copy(overlay, name).is_some());
            let is_known_name = wanted.is_some() || was_locked;
            if !is_known_name && is_backup(name) {
                continue;
            }

            let has_it = |other: &&Lock| other.copy(overlay, name) == digest.as_ref();
            let state = match found {
                None => CopyState::Missing,
                Some(found) if wanted == Some(&without_crlf(found)?) => CopyState::Converted,
                Some(found) if merge::new_conflict(&found.blob.bytes()?, b"").is_some() => {
                    CopyState::Unmerged
                }
                Some(_) => {
                    // The stored lock is at hand, and mostly spares the search.
                    let stored = project.lock.as_ref().filter(has_it);
                    let had_it: Vec<&Lock> = match stored {
                        Some(stored) => vec![stored],
                        None => earlier.iter().filter(has_it).collect(),
                    };
                    CopyState::of_version(lock, &had_it, is_known_name)
                }
            };
            differences.push(Difference {
                overlay: overlay.clone(),
                name: name.clone(),
                found: found.cloned(),
                digest,
                wanted: wanted.cloned(),
                state,
            });
        }
    }
    Ok(differences)
}

impl CopyState {
    /// The state of a file that these other locks have as it is.
    fn of_version(lock: &Lock, had_it: &[&Lock], is_known_name: bool) -> Self {
        if had_it.iter().any(|other| other.pins() == lock.pins()) {
            Self::Stale
        } else if !had_it.is_empty() {
            Self::OfOtherPins
        } else if is_known_name {
            Self::Edited
        } else {
            Self::Extra
        }
    }
}

impl Difference {
    /// The way from the project's root to the file.
    pub fn file(&self) -> String {
        self.overlay.file(&self.name)
    }

    /// Whether the file holds someone's work, which no record has.
    pub fn is_hand_made(&self) -> bool {
        matches!(self.state, CopyState::Edited | CopyState::Extra)
    }

    pub fn finding(&self) -> Diagnostic {
        const REWRITE: &str = "run `fixstack overlay`, and commit the result";

        let (problem, help) = match self.state {
            CopyState::Missing => ("is missing from the overlay", REWRITE),
            CopyState::Stale => ("is stale: it is the copy of earlier records", REWRITE),
            CopyState::OfOtherPins => ("is stale: it is the copy for another pin", REWRITE),
            CopyState::Unmerged => ("has conflict markers", "run `fixstack render`"),
            CopyState::Converted => (
                "has had its line ends converted",
                "run `fixstack overlay`, and mark the folder `-text` in .gitattributes",
            ),
            CopyState::Edited => (
                "has been edited, and no record has the change",
                "record it with `fixstack capture --from-overlay`, or with `fixstack capture N \
                 --from-overlay` in fix N; `fixstack overlay --force` sets it aside",
            ),
            CopyState::Extra => (
                "is an extra file in the overlay, which no record explains",
                "delete it, or record it with `fixstack capture --from-overlay`, with `--add FILE` \
                 if git ignores it; `fixstack import overlay` adopts a whole overlay",
            ),
        };
        let file = self.file();
        Diagnostic::finding(format!("{file} {problem}"))
            .in_file(file)
            .help(help)
    }
}

fn without_crlf(entry: &Entry) -> Result<Digest> {
    let bytes = line_end::undo_crlf(&entry.blob.bytes()?).into_owned();
    copy_digest(&Entry::new(entry.mode, bytes))
}

/// The locks that the log and the host's repository remember. They only improve a message or spare
/// a refusal, so what cannot be read is left out.
fn earlier_locks(project: &Project) -> Vec<Lock> {
    let log = OperationLog::read(project.root());
    let mut locks = log.map(|log| log.earlier_locks()).unwrap_or_default();
    if let Some(host) = HostRepository::of(project.root()) {
        locks.extend(host.recent_locks().unwrap_or_default());
    }
    locks
}
