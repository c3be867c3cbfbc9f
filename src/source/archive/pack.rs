//! The cached form of an archive: a pack with its files' content, one after another, and an index
//! that lists them.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Result};
use crate::sys::fs;
use crate::tree::{BlobId, BlobStore, Mode, TreePath};

#[derive(Default, Serialize, Deserialize)]
pub struct ArchiveIndex {
    pub members: Vec<ArchiveMember>,
    /// The folders that the archive lists.
    pub folders: Vec<TreePath>,
}

/// A file of an archive, as the index stores it.
#[derive(Clone, Serialize, Deserialize)]
pub struct ArchiveMember {
    pub path: TreePath,
    pub mode: Mode,
    pub id: BlobId,
    pub span: PackSpan,
    /// A number that grows with the time of modification.
    pub modified: u64,
}

/// Where a file's content lies in the pack.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct PackSpan {
    pub offset: u64,
    pub length: u64,
}

/// Reads blobs from a pack on demand, and checks each against its id.
pub struct PackStore {
    pack: File,
    index: PathBuf,
    spans: HashMap<BlobId, PackSpan>,
}

impl PackStore {
    pub fn open(pack: &Path, index: PathBuf, members: &[ArchiveMember]) -> Result<Self> {
        let pack = File::open(pack).map_err(|error| fs::failed("read", pack, &error))?;
        let spans = members
            .iter()
            .map(|member| (member.id, member.span))
            .collect();
        Ok(Self { pack, index, spans })
    }
}

impl BlobStore for PackStore {
    fn read(&self, id: BlobId) -> Result<Bytes> {
        let span = self.spans.get(&id).copied().unwrap_or_default();
        let mut bytes = vec![0; span.length as usize];
        if self.pack.read_exact_at(&mut bytes, span.offset).is_ok() && BlobId::of(&bytes) == id {
            return Ok(bytes.into());
        }

        // Without its index, the archive is unpacked again.
        fs::remove(&self.index)?;
        let message = "the cached copy of the archive was damaged, and has been dropped";
        Err(Diagnostic::environment(message)
            .help("run the command again")
            .retryable())
    }
}
