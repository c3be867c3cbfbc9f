//! Git's index of the work tree, in version 2 of gitformat-index(5).

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use sha1::{Digest, Sha1};

use super::history::UnmergedFile;
use super::pack::be_count;
use crate::tree::{Entry, Mode, Tree, TreePath};

/// The longest length of a path that an entry's flags can tell.
const LONGEST_NAME: usize = 0xfff;
const STAGE_SHIFT: u16 = 12;

struct IndexEntry<'a> {
    path: &'a TreePath,
    /// 0, or 1 to 3 for the versions of a file in conflict.
    stage: u16,
    entry: &'a Entry,
    /// The file's metadata, if it is known to hold the entry. Without that, git reads the file.
    metadata: Option<Metadata>,
}

/// The index for a work tree into which `tree` was written, but for the `unmerged` files.
/// `metadata_of` gives a file's metadata if the file is known to hold its entry.
pub fn encode(
    tree: &Tree,
    unmerged: &[UnmergedFile],
    metadata_of: impl Fn(&TreePath, &Entry) -> Option<Metadata>,
) -> Vec<u8> {
    let mut entries = Vec::new();
    for (path, entry) in tree.iter() {
        if unmerged.iter().all(|file| file.path != *path) {
            entries.push(IndexEntry {
                path,
                stage: 0,
                entry,
                metadata: metadata_of(path, entry),
            });
        }
    }
    for file in unmerged {
        for (stage, entry) in (1..).zip(file.stages()) {
            entries.extend(entry.map(|entry| IndexEntry {
                path: &file.path,
                stage,
                entry,
                metadata: None,
            }));
        }
    }
    entries.sort_by_key(|entry| (entry.path, entry.stage));

    let mut bytes = [*b"DIRC", 2_u32.to_be_bytes(), be_count(entries.len())].concat();
    for entry in &entries {
        entry.append_to(&mut bytes);
    }
    bytes.extend(Sha1::digest(&bytes));
    bytes
}

impl IndexEntry<'_> {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        let start = bytes.len();
        for number in self.numbers() {
            bytes.extend(number.to_be_bytes());
        }
        bytes.extend(self.entry.blob.id().0);

        let flags = self.stage << STAGE_SHIFT | self.path.len().min(LONGEST_NAME) as u16;
        bytes.extend(flags.to_be_bytes());
        bytes.extend(self.path.as_bytes());

        let padded = (bytes.len() - start + 1).next_multiple_of(8);
        bytes.resize(start + padded, 0);
    }

    /// The mode and the metadata, of which git keeps the low 32 bits.
    fn numbers(&self) -> [u32; 10] {
        let mode = match self.entry.mode {
            Mode::File => 0o100_644,
            Mode::Executable => 0o100_755,
            Mode::Link => 0o120_000,
        };
        let Some(file) = &self.metadata else {
            return [0, 0, 0, 0, 0, 0, mode, 0, 0, 0];
        };
        [
            file.ctime() as u32,
            file.ctime_nsec() as u32,
            file.mtime() as u32,
            file.mtime_nsec() as u32,
            file.dev() as u32,
            file.ino() as u32,
            mode,
            file.uid(),
            file.gid(),
            file.size() as u32,
        ]
    }
}
