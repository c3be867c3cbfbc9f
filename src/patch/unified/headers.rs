//! The lines that name a file and say what becomes of it.

use super::parse::Reader;
use super::{FilePatch, Relation};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::text::encoding;
use crate::tree::{Mode, TreePath};

/// What a `---` or `+++` line says.
struct Named {
    name: Vec<u8>,
    is_absent: bool,
}

impl Named {
    fn new(field: &[u8]) -> Self {
        let (name, stamp) = unquote(field).unwrap_or_else(|| {
            let end = field
                .iter()
                .position(|byte| *byte == b'\t')
                .unwrap_or_else(|| field[..start_of_stamp(field)].trim_ascii_end().len());
            (field[..end].to_vec(), &field[end..])
        });
        let stamp = encoding::lossy(stamp.trim_ascii());
        let is_absent = name == b"/dev/null"
            || matches!(&*stamp, "(nonexistent)" | "(revision 0)")
            || is_epoch(&stamp);
        Self { name, is_absent }
    }
}

/// Where the date starts when the tab before it has become spaces.
fn start_of_stamp(field: &[u8]) -> usize {
    let is_stamp = |rest: &[u8]| match rest {
        [
            b' ',
            b'1' | b'2',
            _,
            _,
            _,
            b'-',
            _,
            _,
            b'-',
            _,
            _,
            b' ',
            _,
            _,
            b':',
            ..,
        ] => true,
        _ => [" (revision ", " (working copy)", " (nonexistent)"]
            .iter()
            .any(|label| rest.starts_with(label.as_bytes())),
    };
    (0..field.len())
        .find(|at| is_stamp(&field[*at..]))
        .unwrap_or(field.len())
}

/// `diff -N` dates a missing file at the start of 1970.
fn is_epoch(stamp: &str) -> bool {
    let unified = jiff::Timestamp::strptime("%Y-%m-%d %H:%M:%S%.f %z", stamp)
        .is_ok_and(|time| time.is_zero());
    unified
        || (stamp.starts_with("Thu Jan  1 ") && stamp.ends_with(" 1970"))
        || (stamp.starts_with("Wed Dec 31 ") && stamp.ends_with(" 1969"))
}

/// A name in C quotes, and what follows it.
fn unquote(field: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let mut rest = field.strip_prefix(b"\"")?;
    let mut name = Vec::new();
    loop {
        let (byte, length) = match rest {
            [] => return None,
            [b'"', after @ ..] => return Some((name, after)),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a - b'0') * 64 + (b - b'0') * 8 + (c - b'0'), 4)
            }
            [b'\\', sign, ..] => (
                b"abtnvfr"
                    .iter()
                    .zip(7..)
                    .find(|(own, _)| *own == sign)
                    .map_or(*sign, |(_, byte)| byte),
                2,
            ),
            [byte, ..] => (*byte, 1),
        };
        name.push(byte);
        rest = &rest[length..];
    }
}

/// The name without its first `strip` folders, if it has so many.
fn stripped(name: &[u8], strip: usize) -> Option<&[u8]> {
    (0..strip).try_fold(name, |rest, _| {
        let after = &rest[rest.iter().position(|byte| *byte == b'/')?..];
        Some(&after[after.iter().take_while(|byte| **byte == b'/').count()..])
    })
}

impl Reader<'_> {
    fn path(&self, name: &[u8], strip: usize) -> Result<TreePath> {
        let place = || Place::at(self.name, self.at + 1, 1);
        // Stripping only the root from `/etc/x` would hide that the name is absolute.
        let strip = if name.starts_with(b"/") && strip < 2 {
            0
        } else {
            strip
        };
        let Some(rest) = stripped(name, strip) else {
            let message = format!(
                "`{}` has too few folders to strip {strip}",
                encoding::lossy(name)
            );
            return Err(Diagnostic::invalid(message)
                .at(place())
                .help("set `strip:` in the record; svn and --no-prefix need 0"));
        };
        TreePath::from_bytes(rest).map_err(|error| error.at(place()))
    }

    /// Reads the pair of name lines, and returns the old and the new path.
    fn names(&mut self) -> Result<(Option<TreePath>, Option<TreePath>)> {
        self.crlf = self.lines[self.at + 1].ends_with(b"\r\n");
        let [old, new] = [0, 1].map(|ahead| Named::new(&self.peek(ahead)[4..]));
        let old_path = self.path(&old.name, self.strip);
        let paths = match (old.is_absent, new.is_absent) {
            (false, true) => (Some(old_path?), None),
            (true, false) => (None, Some(self.path(&new.name, self.strip)?)),
            _ => {
                // The old name is often a backup's, which need not lie in the tree.
                let new_path = self.path(&new.name, self.strip)?;
                (
                    Some(old_path.unwrap_or_else(|_| new_path.clone())),
                    Some(new_path),
                )
            }
        };
        self.at += 2;
        Ok(paths)
    }

    fn cut_name(&self) -> Option<TreePath> {
        let field = self.peek(1)[4..].trim_ascii_end();
        let end = field
            .iter()
            .position(|byte| *byte == b' ')
            .filter(|_| !field.contains(&b'\t') && !field.starts_with(b"\""))?;
        self.path(&field[..end], self.strip).ok()
    }

    pub fn plain_file(&mut self) -> Result<Option<FilePatch>> {
        let (is_context, start) = (self.peek(0).starts_with(b"***"), self.at);
        let body = (2..6)
            .map(|ahead| self.peek(ahead))
            .find(|line| !line.is_empty())
            .unwrap_or_default();
        if !is_context && !body.starts_with(b"@@") && !body.starts_with(b"Property changes on: ") {
            self.doubts.push(
                self.error("no hunk follows this file's header")
                    .help("the patch is cut short or damaged: get the original"),
            );
            self.at += 2;
            return Ok(None);
        }
        let cut_name = self.cut_name();
        let (old, new) = self.names()?;
        while !self.is_done() && self.peek(0).is_empty() {
            self.at += 1;
        }
        let hunks = if is_context {
            self.context_hunks()?
        } else {
            self.unified_hunks()?
        };
        // A patch whose files all date from 1970 shows by its hunks that they exist.
        let has_lines =
            |side: fn(&super::hunk::Hunk) -> usize| hunks.iter().any(|hunk| side(hunk) > 0);
        let dated = |line: usize| !self.lines[line][4..].starts_with(b"/dev/null");
        let (old, new) = match (old, new) {
            (None, new) if dated(start) && has_lines(|hunk| hunk.old.lines) => (new.clone(), new),
            (old, None) if dated(start + 1) && has_lines(|hunk| hunk.new.lines) => {
                (old.clone(), old)
            }
            paths => paths,
        };
        let changes = !hunks.is_empty() || old.is_none() || new.is_none();
        Ok(changes.then(|| FilePatch {
            old,
            new,
            cut_name,
            hunks,
            ..FilePatch::default()
        }))
    }

    /// The one path that both halves of a `diff --git` line name; the halves may hold spaces.
    fn git_line_path(&self) -> Result<TreePath> {
        let names = &self.peek(0)[b"diff --git ".len()..];
        if let Some((name, _)) = unquote(names) {
            return self.path(&name, self.strip);
        }
        let halves = memchr::memchr_iter(b' ', names).map(|at| (&names[..at], &names[at + 1..]));
        let same = |(a, b): &(&[u8], &[u8])| {
            a == b || stripped(a, self.strip).is_some_and(|a| Some(a) == stripped(b, self.strip))
        };
        match halves.take(256).find(same) {
            Some((name, _)) => self.path(name, self.strip),
            None => Err(self
                .error("the two names on this line differ")
                .help("check `strip:` in the record")),
        }
    }

    pub fn git_file(&mut self) -> Result<Option<FilePatch>> {
        let (start, own_path) = (self.at, self.git_line_path());
        let names = &self.peek(0)[b"diff --git ".len()..];
        if self.strip == 1
            && names.len() > 2
            && names[..names.len() / 2] == names[names.len() / 2 + 1..]
        {
            return Err(self
                .error("the names have no `a/` and `b/` to strip")
                .help("set `strip: 0` in the record"));
        }
        let mut file = FilePatch::default();
        let (mut creates, mut deletes, mut sets_mode) = (false, false, false);
        loop {
            self.at += 1;
            let line = self.peek(0);
            let field = |key: &str| line.strip_prefix(key.as_bytes());
            let path = |name: &[u8]| {
                self.path(
                    &unquote(name).map_or(name.to_vec(), |(name, _)| name),
                    self.strip.saturating_sub(1),
                )
            };
            if let Some(mode) = field("new file mode ").or(field("new mode ")) {
                (file.mode, sets_mode) = (Some(self.mode(mode)?), true);
                creates = line.starts_with(b"new file");
            } else if let Some(mode) = field("deleted file mode ") {
                self.mode(mode)?;
                deletes = true;
            } else if let Some(name) = field("rename from ").or(field("copy from ")) {
                file.relation = if line.starts_with(b"rename") {
                    Relation::Rename
                } else {
                    Relation::Copy
                };
                file.old = Some(path(name)?);
            } else if let Some(name) = field("rename to ").or(field("copy to ")) {
                file.new = Some(path(name)?);
            } else if let Some(index) = field("index ") {
                let index = encoding::lossy(index);
                let (ids, mode) = index
                    .trim_end()
                    .split_once(' ')
                    .unwrap_or((index.trim_end(), "100644"));
                self.mode(mode.as_bytes())?;
                file.ids = ids
                    .split_once("..")
                    .map(|(old, new)| (old.to_owned(), new.to_owned()));
            } else if ["old mode ", "similarity index ", "dissimilarity index "]
                .iter()
                .all(|key| field(key).is_none())
            {
                break;
            }
        }
        if self.peek(0).starts_with(b"--- ") && self.starts_file(0) {
            let names = self.names()?;
            if file.relation == Relation::Same {
                (file.old, file.new) = names;
            }
            file.hunks = self.unified_hunks()?;
        } else if file.relation == Relation::Same {
            let path = own_path?;
            (file.old, file.new) = (Some(path.clone()), Some(path));
        }
        file.old = file.old.filter(|_| !creates);
        file.new = file.new.filter(|_| !deletes);
        if self.peek(0) == b"GIT binary patch" {
            file.binary = Some(self.binary_patch()?);
        } else if self.peek(0).starts_with(b"Binary files ") && !deletes {
            self.doubt_binary();
            self.at += 1;
            return Ok(None);
        } else if self.peek(0).starts_with(b"Binary files ") {
            self.at += 1;
        }
        let has_body = !file.hunks.is_empty() || file.binary.is_some();
        let needs_body = !deletes
            && file
                .ids
                .as_ref()
                .is_some_and(|(_, new)| !new.starts_with("e69de29"));
        let is_named = if file.relation == Relation::Same {
            file.old.is_some() || file.new.is_some()
        } else {
            file.old.is_some() && file.new.is_some()
        };
        if !is_named
            || (!has_body
                && (needs_body || !(sets_mode || deletes || file.relation != Relation::Same)))
        {
            let doubt =
                Diagnostic::invalid("this file's header promises a change that does not follow")
                    .at(Place::at(self.name, start + 1, 1));
            self.doubts
                .push(doubt.help("the patch is cut short or damaged: get the original"));
            return Ok(None);
        }
        Ok(Some(file))
    }

    fn mode(&self, octal: &[u8]) -> Result<Mode> {
        match str::from_utf8(octal.trim_ascii())
            .ok()
            .and_then(|octal| u32::from_str_radix(octal, 8).ok())
        {
            Some(0o160_000) => Err(self
                .error("the patch changes a submodule")
                .help("carry the submodule as a project of its own")),
            Some(bits) => Ok(Mode::from_unix(bits)),
            None => Err(self
                .error("this mode is not an octal number")
                .help("git writes 100644, 100755 or 120000")),
        }
    }

    /// Of svn's properties only `svn:executable` shows in a tree.
    pub fn svn_properties(&mut self) -> Result<Option<FilePatch>> {
        let name = &self.peek(0)[b"Property changes on: ".len()..];
        let mut mode = None;
        self.at += 1;
        while !self.is_done()
            && !["Index: ", "diff ", "Property changes on: "]
                .iter()
                .any(|key| self.peek(0).starts_with(key.as_bytes()))
        {
            match self.peek(0) {
                b"Added: svn:executable" => mode = Some(Mode::Executable),
                b"Added: svn:special" => {
                    return Err(self
                        .error("the patch adds a symbolic link in svn's form")
                        .help("make the link in the tree, and run `fixstack capture`"));
                }
                b"Deleted: svn:executable" => mode = Some(Mode::File),
                _ if self.starts_file(0) => break,
                _ => {}
            }
            self.at += 1;
        }
        let path = mode.map(|_| self.path(name, 0)).transpose()?;
        Ok(path.map(|path| FilePatch {
            old: Some(path.clone()),
            new: Some(path),
            mode,
            ..FilePatch::default()
        }))
    }
}
