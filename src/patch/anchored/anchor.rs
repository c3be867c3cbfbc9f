//! The subject of an edit, in the form in which it is searched for.

use super::operation::EditOperation;
use crate::diagnostic::Result;
use crate::syntax::lexer::Syntax;
use crate::syntax::outline::Selector;
use crate::syntax::pattern::Pattern;
use crate::syntax::phrase::Phrase;

pub enum Anchor {
    Header,
    Function(Selector),
    Code(Pattern),
    Comment(Phrase),
}

impl Anchor {
    pub fn new(operation: EditOperation, subject: &str, syntax: Syntax) -> Result<Self> {
        Ok(match operation {
            EditOperation::Include => Self::Header,
            EditOperation::DeleteFunction => Self::Function(Selector::new(subject, syntax)?),
            EditOperation::Replace | EditOperation::InsertBefore | EditOperation::InsertAfter => {
                Self::Code(Pattern::new(subject, syntax)?)
            }
            EditOperation::ReplaceComment
            | EditOperation::RewordComment
            | EditOperation::AppendComment => Self::Comment(Phrase::new(subject)?),
        })
    }

    /// What a message calls one match.
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Function(_) => "function",
            Self::Comment(_) => "comment",
            Self::Header | Self::Code(_) => "place",
        }
    }

    /// The remedy for too many matches.
    pub fn how_to_narrow(&self) -> &'static str {
        match self {
            Self::Function(_) => "pick one by its parameters",
            Self::Comment(_) => "quote more words",
            Self::Header | Self::Code(_) => "narrow it with `within` or more tokens",
        }
    }
}
