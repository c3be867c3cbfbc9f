//! A file's content: shared, and read only when someone needs it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use super::{BlobId, Rope};
use crate::diagnostic::Result;

/// Where a source keeps the content that a tree only names.
pub trait BlobStore: Send + Sync {
    fn read(&self, id: BlobId) -> Result<Bytes>;
}

enum Content {
    Memory(Rope),
    Stored {
        store: Arc<dyn BlobStore>,
        kept: OnceLock<Rope>,
    },
}

struct Inner {
    id: OnceLock<BlobId>,
    content: Content,
}

#[derive(Clone)]
pub struct Blob(Arc<Inner>);

impl Blob {
    pub fn new(bytes: impl Into<Bytes>) -> Self {
        Self::from_rope(Rope::new(bytes.into()))
    }

    pub fn from_rope(rope: Rope) -> Self {
        Self(Arc::new(Inner {
            id: OnceLock::new(),
            content: Content::Memory(rope),
        }))
    }

    pub fn stored(id: BlobId, store: Arc<dyn BlobStore>) -> Self {
        Self(Arc::new(Inner {
            id: id.into(),
            content: Content::Stored {
                store,
                kept: OnceLock::new(),
            },
        }))
    }

    pub fn id(&self) -> BlobId {
        *self.0.id.get_or_init(|| match &self.0.content {
            Content::Memory(rope) => BlobId::of_pieces(rope.byte_count(), rope.chunks()),
            Content::Stored { .. } => unreachable!("a stored blob is made with its id"),
        })
    }

    /// The content, kept in memory for the next call.
    pub fn bytes(&self) -> Result<Bytes> {
        self.rope().map(Rope::to_bytes)
    }

    /// The content, not kept: for passes over a tree that may be larger than memory.
    pub fn read_once(&self) -> Result<Bytes> {
        match &self.0.content {
            Content::Memory(rope) => Ok(rope.to_bytes()),
            Content::Stored { store, kept } => kept
                .get()
                .map(Rope::to_bytes)
                .map_or_else(|| store.read(self.id()), Ok),
        }
    }

    pub fn rope(&self) -> Result<&Rope> {
        match &self.0.content {
            Content::Memory(rope) => Ok(rope),
            Content::Stored { store, kept } => kept.get().map_or_else(
                || {
                    store
                        .read(self.id())
                        .map(|bytes| kept.get_or_init(|| Rope::new(bytes)))
                },
                Ok,
            ),
        }
    }

    fn known_length(&self) -> Option<usize> {
        match &self.0.content {
            Content::Memory(rope) => Some(rope.byte_count()),
            Content::Stored { kept, .. } => kept.get().map(Rope::byte_count),
        }
    }
}

impl PartialEq for Blob {
    fn eq(&self, other: &Self) -> bool {
        // Lengths settle most comparisons without hashing.
        Arc::ptr_eq(&self.0, &other.0)
            || (self
                .known_length()
                .zip(other.known_length())
                .is_none_or(|(a, b)| a == b)
                && self.id() == other.id())
    }
}

impl Eq for Blob {}

impl fmt::Debug for Blob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Blob({})", self.id())
    }
}
