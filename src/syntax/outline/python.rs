//! Finds Python's functions and classes.

use tree_sitter::{Node, Tree};

use super::definition::{Definition, Doubt, Role};
use crate::syntax::grammar;
use crate::syntax::lexer::{Kind, Source};
use crate::syntax::logical_lines::LogicalLines;

pub fn definitions(source: &Source<'_>, lines: &LogicalLines, tree: &Tree) -> Vec<Definition> {
    // The grammar recovers from an error by guessing. In a template such as `version.py.in`, the
    // indentation is the better guide.
    if tree.root_node().has_error() {
        let indices = 0..lines.lines.len();
        return indices
            .filter_map(|index| from_line(source, lines, index))
            .collect();
    }

    let mut found = Vec::new();
    grammar::walk(tree, |node, ancestors| {
        found.extend(from_node(source, node, ancestors));
        // No expression holds a definition.
        !matches!(node.kind(), "expression_statement" | "parameters")
    });
    found
}

fn from_node(source: &Source<'_>, node: Node<'_>, ancestors: &[Node<'_>]) -> Option<Definition> {
    let name_of = |node: &Node<'_>| match node.kind() {
        "function_definition" | "class_definition" => {
            Some(source.token_from(node.child_by_field_name("name")?.start_byte()))
        }
        _ => None,
    };
    let name = name_of(&node).filter(|name| source.kind(*name) == Some(Kind::Word))?;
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

fn from_line(source: &Source<'_>, lines: &LogicalLines, index: usize) -> Option<Definition> {
    let first_token = |index: usize| lines.lines[index].tokens.start;
    let name_of = |index: usize| {
        let keyword = first_token(index) + usize::from(source.raw(first_token(index)) == b"async");
        let is_named = source.kind(keyword + 1) == Some(Kind::Word);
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
        |at: usize| source.tokens[at].kind == Kind::Open && source.tokens[at].partner.is_none();
    Some(Definition {
        role: role(source, name),
        name: name..name + 1,
        parameters: source.bracketed(name + 1, b"("),
        doubt: tokens.clone().any(is_open).then_some(Doubt::End),
        tokens,
        signature_start: first_token(index),
        owner_paths: vec![headers.filter_map(name_of).collect()],
    })
}

fn role(source: &Source<'_>, name: usize) -> Role {
    match source.raw_before(name) {
        b"class" => Role::Class,
        _ => Role::Function,
    }
}
