//! One version of the source as a tree, with what the tree itself does not tell.

use std::sync::Arc;

use bytes::Bytes;

use super::git::submodules;
use super::git::tree::{LeftOutSubmodule, WhyLeftOut};
use crate::diagnostic::{Diagnostic, Result};
use crate::git::attributes::{self, Attributes};
use crate::model::shape::TreeShape;
use crate::project::MANIFEST;
use crate::text::encoding;
use crate::tree::{ArchiveLayout, ArchiveOrder, Blob, BlobId, BlobStore, Entry, Tree, TreePath};

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

pub struct SourceTree {
    pub tree: Tree,
    pub left_out: Vec<LeftOutSubmodule>,
    /// The way from the source's top to the tree, with a final slash.
    pub prefix: String,
    /// The `.gitignore` files above the tree, each with its folder.
    pub outer_ignore_files: Vec<(String, Entry)>,
    /// What the folders above the tree say of its files.
    pub(super) outer_attributes: Attributes,
}

impl SourceTree {
    /// The tree in an archive or a folder, whose files are `whole`.
    pub(super) fn of_files(whole: Tree, shape: &TreeShape, label: &str) -> Result<Self> {
        let mut snapshot = Self {
            tree: whole.clone(),
            left_out: empty_submodules(&whole, &shape.prefix()),
            prefix: shape.prefix(),
            outer_attributes: Attributes::default(),
            outer_ignore_files: ignore_files_above(&shape.prefix(), |path| {
                Ok(whole.get(path).cloned())
            })?,
        };
        let Some(subdir) = &shape.subdir else {
            return Ok(snapshot);
        };
        if whole.files_in(subdir).next().is_none() {
            let tops = "the archive's single top folder, if it has one, is no part of the path";
            let is_archive = whole
                .iter()
                .any(|(_, it)| it.blob.archive_order().is_some());
            return Err(no_folder(subdir, label).notes(is_archive.then(|| tops.to_owned())));
        }

        let above = subdir.folders().map(|folder| format!("{folder}/"));
        for folder in [String::new()].into_iter().chain(above) {
            if let Some(file) = whole.get(&format!("{folder}{}", attributes::FILE)) {
                snapshot.outer_attributes.add(&folder, file)?;
            }
        }
        snapshot.tree = inside(&whole, &snapshot.prefix)?;
        Ok(snapshot)
    }

    /// The attributes of `tree`, which is this one or has been made from it.
    pub(super) fn attributes_of(&self, tree: &Tree) -> Result<Attributes> {
        let is_attributes = |path: &TreePath| {
            path.ends_with(attributes::FILE) && path.file_name() == attributes::FILE
        };
        let mut files: Vec<_> = tree
            .iter()
            .filter(|(path, _)| is_attributes(path))
            .collect();
        files.sort_by_key(|(path, _)| path.len());

        let mut attributes = self.outer_attributes.clone();
        for (path, file) in files {
            let folder = &path[..path.len() - attributes::FILE.len()];
            attributes.add(&format!("{}{folder}", self.prefix), file)?;
        }
        Ok(attributes)
    }

    /// The first few files of `tree` that only point into Git LFS. No file is read unless the
    /// attributes mark it.
    pub fn lfs_pointers<'t>(&self, tree: &'t Tree, most: usize) -> Result<Vec<&'t TreePath>> {
        let attributes = self.attributes_of(tree)?;
        let mut pointers = Vec::new();
        if !attributes.mention_lfs() {
            return Ok(pointers);
        }

        for (path, entry) in tree.iter() {
            if pointers.len() < most
                && attributes.is_lfs(&format!("{}{path}", self.prefix))?
                && entry.blob.read_once()?.starts_with(LFS_POINTER)
            {
                pointers.push(path);
            }
        }
        Ok(pointers)
    }
}

/// The `.gitignore` files above the folder at `prefix`. `file` reads one by its path from the top.
pub(super) fn ignore_files_above(
    prefix: &str,
    file: impl Fn(&str) -> Result<Option<Entry>>,
) -> Result<Vec<(String, Entry)>> {
    let mut found = Vec::new();
    let mut folder = String::new();
    for name in prefix.split_terminator('/') {
        found.extend(file(&format!("{folder}.gitignore"))?.map(|it| (folder.clone(), it)));
        folder += name;
        folder.push('/');
    }
    Ok(found)
}

pub fn no_folder(subdir: &str, label: &str) -> Diagnostic {
    Diagnostic::finding(format!("{label} has no folder {subdir}"))
        .in_file(MANIFEST)
        .help("give `subdir` as the folder's path from the top of this version of the source")
}

/// The submodules below `prefix` that a `.gitmodules` names, and of which there is no file. A forge
/// makes its archives so.
fn empty_submodules(whole: &Tree, prefix: &str) -> Vec<LeftOutSubmodule> {
    let mut empty = Vec::new();
    let mut repositories = vec![String::new()];
    while let Some(top) = repositories.pop() {
        let file = whole.get(&format!("{top}{}", submodules::FILE));
        let Some(bytes) = file.and_then(|file| file.blob.bytes().ok()) else {
            continue;
        };

        // Only a warning depends on this, so git is not needed to read it.
        let text = encoding::lossy(&bytes);
        let settings = text.lines().filter_map(|line| line.split_once('='));
        for (_, value) in settings.filter(|(key, _)| key.trim() == "path") {
            let Ok(inner) = TreePath::new(value.trim().trim_matches('"')) else {
                continue;
            };
            let folder = format!("{top}{inner}");
            if whole.files_in(&folder).next().is_some() {
                repositories.push(folder + "/");
            } else if let Some(Ok(path)) = folder.strip_prefix(prefix).map(TreePath::new) {
                let why = WhyLeftOut::NotAsked;
                empty.push(LeftOutSubmodule { path, why });
            }
        }
    }
    empty
}

/// The files whose paths start with `prefix`, without that.
fn inside(whole: &Tree, prefix: &str) -> Result<Tree> {
    let inner = |path: &TreePath| TreePath::new(path.strip_prefix(prefix)?).ok();

    let mut layout = None;
    let mut files = Vec::new();
    for (path, entry) in whole.iter() {
        let Some(path) = inner(path) else {
            continue;
        };
        let Some(order) = entry.blob.archive_order() else {
            files.push((path, entry.clone()));
            continue;
        };

        // An archive's files bring its empty folders along, whose paths change too.
        let archive = layout.get_or_insert_with(|| {
            Arc::new(ArchiveLayout {
                pin: order.archive.pin.clone(),
                empty_folders: order
                    .archive
                    .empty_folders
                    .iter()
                    .filter_map(inner)
                    .collect(),
            })
        });
        let order = ArchiveOrder {
            archive: archive.clone(),
            rank: order.rank,
        };
        let store = Arc::new(SameBytes(entry.blob.clone()));
        let blob = Blob::stored_in_order(entry.blob.id(), store, Some(order));
        files.push((
            path,
            Entry {
                mode: entry.mode,
                blob,
            },
        ));
    }
    Tree::new(files)
}

struct SameBytes(Blob);

impl BlobStore for SameBytes {
    fn read(&self, _: BlobId) -> Result<Bytes> {
        self.0.read_once()
    }
}
