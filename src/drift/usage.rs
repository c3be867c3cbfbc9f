//! The ways in which a file depends on a declaration: it names it, or it gives it a body.

use std::ops::Range;
use std::sync::Arc;

use super::codebase::Codebase;
use super::declared::Declared;
use crate::diagnostic::Result;
use crate::syntax::declarations::DeclarationKind;
use crate::syntax::mentions::{Mention, fingerprint};
use crate::tree::TreePath;

#[derive(Clone)]
pub enum Usage {
    Mention(Mention),
    /// A function that may implement a prototype, or replace a member of a base class.
    Function(Arc<Declared>),
}

impl Usage {
    /// A file's usages of the wanted names.
    pub fn all(
        codebase: &Codebase<'_>,
        path: &TreePath,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Self>> {
        let mentions = codebase.analysis(path)?.mentions(&is_wanted);
        let declarations = codebase.declarations(path)?;
        let functions = declarations.all.iter();
        let functions =
            functions.filter(|it| it.kind == DeclarationKind::Function && is_wanted(&it.name));

        let mut usages: Vec<Self> = mentions.into_iter().map(Self::Mention).collect();
        usages.extend(functions.cloned().map(Self::Function));
        Ok(usages)
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Mention(mention) => &mention.name,
            Self::Function(function) => &function.name,
        }
    }

    /// The numbers of its lines. It is ours if any of them is.
    pub fn lines(&self) -> Range<usize> {
        match self {
            Self::Mention(mention) => mention.lines.clone(),
            Self::Function(function) => function.lines.clone(),
        }
    }

    /// The same as `lines`, from where the result of a call is taken.
    pub fn lines_with_result(&self) -> Range<usize> {
        match self {
            Self::Mention(mention) => mention.statement_line..mention.lines.end,
            Self::Function(function) => function.lines.clone(),
        }
    }

    /// The position and the fingerprint of each argument.
    pub fn arguments(&self) -> Vec<(usize, String)> {
        let Self::Mention(Mention {
            call: Some(call), ..
        }) = self
        else {
            return Vec::new();
        };
        let arguments = call.positional.iter();
        let fingerprints = arguments.map(|it| fingerprint([it.as_bytes()].into_iter()));
        fingerprints.enumerate().collect()
    }

    /// Changes when someone rewrites the usage, and not when they only lay it out anew.
    pub fn fingerprint(&self) -> String {
        match self {
            Self::Mention(mention) => mention.statement.clone(),
            Self::Function(function) => {
                let parameters = function.parameter_list().iter().map(|parameter| {
                    if parameter.value_type.is_empty() {
                        &parameter.name
                    } else {
                        &parameter.value_type
                    }
                });
                let is_const = function.parameters.as_ref().is_some_and(|it| it.is_const);
                let constness = is_const.to_string();
                let parts = function
                    .scope
                    .iter()
                    .chain([&function.value_type, &constness]);
                fingerprint(parts.chain(parameters).map(|part| part.as_bytes()))
            }
        }
    }
}
