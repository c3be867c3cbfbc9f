//! Text as shared chunks, so that each of a file's many versions costs only what changed.

use std::ops::Range;

use bytes::Bytes;
use memchr::{memchr, memchr_iter};

/// The size from which a new rope's chunks end at the next newline. Finding a line then never means
/// counting from the top.
const CHUNK_BYTES: usize = 8 << 10;

/// A rope that splices have cut into so many more chunks than a new one would have is joined again.
/// Each version lists its chunks, so many fixes in one file would otherwise cost their square.
const MOST_SPARE_CHUNKS: usize = 200;

/// A run of whole lines. Only a rope's last chunk may lack its final newline.
#[derive(Clone, Debug)]
struct Chunk {
    bytes: Bytes,
    lines: usize,
}

impl Chunk {
    /// Keeps the first `lines` lines, and returns the rest.
    fn split_off(&mut self, lines: usize) -> Self {
        let rest = Self {
            bytes: self.bytes.split_off(line_start(&self.bytes, lines)),
            lines: self.lines - lines,
        };
        self.lines = lines;
        rest
    }
}

/// A text that is addressed by line, and shares its unchanged parts with its other versions.
#[derive(Clone, Debug, Default)]
pub struct Rope {
    chunks: Vec<Chunk>,
    /// The buffer that the chunks were cut from, while they still are all of it.
    whole: Option<Bytes>,
}

/// A replacement for a range of lines, which are counted from 0.
#[derive(Clone, Debug)]
pub struct Splice {
    pub lines: Range<usize>,
    pub with: Bytes,
}

impl Rope {
    pub fn new(mut bytes: Bytes) -> Self {
        let mut rope = Self {
            chunks: Vec::new(),
            whole: Some(bytes.clone()),
        };
        while let Some(rest) = bytes.get(CHUNK_BYTES..)
            && let Some(newline) = memchr(b'\n', rest)
        {
            rope.push(bytes.split_to(CHUNK_BYTES + newline + 1));
        }
        rope.push(bytes);
        rope
    }

    fn push(&mut self, bytes: Bytes) {
        if !bytes.is_empty() {
            let lines = count_lines(&bytes);
            self.chunks.push(Chunk { bytes, lines });
        }
    }

    pub fn byte_count(&self) -> usize {
        self.chunks().map(<[u8]>::len).sum()
    }

    pub fn line_count(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.lines).sum()
    }

    pub fn chunks(&self) -> impl Iterator<Item = &[u8]> {
        self.chunks.iter().map(|chunk| &chunk.bytes[..])
    }

    pub fn lacks_final_newline(&self) -> bool {
        self.chunks
            .last()
            .is_some_and(|chunk| ends_mid_line(&chunk.bytes))
    }

    /// The text in one buffer. That costs a copy only if the rope was spliced.
    pub fn to_bytes(&self) -> Bytes {
        match &self.whole {
            Some(whole) => whole.clone(),
            None => self.chunks().collect::<Vec<_>>().concat().into(),
        }
    }

    /// The text of some lines.
    pub fn lines(&self, range: Range<usize>) -> Vec<u8> {
        let mut cursor = ChunkCursor::new(&self.chunks);
        cursor.skip_to(range.start);

        let mut text = Vec::new();
        while let Some(chunk) = cursor.next_before(range.end) {
            text.extend_from_slice(&chunk.bytes);
        }
        text
    }

    /// The text before `line`, in runs of whole lines, the nearest first.
    pub fn text_above(&self, line: usize) -> impl Iterator<Item = &[u8]> {
        let mut above = Vec::new();
        let mut lines_left = line;
        for chunk in &self.chunks {
            if lines_left < chunk.lines {
                above.push(&chunk.bytes[..line_start(&chunk.bytes, lines_left)]);
                break;
            }
            above.push(&chunk.bytes[..]);
            lines_left -= chunk.lines;
        }
        above.into_iter().rev()
    }

    /// Whether exactly these whole lines stand at `line`.
    pub fn holds(&self, line: usize, text: &[u8]) -> bool {
        let mut lines_to_skip = line;
        let mut unmatched = text;

        for chunk in &self.chunks {
            if lines_to_skip >= chunk.lines {
                lines_to_skip -= chunk.lines;
                continue;
            }
            let rest = &chunk.bytes[line_start(&chunk.bytes, lines_to_skip)..];
            lines_to_skip = 0;

            if rest.len() >= unmatched.len() {
                // A line without its newline must not match the start of a longer one.
                return if ends_mid_line(text) {
                    rest == unmatched
                } else {
                    rest.starts_with(unmatched)
                };
            }
            let Some(remainder) = unmatched.strip_prefix(rest) else {
                return false;
            };
            unmatched = remainder;
        }
        lines_to_skip == 0 && unmatched.is_empty()
    }

    /// A copy with the splices applied. They must be in order, and must not overlap.
    pub fn spliced(&self, splices: &[Splice]) -> Self {
        let mut result = Self {
            chunks: Vec::with_capacity(self.chunks.len() + 2 * splices.len()),
            whole: None,
        };
        let mut old = ChunkCursor::new(&self.chunks);

        for splice in splices {
            while let Some(kept) = old.next_before(splice.lines.start) {
                result.chunks.push(kept);
            }
            old.skip_to(splice.lines.end);
            result.push(splice.with.clone());
        }
        while let Some(kept) = old.next_before(usize::MAX) {
            result.chunks.push(kept);
        }

        let is_fragmented = result.chunks.len() > MOST_SPARE_CHUNKS
            && result.chunks.len() > MOST_SPARE_CHUNKS + 2 * result.byte_count() / CHUNK_BYTES;
        if is_fragmented {
            return Self::new(result.to_bytes());
        }
        result
    }
}

impl PartialEq for Rope {
    fn eq(&self, other: &Self) -> bool {
        if self.byte_count() != other.byte_count() {
            return false;
        }

        let mut other_chunks = other.chunks();
        let mut theirs: &[u8] = &[];
        for mut ours in self.chunks() {
            while !ours.is_empty() {
                if theirs.is_empty() {
                    theirs = other_chunks.next().unwrap_or_default();
                }
                let length = ours.len().min(theirs.len());
                // Versions of one file share most of their chunks.
                if ours.as_ptr() != theirs.as_ptr() && ours[..length] != theirs[..length] {
                    return false;
                }
                ours = &ours[length..];
                theirs = &theirs[length..];
            }
        }
        true
    }
}

/// A reader of a rope's chunks that can stop at any line.
struct ChunkCursor<'a> {
    chunks: std::slice::Iter<'a, Chunk>,
    /// The rest of the chunk within which the cursor stopped.
    remainder: Option<Chunk>,
    line: usize,
}

impl<'a> ChunkCursor<'a> {
    fn new(chunks: &'a [Chunk]) -> Self {
        Self {
            chunks: chunks.iter(),
            remainder: None,
            line: 0,
        }
    }

    /// Takes the next chunk, or the part of it that lies before the line `end`.
    fn next_before(&mut self, end: usize) -> Option<Chunk> {
        if self.line >= end {
            return None;
        }
        let mut chunk = match self.remainder.take() {
            Some(remainder) => remainder,
            None => self.chunks.next()?.clone(),
        };

        let wanted = end - self.line;
        if chunk.lines > wanted {
            self.remainder = Some(chunk.split_off(wanted));
        }
        self.line += chunk.lines;
        Some(chunk)
    }

    fn skip_to(&mut self, line: usize) {
        while self.next_before(line).is_some() {}
    }
}

fn ends_mid_line(text: &[u8]) -> bool {
    !text.is_empty() && !text.ends_with(b"\n")
}

/// The number of lines, of which the last may lack its newline.
pub fn count_lines(text: &[u8]) -> usize {
    memchr_iter(b'\n', text).count() + usize::from(ends_mid_line(text))
}

/// The offset of a line, counted from 0, or the length of a text that has fewer.
pub fn line_start(text: &[u8], line: usize) -> usize {
    // Counting a block is many times faster than visiting its newlines.
    const BLOCK_BYTES: usize = 1024;

    if line == 0 {
        return 0;
    }
    let mut newlines_left = line;
    for (index, block) in text.chunks(BLOCK_BYTES).enumerate() {
        let newlines = memchr_iter(b'\n', block).count();
        if newlines >= newlines_left {
            let newline = memchr_iter(b'\n', block).nth(newlines_left - 1);
            return newline.map_or(text.len(), |at| index * BLOCK_BYTES + at + 1);
        }
        newlines_left -= newlines;
    }
    text.len()
}
