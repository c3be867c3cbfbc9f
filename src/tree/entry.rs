//! One file of a tree: its mode and its content.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::blob::Blob;
use super::digest::BlobId;
use crate::diagnostic::Result;

/// The kinds of file that git tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

/// An entry with its content in memory, as it is read from disk and as state files hold it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileContent {
    pub mode: Mode,
    pub bytes: Bytes,
}

/// All that tells one version of a file from another.
///
/// It is serialised as a pair, since stored digests depend on that form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "(Mode, BlobId)", into = "(Mode, BlobId)")]
pub struct Version {
    pub mode: Mode,
    pub blob: BlobId,
}

impl Entry {
    pub fn new(mode: Mode, bytes: impl Into<Bytes>) -> Self {
        Self {
            mode,
            blob: Blob::new(bytes),
        }
    }

    pub fn version(&self) -> Version {
        Version {
            mode: self.mode,
            blob: self.blob.id(),
        }
    }
}

impl FileContent {
    /// Loads the content of a file, if there is one.
    pub fn of(entry: Option<&Entry>) -> Result<Option<Self>> {
        let Some(entry) = entry else {
            return Ok(None);
        };
        Ok(Some(Self {
            mode: entry.mode,
            bytes: entry.blob.bytes()?,
        }))
    }

    /// The same as `==`, and at no cost for two copies of one value.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.mode == other.mode && (std::ptr::eq(&*self.bytes, &*other.bytes) || self == other)
    }

    pub fn entry(&self) -> Entry {
        Entry::new(self.mode, self.bytes.clone())
    }
}

impl From<(Mode, BlobId)> for Version {
    fn from((mode, blob): (Mode, BlobId)) -> Self {
        Self { mode, blob }
    }
}

impl From<Version> for (Mode, BlobId) {
    fn from(version: Version) -> Self {
        (version.mode, version.blob)
    }
}

/// The bytes of a file. One that is not there counts as empty.
pub fn content(entry: Option<&Entry>) -> Result<Bytes> {
    match entry {
        Some(entry) => entry.blob.bytes(),
        None => Ok(Bytes::new()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_serialised_as_a_pair() {
        let version = Entry::new(Mode::Link, "target").version();
        let pair = (version.mode, version.blob);

        assert_eq!(serde_json::json!(version), serde_json::json!(pair));
        let stored = postcard::to_stdvec(&pair).unwrap();
        assert_eq!(postcard::from_bytes(&stored), Ok(version));
    }
}
