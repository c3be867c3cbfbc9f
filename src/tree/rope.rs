//! Text as shared pieces, so that each of a file's many versions costs only what changed.

use std::ops::Range;

use bytes::Bytes;

/// Whole lines; only a rope's last piece may lack its final newline.
#[derive(Clone, Debug)]
struct Piece {
    bytes: Bytes,
    lines: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Rope {
    pieces: Vec<Piece>,
    /// The buffer that the pieces were cut from, while they still are all of it.
    whole: Option<Bytes>,
}

/// Puts `with` in place of a range of lines, counted from 0.
#[derive(Clone, Debug)]
pub struct Splice {
    pub lines: Range<usize>,
    pub with: Bytes,
}

impl Rope {
    /// In pieces of some kilobytes, so that finding a line never means counting from the top.
    pub fn new(mut bytes: Bytes) -> Self {
        const PIECE: usize = 8 << 10;
        let mut rope = Self {
            whole: Some(bytes.clone()),
            pieces: Vec::new(),
        };
        while let Some(newline) = bytes
            .get(PIECE..)
            .and_then(|rest| memchr::memchr(b'\n', rest))
        {
            rope.push(bytes.split_to(PIECE + newline + 1));
        }
        rope.push(bytes);
        rope
    }

    fn push(&mut self, bytes: Bytes) {
        if !bytes.is_empty() {
            self.pieces.push(Piece {
                lines: count_lines(&bytes),
                bytes,
            });
        }
    }

    pub fn byte_count(&self) -> usize {
        self.chunks().map(<[u8]>::len).sum()
    }

    pub fn line_count(&self) -> usize {
        self.pieces.iter().map(|piece| piece.lines).sum()
    }

    pub fn chunks(&self) -> impl Iterator<Item = &[u8]> {
        self.pieces.iter().map(|piece| &piece.bytes[..])
    }

    pub fn lacks_final_newline(&self) -> bool {
        self.pieces
            .last()
            .is_some_and(|piece| !piece.bytes.ends_with(b"\n"))
    }

    pub fn to_bytes(&self) -> Bytes {
        self.whole
            .clone()
            .unwrap_or_else(|| self.chunks().collect::<Vec<_>>().concat().into())
    }

    /// Whether exactly these whole lines stand at `line`.
    pub fn holds(&self, mut line: usize, mut text: &[u8]) -> bool {
        let must_end = !text.is_empty() && !text.ends_with(b"\n");
        for piece in &self.pieces {
            if line >= piece.lines {
                line -= piece.lines;
                continue;
            }
            let rest = &piece.bytes[line_start(&piece.bytes, line)..];
            line = 0;
            if rest.len() >= text.len() {
                return rest.starts_with(text) && (!must_end || rest.len() == text.len());
            }
            match text.strip_prefix(rest) {
                Some(remainder) => text = remainder,
                None => return false,
            }
        }
        line == 0 && text.is_empty()
    }

    /// Applies splices that are in order and do not overlap.
    pub fn spliced(&self, splices: &[Splice]) -> Self {
        let mut result = Self {
            pieces: Vec::with_capacity(self.pieces.len() + 2 * splices.len()),
            whole: None,
        };
        let mut rest = self.pieces.iter().cloned();
        let mut held: Option<Piece> = None;
        let mut advance = |mut lines: usize, mut keep: Option<&mut Vec<Piece>>| {
            while lines > 0 {
                let Some(mut piece) = held.take().or_else(|| rest.next()) else {
                    break;
                };
                if piece.lines > lines {
                    let tail = piece.bytes.split_off(line_start(&piece.bytes, lines));
                    held = Some(Piece {
                        bytes: tail,
                        lines: piece.lines - lines,
                    });
                    piece.lines = lines;
                }
                lines -= piece.lines;
                if let Some(pieces) = &mut keep {
                    pieces.push(piece);
                }
            }
        };
        let mut at = 0;
        for splice in splices {
            advance(splice.lines.start - at, Some(&mut result.pieces));
            advance(splice.lines.len(), None);
            result.push(splice.with.clone());
            at = splice.lines.end;
        }
        advance(usize::MAX, Some(&mut result.pieces));
        result
    }
}

pub fn count_lines(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
        + usize::from(!text.is_empty() && !text.ends_with(b"\n"))
}

/// The offset of a line, counted from 0, or the length of a text that has fewer.
pub fn line_start(text: &[u8], mut line: usize) -> usize {
    // Counting a block is many times faster than visiting its newlines.
    const BLOCK: usize = 1024;
    if line == 0 {
        return 0;
    }
    for (index, block) in text.chunks(BLOCK).enumerate() {
        let newlines = memchr::memchr_iter(b'\n', block).count();
        if newlines >= line {
            return memchr::memchr_iter(b'\n', block)
                .nth(line - 1)
                .map_or(text.len(), |at| index * BLOCK + at + 1);
        }
        line -= newlines;
    }
    text.len()
}
