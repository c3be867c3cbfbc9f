//! Git's binary patches: the whole new content, or a delta, compressed with zlib.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;

use super::base85;
use crate::diagnostic::{Diagnostic, Place};
use crate::limits;

/// The change to one binary file.
#[derive(Clone, Debug)]
pub struct BinaryPatch {
    pub method: Method,
    /// The size of the data once it is decompressed.
    pub size: u64,
    pub compressed: Vec<u8>,
}

/// What the data of a binary patch is.
#[derive(Clone, Copy, Debug)]
pub enum Method {
    /// The data is the new content.
    Literal,
    /// The data is a list of instructions that make the new content from the old.
    Delta,
}

impl BinaryPatch {
    /// The new content, unless the data is damaged or was made for other content.
    pub fn apply(&self, old: &[u8]) -> Option<Vec<u8>> {
        let mut data = Vec::new();
        ZlibDecoder::new(&self.compressed[..])
            .take(self.size + 1)
            .read_to_end(&mut data)
            .ok()?;
        if data.len() as u64 != self.size {
            return None;
        }

        match self.method {
            Method::Literal => Some(data),
            Method::Delta => apply_delta(old, &data),
        }
    }
}

/// The error for a binary patch that cannot be decoded.
pub fn damaged(place: Place) -> Diagnostic {
    Diagnostic::invalid("this binary patch is damaged")
        .at(place)
        .help("make it again with `git diff --binary`")
}

/// Appends a `literal` block that holds the content.
pub fn write_literal(content: &[u8], out: &mut Vec<u8>) {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    // Writing to memory cannot fail.
    let compressed = encoder
        .write_all(content)
        .and_then(|()| encoder.finish())
        .unwrap_or_default();

    out.extend(format!("literal {}\n", content.len()).bytes());
    base85::encode(&compressed, out);
    out.push(b'\n');
}

/// Runs a delta in the format of git's packs: two sizes, then instructions that each copy a part
/// of the old content or insert new bytes.
fn apply_delta(old: &[u8], mut delta: &[u8]) -> Option<Vec<u8>> {
    const COPY: u8 = 0x80;

    let old_size = take_size(&mut delta)?;
    let new_size = take_size(&mut delta)?;
    if old_size != old.len() || new_size as u64 > limits::FILE_BYTES {
        return None;
    }

    let mut new = Vec::new();
    while let Some(&instruction) = delta.split_off_first() {
        let bytes = if instruction & COPY == 0 {
            delta.split_off(..usize::from(instruction))?
        } else {
            let offset = take_operand(&mut delta, instruction & 0x0f)?;
            let length = match take_operand(&mut delta, (instruction & 0x70) >> 4)? {
                0 => 0x10000,
                length => length,
            };
            old.get(offset..offset + length)?
        };
        if new.len() + bytes.len() > new_size {
            return None;
        }
        new.extend_from_slice(bytes);
    }
    (new.len() == new_size).then_some(new)
}

/// Takes a number that has seven bits to a byte, lowest first. A set top bit says that more follow.
fn take_size(delta: &mut &[u8]) -> Option<usize> {
    const MOST_BYTES: usize = 8;

    let mut size: u64 = 0;
    for index in 0..MOST_BYTES {
        let byte = *delta.split_off_first()?;
        size |= u64::from(byte & 0x7f) << (7 * index);
        if byte & 0x80 == 0 {
            return usize::try_from(size).ok();
        }
    }
    None
}

/// Takes a little-endian number of which only the bytes with a bit in `stored` are written out.
fn take_operand(delta: &mut &[u8], stored: u8) -> Option<usize> {
    let mut operand = 0;
    for index in 0..4 {
        if stored & (1 << index) != 0 {
            operand |= usize::from(*delta.split_off_first()?) << (8 * index);
        }
    }
    Some(operand)
}
