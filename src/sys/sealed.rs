//! State and cache files. Each carries a checksum, so damage is noticed and never trusted.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::fs::{self, Stat};
use crate::diagnostic::{Diagnostic, Result};

/// Change it with the layout of any sealed value: older files then count as damaged, and are rebuilt.
const MAGIC: &[u8] = b"fixstack state 1\n";

pub enum Loaded<T> {
    Missing,
    Damaged,
    Intact(T, Stat),
}

impl<T> Loaded<T> {
    pub fn intact(self) -> Option<T> {
        if let Self::Intact(value, _) = self {
            Some(value)
        } else {
            None
        }
    }
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Loaded<T> {
    let open = |bytes: &[u8]| {
        let (checksum, body) = bytes.strip_prefix(MAGIC)?.split_first_chunk::<4>()?;
        (crc32fast::hash(body) == u32::from_le_bytes(*checksum))
            .then(|| postcard::from_bytes(body).ok())?
    };
    match fs::read(path, u64::MAX) {
        Ok(None) => Loaded::Missing,
        Ok(Some((bytes, stat))) => {
            open(&bytes).map_or(Loaded::Damaged, |value| Loaded::Intact(value, stat))
        }
        Err(_) => Loaded::Damaged,
    }
}

pub fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    let body = postcard::to_stdvec(value).map_err(|error| {
        Diagnostic::environment(format!("cannot encode {}: {error}", path.display()))
    })?;
    fs::write_state(
        path,
        &[MAGIC, &crc32fast::hash(&body).to_le_bytes(), &body].concat(),
    )
}
