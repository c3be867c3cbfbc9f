//! Python's logical lines, and the blocks that their indentation makes.
//!
//! The grammar passes over faults of indentation that Python refuses, so they are found here.

use std::ops::Range;

use super::lexer::{SourceText, TokenKind};
use crate::text::lines;

/// The logical lines of a Python source. A source in another language has none.
pub struct LogicalLines {
    pub lines: Vec<LogicalLine>,
    /// The number of lines whose indentation Python refuses.
    indentation_faults: usize,
}

/// A statement, or the header of a block. Other lines are referred to by their index.
pub struct LogicalLine {
    pub tokens: Range<usize>,
    /// The number of blocks that hold the line.
    pub depth: usize,
    /// Whether the line ends in the colon that opens a block.
    pub is_header: bool,
    /// The header of the block that holds the line.
    pub parent: Option<usize>,
    /// The line above in the same block.
    previous: Option<usize>,
}

/// A block that has not ended yet.
struct OpenBlock<'a> {
    indentation: &'a [u8],
    header: Option<usize>,
    last_line: Option<usize>,
}

impl LogicalLines {
    pub fn new(source: &SourceText<'_>) -> Self {
        let mut result = Self {
            lines: Vec::new(),
            indentation_faults: 0,
        };
        if !source.tokens.first().is_some_and(|it| it.starts_statement) {
            return result;
        }

        let mut open = Vec::new();
        let mut start = 0;
        for end in 1..=source.tokens.len() {
            if source.tokens.get(end).is_none_or(|it| it.starts_statement) {
                result.push(source, start..end, &mut open);
                start = end;
            }
        }
        result
    }

    fn push<'a>(
        &mut self,
        source: &SourceText<'a>,
        tokens: Range<usize>,
        open: &mut Vec<OpenBlock<'a>>,
    ) {
        let index = self.lines.len();
        let indentation = lines::indentation(source.text, source.start_of(tokens.start));
        let follows_header = self.lines.last().is_some_and(|line| line.is_header);

        let is_deeper = open
            .last()
            .is_none_or(|block| indentation.len() > block.indentation.len());
        if is_deeper {
            let is_sound = match open.last() {
                Some(outer) => follows_header && width(indentation) > width(outer.indentation),
                None => indentation.is_empty(),
            };
            self.indentation_faults += usize::from(!is_sound);
            open.push(OpenBlock {
                indentation,
                header: index.checked_sub(1),
                last_line: None,
            });
        } else {
            while open.len() > 1 && open[open.len() - 1].indentation.len() > indentation.len() {
                open.pop();
            }
            let own = open[open.len() - 1].indentation;
            let is_aligned = own.len() == indentation.len() && width(own) == width(indentation);
            self.indentation_faults += usize::from(follows_header || !is_aligned);
        }

        let depth = open.len() - 1;
        self.lines.push(LogicalLine {
            is_header: source.raw_before(tokens.end) == b":",
            tokens,
            depth,
            parent: open[depth].header,
            previous: open[depth].last_line.replace(index),
        });
    }

    /// Whether the lines are soundly indented, and some stand in a block.
    pub fn shows_blocks(&self) -> bool {
        self.indentation_faults == 0 && self.lines.iter().any(|line| line.depth > 0)
    }

    /// The index of the line that holds a token.
    pub fn index_at(&self, token: usize) -> usize {
        self.lines.partition_point(|line| line.tokens.end <= token)
    }

    /// The line that holds a token.
    pub fn at(&self, token: usize) -> Option<&LogicalLine> {
        self.lines.get(self.index_at(token))
    }

    /// The number of blocks that hold a token. Past the last token there are none.
    pub fn depth_at(&self, token: usize) -> usize {
        self.at(token).map_or(0, |line| line.depth)
    }

    /// The lines that start among these tokens, after the first token.
    pub fn starting_inside(&self, tokens: &Range<usize>) -> &[LogicalLine] {
        let first = self.index_at(tokens.start) + 1;
        let last = self.index_at(tokens.end.saturating_sub(1));
        self.lines.get(first..=last).unwrap_or_default()
    }

    /// The token past the line at `index` and the block that it opens.
    pub fn end_of_block(&self, index: usize) -> usize {
        let line = &self.lines[index];
        let inner = self.lines[index + 1..].iter();
        let last = inner.take_while(|inner| inner.depth > line.depth).last();
        last.unwrap_or(line).tokens.end
    }

    /// The line that gives the one at `index` its meaning: a decorator's definition, the statement
    /// that an `else` or its like continues, or else the header of its block.
    pub fn owner(&self, source: &SourceText<'_>, index: usize) -> Option<usize> {
        let is_decorator = |at: usize| source.raw(self.lines[at].tokens.start) == b"@";
        if is_decorator(index) {
            return (index..self.lines.len()).find(|at| !is_decorator(*at));
        }
        if !self.lines[index].is_clause(source) {
            return self.lines[index].parent;
        }

        let mut head = index;
        while self.lines[head].is_clause(source) {
            head = self.lines[head].previous?;
        }
        Some(head)
    }

    /// The number of places that Python refuses for their indentation, or because a line is cut
    /// off.
    pub fn count_faults(&self, source: &SourceText<'_>) -> usize {
        let ends_in_header = self.lines.last().is_some_and(|line| line.is_header);
        let incomplete = (0..self.lines.len()).filter(|index| self.is_incomplete(source, *index));
        self.indentation_faults + usize::from(ends_in_header) + incomplete.count()
    }

    fn is_incomplete(&self, source: &SourceText<'_>, index: usize) -> bool {
        let line = &self.lines[index];
        let last = line.tokens.end - 1;
        let is_cut_off = match source.raw(last) {
            b":" | b";" | b"," | b"..." => false,
            b"*" => source.raw_before(last) != b"import",
            b"." => source.kind(last.wrapping_sub(1)) != Some(TokenKind::Word),
            b"and" | b"or" | b"not" | b"in" | b"is" | b"if" | b"else" | b"as" | b"import"
            | b"del" | b"assert" | b"await" | b"from" | b"global" => true,
            _ => source.tokens[last].kind == TokenKind::Sign,
        };

        let lacks_sequel = source.raw(line.tokens.start) == b"try"
            && !matches!(source.raw(self.end_of_block(index)), b"except" | b"finally");
        is_cut_off || lacks_sequel
    }
}

impl LogicalLine {
    /// Whether the line continues the statement above it, as `else` does.
    pub fn is_clause(&self, source: &SourceText<'_>) -> bool {
        matches!(
            source.raw(self.tokens.start),
            b"elif" | b"else" | b"except" | b"finally"
        )
    }

    /// The first token after the colon, in a line such as `if x: y()`.
    pub fn inline_body(&self, source: &SourceText<'_>) -> Option<usize> {
        let opens_block = matches!(
            source.raw(self.tokens.start),
            b"if" | b"for" | b"while" | b"try" | b"with" | b"def" | b"class" | b"async"
        );
        if self.is_header || !(opens_block || self.is_clause(source)) {
            return None;
        }

        let mut at = self.tokens.start;
        while at < self.tokens.end && source.raw(at) != b":" {
            at = source.tokens[at].partner.unwrap_or(at).max(at) + 1;
        }
        (at < self.tokens.end).then_some(at + 1)
    }

    /// Whether the line opens a function or a class.
    pub fn opens_definition(&self, source: &SourceText<'_>) -> bool {
        let first = self.tokens.start;
        let keyword = first + usize::from(source.raw(first) == b"async");
        self.is_header && matches!(source.raw(keyword), b"def" | b"class")
    }

    /// Whether the line is one string, with or without a prefix such as `r`.
    pub fn is_string(&self, source: &SourceText<'_>) -> bool {
        let has_prefix = matches!(source.raw(self.tokens.start), b"r" | b"R" | b"u" | b"U");
        self.tokens.len() == 1 + usize::from(has_prefix)
            && source.kind(self.tokens.end - 1) == Some(TokenKind::Quoted)
    }

    pub fn indentation<'a>(&self, source: &SourceText<'a>) -> &'a [u8] {
        lines::indentation(source.text, source.start_of(self.tokens.start))
    }
}

/// The width of an indentation. Python wants blocks to nest alike by this and by its length.
fn width(indentation: &[u8]) -> usize {
    const TAB_STOP: usize = 8;

    indentation.iter().fold(0, |column, byte| match byte {
        b'\t' => (column / TAB_STOP + 1) * TAB_STOP,
        _ => column + 1,
    })
}
