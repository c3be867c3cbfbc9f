//! Reads the block that follows `GIT binary patch`.

use super::reader::Reader;
use crate::diagnostic::Result;
use crate::limits;
use crate::patch::unified::base85;
use crate::patch::unified::binary::{self, BinaryPatch, Method};
use crate::text::encoding;

pub const START: &[u8] = b"GIT binary patch";

/// Reads the first block. The second, which undoes the change, is not needed.
pub fn read(reader: &mut Reader<'_>) -> Result<BinaryPatch> {
    reader.advance(1);
    let Some(mut patch) = parse_header(reader.line()) else {
        return Err(binary::damaged(reader.place()));
    };
    if patch.size > limits::FILE_BYTES {
        let error = limits::too_large("a file in the patch", limits::FILE_BYTES);
        return Err(error.in_file(reader.name));
    }
    reader.advance(1);

    while !reader.line().is_empty() {
        let Some(bytes) = base85::decode_line(reader.line()) else {
            return Err(binary::damaged(reader.place()));
        };
        patch.compressed.extend(bytes);
        reader.advance(1);
    }
    Ok(patch)
}

/// Reads `literal SIZE` or `delta SIZE` into a patch that has no data yet.
fn parse_header(line: &[u8]) -> Option<BinaryPatch> {
    let (method, size) = encoding::strict(line)?.split_once(' ')?;
    let method = match method {
        "literal" => Method::Literal,
        "delta" => Method::Delta,
        _ => return None,
    };
    Some(BinaryPatch {
        method,
        size: size.parse().ok()?,
        compressed: Vec::new(),
    })
}

/// Notes that the current line names a binary file for which the patch has no block.
pub fn doubt_missing(reader: &mut Reader<'_>) {
    reader.doubt(
        "the patch says that a binary file differs, and holds none of its bytes",
        "make it again with `git diff --binary`",
    );
}
