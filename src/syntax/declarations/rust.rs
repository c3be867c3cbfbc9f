//! Reads the declarations of Rust's items, and its imports.

use std::ops::Range;

use super::declaration::{Declaration, DeclarationKind, Form, Parameter, ParameterList};
use super::excerpter::Excerpter;
use super::interface::{Import, Interface, NamedBlock};
use super::lists;
use crate::syntax::lexer::SourceText;
use crate::syntax::outline::rust::{self, RustItem};

/// The groups of a `use` are read to this depth, which bounds the recursion.
const DEEPEST_GROUP: usize = 32;

pub fn read(source: &SourceText<'_>) -> Interface {
    let mut reader = RustReader {
        excerpter: Excerpter::new(source),
        found: Interface::default(),
    };
    let items = rust::items(source);
    for item in &items {
        let owners: Vec<&RustItem> = item.owners.iter().map(|at| &items[*at]).collect();
        let keywords: Vec<&[u8]> = owners.iter().map(|it| source.raw(it.head.start)).collect();
        // No other file can name what is inside a function, or what a macro has yet to name.
        if keywords.contains(&&b"fn"[..]) || source.raw(item.name.start) == b"$" {
            continue;
        }
        let owner = ItemOwner {
            scope: (owners.iter())
                .map(|it| reader.excerpter.word(it.name.end - 1))
                .collect(),
            is_type: matches!(keywords.last(), Some(&b"impl" | &b"trait")),
            is_trait: matches!(keywords.last(), Some(&b"trait")),
        };
        reader.item(item, &owner);
    }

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
struct ItemOwner {
    scope: Vec<String>,
    is_type: bool,
    is_trait: bool,
}

impl RustReader<'_> {
    fn item(&mut self, item: &RustItem, owner: &ItemOwner) {
        let source = self.excerpter.source;
        let keyword = source.raw(item.head.start);
        let name = item.name.end - 1;
        let mut declaration = match keyword {
            b"fn" => self.function(item, owner),
            // `impl Trait for Type` declares the type, with the trait for its base.
            _ => Declaration {
                bases: Vec::from_iter(item.implemented.map(|at| self.excerpter.word(at))),
                ..(self.excerpter).declaration(DeclarationKind::Type, name, &item.head)
            },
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
        if let Some(body) = &item.body {
            self.found.blocks.push(NamedBlock {
                bytes: source.span(&(item.head.start..body.end)),
                scope,
                is_function: keyword == b"fn",
            });
        }
    }

    fn function(&self, item: &RustItem, owner: &ItemOwner) -> Declaration {
        let source = self.excerpter.source;
        let (head, name) = (&item.head, item.name.end - 1);
        let mut declaration = (self.excerpter).declaration(DeclarationKind::Function, name, head);
        declaration.is_virtual = owner.is_trait;
        if owner.is_trait && item.body.is_none() {
            declaration.form = Form::Pure;
        }
        let Some(brackets) = &item.parameters else {
            return declaration;
        };

        let mut parameters = ParameterList::default();
        for item in lists::parameters(source, lists::inside(brackets)) {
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
        if tree.is_empty() || depth > DEEPEST_GROUP {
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
