//! Reads a file's change as git writes it: `diff --git`, extended headers, and then the content.

use bstr::ByteSlice;

use super::names::{self, strip_folders};
use super::reader::Reader;
use super::{binary_block, unified_hunks};
use crate::diagnostic::Result;
use crate::patch::unified::patch::{FilePatch, IndexLine, Relation};
use crate::patch::unified::quoting::unquote;
use crate::text::encoding;
use crate::tree::{Mode, TreePath};

pub const START: &[u8] = b"diff --git ";

/// Reads the file that starts at the current line, unless its change is missing.
pub fn read(reader: &mut Reader<'_>) -> Result<Option<FilePatch>> {
    let start = reader.line_number();
    let both_names = &reader.line()[START.len()..];
    check_prefixes(reader, both_names)?;
    // This counts, even as an error, only if no later line names the file.
    let fallback_path = common_path(reader, both_names);
    reader.advance(1);

    let mut git = GitFile::default();
    while git.accept_header(reader)? {
        reader.advance(1);
    }
    git.read_names_and_hunks(reader, fallback_path)?;

    if reader.line() == binary_block::START {
        git.file.binary = Some(binary_block::read(reader)?);
    } else if reader.line().starts_with(b"Binary files ") {
        // Only a deletion can do without the bytes.
        if !git.is_deleted {
            binary_block::doubt_missing(reader);
            reader.advance(1);
            return Ok(None);
        }
        reader.advance(1);
    }

    if !git.is_named() || !git.has_its_change() {
        reader.doubt_at(
            start,
            "this file's header promises a change that does not follow",
            "the patch is cut short or damaged: get the original",
        );
        return Ok(None);
    }
    Ok(Some(git.file))
}

/// A file whose lines are still being read.
#[derive(Default)]
struct GitFile {
    file: FilePatch,
    is_created: bool,
    is_deleted: bool,
}

impl GitFile {
    /// Notes what the current line says, and returns whether it is an extended header.
    fn accept_header(&mut self, reader: &Reader<'_>) -> Result<bool> {
        const IGNORED: [&str; 3] = ["old mode ", "similarity index ", "dissimilarity index "];

        let value = |key: &str| reader.line().strip_prefix(key.as_bytes());
        let file = &mut self.file;

        if let Some(mode) = value("new file mode ") {
            file.mode = Some(parse_mode(reader, mode)?);
            self.is_created = true;
        } else if let Some(mode) = value("new mode ") {
            file.mode = Some(parse_mode(reader, mode)?);
            self.is_created = false;
        } else if let Some(mode) = value("deleted file mode ") {
            parse_mode(reader, mode)?;
            self.is_deleted = true;
        } else if let Some(name) = value("rename from ") {
            file.relation = Relation::Rename;
            file.old = Some(unprefixed_path(reader, name)?);
        } else if let Some(name) = value("copy from ") {
            file.relation = Relation::Copy;
            file.old = Some(unprefixed_path(reader, name)?);
        } else if let Some(name) = value("rename to ").or(value("copy to ")) {
            file.new = Some(unprefixed_path(reader, name)?);
        } else if let Some(index) = value("index ") {
            file.index = parse_index(reader, index)?;
        } else {
            return Ok(IGNORED.iter().any(|key| value(key).is_some()));
        }
        Ok(true)
    }

    /// Reads the `---` and `+++` lines and their hunks if there are any, and settles the paths.
    fn read_names_and_hunks(
        &mut self,
        reader: &mut Reader<'_>,
        fallback_path: Result<TreePath>,
    ) -> Result<()> {
        let file = &mut self.file;
        if reader.line().starts_with(b"--- ") && reader.starts_file(0) {
            let paths = names::read_pair(reader)?;
            if file.relation == Relation::Same {
                file.old = paths.old;
                file.new = paths.new;
            }
            file.hunks = unified_hunks::read(reader)?;
        } else if file.relation == Relation::Same {
            let path = fallback_path?;
            file.old = Some(path.clone());
            file.new = Some(path);
        }

        if self.is_created {
            file.old = None;
        }
        if self.is_deleted {
            file.new = None;
        }
        Ok(())
    }

    fn is_named(&self) -> bool {
        let file = &self.file;
        match file.relation {
            Relation::Same => file.old.is_some() || file.new.is_some(),
            Relation::Rename | Relation::Copy => file.old.is_some() && file.new.is_some(),
        }
    }

    /// Whether content followed the headers, or they describe a change that needs none.
    fn has_its_change(&self) -> bool {
        const EMPTY_BLOB_ID: &str = "e69de29";

        let file = &self.file;
        if !file.hunks.is_empty() || file.binary.is_some() || self.is_deleted {
            return true;
        }
        if let Some(index) = &file.index
            && !index.new_id.starts_with(EMPTY_BLOB_ID)
        {
            return false;
        }
        file.mode.is_some() || file.relation != Relation::Same
    }
}

/// Refuses the output of `--no-prefix` where a real folder would be stripped in place of `a/`.
fn check_prefixes(reader: &Reader<'_>, both_names: &[u8]) -> Result<()> {
    let middle = both_names.len() / 2;
    if reader.strip == 1 && both_names.len() > 2 && both_names[..middle] == both_names[middle + 1..]
    {
        return Err(reader
            .error("the names have no `a/` and `b/` to strip")
            .help("set `strip: 0` in the record"));
    }
    Ok(())
}

/// The one path that both halves of a `diff --git` line name. The halves may hold spaces.
fn common_path(reader: &Reader<'_>, both_names: &[u8]) -> Result<TreePath> {
    const MOST_SPACES: usize = 256;

    let strip = reader.strip;
    if let Some(quoted) = unquote(both_names) {
        return names::to_path(reader, &quoted.name, strip);
    }

    for space in both_names.find_iter(" ").take(MOST_SPACES) {
        let old = &both_names[..space];
        let new = &both_names[space + 1..];
        let stripped = strip_folders(old, strip);
        if old == new || (stripped.is_some() && stripped == strip_folders(new, strip)) {
            return names::to_path(reader, old, strip);
        }
    }
    Err(reader
        .error("the two names on this line differ")
        .help("check `strip:` in the record"))
}

/// The path on a `rename` or `copy` line, which git writes without `a/` or `b/`.
fn unprefixed_path(reader: &Reader<'_>, name: &[u8]) -> Result<TreePath> {
    let strip = reader.strip.saturating_sub(1);
    match unquote(name) {
        Some(quoted) => names::to_path(reader, &quoted.name, strip),
        None => names::to_path(reader, name, strip),
    }
}

/// Reads `OLD..NEW`, and checks the mode that may follow.
fn parse_index(reader: &Reader<'_>, value: &[u8]) -> Result<Option<IndexLine>> {
    let value = encoding::lossy(value);
    let mut ids = value.trim_end();
    if let Some((before, mode)) = ids.split_once(' ') {
        parse_mode(reader, mode.as_bytes())?;
        ids = before;
    }

    Ok(ids.split_once("..").map(|(old, new)| IndexLine {
        old_id: old.to_owned(),
        new_id: new.to_owned(),
    }))
}

fn parse_mode(reader: &Reader<'_>, octal: &[u8]) -> Result<Mode> {
    const SUBMODULE: u32 = 0o160_000;

    match u32::from_str_radix(&encoding::lossy(octal.trim_ascii()), 8) {
        Ok(SUBMODULE) => Err(reader.error("the patch changes a submodule").help(
            "take that part out; with `submodules: true`, a patch can change the submodule's \
                 files, and `git diff --submodule=diff` writes one",
        )),
        Ok(bits) => Ok(Mode::from_unix(bits)),
        Err(_) => Err(reader
            .error("this mode is not an octal number")
            .help("git writes 100644, 100755 or 120000")),
    }
}
