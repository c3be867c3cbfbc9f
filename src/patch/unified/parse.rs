//! Walks a patch file: finds its files and reads their hunks.

use bytes::Bytes;

use super::hunk::{Hunk, HunkBuilder, Tag};
use super::{FilePatch, Patch, mail};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::limits;
use crate::text::line_end;
use crate::text::{encoding, lines};
use crate::tree::count_lines;

pub struct Reader<'a> {
    pub name: &'a str,
    pub lines: Vec<&'a [u8]>,
    pub at: usize,
    pub strip: usize,
    /// The present file's header lines end in CRLF, so each of its lines has one CR too many.
    pub crlf: bool,
    /// Among the commits of `git log`, whose messages are indented and may quote a diff.
    is_in_log: bool,
    pub doubts: Vec<Diagnostic>,
}

impl Patch {
    /// Refuses a file that holds no change.
    pub fn parse(name: &str, bytes: &[u8], strip: usize) -> Result<Self> {
        let patch = Self::parse_even_empty(name, bytes, strip)?;
        if patch.files.is_empty() && patch.doubts.is_empty() {
            let error = Diagnostic::invalid("the patch has no hunks").in_file(name);
            return Err(error.help(why_empty(&patch.header)));
        }
        Ok(patch)
    }

    pub fn parse_even_empty(name: &str, bytes: &[u8], strip: usize) -> Result<Self> {
        let unmarked = encoding::without_bom(name, bytes)?;
        let text = mail::decode(name, &unmarked)?;
        if text.len() > limits::PATCH_LINES && count_lines(&text) > limits::PATCH_LINES {
            return Err(Diagnostic::invalid(format!(
                "the patch has more than the limit of {} lines",
                limits::PATCH_LINES
            ))
            .in_file(name)
            .help("split it"));
        }
        let has = |sign: &str| memchr::memmem::find(&text, sign.as_bytes()).is_some();
        if !has("\n@@ -") && (has("\n\x1b[36m@@ -") || has("\r@@ -")) {
            return Err(
                Diagnostic::invalid("the patch has no hunks that can be read")
                    .in_file(name)
                    .help(why_empty(&text)),
            );
        }
        let mut reader = Reader {
            name,
            lines: lines::split(&text),
            at: 0,
            strip,
            crlf: false,
            is_in_log: false,
            doubts: Vec::new(),
        };
        let (mut files, header_lines) = reader.files()?;
        files
            .last_mut()
            .into_iter()
            .for_each(|last| last.may_be_cut = !text.ends_with(b"\n"));
        let header = Bytes::from(reader.lines[..header_lines].concat());
        Ok(Self {
            name: name.to_owned(),
            header,
            files,
            doubts: reader.doubts,
        })
    }
}

fn why_empty(text: &[u8]) -> &'static str {
    let has = |sign: &str| memchr::memmem::find(text, sign.as_bytes()).is_some();
    match () {
        () if has("\x1b[") => "it holds colour codes: make it again with --no-color",
        () if has("\r@@ -") => "its lines end in a bare CR: convert them to LF",
        () if has("@@ -") => {
            "its lines are indented or quoted, or lack `---` and `+++` headers: save the original diff"
        }
        () if text.starts_with(b"\x1f\x8b") || text.starts_with(b"\xfd7zXZ") => {
            "it is compressed: unpack it"
        }
        () => {
            "make it with `git diff`, `diff -u` or `diff -c`, or edit the tree and run `fixstack capture`"
        }
    }
}

impl<'a> Reader<'a> {
    /// The line `ahead` of the present one without its line end; nothing past the end.
    pub fn peek(&self, ahead: usize) -> &'a [u8] {
        self.lines
            .get(self.at + ahead)
            .map_or(b"", |line| line_end::chomp(line))
    }

    pub fn is_done(&self) -> bool {
        self.at >= self.lines.len()
    }

    /// Takes a line of a hunk, which keeps a CR that belongs to the file, and the mark of a missing newline.
    pub fn take_content(&mut self) -> (&'a [u8], bool) {
        let raw = self.lines[self.at];
        let line = if self.crlf {
            line_end::chomp(raw)
        } else {
            raw.strip_suffix(b"\n").unwrap_or(raw)
        };
        let has_newline = !self.peek(1).starts_with(b"\\ ");
        self.at += if has_newline { 1 } else { 2 };
        (line, has_newline)
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::invalid(message).at(Place::at(
            self.name,
            (self.at + 1).min(self.lines.len()),
            1,
        ))
    }

    pub fn starts_file(&self, ahead: usize) -> bool {
        let starts =
            |offset: usize, prefix: &str| self.peek(ahead + offset).starts_with(prefix.as_bytes());
        (starts(0, "--- ") && starts(1, "+++ "))
            || (starts(0, "*** ") && starts(1, "--- ") && starts(2, "********"))
    }

    /// The files, and the number of lines before the first.
    fn files(&mut self) -> Result<(Vec<FilePatch>, usize)> {
        let mut files: Vec<FilePatch> = Vec::new();
        let (mut message, mut header_lines) = (0, self.lines.len());
        let is_recursive = self
            .lines
            .iter()
            .any(|line| line.starts_with(b"diff ") && !line.starts_with(b"diff --git"));
        while !self.is_done() {
            let (start, line) = (self.at, self.peek(0));
            let file = match line {
                _ if mail::starts_message(line) => {
                    message += 1;
                    self.skip_message();
                    None
                }
                _ if line.starts_with(b"diff --git ") => self.git_file()?,
                _ if line.starts_with(b"commit ") && line.len() >= 47 => {
                    (message, self.at, self.is_in_log) = (message + 1, self.at + 1, true);
                    None
                }
                _ if self.starts_file(0) => self.plain_file()?,
                _ if line.starts_with(b"Property changes on: ") => self.svn_properties()?,
                _ => {
                    self.other_line(!files.is_empty(), is_recursive)?;
                    None
                }
            };
            if let Some(file) = file {
                header_lines = header_lines.min(self.before_preamble(start));
                files.push(FilePatch {
                    line: start + 1,
                    message,
                    ..file
                });
            }
        }
        Ok((files, header_lines))
    }

    /// `Index:`, its underline and a `diff` command belong to the file that follows.
    fn before_preamble(&self, start: usize) -> usize {
        let is_preamble = |line: &&&[u8]| {
            ["Index: ", "=======", "diff "]
                .iter()
                .any(|sign| line.starts_with(sign.as_bytes()))
        };
        start
            - self.lines[..start]
                .iter()
                .rev()
                .take_while(is_preamble)
                .count()
    }

    /// A commit message may quote a diff. The real one starts after the `---` above the diffstat.
    fn skip_message(&mut self) {
        self.at += 1;
        let rest = (0..self.lines.len() - self.at)
            .take_while(|ahead| !mail::starts_message(self.peek(*ahead)));
        let is_stat =
            |line: &[u8]| line.starts_with(b" ") && memchr::memmem::find(line, b" | ").is_some();
        let mut in_diff = false;
        let separator = rest.clone().find(|ahead| {
            in_diff |= self.peek(*ahead).starts_with(b"diff --git ");
            let after_prose = !in_diff
                || self
                    .peek(ahead.saturating_sub(1))
                    .first()
                    .is_none_or(|first| !b" +-@".contains(first));
            self.peek(*ahead) == b"---"
                && (is_stat(self.peek(ahead + 1)) || self.peek(ahead + 2).starts_with(b"Notes"))
                && after_prose
        });
        let has_separator = || {
            rest.clone()
                .take_while(|ahead| !self.peek(*ahead).starts_with(b"diff --git "))
                .any(|ahead| self.peek(ahead) == b"---")
        };
        self.at += separator
            .or_else(|| {
                rest.clone()
                    .find(|ahead| self.peek(*ahead).starts_with(b"diff --git "))
                    .filter(|_| !has_separator())
            })
            .unwrap_or(0);
    }

    fn other_line(&mut self, after_a_file: bool, is_recursive: bool) -> Result<()> {
        let line = self.peek(0);
        let starts = |prefix: &str| line.starts_with(prefix.as_bytes());
        if starts("diff --cc ") || starts("diff --combined ") {
            return Err(self
                .error("this is a combined diff of a merge")
                .help("diff the merge against one parent"));
        }
        if (starts("Binary files ") && line.ends_with(b" differ"))
            || starts("Cannot display: file marked as a binary")
        {
            self.doubt_binary();
        } else if is_recursive && starts("Only in ") && line.contains(&b':') {
            let doubt = self
                .error("the diff names a file that only one side has, and leaves its content out");
            self.doubts.push(doubt.help(
                "make it again with `diff -ruN`, or delete this line if the file does not matter",
            ));
        } else if let Some(help) = self.unsaid_change(after_a_file || is_recursive) {
            self.doubts.push(
                self.error("the diff names a change here that it does not spell out")
                    .help(help),
            );
        } else if after_a_file && starts("@@ -") {
            let doubt = self.error("this hunk belongs to no file: other text stands before it");
            self.doubts.push(
                doubt.help("if mail or an editor wrapped long lines, get the original patch"),
            );
        }
        self.at += 1;
        Ok(())
    }

    /// The remedy, if this line stands for a change that no hunk carries.
    fn unsaid_change(&self, is_among_files: bool) -> Option<&'static str> {
        let (line, next) = (encoding::lossy(self.peek(0)), self.peek(1));
        let is_last_of_file =
            self.at + 2 >= self.lines.len() || self.peek(2).starts_with(b"Index: ");
        match () {
            () if line.starts_with("Index: ") && next.starts_with(b"====") && is_last_of_file => {
                Some(
                    "for a copied or moved file use `svn diff --show-copies-as-adds`; for an empty one, `svn diff --git`",
                )
            }
            () if !is_among_files => None,
            () if line.starts_with("File ") && line.contains(" while file ")
                || line.starts_with("Symbolic links ") =>
            {
                Some("make it again with `git diff --no-index`")
            }
            () if line.starts_with("diff ") && next.first().is_some_and(u8::is_ascii_digit) => {
                Some("make it again with `diff -u`")
            }
            () if line.trim_start().starts_with("+++ ")
                && next != next.trim_ascii_start()
                && next.trim_ascii_start().starts_with(b"@@ -")
                && !self.is_in_log =>
            {
                Some("take the indentation off")
            }
            () => None,
        }
    }

    pub fn doubt_binary(&mut self) {
        let doubt =
            self.error("the patch says that a binary file differs, and holds none of its bytes");
        self.doubts
            .push(doubt.help("make it again with `git diff --binary`"));
    }

    pub fn unified_hunks(&mut self) -> Result<Vec<Hunk>> {
        let mut hunks = Vec::new();
        while self.peek(0).starts_with(b"@@") {
            hunks.push(self.unified_hunk()?);
            let filler = (0..self.lines.len() - self.at)
                .take_while(|ahead| matches!(self.peek(*ahead), [] | [b' ', ..]))
                .count();
            let next = self.peek(filler);
            let is_signature = matches!(next, b"-- " | b"--" | b"---");
            if next.starts_with(b"@@ -") {
                self.at += filler;
            } else if matches!(next, [b'+' | b'-', ..])
                && !is_signature
                && !self.starts_file(filler)
            {
                self.at += filler;
                let doubt = self.error("the hunk has more lines than its `@@` header counts");
                self.doubts
                    .push(doubt.help("correct the counts in the header, or make the patch again"));
            }
        }
        Ok(hunks)
    }

    fn unified_hunk(&mut self) -> Result<Hunk> {
        let header = self.at + 1;
        let Some([(old_start, mut old_left), (new_start, mut new_left)]) = ranges(self.peek(0))
        else {
            return Err(self
                .error("this hunk header is malformed")
                .help("it should read `@@ -LINE,COUNT +LINE,COUNT @@`"));
        };
        self.at += 1;
        let mut hunk = HunkBuilder::default();
        while old_left + new_left > 0 {
            // Editors trim blank lines from the end of a file. Those put back must still match.
            let trimmed = self.is_done() && old_left == new_left && old_left <= 3;
            let tag = match self.peek(0).first() {
                None if self.is_done() && !trimmed => None,
                None | Some(b' ') => Some(Tag::Context),
                Some(b'-') => Some(Tag::Removed),
                Some(b'+') => Some(Tag::Added),
                Some(_) => None,
            };
            let left =
                |count: usize, skipped_by: Tag| count.checked_sub(usize::from(tag? != skipped_by));
            let (Some(tag), Some(old), Some(new)) = (
                tag,
                left(old_left, Tag::Added),
                left(new_left, Tag::Removed),
            ) else {
                return Err(self.broken_hunk(header));
            };
            (old_left, new_left) = (old, new);
            let is_blank = self.peek(0).is_empty();
            let (line, has_newline) = if trimmed {
                (&b""[..], true)
            } else {
                self.take_content()
            };
            hunk.push(tag, if is_blank { line } else { &line[1..] }, has_newline);
        }
        let hunk = hunk.finish(header, old_start, new_start);
        if hunk.old.text == hunk.new.text {
            let doubt = Diagnostic::invalid("this hunk changes nothing")
                .at(Place::at(self.name, header, 1));
            self.doubts.push(
                doubt.help("the patch may be cut short, or have lost white space or line ends: get the original"),
            );
        }
        Ok(hunk)
    }

    fn broken_hunk(&self, header: usize) -> Diagnostic {
        let line = self.peek(0);
        let (cause, help) = match line {
            _ if self.is_done() => (
                "the file ends early",
                "the patch is cut short: get the whole of it",
            ),
            _ if line.starts_with("\u{a0}".as_bytes()) || line.starts_with(b"\xa0") => (
                "a no-break space stands where a space belongs",
                "a mail program or web page changed it: get the original patch",
            ),
            [b' ' | b'+' | b'-' | b'@', ..] | [] => (
                "the counts in its header are wrong",
                "correct them, or make the patch again",
            ),
            _ => (
                "this line starts with none of ` `, `+` and `-`",
                "a long line was wrapped, a leading space was lost, or the header's counts are wrong: get the original patch",
            ),
        };
        self.error(format!(
            "the hunk that starts at line {header} is broken: {cause}"
        ))
        .help(help)
    }
}

/// `@@ -1,7 +1 @@` gives each side's line and count.
fn ranges(header: &[u8]) -> Option<[(usize, usize); 2]> {
    let mut fields = header.strip_prefix(b"@@ ")?.split(|byte| *byte == b' ');
    let mut range = |sign: char| {
        let field = str::from_utf8(fields.next()?).ok()?.strip_prefix(sign)?;
        let (start, count) = field.split_once(',').unwrap_or((field, "1"));
        Some((number(start)?, number(count)?))
    };
    Some([range('-')?, range('+')?])
}

pub fn number(text: &str) -> Option<usize> {
    text.parse::<u32>().ok().map(|number| number as usize)
}
