//! Replaces the matches of a token pattern, or inserts code beside them.

use std::ops::Range;

use bstr::ByteSlice;

use super::layout::{self, Margin};
use super::operation::EditOperation;
use super::python_layout;
use super::reach::Reach;
use super::refusal::{Refusal, Tried};
use super::replacement::Replacement;
use super::template::EditTemplate;
use crate::syntax::lexer::{SourceText, Syntax};
use crate::syntax::matcher::TokenMatch;
use crate::syntax::outline::Outline;
use crate::syntax::pattern::Pattern;
use crate::syntax::phrase::Phrase;
use crate::syntax::{comments, heads};
use crate::text::{line_end, lines};

/// What the operation does at each match of the pattern among the tokens of `scope`.
pub fn replacements(
    outline: &Outline<'_>,
    scope: &Range<usize>,
    pattern: &Pattern,
    operation: EditOperation,
    with: &str,
) -> Tried<Vec<Replacement>> {
    let source = &outline.source;
    let template = EditTemplate::new(with);
    // A `$name` inside a literal of the pattern captures only when literals are searched.
    if !template.captures().all(|name| pattern.captures(name)) {
        return Ok(Vec::new());
    }
    let editor = CodeEditor::new(outline, scope, with, &template)?;
    let lone_statements = &template.lone_statements(source.syntax);

    let mut replacements: Vec<Replacement> = Vec::new();
    for found in &pattern.find_all(source, scope)? {
        let mut replacement = match operation {
            EditOperation::InsertBefore => editor.insert_before(found),
            EditOperation::InsertAfter => editor.insert_after(found),
            _ => editor.replace(found),
        };
        replacement.matched = source.span(&found.tokens);
        replacement.text = continued_in_directive(source, found.tokens.start, replacement.text);
        let reach = Reach {
            outline,
            pattern,
            found,
            lone_statements,
        };
        replacement.doubt = reach.check(operation, &replacement).err();
        if operation == EditOperation::Replace && editor.has_form_of_result(pattern, found) {
            let reason = "matches code that has the form of its result already";
            let help = "retire the fix if that is the result, or else spell the code out";
            replacement.doubt = Some(Refusal::new(replacement.matched.start, reason, help));
        }

        // Two erased neighbours may both claim the space between them.
        let previous_end = replacements.last().map_or(0, |previous| previous.span.end);
        let span = &mut replacement.span;
        span.start = span.start.max(previous_end).min(span.end);
        replacements.push(replacement);
    }
    Ok(replacements)
}

/// The text that an edit writes, and the source that it is written into.
struct CodeEditor<'a> {
    outline: &'a Outline<'a>,
    source: &'a SourceText<'a>,
    with: &'a str,
    template: &'a EditTemplate,
    /// `with` on its own.
    added: Outline<'a>,
    /// `with` as a pattern.
    result: Pattern,
    /// Whether `with` has tokens of its own, and not only comments and captures.
    writes_code: bool,
    /// The places at which those tokens stand already.
    existing: Vec<TokenMatch>,
}

impl<'a> CodeEditor<'a> {
    fn new(
        outline: &'a Outline<'a>,
        scope: &Range<usize>,
        with: &'a str,
        template: &'a EditTemplate,
    ) -> Tried<Self> {
        let source = &outline.source;
        let result = Pattern::from_pieces(&template.pieces, source.syntax);
        let writes_code = !result.is_vague();
        let existing = if writes_code {
            result.find_all(source, scope)?
        } else {
            Vec::new()
        };

        Ok(Self {
            outline,
            source,
            with,
            template,
            added: template.lex(source.syntax),
            result,
            writes_code,
            existing,
        })
    }

    fn replace(&self, found: &TokenMatch) -> Replacement {
        let tokens = &found.tokens;
        // A result that holds the pattern is matched by it again.
        let is_done = self.existing().any(|result| {
            result.start <= tokens.start && tokens.end <= result.end && result != tokens
        });

        let span = self.source.span(tokens);
        let margin = Margin::at(self.source.text, span.start);
        let code = self
            .template
            .expand(self.outline, tokens.start, &margin, Some(found));
        Replacement {
            removed: self.removed_bytes(found),
            is_done,
            ..layout::replace_code(self.source, &span, code)
        }
    }

    /// Whether the match is also one of `with`, which says more: `f($x)` matches the result of
    /// `f(g($x))`.
    fn has_form_of_result(&self, pattern: &Pattern, found: &TokenMatch) -> bool {
        self.result.tokens().count() > pattern.tokens().count()
            && self.existing().any(|result| *result == found.tokens)
    }

    /// Inserts before the match, on a line of its own if the match starts its line.
    fn insert_before(&self, found: &TokenMatch) -> Replacement {
        let source = self.source;
        let start = self.start_above_heads(found.tokens.start);
        let first = source.token_from(start);
        let gap = source.gap_before(first);
        let is_done = self.existing().any(|result| result.end == first) || self.is_comment_in(&gap);

        let margin = Margin::at(source.text, start);
        let mut code = self
            .template
            .expand(self.outline, first, &margin, Some(found));
        if lines::starts_its_line(source.text, start) || layout::must_end_line(&code, source.syntax)
        {
            code.extend(margin.line_break());
        } else {
            code.push(b' ');
        }
        Replacement {
            is_done,
            ..layout::replace_code(source, &(start..start), code)
        }
    }

    /// The offset at which to insert before a token. Whole statements go above the decorators,
    /// heads and doc comments of what the token starts, which would otherwise become theirs.
    fn start_above_heads(&self, token: usize) -> usize {
        let source = self.source;
        let added = &self.added.source;
        let mut first = token;

        match source.syntax {
            Syntax::Python => {
                let is_decorator =
                    |source: &SourceText<'_>, first: usize| source.raw(first) == b"@";
                let last_added = self.added.lines.lines.last();
                if last_added.is_some_and(|line| !is_decorator(added, line.tokens.start)) {
                    while let Some(above) = first
                        .checked_sub(1)
                        .and_then(|at| self.outline.lines.at(at))
                        && above.tokens.end == first
                        && is_decorator(source, above.tokens.start)
                    {
                        first = above.tokens.start;
                    }
                }
                source.start_of(first)
            }
            _ if heads::ends_item(added, &added.all_tokens()) => {
                comments::start_of_doc_comments(source, heads::first_before(source, token))
            }
            _ => source.start_of(token),
        }
    }

    /// Inserts after the match. If that ends its line, the code goes on a line of its own, past any
    /// comment there.
    fn insert_after(&self, found: &TokenMatch) -> Replacement {
        let source = self.source;
        let mut next = found.tokens.end;
        let mut margin = Margin::at(source.text, source.start_of(found.tokens.start));
        if !self.template.is_indented()
            && let Some(line) = python_layout::line_after(self.outline, &found.tokens, &self.added)
        {
            next = line.position;
            margin.indentation = line.indentation;
        }

        let gap = source.gap_before(next);
        let is_done = self.is_comment_in(&gap)
            || self
                .existing()
                .any(|result| result.start == next || result.start == found.tokens.end);

        let code = self
            .template
            .expand(self.outline, next, &margin, Some(found));
        let line_end = lines::end_of_content(source.text, gap.start);
        let replacement = if gap.end >= line_end && can_add_line_at(source, line_end) {
            Replacement::insertion(line_end, [margin.line_break(), code].concat())
        } else {
            layout::replace_code(source, &(gap.start..gap.start), [b" ", &code[..]].concat())
        };
        Replacement {
            is_done,
            ..replacement
        }
    }

    /// The tokens of each place that has the edit's code already.
    fn existing(&self) -> impl Iterator<Item = &Range<usize>> {
        self.existing.iter().map(|result| &result.tokens)
    }

    /// Whether the edit writes only a comment, and that stands within these bytes already.
    fn is_comment_in(&self, gap: &Range<usize>) -> bool {
        if self.writes_code {
            return false;
        }
        let phrase = Phrase::literal(self.with);
        comments::blocks(self.source)
            .iter()
            .filter(|block| gap.contains(&block.span.start))
            .any(|block| !phrase.find_all(self.source.text, block).is_empty())
    }

    /// The bytes of a match apart from the captures that are written back.
    fn removed_bytes(&self, found: &TokenMatch) -> Vec<Range<usize>> {
        let whole = self.source.span(&found.tokens);

        let mut removed = Vec::new();
        let mut at = whole.start;
        for run in &found.wildcards {
            if self
                .template
                .captures()
                .any(|name| run.name.as_deref() == Some(name))
            {
                let kept = self.source.span(&run.tokens);
                removed.push(at..kept.start);
                at = kept.end;
            }
        }
        removed.push(at..whole.end);
        removed
    }
}

/// Whether a line can follow the one that ends at `offset`: no comment or backslash continues it.
fn can_add_line_at(source: &SourceText<'_>, offset: usize) -> bool {
    let is_in_comment = source
        .comments
        .iter()
        .any(|comment| comment.start < offset && offset < comment.end);
    !is_in_comment && !source.text[..offset].ends_with(b"\\")
}

/// The code with the backslashes that it needs to stay in the directive of `token`, if any.
fn continued_in_directive(source: &SourceText<'_>, token: usize, code: Vec<u8>) -> Vec<u8> {
    let Some(hash) = source.directive_of(token).filter(|hash| *hash < token) else {
        return code;
    };
    let own = SourceText::new(&code, source.syntax);

    match source.raw(hash + 1) {
        b"define" => with_continuations(&own, |_| true),
        // A new line may be meant to follow the condition, unless an operator joins it.
        b"if" | b"elif" => with_continuations(&own, |line_end| {
            let next = own.token_from(line_end);
            let joins = |token: &[u8]| matches!(token, b"&&" | b"||");
            joins(own.raw_before(next)) || joins(own.raw(next))
        }),
        _ => code,
    }
}

/// The code with a backslash before each line end that is wanted and that lies in no literal.
fn with_continuations(code: &SourceText<'_>, is_wanted: impl Fn(usize) -> bool) -> Vec<u8> {
    let mut continued = Vec::with_capacity(code.text.len());
    let mut at = 0;
    for line in code.text.lines_with_terminator() {
        let (content, end) = line.split_at(line_end::chomp(line).len());
        let line_end = at + content.len();
        continued.extend_from_slice(content);

        let is_open = !end.is_empty() && !content.ends_with(b"\\");
        if is_open && code.literal_at(line_end).is_none() && is_wanted(line_end) {
            continued.extend_from_slice(b" \\");
        }
        continued.extend_from_slice(end);
        at += line.len();
    }
    continued
}
