//! The shape of a call, and the statement around it.

use std::ops::Range;

use crate::syntax::declarations::{Excerpter, lists};
use crate::syntax::lexer::{SourceText, Syntax, TokenKind};
use crate::syntax::{outline, template_arguments};

/// How far a statement is followed to either side, so that a huge table costs little.
const MOST_STATEMENT_TOKENS: usize = 200;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CallShape {
    /// The tokens of each argument that is given by its position.
    pub positional: Vec<String>,
    pub keywords: Vec<String>,
    /// Whether `*args`, `**options` or a pack adds arguments that cannot be counted.
    pub is_spread: bool,
    /// Whether the first argument is `self`.
    pub passes_self: bool,
    /// Whether it is Python's `Base.__init__(...)`, which is passed its receiver.
    pub is_of_base_class: bool,
    pub uses_result: bool,
}

/// The call that the name at `name` is for, if it is for one, and the index past its arguments.
pub fn at(excerpter: &Excerpter<'_>, name: usize) -> Option<(CallShape, usize)> {
    let source = excerpter.source;
    let brackets = argument_brackets(excerpter, name)?;
    let mut shape = CallShape {
        is_of_base_class: source.raw(name) == b"__init__"
            && source.raw_before(name.saturating_sub(1)) != b")",
        uses_result: uses_result(excerpter, name, brackets.end),
        passes_self: source.raw(brackets.start + 1) == b"self"
            && matches!(source.raw(brackets.start + 2), b"," | b")"),
        ..CallShape::default()
    };

    let is_python = source.syntax == Syntax::Python;
    for argument in lists::arguments(source, lists::inside(&brackets)) {
        let is_pack = matches!(source.raw_before(argument.end), b"..." | b"__VA_ARGS__");
        if (is_python && source.raw(argument.start) == b"*") || (!is_python && is_pack) {
            shape.is_spread = true;
        } else if is_python && source.raw(argument.start + 1) == b"=" {
            shape.keywords.push(excerpter.word(argument.start));
        } else if is_python && lists::find(source, &argument, b"for").is_some() {
            // The commas of `f(x for a, b in pairs)` part no arguments.
            shape.positional = vec![excerpter.text(&argument)];
            break;
        } else {
            let start = argument.take(MOST_STATEMENT_TOKENS);
            shape
                .positional
                .push(start.map(|at| excerpter.word(at)).collect());
        }
    }
    Some((shape, brackets.end))
}

fn argument_brackets(excerpter: &Excerpter<'_>, name: usize) -> Option<Range<usize>> {
    let source = excerpter.source;
    let after = match source.syntax {
        Syntax::C => template_arguments::skip(source, name + 1),
        Syntax::Rust if source.raw(name + 1) == b"::" => template_arguments::skip(source, name + 2),
        _ => name + 1,
    };
    if let Some(brackets) = source.bracketed(after, b"(") {
        return Some(brackets);
    }
    if source.syntax != Syntax::C {
        return None;
    }

    // A constructor is also called by `make_shared<T>(...)`, `T{...}` and `T name(...)`.
    let start = outline::start_of_qualifiers(source, name);
    let is_made = source.raw_before(start) == b"<"
        && source.raw_before(start - 1).starts_with(b"make_")
        && source.raw(after) == b">";
    if is_made {
        return source.bracketed(after + 1, b"(");
    }
    if outline::is_among(source.raw_before(start), "public protected private : ->") {
        return None;
    }
    let opener = after + usize::from(excerpter.is_name(after));
    let brackets = (source.bracketed(opener, b"(")).or_else(|| source.bracketed(opener, b"{"))?;
    let is_function = source.raw(opener) == b"("
        && (brackets.len() == 2
            || source.raw(brackets.end) != b";"
            || excerpter.is_name(opener + 1) && excerpter.is_name(opener + 2));
    (!is_function).then_some(brackets)
}

/// Whether the call is more than a statement of its own, such as `a.b->name(1);`.
fn uses_result(excerpter: &Excerpter<'_>, name: usize, end: usize) -> bool {
    let source = excerpter.source;
    // Without `await`, a call of a function that has become `async` does nothing.
    if source.syntax == Syntax::Python || source.raw(end) != b";" {
        return true;
    }
    let mut start = name;
    while start >= 2 && matches!(source.raw(start - 1), b"." | b"->" | b"::") {
        start -= 2;
        // The receiver may be the result of a call.
        if let Some(opener) = source.tokens[start]
            .partner
            .filter(|it| (1..start).contains(it))
        {
            start = opener - 1;
        }
    }
    match source.raw_before(start) {
        b":" => !matches!(
            source.raw(statement(source, name..end).start),
            b"case" | b"default"
        ),
        before => !matches!(before, b";" | b"{" | b"}" | b")" | b"else"),
    }
}

/// The statement that holds the tokens, without any block that it heads.
pub fn statement(source: &SourceText<'_>, tokens: Range<usize>) -> Range<usize> {
    let directive = source.tokens[tokens.start].directive;
    let is_python = source.syntax == Syntax::Python;
    let is_inside = |at: &usize| {
        let token = &source.tokens[*at];
        let is_brace = token.kind != TokenKind::Quoted && matches!(source.raw(*at), b"{" | b"}");
        token.directive == directive && source.raw(*at) != b";" && (is_python || !is_brace)
    };

    let before = (0..tokens.start).rev().take(MOST_STATEMENT_TOKENS);
    let before = before.take_while(|at| is_inside(at) && !source.tokens[at + 1].starts_statement);
    let after = (tokens.end..source.tokens.len()).take(MOST_STATEMENT_TOKENS);
    let after = after.take_while(|at| is_inside(at) && !source.tokens[*at].starts_statement);
    tokens.start - before.count()..tokens.end + after.count()
}
