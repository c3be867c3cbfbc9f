//! Parses Python and Rust, with tree-sitter.

use tree_sitter::{Language, Node, Parser, Tree};

use super::lexer::Syntax;

/// The syntax tree of a text, if its language has a grammar here. Any bytes give a tree.
pub fn parse(text: &[u8], syntax: Syntax) -> Option<Tree> {
    match syntax {
        Syntax::Python => parse_with(text, &tree_sitter_python::LANGUAGE.into()),
        Syntax::Rust => parse_with(text, &tree_sitter_rust::LANGUAGE.into()),
        _ => None,
    }
}

pub fn parse_with(text: &[u8], grammar: &Language) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(grammar).ok()?;
    parser.parse(text, None)
}

/// Calls `enter` on the nodes in the order of the text, each with the nodes that hold it, outermost
/// first. The children of a node are visited if `enter` returns true.
pub fn walk<'t>(tree: &'t Tree, mut enter: impl FnMut(Node<'t>, &[Node<'t>]) -> bool) {
    let mut cursor = tree.walk();
    let mut ancestors = Vec::new();

    loop {
        let node = cursor.node();
        if enter(node, &ancestors) && cursor.goto_first_child() {
            ancestors.push(node);
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
            ancestors.pop();
        }
    }
}

/// The number of places at which the text departs from its grammar.
pub fn count_errors(tree: &Tree) -> usize {
    let mut count = 0;
    walk(tree, |node, _| {
        count += usize::from(node.is_error() || node.is_missing());
        node.has_error()
    });
    // A missing token that the grammar hides, such as a line end, is no node.
    count.max(usize::from(tree.root_node().has_error()))
}
