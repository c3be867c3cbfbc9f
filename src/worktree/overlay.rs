//! Reads an overlay: a folder of whole files that a host's build copies over the pin.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::diagnostic::Result;
use crate::model::evidence;
use crate::model::overlay::{Overlay, UPSTREAM};
use crate::project::{FIXES, HOST, LOCAL_FIXES_MD, LOCK, MANIFEST, Project, WORK};
use crate::sys::fs;
use crate::tree::{Digest, Entry, Hasher, Mode, TreePath, sha256};

/// The file in which an output folder lists what we wrote there.
pub const LEDGER: &str = ".fixstack-files";

/// Keeps the folder of an overlay that has no copies.
pub const FOLDER_KEEPER: &str = ".gitkeep";

/// The files at the top of an overlay that are about it, and no part of it.
const RESERVED: [&str; 11] = [
    FOLDER_KEEPER,
    UPSTREAM,
    "README.md",
    "CORE_RESIDUAL.diff",
    LOCAL_FIXES_MD,
    LEDGER,
    MANIFEST,
    LOCK,
    HOST,
    evidence::FILE,
    evidence::DRIFT_FILE,
];

/// Whether a file of this name in an overlay stands for no file of the tree.
pub fn is_reserved(path: &str) -> bool {
    RESERVED.contains(&path) || path.ends_with(".DS_Store")
}

/// The digest by which the lock knows a copy. For a plain file of an overlay it is what `sha256sum`
/// prints. An output has git's ids, which a tree knows without reading all its files.
pub fn copy_digest(overlay: &Overlay, entry: &Entry) -> Result<Digest> {
    let content = if overlay.is_output {
        Digest::from_hex(entry.blob.id().to_string())
    } else {
        sha256(entry.blob.bytes()?)
    };
    Ok(match entry.mode {
        Mode::File => content,
        mode => Hasher::default()
            .field(mode.git())
            .digest(&content)
            .finish(),
    })
}

/// The overlay's own files. It may share its folder with the project, or with its patches.
pub fn read(project: &Project, folder: &Path) -> Result<BTreeMap<TreePath, Entry>> {
    let of_project = project_paths(project);
    let is_of_project = |path: &str| of_project.contains(&folder.join(path));

    let mut files = BTreeMap::new();
    for path in fs::walk(folder, &is_of_project)? {
        if !is_reserved(&path)
            && !is_of_project(&path)
            && let Some(entry) = fs::read_entry(&folder.join(path.as_str()))?
        {
            files.insert(path, entry);
        }
    }
    Ok(files)
}

/// The files and folders that are the project's own.
pub fn project_paths(project: &Project) -> BTreeSet<PathBuf> {
    let root = project.root();
    let fixed = [FIXES, WORK, "templates", ".gitignore", ".gitattributes"];
    let mut paths = BTreeSet::from(fixed.map(|name| root.join(name)));

    for fix in &project.fixes {
        paths.extend(
            fix.patch_files()
                .iter()
                .map(|file| root.join(file.as_str())),
        );
        for test in &fix.record.tests {
            paths.extend(test.own_files().map(|file| root.join(file)));
        }
    }
    paths
}
