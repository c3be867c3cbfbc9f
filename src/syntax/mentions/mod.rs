//! Where a file uses a name, and how.
//!
//! Whether a use still fits a declaration depends on what stands around the name: its qualifiers,
//! the value that it is a member of, its arguments, and whether its result is used. [`find`] reads
//! those from the tokens:
//!
//! ```text
//! for mention in mentions::find(&source, &interface, |name| name == "size") { /* `tile.size(2)` */ }
//! ```

mod calls;
mod locals;

use std::ops::Range;

use bstr::ByteSlice;

pub use self::calls::CallShape;
use self::locals::Locals;
pub use self::locals::Receiver;
use super::declarations::{Excerpter, Interface};
use super::lexer::{SourceText, Syntax};
use super::{live, outline};
use crate::tree::Hasher;

/// One use of a name.
#[derive(Clone, Debug)]
pub struct Mention {
    /// The name as it is declared, even where an import has given it another.
    pub name: String,
    pub access: Access,
    pub call: Option<CallShape>,
    /// The scope around it. The body of a macro has none until it is expanded.
    pub scope: Option<Vec<String>>,
    /// The line on which its statement starts.
    pub statement_line: usize,
    /// The lines of the name and its arguments.
    pub lines: Range<usize>,
    /// The [`fingerprint`] of the statement that holds it.
    pub statement: String,
}

/// What stands before a name.
#[derive(Clone, Debug, PartialEq)]
pub enum Access {
    Bare,
    /// `a::b::name`, outermost first.
    Qualified(Vec<String>),
    Member {
        of: Receiver,
        /// Whether it is taken from what the receiver holds or points to.
        is_indirect: bool,
    },
}

/// The uses of the wanted names, but for those of local variables, and for declarations.
pub fn find(
    source: &SourceText<'_>,
    interface: &Interface,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<Mention> {
    let excerpter = Excerpter::new(source);
    let locals = Locals::new(&excerpter, interface);
    let disabled = live::disabled_branches(source);
    let renamed: Vec<_> = (interface.imports.iter())
        .filter(|import| import.alias != import.name)
        .collect();

    let mut found = Vec::new();
    for at in source.all_tokens().filter(|at| excerpter.is_name(*at)) {
        let Ok(written) = source.raw(at).to_str() else {
            continue;
        };
        let constructed = constructed_class(source, interface, at);
        let written = constructed.unwrap_or(written);
        let import = renamed.iter().find(|import| import.alias == written);
        let name = import.map_or(written, |import| &import.name);
        let offset = source.start_of(at);
        let directive = source.directive_of(at).filter(|_| is_wanted(name));
        if !is_wanted(name)
            || locals.is_declared_at(at)
            || disabled.iter().any(|bytes| bytes.contains(&offset))
            || directive.is_some_and(|hash| source.include_at(hash).is_some())
        {
            continue;
        }
        let access = match constructed {
            Some(_) => Access::Bare,
            None => access(source, &locals, at),
        };
        if access == Access::Bare && locals.declaration_of(at).is_some() {
            continue;
        }

        let call = calls::at(&excerpter, at);
        let end = call.as_ref().map_or(at + 1, |(_, end)| *end);
        let statement = calls::statement(source, at..end);
        let scope = interface.block_at(offset).map(|it| it.scope.clone());
        found.push(Mention {
            name: name.to_owned(),
            access,
            call: call.map(|(shape, _)| shape),
            scope: directive.is_none().then(|| scope.unwrap_or_default()),
            statement_line: excerpter.line(statement.start),
            lines: excerpter.lines(&(at..end)),
            statement: fingerprint(statement.map(|at| source.raw(at))),
        });
    }
    found
}

/// The class that Python's `super().__init__` or `Base.__init__` constructs.
fn constructed_class<'a>(
    source: &SourceText<'a>,
    interface: &'a Interface,
    name: usize,
) -> Option<&'a str> {
    if source.raw(name) != b"__init__" || source.raw_before(name) != b"." {
        return None;
    }
    let before = source.raw_before(name - 1);
    if before != b")" {
        return before.to_str().ok();
    }

    let class = interface.block_at(source.start_of(name))?.scope.last()?;
    let mut declarations = interface.declarations.iter();
    let own = declarations.find(|it| it.name == *class && !it.bases.is_empty())?;
    Some(&own.bases[0])
}

/// A short digest of some tokens, which stays the same when they are laid out anew.
pub fn fingerprint<'a>(tokens: impl Iterator<Item = &'a [u8]>) -> String {
    const DIGITS: usize = 12;
    let mut hasher = Hasher::default();
    for token in tokens {
        hasher.field(token);
    }
    hasher.finish().as_str()[..DIGITS].to_owned()
}

fn access(source: &SourceText<'_>, locals: &Locals<'_>, name: usize) -> Access {
    let is_arrow = source.syntax == Syntax::C && source.raw_before(name) == b"->";
    // In Rust, `a..b` is a range.
    let is_dot = source.raw_before(name) == b"." && source.raw_before(name - 1) != b".";
    if is_arrow || is_dot {
        return Access::Member {
            of: locals.value_before(name - 1),
            is_indirect: is_arrow || source.raw_before(name - 1) == b"]",
        };
    }

    // In `return ::name`, the name is global.
    let qualifiers = outline::qualifiers(source, name).into_iter().rev();
    let qualifiers = qualifiers
        .filter(|word| !outline::is_among(word, "case co_return const else return throw"));
    let qualifiers: Vec<String> = qualifiers.map(|it| it.to_str_lossy().into()).collect();
    if qualifiers.is_empty() {
        Access::Bare
    } else {
        Access::Qualified(qualifiers)
    }
}
