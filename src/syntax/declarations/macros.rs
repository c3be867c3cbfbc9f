//! C's macros, as far as their calls declare things.

use std::ops::Range;

use super::declaration::{Declaration, DeclarationKind, Parameter, ParameterList};
use super::excerpter::Excerpter;
use super::lists;

/// A `#define` with parameters.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Macro {
    pub name: String,
    /// The last may be `...`.
    parameters: Vec<String>,
    pub body: Vec<String>,
}

/// A call of a macro that stands where a declaration could.
#[derive(Clone)]
pub struct MacroCall {
    pub name: String,
    pub arguments: Vec<String>,
    pub scope: Vec<String>,
    pub is_member: bool,
    pub lines: Range<usize>,
}

/// Reads the `#define` that has these tokens.
pub fn define(excerpter: &Excerpter<'_>, tokens: &Range<usize>) -> (Declaration, Option<Macro>) {
    let source = excerpter.source;
    let name = tokens.start + 2;
    let brackets = source.bracketed(name + 1, b"(");
    let brackets = brackets.filter(|_| source.gap_before(name + 1).is_empty());
    let head = tokens.start..brackets.as_ref().map_or(name + 1, |list| list.end);
    let mut declaration = excerpter.declaration(DeclarationKind::Macro, name, &head);
    let Some(brackets) = brackets else {
        if tokens.end == name + 2 {
            declaration.is_alias = true;
            declaration.bases.push(excerpter.word(name + 1));
        }
        return (declaration, None);
    };

    let items = lists::arguments(source, lists::inside(&brackets));
    let names: Vec<String> = items.iter().map(|item| excerpter.text(item)).collect();
    let named = names.iter().filter(|name| !name.ends_with("..."));
    let list: Vec<Parameter> = named
        .map(|name| Parameter {
            name: name.clone(),
            ..Parameter::default()
        })
        .collect();
    declaration.parameters = Some(ParameterList {
        takes_more: list.len() < names.len(),
        list,
        ..ParameterList::default()
    });

    let body = brackets.end..tokens.end;
    let definition = Macro {
        name: declaration.name.clone(),
        parameters: names,
        body: body.map(|token| excerpter.word(token)).collect(),
    };
    (declaration, Some(definition))
}

impl Macro {
    /// The body with the call's arguments put in. Macros in the result are left as they are.
    pub fn expand(&self, call: &MacroCall) -> String {
        let mut text = String::new();
        let mut previous = "";
        for token in &self.body {
            if token != "##" {
                if previous != "##" {
                    text.push(' ');
                }
                match (previous, self.argument(token, call)) {
                    ("#", Some(_)) => text.push_str("\"\""),
                    (_, Some(argument)) => text.push_str(&argument),
                    _ if token == "#" => {}
                    _ => text.push_str(token),
                }
            }
            previous = token;
        }
        text
    }

    fn argument(&self, token: &str, call: &MacroCall) -> Option<String> {
        if token == "__VA_ARGS__" {
            let rest = call.arguments.get(self.parameters.len().checked_sub(1)?..);
            return Some(rest.unwrap_or_default().join(", "));
        }
        let index = self.parameters.iter().position(|name| name == token)?;
        Some(call.arguments.get(index).cloned().unwrap_or_default())
    }
}
