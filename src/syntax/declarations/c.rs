//! Reads the declarations of C, C++ and their dialects, one statement after another.
//!
//! Every branch of an `#if` is read but those under `#if 0`, since the flags of the build are not
//! known. The bodies of functions are passed over.

use std::ops::Range;

use bstr::ByteSlice;

use super::c_head::{self, Head, NOT_FUNCTIONS};
use super::c_types::{self, TemplateNames};
use super::declaration::{Declaration, DeclarationKind, Form};
use super::excerpter::Excerpter;
use super::interface::{Import, Interface, NamedBlock};
use super::lists;
use super::macros::{self, MacroCall};
use super::platforms;
use crate::syntax::outline::{self, Outline, is_among, is_macro_name};
use crate::syntax::{live, template_arguments};

/// Blocks are read to this depth, which bounds the recursion.
const DEEPEST_BLOCK: usize = 32;

pub fn read(outline: &Outline<'_>, scope: &[String], is_class: bool) -> Interface {
    let mut reader = CReader {
        outline,
        excerpter: Excerpter::new(&outline.source),
        disabled: live::disabled_branches(&outline.source),
        found: Interface::default(),
    };
    let around = EnclosingBlock {
        scope: scope.to_vec(),
        is_class,
        ..EnclosingBlock::default()
    };
    reader.directives();
    reader.block(outline.source.all_tokens(), &around);
    platforms::mark(&reader.excerpter, &mut reader.found);
    reader.found
}

struct CReader<'a> {
    outline: &'a Outline<'a>,
    excerpter: Excerpter<'a>,
    /// The bytes under `#if 0`.
    disabled: Vec<Range<usize>>,
    found: Interface,
}

/// The block that a statement stands in.
#[derive(Clone, Default)]
struct EnclosingBlock {
    scope: Vec<String>,
    is_class: bool,
    /// Whether it lies in a namespace without a name.
    is_private: bool,
    depth: usize,
}

impl EnclosingBlock {
    fn inner(&self, names: impl IntoIterator<Item = String>, is_class: bool) -> Self {
        Self {
            scope: self.scope.iter().cloned().chain(names).collect(),
            is_class,
            is_private: self.is_private,
            depth: self.depth + 1,
        }
    }
}

impl<'a> CReader<'a> {
    fn raw(&self, at: usize) -> &'a [u8] {
        self.outline.source.raw(at)
    }

    fn is_disabled(&self, at: usize) -> bool {
        let offset = self.outline.source.start_of(at);
        self.disabled.iter().any(|bytes| bytes.contains(&offset))
    }

    fn directives(&mut self) {
        let source = &self.outline.source;
        for &hash in &source.directives {
            if self.is_disabled(hash) {
                continue;
            }
            let rest = source.tokens[hash..].iter();
            let length = rest.take_while(|it| it.directive == source.tokens[hash].directive);
            let tokens = hash..hash + length.count();

            if let Some(header) = source.include_at(hash).and_then(|it| it.name()) {
                self.found.imports.push(Import {
                    from: header.to_str_lossy().into_owned(),
                    name: Import::EVERYTHING.to_owned(),
                    alias: Import::EVERYTHING.to_owned(),
                    line: self.excerpter.line(hash),
                    ..Import::default()
                });
            } else if tokens.len() > 2 && self.raw(hash + 1) == b"define" {
                let (declaration, definition) = macros::define(&self.excerpter, &tokens);
                self.found.declarations.push(declaration);
                self.found.macros.extend(definition);
            }
        }
    }

    fn block(&mut self, tokens: Range<usize>, around: &EnclosingBlock) {
        let source = &self.outline.source;
        let mut at = tokens.start;
        while at < tokens.end && around.depth < DEEPEST_BLOCK {
            if source.tokens[at].directive.is_some() || self.is_disabled(at) {
                at += 1;
            } else {
                at = self.statement(at..tokens.end, around).max(at + 1);
            }
        }
    }

    /// Reads the block that a brace opens, and returns the index past it.
    fn braces(&mut self, opener: usize, inner: &EnclosingBlock) -> usize {
        let source = &self.outline.source;
        let closer = source.tokens[opener].partner;
        let body = opener + 1..closer.unwrap_or(source.tokens.len());
        self.found.blocks.push(NamedBlock {
            bytes: source.start_of(opener)..source.start_of(body.end),
            scope: inner.scope.clone(),
            is_function: false,
        });
        self.block(body.clone(), inner);
        body.end + 1
    }

    /// Reads the first statement of the tokens, and returns the index past it.
    fn statement(&mut self, tokens: Range<usize>, around: &EnclosingBlock) -> usize {
        let source = &self.outline.source;
        let start = tokens.start;
        if outline::ends_label(source, start + 1) {
            return start + 2;
        }
        if let Some(end) = self.macro_call(start, around) {
            return end;
        }
        match [0, 1, 2].map(|distance| self.raw(start + distance)) {
            [b";" | b"}", ..] => return start + 1,
            [b"namespace", ..] | [b"inline", b"namespace", _] => {
                return self.namespace(tokens, around);
            }
            [b"extern", _, b"{"] => return self.braces(start + 2, &around.inner([], false)),
            _ => {}
        }

        let (start, generic) = self.template_heads(start);
        let tokens = start..tokens.end;
        match c_head::read(&self.excerpter, &tokens) {
            _ if self.raw(start) == b"using" => self.using(&tokens, around),
            Head::Function { name, parameters } => {
                self.function(&tokens, &name, &parameters, &generic, around)
            }
            Head::Other(end) => match self.type_keyword(&(start..end)) {
                Some(keyword) if self.raw(end) == b"{" => self.type_body(keyword, end, around),
                Some(keyword) if (keyword, self.raw(keyword + 2)) == (start, b";") => {
                    let head = start..end;
                    let kind = DeclarationKind::Type;
                    self.declare(self.excerpter.declaration(kind, start + 1, &head), around);
                    end + 1
                }
                _ => self.values(&tokens, &generic, around),
            },
        }
    }

    fn end_of_statement(&self, tokens: &Range<usize>) -> usize {
        lists::find(&self.outline.source, tokens, b";").unwrap_or(tokens.end)
    }

    fn names_in(&self, tokens: Range<usize>) -> Vec<String> {
        let outermost = lists::outermost(&self.outline.source, tokens);
        let names = outermost.filter(|at| self.excerpter.is_name(*at));
        names.map(|at| self.excerpter.word(at)).collect()
    }

    fn declare(&mut self, declaration: Declaration, around: &EnclosingBlock) {
        let own_scope = declaration.scope.iter();
        self.found.declarations.push(Declaration {
            scope: around.scope.iter().chain(own_scope).cloned().collect(),
            is_member: around.is_class,
            is_private: declaration.is_private || around.is_private,
            ..declaration
        });
    }

    /// Takes a macro that is a statement by itself, and returns the index past it.
    fn macro_call(&mut self, at: usize, around: &EnclosingBlock) -> Option<usize> {
        let source = &self.outline.source;
        let word = self.raw(at);
        let is_constructor = around.scope.last().is_some_and(|it| it.as_bytes() == word);
        if !self.excerpter.is_name(at) || is_constructor || c_types::is_attribute(word) {
            return None;
        }
        let Some(brackets) = source.bracketed(at + 1, b"(") else {
            // Such as `BEGIN_DECLS`. Directly above a name, it may be the type.
            let stands_alone = source.newlines_before(at + 1) > 1
                || (source.starts_line(at + 1) && self.raw(at + 2) != b"(");
            return (is_macro_name(word) && stands_alone).then_some(at + 1);
        };

        let next = brackets.end;
        let ends = matches!(self.raw(next), b";" | b"}" | b"")
            || (source.starts_line(next) && self.raw(next) != b"{")
            || (is_macro_name(word) && is_macro_name(self.raw(next)));
        if !ends || is_among(word, NOT_FUNCTIONS) {
            return None;
        }
        let arguments = lists::arguments(source, lists::inside(&brackets));
        self.found.macro_calls.push(MacroCall {
            name: self.excerpter.word(at),
            arguments: arguments.iter().map(|it| self.excerpter.text(it)).collect(),
            scope: around.scope.clone(),
            is_member: around.is_class,
            lines: self.excerpter.lines(&(at..next)),
        });
        Some(next)
    }

    fn namespace(&mut self, tokens: Range<usize>, around: &EnclosingBlock) -> usize {
        let source = &self.outline.source;
        let start = tokens.start;
        let mut outermost = lists::outermost(source, tokens.clone());
        let Some(end) = outermost.find(|at| matches!(self.raw(*at), b"{" | b";")) else {
            return tokens.end;
        };
        if self.raw(start + 2) == b"=" {
            let alias = (
                self.excerpter.word(start + 1),
                self.names_in(start + 3..end),
            );
            self.found.namespace_aliases.push(alias);
        }
        if self.raw(end) == b";" {
            return end + 1;
        }

        // What an inline namespace holds is named without it.
        let is_inline = self.raw(start) == b"inline";
        let names = self.names_in(start + 1..end).into_iter();
        let names = names.filter(|name| !is_inline && !c_types::is_attribute(name.as_bytes()));
        let mut inner = around.inner(names, false);
        inner.is_private |= end == start + 1;
        self.braces(end, &inner)
    }

    /// The index past any `template <...>`, and the names of its parameters.
    fn template_heads(&self, mut at: usize) -> (usize, Vec<&'a [u8]>) {
        let source = &self.outline.source;
        let mut names = Vec::new();
        while self.raw(at) == b"template" {
            let end = template_arguments::skip(source, at + 1);
            for item in lists::parameters(source, at + 2..end - 1) {
                let name = lists::find(source, &item, b"=").unwrap_or(item.end) - 1;
                if self.excerpter.is_name(name) {
                    names.push(self.raw(name));
                }
            }
            at = end;
        }
        (at, names)
    }

    fn function(
        &mut self,
        tokens: &Range<usize>,
        name: &Range<usize>,
        parameters: &Range<usize>,
        generic: &TemplateNames<'_>,
        around: &EnclosingBlock,
    ) -> usize {
        let source = &self.outline.source;
        let definition = self.outline.named_at(name.start);
        let qualified = outline::start_of_qualifiers(source, name.start);
        let prefix_end = qualified - usize::from(source.raw_before(qualified) == b"(");
        let prefix = tokens.start..prefix_end.max(tokens.start);
        let suffix_end = lists::outermost(source, parameters.end..tokens.end)
            .find(|at| matches!(self.raw(*at), b";" | b"{" | b":" | b"="));
        let suffix = parameters.end..suffix_end.unwrap_or(tokens.end);
        let has = |tokens: &Range<usize>, word: &[u8]| lists::find(source, tokens, word).is_some();

        let qualifiers = outline::qualifiers(source, name.start).into_iter().rev();
        let qualifiers: Vec<String> = qualifiers.map(|it| it.to_str_lossy().into()).collect();
        let form = match (self.raw(suffix.end), self.raw(suffix.end + 1)) {
            (b"=", b"0") => Form::Pure,
            (b";", _) => Form::Prototype,
            _ if qualifiers.is_empty() => Form::Definition,
            _ => Form::OutOfLine,
        };
        let end = match definition {
            Some(definition) => definition.tokens.end,
            None if self.raw(suffix.end) == b"{" => lists::step(source, suffix.end),
            None => self.end_of_statement(&(suffix.end..tokens.end)) + 1,
        };
        self.found.blocks.push(NamedBlock {
            bytes: source.start_of(tokens.start)..source.start_of(end),
            scope: around.inner(qualifiers.clone(), false).scope,
            is_function: true,
        });
        if has(&prefix, b"friend") || self.raw(suffix.end + 1) == b"delete" {
            return end;
        }

        let result = match lists::find(source, &suffix, b"->") {
            Some(arrow) => arrow + 1..suffix.end,
            None => prefix.clone(),
        };
        let head = tokens.start..suffix.end;
        let declaration = Declaration {
            scope: qualifiers,
            name: name.clone().map(|at| self.excerpter.word(at)).collect(),
            value_type: c_types::type_text(source, result, generic),
            parameters: Some(c_types::parameters(&self.excerpter, parameters, generic)),
            form,
            is_private: !around.is_class && has(&prefix, b"static"),
            is_virtual: has(&prefix, b"virtual") || has(&suffix, b"override"),
            ..(self.excerpter).declaration(DeclarationKind::Function, name.start, &head)
        };
        self.declare(declaration, around);
        end
    }

    fn using(&mut self, tokens: &Range<usize>, around: &EnclosingBlock) -> usize {
        let start = tokens.start;
        let end = self.end_of_statement(tokens);
        if self.raw(start + 1) == b"namespace" {
            self.found.opened.push(self.names_in(start + 2..end));
        } else if self.raw(start + 2) == b"=" {
            let alias = Declaration {
                is_alias: true,
                bases: self.names_in(start + 3..end),
                ..(self.excerpter).declaration(DeclarationKind::Type, start + 1, &(start..end))
            };
            self.declare(alias, around);
        } else if !around.is_class {
            let mut names = self.names_in(start + 1..end);
            names.pop();
            self.found.opened.push(names);
        }
        end + 1
    }

    fn type_keyword(&self, head: &Range<usize>) -> Option<usize> {
        let mut outermost = lists::outermost(&self.outline.source, head.clone());
        outermost.find(|at| is_among(self.raw(*at), "class struct union enum"))
    }

    /// Reads a class or an enumeration, with any names that are declared after its body.
    fn type_body(&mut self, keyword: usize, opener: usize, around: &EnclosingBlock) -> usize {
        let source = &self.outline.source;
        let colon = lists::find(source, &(keyword..opener), b":").unwrap_or(opener);
        // Attributes may come before the name.
        let written_name = lists::outermost(source, keyword + 1..colon)
            .take_while(|at| !matches!(self.raw(*at), b"<" | b"final"))
            .filter(|at| self.excerpter.is_name(*at))
            .last();
        let after = lists::step(source, opener);
        let is_typedef = source.raw_before(keyword) == b"typedef";
        let typedef_name = Some(after).filter(|at| is_typedef && self.excerpter.is_name(*at));

        let mut bases = self.names_in(colon..opener);
        bases.retain(|name| !is_among(name.as_bytes(), "public protected private virtual"));
        for name in written_name.into_iter().chain(typedef_name) {
            let declaration = Declaration {
                bases: bases.clone(),
                ..(self.excerpter).declaration(DeclarationKind::Type, name, &(keyword..opener))
            };
            bases.push(declaration.name.clone());
            self.declare(declaration, around);
        }

        let name = written_name.or(typedef_name);
        let inner = around.inner(name.map(|name| self.excerpter.word(name)), true);
        if self.raw(keyword) != b"enum" {
            return self.braces(opener, &inner);
        }
        let is_scoped = is_among(self.raw(keyword + 1), "class struct");
        for item in lists::arguments(source, opener + 1..after - 1) {
            let mut code = item.filter(|at| source.tokens[*at].directive.is_none());
            let Some(at) = code.next() else {
                continue;
            };
            let value = (self.excerpter).declaration(DeclarationKind::Value, at, &(at..at + 1));
            if !is_scoped {
                self.declare(value.clone(), around);
            }
            if name.is_some() {
                self.declare(value, &inner);
            }
        }
        after
    }

    /// Reads variables, fields, or the names of a `typedef`.
    fn values(
        &mut self,
        tokens: &Range<usize>,
        generic: &TemplateNames<'_>,
        around: &EnclosingBlock,
    ) -> usize {
        let source = &self.outline.source;
        let end = self.end_of_statement(tokens);
        let is_typedef = self.raw(tokens.start) == b"typedef";
        let mut value_type = None;
        for item in lists::parameters(source, tokens.start..end) {
            let mut outermost = lists::outermost(source, item.clone());
            let ends_head = |at: &usize| {
                let is_suffix = c_head::is_annotation(&self.excerpter, tokens.start, *at)
                    && self.raw(at + 4) != b"(";
                is_suffix || matches!(self.raw(*at), b"=" | b"{" | b":")
            };
            let head = tokens.start..outermost.find(ends_head).unwrap_or(item.end);
            let mut words = head.clone();
            let wrapped = words
                .find(|at| c_head::is_annotation(&self.excerpter, tokens.start, *at))
                .map(|at| at + 2);
            let Some(name) = wrapped.or_else(|| c_types::declared_name(&self.excerpter, &head))
            else {
                break;
            };

            // The names after the first share its type.
            let of_first = || match wrapped {
                Some(name) => c_types::type_text(source, head.start..name - 2, generic) + " ( *",
                None => c_types::type_text(source, head.start..name, generic),
            };
            let mut value_type = value_type.get_or_insert_with(of_first).clone();
            if self.raw(name + 1) == b")"
                && let Some(list) = source.bracketed(name + 2, b"(")
            {
                let parameters = c_types::parameters(&self.excerpter, &list, generic).list;
                let types: Vec<String> = parameters.into_iter().map(|it| it.value_type).collect();
                value_type += &format!(" ) ( {} )", types.join(" , "));
            }
            let declaration = if is_typedef {
                Declaration {
                    is_alias: true,
                    bases: self.names_in(head.start + 1..name),
                    ..(self.excerpter).declaration(DeclarationKind::Type, name, &head)
                }
            } else {
                Declaration {
                    value_type,
                    ..(self.excerpter).declaration(DeclarationKind::Value, name, &head)
                }
            };
            self.declare(declaration, around);
        }
        end + 1
    }
}
