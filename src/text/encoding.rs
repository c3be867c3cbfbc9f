//! Files as editors and shells save them.

use std::borrow::Cow;

use super::lines;
use crate::diagnostic::{Diagnostic, Place, Result};

type ByteOrder = fn([u8; 2]) -> u16;

/// Drops a byte order mark, and turns UTF-16 into UTF-8. Other bytes pass unchanged.
pub fn without_bom<'a>(file: &str, bytes: &'a [u8]) -> Result<Cow<'a, [u8]>> {
    let (rest, unit): (&[u8], ByteOrder) = match bytes {
        [0xef, 0xbb, 0xbf, rest @ ..] => return Ok(rest.into()),
        [0xff, 0xfe, rest @ ..] => (rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => (rest, u16::from_be_bytes),
        [1..=127, 0, 1..=127, 0, ..] => (bytes, u16::from_le_bytes),
        [0, 1..=127, 0, 1..=127, ..] => (bytes, u16::from_be_bytes),
        _ => return Ok(bytes.into()),
    };
    let (pairs, odd) = rest.as_chunks::<2>();
    match String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<_>>()) {
        Ok(text) if odd.is_empty() => Ok(text.into_bytes().into()),
        _ => Err(
            Diagnostic::invalid("the file starts as UTF-16 but is not valid UTF-16")
                .in_file(file)
                .help("save it as UTF-8"),
        ),
    }
}

/// Text with its line ends as they were saved.
pub fn decode(file: &str, bytes: &[u8]) -> Result<String> {
    String::from_utf8(without_bom(file, bytes)?.into_owned()).map_err(|error| {
        let (bytes, offset) = (error.as_bytes(), error.utf8_error().valid_up_to());
        let place = Place::at(
            file,
            lines::number_at(bytes, offset),
            offset - lines::start_of_line(bytes, offset) + 1,
        );
        Diagnostic::invalid(format!("byte 0x{:02x} is not UTF-8", bytes[offset]))
            .at(place)
            .help("save the file as UTF-8")
    })
}

/// Prose of unknown encoding, such as an old patch's header: UTF-8 if it is, else Latin-1.
pub fn prose(bytes: &[u8]) -> String {
    str::from_utf8(bytes).map_or_else(
        |_| bytes.iter().copied().map(char::from).collect(),
        str::to_owned,
    )
}
