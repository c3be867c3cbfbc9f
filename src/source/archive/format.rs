//! Tells an archive's format from its first bytes, since its name may say anything.

use crate::diagnostic::{Diagnostic, Result};

/// The size of a tar header, which is also enough for every other format's signature.
pub const START_BYTES: usize = 512;

pub const READABLE: &str = "tar, tar.gz, tar.bz2, tar.xz, tar.zst or zip";

/// The signatures of archives that are not read, each with its format's name.
const OTHER_FORMATS: &[(&[u8], &str)] = &[
    (b"7z\xbc\xaf\x27\x1c", "7z"),
    (b"Rar!\x1a\x07", "RAR"),
    (b"LZIP", "lzip"),
    (b"\x5d\0\0", "lzma"),
    (b"\x04\x22\x4d\x18", "lz4"),
    (b"\x89LZO", "lzop"),
    (b"\x1f\x9d", "compress (.Z)"),
    (b"!<arch>\n", "ar or deb"),
    (b"\xed\xab\xee\xdb", "RPM"),
    (b"07070", "cpio"),
];

#[derive(Clone, Copy)]
pub enum ArchiveFormat {
    Tar,
    TarGz,
    TarBz2,
    TarXz,
    TarZst,
    Zip,
}

impl ArchiveFormat {
    /// The format of the file that starts with these bytes.
    pub fn of(start: &[u8]) -> Result<Self> {
        // A plain tar starts with a file's name, which may look like any signature.
        if is_tar_header(start) {
            return Ok(Self::Tar);
        }
        match start {
            [0x1f, 0x8b, ..] => Ok(Self::TarGz),
            [b'B', b'Z', b'h', ..] => Ok(Self::TarBz2),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Ok(Self::TarXz),
            // The second is a frame without content, with which pzstd starts.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Ok(Self::TarZst),
            [b'P', b'K', ..] => Ok(Self::Zip),
            _ => Err(refusal(start)),
        }
    }
}

/// Whether this is a header whose checksum is right, or the block of zeros that ends a tar.
pub fn is_tar_header(start: &[u8]) -> bool {
    if start.len() != START_BYTES {
        return false;
    }
    let stated = tar::Header::from_byte_slice(start);
    let mut summed = stated.clone();
    summed.set_cksum();
    start.iter().all(|byte| *byte == 0) || stated.cksum().ok() == summed.cksum().ok()
}

/// Says what the file is instead.
fn refusal(start: &[u8]) -> Diagnostic {
    let unreadable =
        |what: &str| Diagnostic::invalid(format!("the archive cannot be read: {what}"));

    let mut formats = OTHER_FORMATS.iter();
    if let Some((_, name)) = formats.find(|(signature, _)| start.starts_with(signature)) {
        return unreadable(&format!("its format is {name}")).help(format!(
            "take the release as a {READABLE} file; or unpack it, and name the folder as `path`"
        ));
    }
    if start.starts_with(b"version https://git-lfs") {
        return unreadable("it is a Git LFS pointer").help("run `git lfs pull`");
    }
    if start.trim_ascii_start().starts_with(b"<") {
        return unreadable("it is a web page").help("give the address of the file itself");
    }

    let what = match start {
        [] => "it is empty",
        _ => "its format is not known",
    };
    unreadable(what).help(format!("it must be a whole {READABLE} file"))
}
