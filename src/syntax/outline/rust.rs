//! Finds Rust's functions, also among the arguments and rules of macros.

use tree_sitter::{Node, Tree};

use super::definition::{Definition, Doubt};
use crate::syntax::lexer::{SourceText, Syntax, TokenKind};
use crate::syntax::{grammar, heads};

/// Macros within macros are parsed to this depth.
const DEEPEST_MACRO: usize = 8;

pub fn definitions(source: &SourceText<'_>, tree: &Tree) -> Vec<Definition> {
    let whole = Fragment {
        source,
        offset: 0,
        outer_paths: vec![Vec::new()],
        depth: 0,
    };
    whole.definitions(tree)
}

/// A stretch of the source that has a syntax tree of its own: all of it, or a macro's tokens.
struct Fragment<'a> {
    source: &'a SourceText<'a>,
    /// The offset in the source from which the tree counts.
    offset: usize,
    /// The owners of what stands directly in the fragment.
    outer_paths: Vec<Vec<usize>>,
    depth: usize,
}

impl Fragment<'_> {
    fn definitions(&self, tree: &Tree) -> Vec<Definition> {
        let mut found = Vec::new();
        grammar::walk(tree, |node, ancestors| {
            if node.kind() == "function_item" {
                found.extend(self.function(node, ancestors));
            } else if node.kind() == "token_tree" && self.holds_function(node) {
                found.extend(self.in_macro(node, ancestors).unwrap_or_default());
                return false;
            }
            true
        });
        found
    }

    fn first_token(&self, node: Node<'_>) -> usize {
        self.source.token_from(self.offset + node.start_byte())
    }

    fn last_token(&self, node: Node<'_>) -> usize {
        let end = self.source.token_from(self.offset + node.end_byte());
        end.saturating_sub(1)
    }

    fn function(&self, node: Node<'_>, ancestors: &[Node<'_>]) -> Option<Definition> {
        let source = self.source;
        let name = node.child_by_field_name("name")?;
        let parameters = self.first_token(node.child_by_field_name("parameters")?);
        let body = source.bracketed(self.first_token(node.child_by_field_name("body")?), b"{")?;

        let mut definition = Definition::function(
            self.first_token(name)..self.last_token(name) + 1,
            source.bracketed(parameters, b"("),
            self.first_token(node)..body.end,
        );
        definition.tokens.start = heads::first_before(source, definition.tokens.start);
        definition.owner_paths = self.owner_paths(ancestors);

        // The grammar recovers from errors by guessing, so the brackets must tell the same.
        if self.last_token(node) + 1 != body.end {
            definition.doubt(Doubt::End);
        }
        let before = source.raw_before(definition.tokens.start);
        if !matches!(before, b"" | b";" | b"{" | b"}" | b"]" | b"(") {
            definition.doubt(Doubt::Start);
        }
        Some(definition)
    }

    /// Whether `fn` and a name stand in a macro's brackets, outside any further brackets.
    fn holds_function(&self, token_tree: Node<'_>) -> bool {
        let source = self.source;
        let mut at = self.first_token(token_tree) + 1;
        while at < self.last_token(token_tree) {
            let has_name = source.kind(at + 1) == Some(TokenKind::Word);
            if matches!(source.raw(at), b"fn" | b"impl" | b"trait" | b"mod") && has_name
                || (source.raw(at) == b"impl" && source.raw(at + 1) == b"<")
            {
                return true;
            }
            at = source.tokens[at].partner.unwrap_or(at).max(at) + 1;
        }
        false
    }

    /// Parses what stands between a macro's brackets as items.
    fn in_macro(&self, token_tree: Node<'_>, ancestors: &[Node<'_>]) -> Option<Vec<Definition>> {
        if self.depth == DEEPEST_MACRO {
            return None;
        }
        let inside =
            self.offset + token_tree.start_byte() + 1..self.offset + token_tree.end_byte() - 1;
        let tree = grammar::parse(self.source.text.get(inside.clone())?, Syntax::Rust)?;

        let fragment = Fragment {
            source: self.source,
            offset: inside.start,
            outer_paths: self.owner_paths(ancestors),
            depth: self.depth + 1,
        };
        Some(fragment.definitions(&tree))
    }

    fn owner_paths(&self, ancestors: &[Node<'_>]) -> Vec<Vec<usize>> {
        let mut paths = self.outer_paths.clone();
        for ancestor in ancestors {
            let choices = self.names_of_owner(*ancestor);
            if choices.is_empty() {
                continue;
            }
            // Only the innermost owner keeps its choices, which would otherwise multiply.
            let outer = paths.swap_remove(0);
            let join = |inner: &Vec<usize>| [&inner[..], &outer].concat();
            paths = choices.iter().map(join).collect();
        }
        paths
    }

    /// Each way to name a node that owns functions. `impl Trait for Type` is `Type`, `Trait`, or
    /// both.
    fn names_of_owner(&self, node: Node<'_>) -> Vec<Vec<usize>> {
        let name = |field| Some(self.name_of_type(node.child_by_field_name(field)?));
        match node.kind() {
            "mod_item" | "trait_item" | "function_item" => vec![Vec::from_iter(name("name"))],
            "impl_item" => match (name("type"), name("trait")) {
                (Some(own), Some(tr)) => vec![vec![own], vec![tr], vec![tr, own]],
                (own, _) => vec![Vec::from_iter(own)],
            },
            _ => Vec::new(),
        }
    }

    /// The token `Name` of a type such as `&'a path::Name<T>`.
    fn name_of_type(&self, mut node: Node<'_>) -> usize {
        while let Some(inner) = ["type", "name", "trait"]
            .iter()
            .find_map(|field| node.child_by_field_name(field))
        {
            node = inner;
        }
        self.first_token(node)
    }
}
