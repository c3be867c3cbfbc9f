//! Reads the names on `---` and `+++` lines, and turns names into paths of the tree.

use bstr::ByteSlice;

use super::reader::Reader;
use crate::diagnostic::{Diagnostic, Result};
use crate::patch::unified::quoting::unquote;
use crate::text::encoding;
use crate::tree::TreePath;

/// The name of a file that does not exist.
pub const DEV_NULL: &[u8] = b"/dev/null";

/// The paths of a file before and after its change. A file that does not exist has none.
pub struct Paths {
    pub old: Option<TreePath>,
    pub new: Option<TreePath>,
}

/// Reads the pair of lines that name a file.
pub fn read_pair(reader: &mut Reader<'_>) -> Result<Paths> {
    let old = NameLine::parse(field(reader.line()));
    let new = NameLine::parse(field(reader.peek(1)));
    let path_of = |line: &NameLine| to_path(reader, &line.name, reader.strip);

    let paths = match (old.is_absent, new.is_absent) {
        (false, true) => Paths {
            old: Some(path_of(&old)?),
            new: None,
        },
        (true, false) => Paths {
            old: None,
            new: Some(path_of(&new)?),
        },
        _ => {
            let new = path_of(&new)?;
            // The old name is often a backup's, which need not lie in the tree.
            let old = path_of(&old).unwrap_or_else(|_| new.clone());
            Paths {
                old: Some(old),
                new: Some(new),
            }
        }
    };

    reader.pass_names();
    Ok(paths)
}

/// The text of a name line after its `--- `, `+++ ` or `*** `.
pub fn field(line: &[u8]) -> &[u8] {
    &line[b"--- ".len()..]
}

/// The path that a name on the current line stands for, without its first `strip` folders.
pub fn to_path(reader: &Reader<'_>, name: &[u8], strip: usize) -> Result<TreePath> {
    let place = || reader.place_of(reader.line_number());
    // Stripping only the root from `/etc/x` would hide that the name is absolute.
    let strip = if name.starts_with(b"/") && strip < 2 {
        0
    } else {
        strip
    };

    let Some(rest) = strip_folders(name, strip) else {
        let name = encoding::lossy(name);
        let message = format!("`{name}` has too few folders to strip {strip}");
        return Err(Diagnostic::invalid(message)
            .at(place())
            .help("set `strip:` in the record, or `pick -p`; svn and --no-prefix need 0: `-p0`"));
    };
    TreePath::from_bytes(rest).map_err(|error| error.at(place()))
}

/// The name without its first `count` folders, if it has so many.
pub fn strip_folders(name: &[u8], count: usize) -> Option<&[u8]> {
    let mut rest = name;
    for _ in 0..count {
        rest = &rest[rest.find_byte(b'/')?..];
        while let Some(after) = rest.strip_prefix(b"/") {
            rest = after;
        }
    }
    Some(rest)
}

/// What a `---` or `+++` line says.
struct NameLine {
    name: Vec<u8>,
    /// Whether the name or the label after it says that the file does not exist.
    is_absent: bool,
}

impl NameLine {
    fn parse(field: &[u8]) -> Self {
        if let Some(quoted) = unquote(field) {
            return Self::new(quoted.name, quoted.rest);
        }
        let name_length = match field.find_byte(b'\t') {
            Some(tab) => tab,
            None => field[..start_of_label(field)].trim_ascii_end().len(),
        };
        let (name, label) = field.split_at(name_length);
        Self::new(name.to_vec(), label)
    }

    /// Takes a name and its label, which is a date or svn's revision.
    fn new(name: Vec<u8>, label: &[u8]) -> Self {
        let label = encoding::lossy(label.trim_ascii());
        let is_absent = name == DEV_NULL
            || matches!(&*label, "(nonexistent)" | "(revision 0)")
            || is_epoch(&label);
        Self { name, is_absent }
    }
}

/// The offset of the label in a field whose tab has become spaces, or else the field's length.
fn start_of_label(field: &[u8]) -> usize {
    const SVN_LABELS: [&[u8]; 3] = [b" (revision ", b" (working copy)", b" (nonexistent)"];

    for offset in memchr::memchr_iter(b' ', field) {
        let rest = &field[offset..];
        if starts_with_date(rest) || SVN_LABELS.iter().any(|label| rest.starts_with(label)) {
            return offset;
        }
    }
    field.len()
}

/// Whether the text starts like ` 2026-01-31 10:`.
fn starts_with_date(text: &[u8]) -> bool {
    const SHAPE: &[u8] = b" ????-??-?? ??:";

    let fits = |(byte, wanted): (&u8, &u8)| *wanted == b'?' || byte == wanted;
    text.len() >= SHAPE.len() && matches!(text[1], b'1' | b'2') && text.iter().zip(SHAPE).all(fits)
}

/// Whether a date is the start of 1970, which `diff -N` gives to a missing file.
fn is_epoch(date: &str) -> bool {
    if let Ok(time) = jiff::Timestamp::strptime("%Y-%m-%d %H:%M:%S%.f %z", date) {
        // Liberia's zone was -00:44:30, of which diff prints no seconds.
        return time.is_zero() || (date.ends_with("-0044") && time.as_second() == -30);
    }

    // BSD's diff, and any context diff, has the local time without its zone.
    let words: Vec<&str> = date.split_whitespace().collect();
    match words[..] {
        ["1970-01-01" | "1969-12-31", time, ..] => {
            let seconds = time.splitn(3, ':').nth(2).unwrap_or_default();
            seconds.parse() == Ok(0.0) || time.starts_with("23:15:30")
        }
        ["Thu", "Jan", "1" | "01", .., "1970"] | ["Wed", "Dec", "31", .., "1969"] => true,
        _ => false,
    }
}
