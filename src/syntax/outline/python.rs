//! Finds Python's functions and classes.

use tree_sitter::{Node, Tree};

use super::definition::{Definition, DefinitionRole, Doubt};
use crate::syntax::grammar;
use crate::syntax::lexer::{SourceText, TokenKind};
use crate::syntax::logical_lines::LogicalLines;

/// `parse` gives the grammar's tree. It costs many times more than lexing, so it is asked only if a
/// stray bracket has upset the logical lines, as one within a nested f-string may.
pub fn definitions<'t>(
    source: &SourceText<'_>,
    lines: &LogicalLines,
    parse: impl FnOnce() -> Option<&'t Tree>,
) -> Vec<Definition> {
    let has_stray_bracket = source.all_tokens().any(|at| is_stray_bracket(source, at));
    let tree = has_stray_bracket.then(parse).flatten();

    // The grammar recovers from an error by guessing. In a template such as `version.py.in`, the
    // indentation is the better guide.
    let Some(tree) = tree.filter(|tree| !tree.root_node().has_error()) else {
        let indices = 0..lines.lines.len();
        return indices
            .filter_map(|index| from_line(source, lines, index))
            .collect();
    };

    let mut found = Vec::new();
    grammar::walk(tree, |node, ancestors| {
        found.extend(from_node(source, node, ancestors));
        // No expression holds a definition.
        !matches!(node.kind(), "expression_statement" | "parameters")
    });
    found
}

fn from_node(
    source: &SourceText<'_>,
    node: Node<'_>,
    ancestors: &[Node<'_>],
) -> Option<Definition> {
    let name_of = |node: &Node<'_>| match node.kind() {
        "function_definition" | "class_definition" => {
            Some(source.token_from(node.child_by_field_name("name")?.start_byte()))
        }
        _ => None,
    };
    let name = name_of(&node).filter(|name| source.kind(*name) == Some(TokenKind::Word))?;
    let decorated = ancestors
        .last()
        .filter(|parent| parent.kind() == "decorated_definition");
    let parameters = node.child_by_field_name("parameters");

    Some(Definition {
        role: role(source, name),
        name: name..name + 1,
        parameters: parameters.map(|list| source.tokens_in(&list.byte_range())),
        tokens: source.tokens_in(&decorated.unwrap_or(&node).byte_range()),
        signature_start: source.token_from(node.start_byte()),
        owner_paths: vec![ancestors.iter().rev().filter_map(name_of).collect()],
        doubt: None,
    })
}

fn from_line(source: &SourceText<'_>, lines: &LogicalLines, index: usize) -> Option<Definition> {
    let first_token = |index: usize| lines.lines[index].tokens.start;
    let name_of = |index: usize| {
        let keyword = first_token(index) + usize::from(source.raw(first_token(index)) == b"async");
        let is_named = source.kind(keyword + 1) == Some(TokenKind::Word);
        (is_named && matches!(source.raw(keyword), b"def" | b"class")).then_some(keyword + 1)
    };
    let name = name_of(index)?;
    let decorators = (0..index)
        .rev()
        .take_while(|above| source.raw(first_token(*above)) == b"@");
    let headers = std::iter::successors(lines.lines[index].parent, |at| lines.lines[*at].parent);
    let tokens = first_token(decorators.last().unwrap_or(index))..lines.end_of_block(index);

    // A bracket that is never closed makes one line of all that follows.
    let is_open =
        |at: usize| source.tokens[at].kind == TokenKind::Open && is_stray_bracket(source, at);
    let type_parameters = source.bracketed(name + 1, b"[");
    let after_name = type_parameters.map_or(name + 1, |list| list.end);
    let role = role(source, name);
    // The brackets after a class's name hold its bases, which are no parameters.
    let parameters = source.bracketed(after_name, b"(");
    Some(Definition {
        role,
        name: name..name + 1,
        parameters: parameters.filter(|_| role == DefinitionRole::Function),
        doubt: tokens.clone().any(is_open).then_some(Doubt::End),
        tokens,
        signature_start: first_token(index),
        owner_paths: vec![headers.filter_map(name_of).collect()],
    })
}

fn is_stray_bracket(source: &SourceText<'_>, index: usize) -> bool {
    let token = &source.tokens[index];
    matches!(token.kind, TokenKind::Open | TokenKind::Close) && token.partner.is_none()
}

fn role(source: &SourceText<'_>, name: usize) -> DefinitionRole {
    match source.raw_before(name) {
        b"class" => DefinitionRole::Class,
        _ => DefinitionRole::Function,
    }
}
