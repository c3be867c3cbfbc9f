//! Writes objects as a pack without deltas, and its index. gitformat-pack(5) has both layouts.
//!
//! gix's writer makes an index only by inflating and hashing every object again.

use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use gix_hash::ObjectId;
use gix_object::Kind;
use gix_pack::data::entry::Header;
use rayon::prelude::*;
use sha1::{Digest, Sha1};

use crate::diagnostic::Result;
use crate::sys::fs;
use crate::tree::Blob;

/// How many objects are in memory at a time, since a tree may be larger than that.
const OBJECTS_PER_ROUND: usize = 128;
/// The mark of an offset that stands in the index's table of large ones.
const LARGE_OFFSET: u32 = 1 << 31;

pub struct GitObject {
    pub id: ObjectId,
    pub kind: Kind,
    pub content: Blob,
}

/// Where an object lies in the pack.
struct Packed {
    id: ObjectId,
    offset: u64,
    checksum: u32,
}

pub fn write(folder: &Path, objects: &[GitObject], compression: Compression) -> Result<()> {
    let cannot_write = |error: io::Error| fs::failed("write to", folder, &error);

    // `git gc` clears away what a killed run leaves under such a name.
    fs::create_folder(folder)?;
    let temporary = folder.join("tmp_pack_fixstack");
    let mut file = io::BufWriter::new(std::fs::File::create(&temporary).map_err(cannot_write)?);

    let header = [*b"PACK", 2_u32.to_be_bytes(), be_count(objects.len())].concat();
    let mut hasher = Sha1::new_with_prefix(&header);
    file.write_all(&header).map_err(cannot_write)?;

    let mut offset = header.len() as u64;
    let mut packed = Vec::with_capacity(objects.len());
    for round in objects.chunks(OBJECTS_PER_ROUND) {
        let entries: Vec<Vec<u8>> = round
            .par_iter()
            .map(|object| {
                let content = object.content.read_once()?;
                entry(object.kind, &content, compression).map_err(cannot_write)
            })
            .collect::<Result<_>>()?;

        for (object, entry) in round.iter().zip(&entries) {
            packed.push(Packed {
                id: object.id,
                offset,
                checksum: crc32fast::hash(entry),
            });
            offset += entry.len() as u64;
        }
        let (written, ()) = rayon::join(
            || entries.iter().try_for_each(|entry| file.write_all(entry)),
            || entries.iter().for_each(|entry| hasher.update(entry)),
        );
        written.map_err(cannot_write)?;
    }

    let name = ObjectId::from(<[u8; 20]>::from(hasher.finalize()));
    file.write_all(name.as_bytes()).map_err(cannot_write)?;
    file.flush().map_err(cannot_write)?;

    // Git knows a pack by its index, so that comes last.
    let pack = folder.join(format!("pack-{name}.pack"));
    fs::rename(&temporary, &pack).map_err(cannot_write)?;
    fs::write(&pack.with_extension("idx"), &index(packed, name))
}

fn entry(kind: Kind, content: &[u8], compression: Compression) -> io::Result<Vec<u8>> {
    let header = match kind {
        Kind::Blob => Header::Blob,
        Kind::Tree => Header::Tree,
        Kind::Commit => Header::Commit,
        Kind::Tag => Header::Tag,
    };
    let mut bytes = Vec::with_capacity(content.len() + 64);
    header.write_to(content.len() as u64, &mut bytes)?;

    let mut encoder = ZlibEncoder::new(bytes, compression);
    encoder.write_all(content)?;
    encoder.finish()
}

fn index(mut packed: Vec<Packed>, pack: ObjectId) -> Vec<u8> {
    packed.sort_by_key(|object| object.id);

    let mut bytes = [*b"\xfftOc", 2_u32.to_be_bytes()].concat();
    for first_byte in 0..=u8::MAX {
        let up_to = packed.partition_point(|object| object.id.as_bytes()[0] <= first_byte);
        bytes.extend(be_count(up_to));
    }
    for object in &packed {
        bytes.extend(object.id.as_bytes());
    }
    for object in &packed {
        bytes.extend(object.checksum.to_be_bytes());
    }

    let mut large_offsets = Vec::new();
    for object in &packed {
        if object.offset < u64::from(LARGE_OFFSET) {
            bytes.extend((object.offset as u32).to_be_bytes());
        } else {
            bytes.extend((LARGE_OFFSET | large_offsets.len() as u32).to_be_bytes());
            large_offsets.push(object.offset.to_be_bytes());
        }
    }
    bytes.extend(large_offsets.concat());

    bytes.extend(pack.as_bytes());
    bytes.extend(Sha1::digest(&bytes));
    bytes
}

/// A count as git's files hold it.
pub fn be_count(count: usize) -> [u8; 4] {
    (count as u32).to_be_bytes()
}
