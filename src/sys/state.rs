//! State and cache files. Each starts with the name and the version of its layout, and has a
//! checksum, so a file of another kind, of another version or with damage is never trusted.
//!
//! ```text
//! const LAYOUT: Layout = Layout::new("fixstack build 1");
//! LAYOUT.save(&file, &build)?;
//! let build = LAYOUT.load(&file).intact().unwrap_or_default();
//! ```

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::fs::{self, Stat};
use crate::diagnostic::{Diagnostic, Result};

/// The first line of a kind of file, and how the value below that line is encoded.
#[derive(Clone, Copy)]
pub struct Layout {
    name: &'static str,
    encoding: Encoding,
}

#[derive(Clone, Copy)]
enum Encoding {
    /// Fields are stored by position. A type that changes needs the next version in its name.
    Positional,
    /// Fields are stored by name, so a type may gain a field that has a default.
    #[cfg(feature = "cli")]
    Named,
}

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
    /// The two first lines that the releases of format 1 gave to every kind of file.
    pub const RELEASED: [Self; 2] = [Self::new("fixstack state 1"), Self::new("fixstack state 2")];

    /// A layout that is quick to read, for caches and for what every command loads.
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            encoding: Encoding::Positional,
        }
    }

    /// A layout for the user's work, which later releases have to read.
    #[cfg(feature = "cli")]
    pub const fn with_field_names(name: &'static str) -> Self {
        Self {
            name,
            encoding: Encoding::Named,
        }
    }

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
        let body = match self.encoding {
            Encoding::Positional => postcard::to_stdvec(value).map_err(|error| error.to_string()),
            #[cfg(feature = "cli")]
            Encoding::Named => rmp_serde::to_vec_named(value).map_err(|error| error.to_string()),
        };
        let body = body.map_err(|error| {
            Diagnostic::environment(format!("cannot encode a state file: {error}"))
        })?;
        let checksum = crc32fast::hash(&body).to_le_bytes();
        Ok([self.name.as_bytes(), b"\n", &checksum, &body].concat())
    }

    fn decode<T: DeserializeOwned>(self, bytes: &[u8]) -> Option<T> {
        let below_name = bytes
            .strip_prefix(self.name.as_bytes())?
            .strip_prefix(b"\n")?;
        let (checksum, body) = below_name.split_first_chunk::<4>()?;
        if crc32fast::hash(body) != u32::from_le_bytes(*checksum) {
            return None;
        }
        match self.encoding {
            Encoding::Positional => postcard::from_bytes(body).ok(),
            #[cfg(feature = "cli")]
            Encoding::Named => rmp_serde::from_slice(body).ok(),
        }
    }
}
