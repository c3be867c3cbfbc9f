//! Git's binary patches: zlib in base 85, as whole content or as a delta.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;

use super::parse::Reader;
use crate::diagnostic::Result;
use crate::limits;
use crate::text::encoding;

const DIGITS: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
/// A line starts with the letter for its length in bytes.
const LENGTHS: &[u8; 52] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

#[derive(Clone, Debug)]
pub struct BinaryPatch {
    pub is_delta: bool,
    size: u64,
    packed: Vec<u8>,
}

impl Reader<'_> {
    pub fn binary_patch(&mut self) -> Result<BinaryPatch> {
        self.at += 1;
        let damaged = |reader: &Self| {
            reader
                .error("this binary patch is damaged")
                .help("make it again with `git diff --binary`")
        };
        let header = encoding::lossy(self.peek(0));
        let (method, size) = header
            .split_once(' ')
            .filter(|(method, _)| matches!(*method, "literal" | "delta"))
            .ok_or_else(|| damaged(self))?;
        let size: u64 = size.parse().map_err(|_| damaged(self))?;
        if size > limits::FILE_BYTES {
            return Err(
                limits::too_large("a file in the patch", limits::FILE_BYTES).in_file(self.name)
            );
        }
        let mut packed = Vec::new();
        self.at += 1;
        while !self.peek(0).is_empty() {
            packed.extend(decode_line(self.peek(0)).ok_or_else(|| damaged(self))?);
            self.at += 1;
        }
        Ok(BinaryPatch {
            is_delta: method == "delta",
            size,
            packed,
        })
    }
}

fn decode_line(line: &[u8]) -> Option<Vec<u8>> {
    let (first, digits) = line.split_first()?;
    let length = LENGTHS.iter().position(|letter| letter == first)? + 1;
    let mut bytes = Vec::new();
    for group in digits.chunks(5) {
        let add = |sum: u32, digit: &u8| {
            sum.checked_mul(85)?
                .checked_add(DIGITS.iter().position(|own| own == digit)? as u32)
        };
        bytes.extend(group.iter().try_fold(0, add)?.to_be_bytes());
    }
    bytes.truncate(length);
    (digits.len() == length.div_ceil(4) * 5).then_some(bytes)
}

impl BinaryPatch {
    /// The new content; none if the data is damaged or was made for other content.
    pub fn apply(&self, old: &[u8]) -> Option<Vec<u8>> {
        let mut data = Vec::new();
        ZlibDecoder::new(&self.packed[..])
            .take(self.size + 1)
            .read_to_end(&mut data)
            .ok()?;
        match (data.len() as u64 == self.size, self.is_delta) {
            (false, _) => None,
            (true, false) => Some(data),
            (true, true) => apply_delta(old, &data),
        }
    }
}

fn apply_delta(old: &[u8], mut delta: &[u8]) -> Option<Vec<u8>> {
    let size = |delta: &mut &[u8]| {
        let digits = delta.split_off(..=delta.iter().take(8).position(|byte| byte & 0x80 == 0)?)?;
        Some(
            digits
                .iter()
                .rev()
                .fold(0, |sum, byte| sum << 7 | usize::from(byte & 0x7f)),
        )
    };
    let (old_size, new_size) = (size(&mut delta)?, size(&mut delta)?);
    if old_size != old.len() || new_size as u64 > limits::FILE_BYTES {
        return None;
    }
    let mut new = Vec::new();
    while let Some(&command) = delta.split_off_first() {
        let mut operand = |bits: std::ops::Range<usize>| {
            let mut present = bits
                .enumerate()
                .filter(|(_, bit)| command & (1 << bit) != 0);
            present.try_fold(0, |sum, (place, _)| {
                Some(sum | usize::from(*delta.split_off_first()?) << (8 * place))
            })
        };
        let bytes = if command & 0x80 == 0 {
            delta.split_off(..usize::from(command))?
        } else {
            let (offset, length) = (operand(0..4)?, operand(4..7)?);
            old.get(offset..offset + if length == 0 { 0x10000 } else { length })?
        };
        if new.len() + bytes.len() > new_size {
            return None;
        }
        new.extend_from_slice(bytes);
    }
    (new.len() == new_size).then_some(new)
}

pub fn write_literal(content: &[u8], out: &mut Vec<u8>) {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    // Writing to memory cannot fail.
    let packed = encoder
        .write_all(content)
        .and_then(|()| encoder.finish())
        .unwrap_or_default();
    out.extend(format!("literal {}\n", content.len()).bytes());
    for line in packed.chunks(LENGTHS.len()) {
        out.push(LENGTHS[line.len() - 1]);
        for group in line.chunks(4) {
            let value = (0..4).fold(0, |sum, at| {
                sum << 8 | u32::from(group.get(at).copied().unwrap_or(0))
            });
            out.extend(
                (0..5)
                    .rev()
                    .map(|place| DIGITS[(value / 85_u32.pow(place) % 85) as usize]),
            );
        }
        out.push(b'\n');
    }
    out.push(b'\n');
}
