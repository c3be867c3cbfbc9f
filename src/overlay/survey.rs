//! Compares an overlay's folder with the digests that its files should have. It needs no source.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rayon::prelude::*;

use crate::diagnostic::{Diagnostic, Result};
use crate::git::folder;
use crate::model::lock::Lock;
use crate::model::overlay::Overlay;
use crate::project::Project;
use crate::sys::fs;
use crate::text::{line_end, merge};
use crate::tree::{Digest, Entry, TreePath, join};
use crate::worktree::ignore_rules::is_backup;
use crate::worktree::overlay::{self, copy_digest};

/// A file of an overlay that is not as the records give it.
pub struct WrongCopy {
    pub overlay: Overlay,
    /// The file's name in the overlay.
    pub name: TreePath,
    pub found: Option<Entry>,
    pub digest: Option<Digest>,
    /// The digest that it should have. There is none if the file should not be there.
    pub wanted: Option<Digest>,
    pub state: CopyState,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CopyState {
    Missing,
    /// It is what was written for earlier records.
    Stale,
    /// It is what a lock had on other pins, and so lacks upstream's changes since.
    OfOtherPins,
    /// A checkout has converted its line ends.
    Converted,
    /// A merge has left conflict markers in it.
    Unmerged,
    Edited,
    /// No file of this name is wanted, or was written.
    Extra,
}

/// The files of an overlay's folder that differ from the `wanted` digests. It does not know what was
/// written there earlier, so it calls a stale copy edited or extra.
pub(super) fn compare(
    project: &Project,
    overlay: &Overlay,
    folder: &Path,
    wanted: &BTreeMap<TreePath, Digest>,
) -> Result<Vec<WrongCopy>> {
    let found = if overlay.is_output {
        read_output(project, overlay, folder, wanted)?
    } else {
        overlay::read(project, folder)?
    };

    let mut wrong = Vec::new();
    for (name, found, wanted) in join(found.iter(), wanted.iter()) {
        let digest = found.map(|it| copy_digest(overlay, it)).transpose()?;
        if digest.as_ref() == wanted {
            continue;
        }
        let state = match found {
            None => CopyState::Missing,
            Some(found) if wanted == Some(&without_crlf(overlay, found)?) => CopyState::Converted,
            Some(found) if merge::new_conflict(&found.blob.bytes()?, b"").is_some() => {
                CopyState::Unmerged
            }
            Some(_) if wanted.is_some() => CopyState::Edited,
            Some(_) => CopyState::Extra,
        };
        wrong.push(WrongCopy {
            overlay: overlay.clone(),
            name: name.clone(),
            found: found.cloned(),
            digest,
            wanted: wanted.cloned(),
            state,
        });
    }
    Ok(wrong)
}

/// The files of an output. A build may run in it, and what git ignores there is taken for its products.
/// That does not hold where another version may lie: in a new output, and in one that git ignores whole.
fn read_output(
    project: &Project,
    output: &Overlay,
    folder: &Path,
    wanted: &BTreeMap<TreePath, Digest>,
) -> Result<BTreeMap<TreePath, Entry>> {
    let mut names = fs::walk(folder, &|_| false)?;
    names.retain(|name| wanted.contains_key(name) || name.file_name() != ".DS_Store");
    if let Some(lock) = project.lock.as_ref().filter(|lock| lock.has_folder(output))
        && names.iter().any(|name| !wanted.contains_key(name))
    {
        let ignored: BTreeSet<String> = folder::ignored(folder).into_iter().collect();
        let is_product = |name: &TreePath| {
            ignored.contains(name.as_str())
                && !wanted.contains_key(name)
                && lock.copy(output, name).is_none()
        };
        if ignored.len() < names.len() {
            names.retain(|name| !is_product(name));
        }
    }

    let read =
        |name: TreePath| Ok(fs::read_entry(&folder.join(name.as_str()))?.map(|it| (name, it)));
    names
        .into_par_iter()
        .map(read)
        .filter_map(Result::transpose)
        .collect()
}

/// Each file of the declared overlays that is not as `lock` has it. `earlier_locks` is called at
/// most once, and only to tell a stale copy from an edited one.
pub fn survey(
    project: &Project,
    lock: &Lock,
    earlier_locks: impl FnOnce() -> Vec<Lock>,
) -> Result<Vec<WrongCopy>> {
    let earlier = LazyCell::new(earlier_locks);
    let stored = project.lock.as_ref();

    let mut wrong = Vec::new();
    for locked in &lock.copies() {
        let overlay = &locked.declared;
        let folder = project.root().join(overlay.folder());
        for mut copy in compare(project, overlay, &folder, &locked.files)? {
            let was_locked = stored.is_some_and(|it| it.copy(overlay, &copy.name).is_some());
            let is_known_name = copy.wanted.is_some() || was_locked;
            if !is_known_name && is_backup(&copy.name) {
                continue;
            }

            if copy.is_hand_made() {
                let has_it =
                    |other: &&Lock| other.copy(overlay, &copy.name) == copy.digest.as_ref();
                // The stored lock is at hand, and mostly spares the search.
                let had_it: Vec<&Lock> = match stored.filter(has_it) {
                    Some(stored) => vec![stored],
                    None => earlier.iter().filter(has_it).collect(),
                };
                copy.state = CopyState::of_version(lock, &had_it, is_known_name);
            }
            wrong.push(copy);
        }
    }
    Ok(wrong)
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

impl WrongCopy {
    /// The way from the project's root to the file.
    pub fn file(&self) -> String {
        self.overlay.file(&self.name)
    }

    /// Whether the file holds someone's work, which no record has.
    pub fn is_hand_made(&self) -> bool {
        matches!(self.state, CopyState::Edited | CopyState::Extra)
    }

    /// What is wrong with the file, without a remedy.
    pub(super) fn problem(&self) -> Diagnostic {
        let noun = self.overlay.noun();
        let problem = match self.state {
            CopyState::Missing => &format!("is missing from the {noun}"),
            CopyState::Stale => "is stale: it is the copy of earlier records",
            CopyState::OfOtherPins => "is stale: it is the copy for another pin",
            CopyState::Unmerged => "has conflict markers",
            CopyState::Converted => "has had its line ends converted",
            CopyState::Edited => "has been edited, and no record has the change",
            CopyState::Extra => {
                &format!("is an extra file in the {noun}, which no record explains")
            }
        };
        let file = self.file();
        Diagnostic::finding(format!("{file} {problem}")).in_file(file)
    }

    /// The problem, with its remedy in a declared overlay.
    pub fn finding(&self) -> Diagnostic {
        self.problem().help(match self.state {
            CopyState::Missing | CopyState::Stale | CopyState::OfOtherPins => {
                "run `fixstack overlay`, and commit the result"
            }
            CopyState::Unmerged => "run `fixstack render`",
            CopyState::Converted => {
                "run `fixstack overlay`, and mark the folder `-text` in .gitattributes"
            }
            CopyState::Edited => {
                "record it with `fixstack capture --from-overlay`, or with `fixstack capture N \
                 --from-overlay` in fix N; `fixstack overlay --force` sets it aside"
            }
            CopyState::Extra if self.overlay.is_output => {
                "record it with `fixstack capture --from-overlay`, or have git ignore it if a build \
                 made it; `fixstack overlay --force` sets it aside"
            }
            CopyState::Extra => {
                "delete it, or record it with `fixstack capture --from-overlay`, with `--add FILE` \
                 if git ignores it; `fixstack import overlay` adopts a whole overlay"
            }
        })
    }
}

fn without_crlf(overlay: &Overlay, entry: &Entry) -> Result<Digest> {
    let bytes = line_end::undo_crlf(&entry.blob.bytes()?).into_owned();
    copy_digest(overlay, &Entry::new(entry.mode, bytes))
}
