//! Names for content.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha1::Sha1;
use sha2::{Digest as _, Sha256};

/// Git's id of a blob. A git source knows it without reading the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BlobId(pub [u8; 20]);

impl BlobId {
    pub fn of(bytes: &[u8]) -> Self {
        Self::of_pieces(bytes.len(), [bytes])
    }

    pub fn from_hex(hex: &str) -> Option<Self> {
        let id = gix_hash::ObjectId::from_hex(hex.as_bytes()).ok()?;
        Some(Self(id.as_bytes().try_into().ok()?))
    }

    /// The id of content that comes in pieces, `length` bytes in all.
    pub fn of_pieces<'a>(length: usize, pieces: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut hasher = Sha1::new();
        hasher.update(format!("blob {length}\0"));
        for piece in pieces {
            hasher.update(piece);
        }
        Self(hasher.finalize().into())
    }
}

impl fmt::Display for BlobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex(&self.0))
    }
}

/// A SHA-256 in hexadecimal.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Digest(String);

impl Digest {
    /// Takes a digest that is already written in hexadecimal.
    pub fn from_hex(hex: impl Into<String>) -> Self {
        Self(hex.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The start of the digest, as people read it.
    pub fn short(&self) -> &str {
        short(&self.0)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A builder of a [`Digest`] over several values.
#[derive(Default)]
pub struct Hasher(Sha256);

impl Hasher {
    /// Adds a value with its length, so that two lists of values never run together.
    pub fn field(&mut self, value: impl AsRef<[u8]>) -> &mut Self {
        let value = value.as_ref();
        self.0.update((value.len() as u64).to_le_bytes());
        self.raw(value)
    }

    /// Adds another digest, as the field of its hexadecimal text.
    pub fn digest(&mut self, digest: &Digest) -> &mut Self {
        self.field(digest.as_str())
    }

    /// Adds bytes without their length.
    pub fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.update(bytes);
        self
    }

    /// Adds a value as JSON. Stored digests depend on that form, so a new field must be skipped at
    /// its default.
    pub fn value(&mut self, value: &impl Serialize) -> &mut Self {
        self.field(serde_json::to_vec(value).unwrap_or_default())
    }

    pub fn finish(&mut self) -> Digest {
        Digest(hex(&self.0.finalize_reset()))
    }
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> Digest {
    Hasher::default().raw(bytes.as_ref()).finish()
}

pub fn hex(bytes: &[u8]) -> String {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";

    let mut text = String::with_capacity(2 * bytes.len());
    for byte in bytes {
        text.push(char::from(DIGITS[usize::from(byte >> 4)]));
        text.push(char::from(DIGITS[usize::from(byte & 0xf)]));
    }
    text
}

/// The start of a commit or digest, as people read it.
pub fn short(hash: &str) -> &str {
    hash.get(..8).unwrap_or(hash)
}
