//! Reads Python's functions, classes, imports and assignments, other than those inside a function.

use std::ops::Range;

use super::declaration::{Declaration, DeclarationKind, Form, Parameter, ParameterList};
use super::excerpter::Excerpter;
use super::interface::{Import, Interface, NamedBlock};
use super::lists;
use crate::syntax::outline::{Definition, DefinitionRole, Outline};

pub fn read(outline: &Outline<'_>) -> Interface {
    let source = &outline.source;
    let excerpter = Excerpter::new(source);
    let mut found = Interface::default();
    for definition in outline.definitions() {
        let bytes = source.span(&definition.tokens);
        let around = found.block_at(bytes.start);
        if around.is_some_and(|block| block.is_function) {
            continue;
        }

        let mut scope = around.map(|it| it.scope.clone()).unwrap_or_default();
        let declaration = defined(&excerpter, definition, &scope);
        let is_function = definition.role == DefinitionRole::Function;
        if !is_function {
            scope.push(declaration.name.clone());
        }
        found.declarations.push(declaration);
        found.blocks.push(NamedBlock {
            bytes,
            scope,
            is_function,
        });
    }

    for line in &outline.lines.lines {
        let start = line.tokens.start;
        let around = found.block_at(source.start_of(start));
        let is_assignment = excerpter.is_name(start)
            && matches!(source.raw(start + 1), b"=" | b":")
            && lists::find(source, &line.tokens, b"=").is_some();
        if matches!(source.raw(start), b"import" | b"from") {
            found.imports.extend(imports(&excerpter, &line.tokens));
        } else if is_assignment && !around.is_some_and(|block| block.is_function) {
            found.declarations.push(Declaration {
                scope: around.map(|it| it.scope.clone()).unwrap_or_default(),
                is_member: around.is_some(),
                ..excerpter.declaration(DeclarationKind::Value, start, &(start..start + 1))
            });
        }
    }
    found
}

fn defined(excerpter: &Excerpter<'_>, definition: &Definition, scope: &[String]) -> Declaration {
    let source = excerpter.source;
    let name = definition.name.start;
    let colon = lists::find(source, &(name..definition.tokens.end), b":");
    let head = definition.signature_start..colon.unwrap_or(name + 1);
    let mut decorators = definition.tokens.start..definition.signature_start;
    let decorators: Vec<&[u8]> = decorators.by_ref().map(|at| source.raw(at)).collect();
    let has = |decorator: &[u8]| decorators.contains(&decorator);

    let mut declaration = Declaration {
        scope: scope.to_vec(),
        is_member: !scope.is_empty(),
        ..excerpter.declaration(DeclarationKind::Function, name, &head)
    };
    if definition.role == DefinitionRole::Class {
        let bases =
            (name + 1..head.end).filter(|at| excerpter.is_name(*at) && source.raw(at + 1) != b".");
        declaration.kind = DeclarationKind::Type;
        declaration.bases = bases.map(|at| excerpter.word(at)).collect();
    } else if has(b"property") || has(b"cached_property") || has(b"setter") {
        declaration.kind = DeclarationKind::Value;
    } else if let Some(brackets) = &definition.parameters {
        let has_receiver = declaration.is_member && !has(b"staticmethod");
        declaration.parameters = Some(parameters(excerpter, brackets, has_receiver));
        if source.raw(head.start) == b"async" {
            declaration.value_type = "async".to_owned();
        }
        if has(b"abstractmethod") {
            declaration.form = Form::Pure;
        }
        match scope.last() {
            Some(class) if declaration.name == "__init__" => declaration.name.clone_from(class),
            class => declaration.is_virtual = class.is_some(),
        }
    }
    declaration
}

fn parameters(
    excerpter: &Excerpter<'_>,
    brackets: &Range<usize>,
    has_receiver: bool,
) -> ParameterList {
    let source = excerpter.source;
    let mut parameters = ParameterList::default();
    let mut is_keyword_only = false;
    for item in lists::parameters(source, lists::inside(brackets)) {
        match (source.raw(item.start), source.raw(item.start + 1)) {
            (b"/", _) => {}
            (b"*", b"*") => parameters.takes_any_keyword = true,
            (b"*", _) => {
                parameters.takes_more = item.len() > 1;
                is_keyword_only = true;
            }
            _ if has_receiver && item.start == brackets.start + 1 => parameters.has_receiver = true,
            _ => parameters.list.push(Parameter {
                name: excerpter.word(item.start),
                value_type: String::new(),
                is_optional: lists::find(source, &item, b"=").is_some(),
                is_keyword_only,
            }),
        }
    }
    parameters
}

/// What `import a.b as c, d` or `from a.b import (c as d, e)` brings in.
fn imports(excerpter: &Excerpter<'_>, statement: &Range<usize>) -> Vec<Import> {
    let source = excerpter.source;
    let Some(keyword) = lists::find(source, statement, b"import") else {
        return Vec::new();
    };
    let module = (statement.start + 1..keyword).rfind(|at| excerpter.is_name(*at));
    let list = match source.bracketed(keyword + 1, b"(") {
        Some(brackets) => lists::inside(&brackets),
        None => keyword + 1..statement.end,
    };

    let items = lists::arguments(source, list).into_iter();
    let imports = items.filter(|item| !item.is_empty()).map(|item| {
        let name = lists::find(source, &item, b"as").unwrap_or(item.end) - 1;
        Import {
            from: module.map(|at| excerpter.word(at)).unwrap_or_default(),
            name: excerpter.word(name),
            alias: excerpter.word(item.end - 1),
            line: excerpter.line(name),
            ..Import::default()
        }
    });
    imports.collect()
}
