//! Finds the definitions of a function by its name.

use std::ops::Range;

use super::{c, owners, script};
use crate::cxx::lexer::{Language, Source};
use crate::cxx::pattern::Pattern;
use crate::diagnostic::{Diagnostic, Result};

/// The name of a function, such as `Plan::tile`, or `tile(const Grid& ...)` to pick an overload.
#[derive(Clone, Debug)]
pub struct Selector {
    /// The classes and namespaces before the name, innermost first.
    owners: Vec<Vec<u8>>,
    /// The tokens of the function's own name. An operator or a destructor has several.
    name: Vec<Vec<u8>>,
    parameters: Option<Pattern>,
}

impl Selector {
    pub fn new(text: &str, language: Language) -> Result<Self> {
        let not_a_name = || {
            Diagnostic::invalid(format!("`{text}` is not a function's name"))
                .help("write `name`, `Class::name`, or `name(parameter pattern)`")
        };
        let (qualified_name, parameters) = text.split_at(start_of_parameters(text));

        let mut name = Vec::new();
        let mut owners = Vec::new();
        for part in qualified_name.trim_start_matches("::").split("::") {
            // The part before was no name but an owner, which is known by its first token.
            if let Some(owner) = name.into_iter().next() {
                owners.push(owner);
            }
            name = tokens(part, language);
            if name.is_empty() {
                return Err(not_a_name());
            }
        }
        owners.reverse();

        let parameters = match parameters {
            "" => None,
            pattern => Some(Pattern::new(pattern, language)?),
        };
        Ok(Self {
            owners,
            name,
            parameters,
        })
    }

    /// The tokens of each definition, from its first specifier to its closing bracket.
    pub fn find_all(&self, source: &Source<'_>, scope: &Range<usize>) -> Result<Vec<Range<usize>>> {
        let mut definitions: Vec<Range<usize>> = Vec::new();
        let mut commands = Vec::new();

        for at in scope.clone().filter(|at| self.is_named_at(source, *at)) {
            if definitions.last().is_some_and(|last| at < last.end) {
                continue;
            }
            let after_name = at + self.name.len();
            let parameters = source.bracketed(c::skip_template_arguments(source, after_name), b"(");
            if !self.accepts_parameters(source, parameters.as_ref())? {
                continue;
            }

            match source.language {
                Language::C => definitions.extend(self.c_definition(source, at, parameters)),
                Language::Words => {
                    definitions.extend(script::definition(source, at, parameters.as_ref()));
                    if let Some(body) = parameters.or_else(|| source.bracketed(after_name, b"{")) {
                        commands.push(at..body.end);
                    }
                }
            }
        }

        // In CMake the only thing of that name may be a command, with its arguments as the body.
        if definitions.is_empty() {
            return Ok(commands);
        }
        Ok(definitions)
    }

    fn is_named_at(&self, source: &Source<'_>, start: usize) -> bool {
        (start..)
            .zip(&self.name)
            .all(|(at, token)| source.raw(at) == token)
    }

    fn accepts_parameters(
        &self,
        source: &Source<'_>,
        found: Option<&Range<usize>>,
    ) -> Result<bool> {
        match (&self.parameters, found) {
            (None, _) => Ok(true),
            (Some(_), None) => Ok(false),
            (Some(pattern), Some(tokens)) => pattern.covers(source, tokens),
        }
    }

    /// The C function that is defined with the name at `name`, if it has the wanted owners.
    fn c_definition(
        &self,
        source: &Source<'_>,
        name: usize,
        parameters: Option<Range<usize>>,
    ) -> Option<Range<usize>> {
        let definition = c::definition(source, name, &parameters?)?;
        if self.owners.is_empty() {
            return Some(definition);
        }

        let found = owners::names(source, definition.start, name);
        let innermost = found.get(..self.owners.len())?;
        (innermost == self.owners).then_some(definition)
    }
}

/// The offset of the bracket that opens the parameters, or the length of a text that has none.
fn start_of_parameters(text: &str) -> usize {
    const CALL_OPERATOR: &str = "operator()";

    let from = text
        .find(CALL_OPERATOR)
        .map_or(0, |at| at + CALL_OPERATOR.len());
    text[from..].find('(').map_or(text.len(), |at| from + at)
}

fn tokens(text: &str, language: Language) -> Vec<Vec<u8>> {
    let source = Source::new(text.as_bytes(), language);
    source
        .all_tokens()
        .map(|index| source.raw(index).to_vec())
        .collect()
}
