//! Finds the definitions of a function by its name.

use std::ops::Range;

use super::definition::{Definition, DefinitionRole};
use super::file::Outline;
use super::rust_selector::ImplSelector;
use crate::diagnostic::{Diagnostic, Result};
use crate::syntax::lexer::{Language, SourceText, Syntax};
use crate::syntax::pattern::Pattern;
use crate::syntax::{likeness, template_arguments};

/// The name of a function, such as `Plan::tile`, or `tile(const Grid& ...)` to pick an overload.
#[derive(Clone, Debug)]
pub struct Selector {
    /// The classes and namespaces before the name, innermost first.
    owners: Vec<Vec<u8>>,
    /// The tokens of the function's own name. An operator or a destructor has several.
    name: Vec<Vec<u8>>,
    /// The tokens of the owners and the name together, which a script takes for one name.
    full_name: Vec<Vec<u8>>,
    /// Whether the text starts with `::`, and so prefers a function with no further owners.
    is_rooted: bool,
    /// Rust's `<Type as Trait>`.
    implementation: Option<ImplSelector>,
    parameters: Option<Pattern>,
}

impl Selector {
    pub fn new(text: &str, syntax: Syntax) -> Result<Self> {
        let not_a_name = || {
            Diagnostic::invalid(format!("`{text}` is not a function's name"))
                .help("write `name`, `Class::name`, or `name(parameter pattern)`")
        };
        let (qualified_name, parameters) = text.split_at(start_of_parameters(text));
        let unrooted = qualified_name.trim_start_matches("::");

        let mut name = Vec::new();
        let mut owners = Vec::new();
        let implementation = ImplSelector::split(unrooted).filter(|_| syntax == Syntax::Rust);
        let path = match &implementation {
            Some((implementation, name)) => implementation.path_of(name),
            None => unrooted.to_owned(),
        };
        for part in path_parts(&path, syntax) {
            // The part before was no name but an owner, which is known by its first token.
            if let Some(owner) = name.into_iter().next() {
                owners.push(owner);
            }
            name = tokens(&part, syntax);
            if name.is_empty() {
                return Err(not_a_name());
            }
        }
        owners.reverse();

        let parameters = match parameters {
            "" => None,
            pattern => Some(Pattern::new(pattern, syntax)?),
        };
        Ok(Self {
            owners,
            name,
            full_name: tokens(unrooted, syntax),
            is_rooted: unrooted.len() < qualified_name.len(),
            implementation: implementation.map(|it| it.0),
            parameters,
        })
    }

    pub fn has_owners(&self) -> bool {
        !self.owners.is_empty()
    }

    pub fn has_parameters(&self) -> bool {
        self.parameters.is_some()
    }

    /// The functions of this name in `scope`. If there are none, the classes or calls of that name.
    pub fn find_all(&self, outline: &Outline<'_>, scope: &Range<usize>) -> Result<Vec<Definition>> {
        let mut found = Vec::new();
        for definition in outline.definitions() {
            if scope.contains(&definition.name.start) && self.selects(outline, definition)? {
                found.push(definition.clone());
            }
        }
        if let Some(implementation) = &self.implementation {
            found.retain(|it| implementation.has_trait_of(&outline.source, it));
            keep_if_any(&mut found, |it| {
                implementation.has_type_of(&outline.source, it)
            });
        }
        if found.is_empty() {
            return self.commands(outline, scope);
        }

        keep_if_any(&mut found, |definition| {
            definition.role == DefinitionRole::Function
        });
        if self.is_rooted {
            keep_if_any(&mut found, |definition| {
                let paths = outline.owner_paths(definition);
                paths.iter().any(|path| *path == self.owners)
            });
        }
        // A function of the same name inside one that is selected is part of it.
        found.dedup_by(|inner, outer| inner.name.start < outer.tokens.end);
        Ok(found)
    }

    /// The first token in `scope` at which the function's own name stands and no definition is
    /// known.
    pub fn find_mention(
        &self,
        outline: &Outline<'_>,
        scope: &Range<usize>,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        scope.clone().find(|at| {
            stands_at(&self.name, &outline.source, *at)
                && outline.named_at(*at).is_none()
                && is_wanted(*at)
        })
    }

    /// The function whose name, and then whose owner, is most like the one sought.
    pub fn nearest<'o>(&self, outline: &'o Outline<'_>) -> Option<&'o Definition> {
        const LEAST_LIKENESS: f64 = 0.4;

        let source = &outline.source;
        let name = self.name.concat();
        let mut nearest = None;
        let mut best = 0.0;

        for function in outline.functions() {
            let mut score = likeness::of_words(&name, &source.text[source.span(&function.name)]);
            if let Some(owner) = self.owners.first()
                && let Some(found) = outline.owner_paths(function)[0].first()
            {
                score += likeness::of_words(owner, found) * LEAST_LIKENESS;
            }
            if score >= LEAST_LIKENESS && score > best {
                best = score;
                nearest = Some(function);
            }
        }
        nearest
    }

    fn selects(&self, outline: &Outline<'_>, definition: &Definition) -> Result<bool> {
        let source = &outline.source;
        let is_named = |name: &[Vec<u8>]| {
            // A specialisation may be named with its arguments.
            let end = definition.name.start + name.len();
            stands_at(name, source, definition.name.start)
                && (end == definition.name.end
                    || (end > definition.name.end
                        && end == template_arguments::skip(source, definition.name.end)))
        };
        let has_owners = || {
            let paths = outline.owner_paths(definition);
            paths.iter().any(|path| {
                path.get(..self.owners.len())
                    .is_some_and(|inner| inner == self.owners)
            })
        };

        if !is_named(&self.full_name)
            && !(is_named(&self.name) && (self.owners.is_empty() || has_owners()))
        {
            return Ok(false);
        }
        self.accepts_parameters(source, definition.parameters.as_ref())
    }

    /// The commands of this name in a script, each with its arguments or its block.
    fn commands(&self, outline: &Outline<'_>, scope: &Range<usize>) -> Result<Vec<Definition>> {
        let source = &outline.source;
        let mut found = Vec::new();
        if source.syntax.language() != Language::Words {
            return Ok(found);
        }

        for at in scope
            .clone()
            .filter(|at| stands_at(&self.full_name, source, *at))
        {
            let name = at..at + self.full_name.len();
            let parameters = source.bracketed(name.end, b"(");
            let Some(body) = parameters
                .clone()
                .or_else(|| source.bracketed(name.end, b"{"))
            else {
                continue;
            };
            let is_command =
                source.syntax != Syntax::Python || self.is_python_command(outline, &body);
            if is_command && self.accepts_parameters(source, parameters.as_ref())? {
                let mut command = Definition::function(name, parameters, at..body.end);
                command.role = DefinitionRole::Call;
                found.push(command);
            }
        }
        Ok(found)
    }

    /// Whether a call of Python declares something, as `setup(name=...)` does: it stands in no
    /// function, and it is picked by its arguments or names them.
    fn is_python_command(&self, outline: &Outline<'_>, arguments: &Range<usize>) -> bool {
        let mut functions = outline.functions();
        let is_in_function = functions.any(|function| function.tokens.contains(&arguments.start));
        let has_keywords = arguments.clone().any(|at| outline.source.raw(at) == b"=");
        !is_in_function && (self.has_parameters() || has_keywords)
    }

    fn accepts_parameters(
        &self,
        source: &SourceText<'_>,
        found: Option<&Range<usize>>,
    ) -> Result<bool> {
        match (&self.parameters, found) {
            (None, _) => Ok(true),
            (Some(_), None) => Ok(false),
            (Some(pattern), Some(tokens)) => pattern.covers(source, tokens),
        }
    }
}

/// Keeps the definitions that are preferred, unless none is.
fn keep_if_any(found: &mut Vec<Definition>, is_preferred: impl Fn(&Definition) -> bool) {
    if found.iter().any(&is_preferred) {
        found.retain(is_preferred);
    }
}

fn stands_at(name: &[Vec<u8>], source: &SourceText<'_>, start: usize) -> bool {
    (start..)
        .zip(name)
        .all(|(at, token)| source.raw(at) == token)
}

/// The owners and the name, outermost first.
fn path_parts(name: &str, syntax: Syntax) -> Vec<String> {
    let name = match syntax {
        Syntax::Rust => name.trim_start_matches('<').to_owned(),
        Syntax::C | Syntax::CMake | Syntax::Shell | Syntax::Text => name.to_owned(),
        _ => name.replace('.', "::"),
    };

    // The type that an operator converts to may have qualifiers of its own.
    let (path, conversion) = name.split_at(name.find("operator ").unwrap_or(name.len()));
    let mut parts: Vec<String> = path.split("::").map(str::to_owned).collect();
    if let Some(last) = parts.last_mut() {
        last.push_str(conversion);
    }
    parts
}

/// The offset of the bracket that opens the parameters, or the length of a text that has none.
fn start_of_parameters(text: &str) -> usize {
    const CALL_OPERATOR: &str = "operator()";

    let from = text
        .find(CALL_OPERATOR)
        .map_or(0, |at| at + CALL_OPERATOR.len());
    text[from..].find('(').map_or(text.len(), |at| from + at)
}

fn tokens(text: &str, syntax: Syntax) -> Vec<Vec<u8>> {
    let source = SourceText::new(text.as_bytes(), syntax);
    source
        .all_tokens()
        .map(|index| source.raw(index).to_vec())
        .collect()
}
