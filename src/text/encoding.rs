//! The one place where bytes become text, and where a file's encoding is settled.

use std::borrow::Cow;

use bstr::ByteSlice;
use encoding_rs::{Encoding, UTF_8};
use itertools::Itertools;

use super::line_end::{self, LineEnd};
use super::lines;
use crate::diagnostic::{Diagnostic, Place, Result};

/// A text file, whatever editor or shell saved it.
pub struct Decoded {
    /// The file's text, with LF line ends.
    pub text: String,
    /// The line end with which an edit of the file is saved.
    pub line_end: LineEnd,
}

/// Reads UTF-8 or UTF-16, and refuses any other byte with its place.
pub fn decode(file: &str, bytes: &[u8]) -> Result<Decoded> {
    let bytes = without_bom(file, bytes)?;
    let text =
        str::from_utf8(&bytes).map_err(|error| not_utf8(file, &bytes, error.valid_up_to()))?;

    Ok(Decoded {
        text: text.replace("\r\n", "\n"),
        line_end: LineEnd::of(&bytes),
    })
}

/// Drops a byte order mark, and turns UTF-16 into UTF-8. Other bytes pass unchanged, since a
/// patch may be for a file in any encoding.
pub fn without_bom<'a>(file: &str, bytes: &'a [u8]) -> Result<Cow<'a, [u8]>> {
    let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let body = &bytes[mark_length..];
    if encoding == UTF_8 {
        if body.iter().take(2).contains(&0) {
            let message = "the file starts with a NUL, as UTF-16 without a byte order mark does";
            return Err(Diagnostic::invalid(message)
                .in_file(file)
                .help("save it as UTF-8"));
        }
        return Ok(body.into());
    }

    match encoding.decode_without_bom_handling_and_without_replacement(body) {
        Some(text) => Ok(text.into_owned().into_bytes().into()),
        None => Err(
            Diagnostic::invalid("the file starts as UTF-16 but is not valid UTF-16")
                .in_file(file)
                .help("save it as UTF-8"),
        ),
    }
}

/// The length of the UTF-8 byte order mark with which `bytes` start, or 0.
pub fn utf8_bom_length(bytes: &[u8]) -> usize {
    match Encoding::for_bom(bytes) {
        Some((encoding, length)) if encoding == UTF_8 => length,
        _ => 0,
    }
}

/// Reads bytes that mean nothing unless they are UTF-8, such as a number in a header.
pub fn strict(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok()
}

/// The bytes of a patch as its digest takes them: the same however the file was saved.
pub fn canonical(file: &str, bytes: &[u8]) -> Result<Vec<u8>> {
    Ok(line_end::undo_crlf(&without_bom(file, bytes)?).into_owned())
}

/// Reads prose in the encoding that its commit or mail declares, and by default as UTF-8. A byte
/// that is not valid there becomes U+FFFD.
pub fn as_declared<'a>(label: Option<&[u8]>, bytes: &'a [u8]) -> Cow<'a, str> {
    let declared = label
        .map(web_label)
        .and_then(Encoding::for_label_no_replacement);
    declared
        .unwrap_or(UTF_8)
        .decode_without_bom_handling(bytes)
        .0
}

/// Git names encodings as iconv does, and the library as the web does.
fn web_label(label: &[u8]) -> &[u8] {
    match &label.to_ascii_lowercase()[..] {
        b"cp932" => b"shift_jis",
        b"cp936" => b"gbk",
        b"cp949" | b"euckr" => b"euc-kr",
        b"cp950" => b"big5",
        b"eucjp" => b"euc-jp",
        _ => label,
    }
}

/// Reads a program's output, or code that is only shown or searched. It is never written back, so
/// an invalid byte may become U+FFFD.
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    bytes.to_str_lossy()
}

/// What a program printed, as text without a terminal's escape sequences.
#[cfg(feature = "cli")]
pub fn without_colour(output: &[u8]) -> String {
    anstream::adapter::strip_str(&lossy(output)).to_string()
}

fn not_utf8(file: &str, bytes: &[u8], offset: usize) -> Diagnostic {
    let line = lines::number_at(bytes, offset);
    let column = offset - lines::start_of_line(bytes, offset) + 1;
    Diagnostic::invalid(format!("byte 0x{:02x} is not UTF-8", bytes[offset]))
        .at(Place::at(file, line, column))
        .help("save the file as UTF-8")
}
