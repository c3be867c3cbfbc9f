//! Tells where the definition of a function of C, C++, C# or Java starts and ends, without parsing
//! it.

use std::ops::Range;

use super::definition::{Definition, DefinitionRole, Doubt};
use super::{c_prefix, owners};
use crate::syntax::lexer::{SourceText, Syntax, TokenKind};
use crate::syntax::{conditionals, template_arguments};

/// How far to look for a body after the parameters.
const SIGNATURE_TOKENS: usize = 2000;

/// Every function, and every call or statement that has the shape of one.
pub fn definitions(source: &SourceText<'_>) -> Vec<Definition> {
    let mut found: Vec<Definition> = Vec::new();
    let mut outer_body = 0..0;

    for (at, token) in source.tokens.iter().enumerate() {
        if token.kind != TokenKind::Word || token.directive.is_some() {
            continue;
        }
        let Some(mut definition) = definition(source, at) else {
            continue;
        };

        // Inside a function, a name without a type is a macro's, as in `for_each(x) {...}`.
        if outer_body.contains(&at) {
            let has_type = definition.signature_start < definition.name.start
                && !matches!(source.raw_before(at), b"else" | b"do" | b")" | b":");
            if definition.role == DefinitionRole::Function
                && !has_type
                && !is_special_member(source, &definition)
            {
                definition.role = DefinitionRole::Call;
            }
        } else if definition.role == DefinitionRole::Function {
            let closer = &source.tokens[definition.tokens.end - 1];
            outer_body = closer.partner.unwrap_or(at)..definition.tokens.end;
        }
        found.push(definition);
    }
    found
}

/// The definition whose name starts with the word at `word`, if there is one.
fn definition(source: &SourceText<'_>, word: usize) -> Option<Definition> {
    let name = function_name_at(source, word)?;
    let parameters = source.bracketed(template_arguments::skip(source, name.end), b"(")?;
    let opener = body_opener(source, parameters.end)?;

    if is_control_keyword(source.raw(word)) {
        let tokens = word..conditionals::closing_brace(source, opener)? + 1;
        let mut statement = Definition::function(name, Some(parameters), tokens);
        statement.role = DefinitionRole::Call;
        return Some(statement);
    }
    let qualified = owners::start_of_qualifiers(source, name.start);
    if !can_name_definition(source, qualified) {
        return None;
    }

    let prefix = c_prefix::of(source, qualified);
    let end = end_with_handlers(source, opener);
    let paired_end = source.tokens[opener]
        .partner
        .map_or(source.tokens.len(), |closer| closer + 1);
    let tokens = prefix.start..end.unwrap_or(paired_end);
    let mut definition = Definition::function(name, Some(parameters), tokens);
    definition.signature_start = prefix.signature_start;

    if end.is_none() {
        definition.doubt(Doubt::End);
    } else if !conditionals::unmatched(source, &definition.tokens).is_empty() {
        definition.doubt(Doubt::Entangled);
    } else if !prefix.is_certain || (prefix.may_be_type && !is_special_member(source, &definition))
    {
        definition.doubt(Doubt::Start);
    }
    Some(definition)
}

/// The tokens of a function's own name: a word, `~Class`, or `operator` and what follows it.
pub fn function_name_at(source: &SourceText<'_>, word: usize) -> Option<Range<usize>> {
    const LONGEST_OPERATOR: usize = 16;

    if source.raw(word) == b"operator" && source.syntax != Syntax::Java {
        // The first token may be the bracket of `operator()`.
        let end = (word + 2..word + LONGEST_OPERATOR)
            .find(|at| matches!(source.raw(*at), b"(" | b";"))?;
        return Some(word..end);
    }
    if !matches!(source.raw(word + 1), b"(" | b"<") {
        return None;
    }
    let is_destructor = source.raw_before(word) == b"~";
    Some(word - usize::from(is_destructor)..word + 1)
}

/// Whether a word is followed by brackets and a block without naming a function.
pub fn is_control_keyword(word: &[u8]) -> bool {
    matches!(word, b"if" | b"for" | b"while" | b"switch" | b"catch")
}

/// Whether a definition is a constructor, a destructor or an operator, which need no type.
fn is_special_member(source: &SourceText<'_>, definition: &Definition) -> bool {
    let name = source.raw(definition.name.start);
    matches!(name, b"~" | b"operator") || owners::names(source, definition).first() == Some(&name)
}

/// The index past a body and, in a function-try-block, past its handlers.
fn end_with_handlers(source: &SourceText<'_>, opener: usize) -> Option<usize> {
    let mut end = conditionals::closing_brace(source, opener)? + 1;
    while source.raw(end) == b"catch"
        && let Some(caught) = source.bracketed(end + 1, b"(")
        && source.raw(caught.end) == b"{"
    {
        end = conditionals::closing_brace(source, caught.end)? + 1;
    }
    Some(end)
}

/// Whether the tokens before a name allow it to be that of a function that is being defined.
fn can_name_definition(source: &SourceText<'_>, name: usize) -> bool {
    let is_keyword = matches!(
        source.raw(name),
        b"constexpr" | b"decltype" | b"noexcept" | b"requires" | b"throw" | b"__attribute__"
    );
    let Some(before) = source.code_before(name) else {
        return !is_keyword;
    };
    match source.raw(before) {
        // Any other colon starts a constructor's initialisers.
        b":" => c_prefix::ends_label(source, before),
        b"," | b"->" | b"(" | b"=" | b"@" | b"case" | b"return" | b"operator" => false,
        // Prose under `#if 0` may end in these.
        b"." | b"?" if before + 1 < name => !is_keyword,
        b"." => false,
        b"new" => source.syntax == Syntax::C && !is_keyword,
        _ => !is_keyword,
    }
}

/// The brace that opens the body, if what follows the parameters is a definition's, and not a
/// call's or a declaration's.
fn body_opener(source: &SourceText<'_>, after_parameters: usize) -> Option<usize> {
    let mut in_initialisers = false;
    // A trailing return type or a `requires` clause may hold any word.
    let mut in_trailer = false;

    let mut at = after_parameters;
    for _ in 0..SIGNATURE_TOKENS {
        let token = source.tokens.get(at)?;
        if token.directive.is_some() {
            at += 1;
            continue;
        }

        match (token.kind, source.raw(at)) {
            // Among the initialisers, `name{...}` gives a member its value.
            (TokenKind::Open, b"{") if in_initialisers && follows_name(source, at) => {
                at = token.partner?
            }
            (TokenKind::Open, b"{") if !c_prefix::opens_requirements(source, at) => {
                return Some(at);
            }
            (_, b"throws" | b"where") if source.syntax != Syntax::C => in_trailer = true,
            (_, b"." | b":") if in_trailer && source.syntax != Syntax::C => {}
            (TokenKind::Open, _) => at = token.partner?,
            (TokenKind::Close, _) | (_, b";" | b"=" | b"." | b"?") => return None,
            (_, b":") => in_initialisers = true,
            (_, b"->" | b"requires") => in_trailer = true,
            (_, word) => {
                if !in_initialisers && !in_trailer && !is_function_qualifier(word) {
                    return None;
                }
            }
        }
        at += 1;
    }
    None
}

fn follows_name(source: &SourceText<'_>, at: usize) -> bool {
    source.tokens[at - 1].kind == TokenKind::Word || source.raw_before(at) == b">"
}

/// Whether a token may stand between a function's parameters and its body.
fn is_function_qualifier(token: &[u8]) -> bool {
    const QUALIFIERS: &[&[u8]] = &[
        b"const",
        b"volatile",
        b"noexcept",
        b"throw",
        b"throws",
        b"override",
        b"final",
        b"try",
        b"&",
        b"&&",
    ];

    QUALIFIERS.contains(&token) || c_prefix::is_macro_name(token) || token.starts_with(b"__")
}
