//! The checksums by which a host's own files pin an archive.

use sha2::Digest as _;
use sha2::digest::DynDigest;

use crate::diagnostic::{Diagnostic, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Algorithm {
    Md5,
    Sha1,
    Sha224,
    Sha256,
    Sha384,
    Sha512,
}

impl Algorithm {
    /// The one that gives as many digits as this checksum has.
    pub fn of(checksum: &str) -> Result<Self> {
        let is_hexadecimal = checksum.bytes().all(|byte| byte.is_ascii_hexdigit());
        match checksum.len() {
            32 if is_hexadecimal => Ok(Self::Md5),
            40 if is_hexadecimal => Ok(Self::Sha1),
            56 if is_hexadecimal => Ok(Self::Sha224),
            64 if is_hexadecimal => Ok(Self::Sha256),
            96 if is_hexadecimal => Ok(Self::Sha384),
            128 if is_hexadecimal => Ok(Self::Sha512),
            _ => Err(Diagnostic::invalid(format!("{checksum:?} is no checksum"))
                .help("give the hexadecimal digits of an MD5, a SHA-1 or a SHA-2")),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Md5 => "MD5",
            Self::Sha1 => "SHA1",
            Self::Sha224 => "SHA224",
            Self::Sha256 => "SHA256",
            Self::Sha384 => "SHA384",
            Self::Sha512 => "SHA512",
        }
    }

    pub fn hasher(self) -> Box<dyn DynDigest> {
        match self {
            Self::Md5 => Box::new(md5::Md5::new()),
            Self::Sha1 => Box::new(sha1::Sha1::new()),
            Self::Sha224 => Box::new(sha2::Sha224::new()),
            Self::Sha256 => Box::new(sha2::Sha256::new()),
            Self::Sha384 => Box::new(sha2::Sha384::new()),
            Self::Sha512 => Box::new(sha2::Sha512::new()),
        }
    }
}
