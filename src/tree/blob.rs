//! A file's content: shared, and read only when someone needs it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::digest::BlobId;
use super::path::TreePath;
use super::rope::Rope;
use crate::diagnostic::Result;

/// A place where a source keeps the content that a tree only names.
pub trait BlobStore: Send + Sync {
    fn read(&self, id: BlobId) -> Result<Bytes>;
}

/// What an archive has beyond its files' content and modes, and a build may count on.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ArchiveLayout {
    /// The archive's sha256.
    pub pin: String,
    pub empty_folders: Vec<TreePath>,
}

/// Where a file stands among those of its archive, by their times of modification.
pub struct ArchiveOrder {
    pub archive: Arc<ArchiveLayout>,
    /// The number of earlier times in the archive.
    pub rank: u32,
}

/// The bytes of a blob and their id. One is known from the start, and the other found on demand.
enum BlobContent {
    Memory {
        rope: Rope,
        id: OnceLock<BlobId>,
    },
    Stored {
        store: Arc<dyn BlobStore>,
        id: BlobId,
        rope: OnceLock<Rope>,
        order: Option<ArchiveOrder>,
    },
}

/// The content of a file. Copies share it, and share the work of reading and hashing it.
#[derive(Clone)]
pub struct Blob(Arc<BlobContent>);

impl Blob {
    pub fn new(bytes: impl Into<Bytes>) -> Self {
        Self::from_rope(Rope::new(bytes.into()))
    }

    pub fn from_rope(rope: Rope) -> Self {
        let id = OnceLock::new();
        Self(Arc::new(BlobContent::Memory { rope, id }))
    }

    /// A blob that is read from `store` when its bytes are first needed.
    pub fn stored(id: BlobId, store: Arc<dyn BlobStore>) -> Self {
        Self::stored_in_order(id, store, None)
    }

    /// The same as `stored`, for a file that may have a place in an archive's order.
    pub fn stored_in_order(
        id: BlobId,
        store: Arc<dyn BlobStore>,
        order: Option<ArchiveOrder>,
    ) -> Self {
        let rope = OnceLock::new();
        Self(Arc::new(BlobContent::Stored {
            store,
            id,
            rope,
            order,
        }))
    }

    /// The file's place in its archive, if this is the content that an archive gave it.
    pub fn archive_order(&self) -> Option<&ArchiveOrder> {
        match &*self.0 {
            BlobContent::Memory { .. } => None,
            BlobContent::Stored { order, .. } => order.as_ref(),
        }
    }

    pub fn id(&self) -> BlobId {
        match &*self.0 {
            BlobContent::Memory { rope, id } => {
                *id.get_or_init(|| BlobId::of_pieces(rope.byte_count(), rope.chunks()))
            }
            BlobContent::Stored { id, .. } => *id,
        }
    }

    /// The content, kept in memory for the next call.
    pub fn bytes(&self) -> Result<Bytes> {
        self.rope().map(Rope::to_bytes)
    }

    /// The content, not kept: for passes over a tree that may be larger than memory.
    pub fn read_once(&self) -> Result<Bytes> {
        match &*self.0 {
            BlobContent::Memory { rope, .. } => Ok(rope.to_bytes()),
            BlobContent::Stored {
                store, id, rope, ..
            } => match rope.get() {
                Some(rope) => Ok(rope.to_bytes()),
                None => store.read(*id),
            },
        }
    }

    /// The content as a rope, kept in memory for the next call.
    pub fn rope(&self) -> Result<&Rope> {
        match &*self.0 {
            BlobContent::Memory { rope, .. } => Ok(rope),
            BlobContent::Stored {
                store, id, rope, ..
            } => {
                if let Some(rope) = rope.get() {
                    return Ok(rope);
                }
                let bytes = store.read(*id)?;
                Ok(rope.get_or_init(|| Rope::new(bytes)))
            }
        }
    }

    /// The content, if it is in memory.
    fn known_rope(&self) -> Option<&Rope> {
        match &*self.0 {
            BlobContent::Memory { rope, .. } => Some(rope),
            BlobContent::Stored { rope, .. } => rope.get(),
        }
    }

    /// The id, if it takes no hashing.
    fn known_id(&self) -> Option<BlobId> {
        match &*self.0 {
            BlobContent::Memory { id, .. } => id.get().copied(),
            BlobContent::Stored { id, .. } => Some(*id),
        }
    }
}

impl PartialEq for Blob {
    fn eq(&self, other: &Self) -> bool {
        if Arc::ptr_eq(&self.0, &other.0) {
            return true;
        }
        if let (Some(id), Some(other_id)) = (self.known_id(), other.known_id()) {
            return id == other_id;
        }
        match (self.known_rope(), other.known_rope()) {
            (Some(rope), Some(other_rope)) => rope == other_rope,
            _ => self.id() == other.id(),
        }
    }
}

impl Eq for Blob {}

impl fmt::Debug for Blob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Blob({})", self.id())
    }
}
