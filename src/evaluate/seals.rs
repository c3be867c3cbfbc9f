//! Tells, with no source at hand, whether the entries of a lock belong together.
//!
//! Git merges two locks line by line, and cannot know whether the result is true. What becomes of a
//! file depends only on the tree without fixes and on those parts of the patches that name the
//! file. So each file's entry is sealed with a digest of just that, and [`broken`] works the seals
//! out again from the merged records.
//!
//! If one branch amends a fix of `a.c` and the other a fix of `b.c`, both seals hold. If both
//! change what happens to `a.c`, the seal of neither branch does.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::model::features::{self, Features};
use crate::model::fix::{FileInput, Fix};
use crate::model::lock::Lock;
use crate::model::locked_file::LockedFile;
use crate::project::Project;
use crate::tree::{Digest, Hasher, TreePath};

/// Seals a lock that has been made from this project.
pub fn seal(lock: &mut Lock, project: &Project) {
    lock.seal = lock.fitting_seal();
    let sealer = Sealer::new(lock, project);
    for file in lock.fixes.iter_mut().flat_map(|fix| &mut fix.results) {
        file.seal = sealer.seal_of(file);
    }
}

/// The files whose entry is missing, or was not made from the project's patches on the lock's pins.
pub fn broken(lock: &Lock, project: &Project) -> BTreeSet<TreePath> {
    if lock.is_format_1() {
        return BTreeSet::new();
    }
    let sealer = Sealer::new(lock, project);
    let mut unsealed: BTreeSet<&TreePath> =
        project.fixes.iter().flat_map(|fix| fix.paths()).collect();
    unsealed.extend(&sealer.held);

    let mut broken = BTreeSet::new();
    for file in lock.results() {
        if !unsealed.remove(&file.path) || file.seal != sealer.seal_of(file) {
            broken.insert(file.path.clone());
        }
    }
    broken.extend(unsealed.into_iter().cloned());
    broken
}

/// The files of a retired fix whose change other fixes have. The lock vouches for that too, so that git
/// cannot take those fixes out unseen.
pub fn held_paths(project: &Project, fix: &Fix) -> Vec<TreePath> {
    let held = project.held_by_others(fix);
    held.iter().flat_map(|it| it.paths()).cloned().collect()
}

/// For each file, a digest of all that the fixes do to it in one combination of features.
type InputDigests<'a> = HashMap<&'a str, Digest>;

struct Sealer<'a> {
    /// The seal of the pins, the bases and the overlays.
    top: Digest,
    by_combination: Vec<InputDigests<'a>>,
    held: BTreeSet<TreePath>,
}

impl<'a> Sealer<'a> {
    fn new(lock: &Lock, project: &'a Project) -> Self {
        let of_trees = lock.bases.keys().map(|label| features::of_label(label));
        let of_overlays = lock.overlays.iter().map(|it| it.declared.features());
        let combinations: BTreeSet<Features> = of_trees.chain(of_overlays).collect();

        let digests_for = |features: &Features| {
            let active = project
                .fixes
                .iter()
                .filter(|fix| features::holds(&fix.record.when, features));
            input_digests(active.flat_map(|fix| &fix.inputs))
        };
        Self {
            top: lock.fitting_seal().unwrap_or_default(),
            by_combination: combinations.iter().map(digests_for).collect(),
            held: project
                .fixes
                .iter()
                .flat_map(|fix| held_paths(project, fix))
                .collect(),
        }
    }

    fn seal_of(&self, file: &LockedFile) -> Digest {
        let mut hasher = Hasher::default();
        hasher.digest(&self.top).field(file.path.as_bytes());
        for digests in &self.by_combination {
            hasher.field(digests.get(file.path.as_str()).map_or("", Digest::as_str));
        }
        if self.held.contains(&file.path) {
            hasher.field("held");
        }
        for (label, change) in &file.changes {
            hasher.field(label).field(change.to_string());
        }
        for (folder, digest) in &file.copies {
            hasher.field(folder).digest(digest);
        }
        hasher.finish()
    }
}

fn input_digests<'a>(inputs: impl Iterator<Item = &'a FileInput>) -> InputDigests<'a> {
    let mut digests = InputDigests::default();
    for input in inputs {
        let paths: Vec<&str> = input.paths.iter().map(TreePath::as_str).collect();
        join(&mut digests, &paths, input.checksum);
    }

    // A file needs the files out of its way that stand where it has a folder, and the reverse.
    let paths: BTreeSet<&str> = digests.keys().copied().collect();
    for path in paths {
        for (slash, _) in path.match_indices('/') {
            let folder = &path[..slash];
            if digests.contains_key(folder) {
                join(&mut digests, &[folder, path], 0);
            }
        }
    }
    digests
}

/// Gives each of the paths one digest, of the checksum and of what each had so far.
fn join<'a>(digests: &mut InputDigests<'a>, paths: &[&'a str], checksum: u32) {
    let mut hasher = Hasher::default();
    hasher.raw(&checksum.to_le_bytes());
    for path in paths {
        let so_far = digests.get(path).map_or("", Digest::as_str);
        hasher.field(path).field(so_far);
    }
    let digest = hasher.finish();
    digests.extend(paths.iter().map(|path| (*path, digest.clone())));
}
