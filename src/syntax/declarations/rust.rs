//! Reads Rust's functions, types and imports.
//!
//! It goes by the tokens. A bump reads both versions of every file that has changed, and the
//! grammar takes twenty times as long.

use std::ops::Range;

use super::declaration::{Declaration, DeclarationKind, Form, Parameter, ParameterList};
use super::excerpter::Excerpter;
use super::interface::{Import, Interface, NamedBlock};
use super::lists;
use crate::syntax::lexer::SourceText;
use crate::syntax::template_arguments;

/// Blocks and the groups of a `use` are read to this depth, which bounds the recursion.
const DEEPEST_BLOCK: usize = 32;

pub fn read(source: &SourceText<'_>) -> Interface {
    let mut reader = RustReader {
        excerpter: Excerpter::new(source),
        found: Interface::default(),
    };
    reader.items(source.all_tokens(), &ItemOwner::default());

    // A function may import for itself, so these are looked for everywhere.
    for keyword in source.all_tokens().filter(|at| source.raw(*at) == b"use") {
        if let Some(end) = lists::find(source, &(keyword..source.tokens.len()), b";") {
            reader.import(keyword + 1..end, "", 0);
        }
    }
    reader.found
}

struct RustReader<'a> {
    excerpter: Excerpter<'a>,
    found: Interface,
}

/// The module, `impl` or trait that an item stands in.
#[derive(Default)]
struct ItemOwner {
    scope: Vec<String>,
    is_type: bool,
    is_trait: bool,
    depth: usize,
}

impl RustReader<'_> {
    fn items(&mut self, tokens: Range<usize>, owner: &ItemOwner) {
        let source = self.excerpter.source;
        let mut at = tokens.start;
        while at < tokens.end && owner.depth < DEEPEST_BLOCK {
            let is_named = self.excerpter.is_name(at + 1);
            let is_item = match source.raw(at) {
                b"fn" | b"mod" | b"trait" | b"struct" | b"enum" | b"type" => is_named,
                word => word == b"impl",
            };
            if is_item {
                let mut rest = lists::outermost(source, at..tokens.end);
                let end = rest.find(|at| matches!(source.raw(*at), b"{" | b";"));
                let head = at..end.unwrap_or(tokens.end);
                self.item(&head, owner);
                at = head.end;
            } else if let Some(body) = source.bracketed(at, b"{")
                && source.raw_before(at) == b"!"
            {
                // A macro such as `cfg_unix! { ... }` mostly passes its items on.
                let inner = ItemOwner {
                    scope: owner.scope.clone(),
                    depth: owner.depth + 1,
                    ..*owner
                };
                self.items(lists::inside(&body), &inner);
            }
            at = lists::step(source, at);
        }
    }

    /// Reads the item that has these tokens from its keyword up to its body.
    fn item(&mut self, head: &Range<usize>, owner: &ItemOwner) {
        let source = self.excerpter.source;
        let keyword = source.raw(head.start);
        let body = source.bracketed(head.end, b"{");
        let mut declaration = match keyword {
            b"fn" => self.function(head, owner, body.is_some()),
            b"impl" => self.implementation(head),
            _ => (self.excerpter).declaration(DeclarationKind::Type, head.start + 1, head),
        };
        declaration.scope.clone_from(&owner.scope);
        declaration.is_member = owner.is_type;

        let mut scope = owner.scope.clone();
        if keyword != b"fn" {
            scope.push(declaration.name.clone());
        }
        if keyword != b"mod" {
            self.found.declarations.push(declaration);
        }
        let Some(body) = body else {
            return;
        };

        self.found.blocks.push(NamedBlock {
            bytes: source.span(&(head.start..body.end)),
            scope: scope.clone(),
            is_function: keyword == b"fn",
        });
        if matches!(keyword, b"mod" | b"impl" | b"trait") {
            let inner = ItemOwner {
                scope,
                is_type: keyword != b"mod",
                is_trait: keyword == b"trait",
                depth: owner.depth + 1,
            };
            self.items(lists::inside(&body), &inner);
        }
    }

    /// `impl Trait for Type`, as a declaration of the type that has the trait for its base.
    fn implementation(&self, head: &Range<usize>) -> Declaration {
        let source = self.excerpter.source;
        let end = lists::find(source, head, b"where").unwrap_or(head.end);
        let start = template_arguments::skip(source, head.start + 1);
        let name_of = |tokens: Range<usize>| {
            let path = tokens.take_while(|at| source.raw(*at) != b"<");
            path.filter(|at| self.excerpter.is_name(*at)).last()
        };

        let keyword = lists::find(source, &(start..end), b"for");
        let name = name_of(keyword.map_or(start, |at| at + 1)..end).unwrap_or(head.start);
        let base = keyword.and_then(|keyword| name_of(start..keyword));
        Declaration {
            bases: Vec::from_iter(base.map(|at| self.excerpter.word(at))),
            ..(self.excerpter).declaration(DeclarationKind::Type, name, head)
        }
    }

    fn function(&self, head: &Range<usize>, owner: &ItemOwner, has_body: bool) -> Declaration {
        let source = self.excerpter.source;
        let name = head.start + 1;
        let mut declaration = (self.excerpter).declaration(DeclarationKind::Function, name, head);
        declaration.is_virtual = owner.is_trait;
        if owner.is_trait && !has_body {
            declaration.form = Form::Pure;
        }
        let after_name = template_arguments::skip(source, name + 1);
        let Some(brackets) = source.bracketed(after_name, b"(") else {
            return declaration;
        };

        let mut parameters = ParameterList::default();
        for item in lists::parameters(source, lists::inside(&brackets)) {
            let colon = lists::find(source, &item, b":").unwrap_or(item.end);
            if source.raw_before(colon) == b"self" {
                parameters.has_receiver = true;
                parameters.is_const =
                    source.raw(item.start) == b"&" && source.raw_before(colon - 1) != b"mut";
                continue;
            }
            parameters.list.push(Parameter {
                name: self.excerpter.word(colon - 1),
                value_type: self.type_text(colon + 1..item.end, owner),
                ..Parameter::default()
            });
        }
        declaration.parameters = Some(parameters);

        let end = lists::find(source, head, b"where").unwrap_or(head.end);
        declaration.value_type = self.type_text(brackets.end + 1..end, owner);
        if source.raw_before(head.start) == b"async" {
            declaration.value_type.insert_str(0, "async ");
        }
        declaration
    }

    /// A type without its lifetimes and the paths to its names.
    fn type_text(&self, tokens: Range<usize>, owner: &ItemOwner) -> String {
        let source = self.excerpter.source;
        let kept = tokens.filter(|at| {
            !source.raw(*at).starts_with(b"'")
                && source.raw_before(*at) != b"'"
                && source.raw(*at) != b"::"
                && source.raw(at + 1) != b"::"
        });
        let words = kept.map(|at| match owner.scope.last() {
            Some(own) if source.raw(at) == b"Self" && !owner.is_trait => own.clone(),
            _ => self.excerpter.word(at),
        });
        let words: Vec<String> = words.collect();
        words.join(" ")
    }

    /// Reads one tree of a `use`, such as `a::{b as c, d::*}`, which stands in the module `outer`.
    fn import(&mut self, tree: Range<usize>, outer: &str, depth: usize) {
        let source = self.excerpter.source;
        if tree.is_empty() || depth > DEEPEST_BLOCK {
            return;
        }
        let path_end = lists::find(source, &tree, b"as").unwrap_or(tree.end);
        let last = lists::find(source, &tree, b"{").unwrap_or(path_end - 1);
        let module = match last.checked_sub(2).filter(|at| *at >= tree.start) {
            Some(at) => self.excerpter.word(at),
            None => outer.to_owned(),
        };

        if let Some(group) = source.bracketed(last, b"{") {
            for item in lists::arguments(source, lists::inside(&group)) {
                self.import(item, &module, depth + 1);
            }
            return;
        }
        let name = match source.raw(last) {
            b"self" => module.clone(),
            _ => self.excerpter.word(last),
        };
        self.found.imports.push(Import {
            from: module,
            alias: if path_end < tree.end {
                self.excerpter.word(tree.end - 1)
            } else {
                name.clone()
            },
            name,
            line: self.excerpter.line(last),
            ..Import::default()
        });
    }
}
