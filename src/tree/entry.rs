//! One file of a tree: its mode and its content.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::blob::Blob;
use super::digest::BlobId;
use crate::diagnostic::Result;

/// The kinds of file that git tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    File,
    Executable,
    Link,
}

impl Mode {
    /// Reads the mode bits of a file system, an archive or git.
    pub fn from_unix(bits: u32) -> Self {
        const FILE_TYPE: u32 = 0o170_000;
        const SYMBOLIC_LINK: u32 = 0o120_000;
        const OWNER_EXECUTES: u32 = 0o100;

        if bits & FILE_TYPE == SYMBOLIC_LINK {
            Self::Link
        } else if bits & OWNER_EXECUTES != 0 {
            Self::Executable
        } else {
            Self::File
        }
    }

    /// The mode as git writes it.
    pub fn git(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Link => "120000",
        }
    }
}

/// A file without its path. The content of a link is its target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub mode: Mode,
    pub blob: Blob,
}

/// All that tells one version of a file from another.
pub type Version = (Mode, BlobId);

impl Entry {
    pub fn new(mode: Mode, bytes: impl Into<Bytes>) -> Self {
        Self {
            mode,
            blob: Blob::new(bytes),
        }
    }

    pub fn version(&self) -> Version {
        (self.mode, self.blob.id())
    }
}

/// The bytes of a file. One that is not there counts as empty.
pub fn content(entry: Option<&Entry>) -> Result<Bytes> {
    match entry {
        Some(entry) => entry.blob.bytes(),
        None => Ok(Bytes::new()),
    }
}
