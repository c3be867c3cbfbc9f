//! Reads svn's property changes. Of these only `svn:executable` shows in a tree.

use super::names;
use super::reader::Reader;
use crate::diagnostic::Result;
use crate::patch::unified::patch::FilePatch;
use crate::tree::Mode;

pub const START: &[u8] = b"Property changes on: ";

/// Reads the properties of one file, and returns the change of its mode if there is one.
pub fn read(reader: &mut Reader<'_>) -> Result<Option<FilePatch>> {
    let name = &reader.line()[START.len()..];
    reader.advance(1);

    let mut mode = None;
    while !is_at_end(reader) {
        match reader.line() {
            b"Added: svn:executable" => mode = Some(Mode::Executable),
            b"Deleted: svn:executable" => mode = Some(Mode::File),
            b"Added: svn:special" => {
                return Err(reader
                    .error("the patch adds a symbolic link in svn's form")
                    .help("make the link in the tree, and run `fixstack capture`"));
            }
            _ => {}
        }
        reader.advance(1);
    }
    if mode.is_none() {
        return Ok(None);
    }

    let path = names::to_path(reader, name, 0)?;
    Ok(Some(FilePatch {
        old: Some(path.clone()),
        new: Some(path),
        mode,
        ..FilePatch::default()
    }))
}

fn is_at_end(reader: &Reader<'_>) -> bool {
    const NEXT_FILE: [&[u8]; 3] = [b"Index: ", b"diff ", START];

    let line = reader.line();
    reader.is_done()
        || reader.starts_file(0)
        || NEXT_FILE.iter().any(|start| line.starts_with(start))
}
