//! State and cache files. Each carries a checksum, so damage is noticed and never trusted.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::fs::{self, Stat};
use crate::diagnostic::{Diagnostic, Result};

/// The first line of a file, which names the layout of the value in it.
///
/// Values are stored by position, so a type that changes needs the next layout. A file of another
/// layout counts as damaged.
#[derive(Clone, Copy)]
pub struct Layout(&'static [u8]);

pub enum Loaded<T> {
    Missing,
    Damaged,
    Intact(T, Stat),
}

impl<T> Loaded<T> {
    pub fn intact(self) -> Option<T> {
        match self {
            Self::Intact(value, _) => Some(value),
            Self::Missing | Self::Damaged => None,
        }
    }
}

impl Layout {
    pub const FIRST: Self = Self(b"fixstack state 1\n");
    pub const SECOND: Self = Self(b"fixstack state 2\n");
    pub const THIRD: Self = Self(b"fixstack state 3\n");

    pub fn load<T: DeserializeOwned>(self, path: &Path) -> Loaded<T> {
        match fs::read(path, u64::MAX) {
            Ok(None) => Loaded::Missing,
            Ok(Some((bytes, stat))) => match self.decode(&bytes) {
                Some(value) => Loaded::Intact(value, stat),
                None => Loaded::Damaged,
            },
            Err(_) => Loaded::Damaged,
        }
    }

    pub fn save(self, path: &Path, value: &impl Serialize) -> Result<()> {
        fs::write_state(path, &self.encode(value)?)
    }

    pub fn encode(self, value: &impl Serialize) -> Result<Vec<u8>> {
        let body = postcard::to_stdvec(value).map_err(|error| {
            Diagnostic::environment(format!("cannot encode a state file: {error}"))
        })?;
        Ok([self.0, &crc32fast::hash(&body).to_le_bytes(), &body].concat())
    }

    fn decode<T: DeserializeOwned>(self, bytes: &[u8]) -> Option<T> {
        let (checksum, body) = bytes.strip_prefix(self.0)?.split_first_chunk::<4>()?;
        if crc32fast::hash(body) != u32::from_le_bytes(*checksum) {
            return None;
        }
        postcard::from_bytes(body).ok()
    }
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Loaded<T> {
    Layout::FIRST.load(path)
}

pub fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    Layout::FIRST.save(path, value)
}
