//! A function's own variables: they hide other names, and their types tell whose members are used.

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::syntax::declarations::{self, Excerpter, Interface, lists};
use crate::syntax::lexer::{SourceText, Syntax, TokenKind};
use crate::syntax::outline::{self, is_among};
use crate::syntax::template_arguments;

/// How many variables are followed to the one that they were copied from.
const LONGEST_CHAIN: usize = 4;

/// Words of C and C++ after which a name is used, and not declared.
const NOT_TYPES: &str = "case class co_await co_return const constexpr delete do else enum goto \
    inline new private protected public return sizeof static struct template throw typedef \
    typename union using virtual";

/// What is known of the value before a `.` or a `->`.
#[derive(Clone, Debug, PartialEq)]
pub enum Receiver {
    /// `this` or `self`.
    This,
    /// Python's `super()`.
    Base,
    /// A value of this type, as `declarations::type_text` spells it.
    Typed(String),
    /// What a function or a constructor of this name gives.
    ResultOf(String),
    /// A field, a global variable or a module.
    Named(String),
    Unknown,
}

impl Receiver {
    /// Whether it is written as the names of Python's classes are.
    pub fn may_be_class(&self) -> bool {
        matches!(self, Self::Named(name) if name.starts_with(char::is_uppercase))
    }
}

pub struct Locals<'a> {
    excerpter: &'a Excerpter<'a>,
    interface: &'a Interface,
    /// For each name, the tokens that declare it, in order.
    declared: OnceCell<HashMap<&'a [u8], Vec<usize>>>,
}

impl<'a> Locals<'a> {
    pub fn new(excerpter: &'a Excerpter<'a>, interface: &'a Interface) -> Self {
        Self {
            excerpter,
            interface,
            declared: OnceCell::new(),
        }
    }

    /// Whether the name is being declared here, as a variable or as anything else.
    pub fn is_declared_at(&self, at: usize) -> bool {
        let source = self.excerpter.source;
        let (before, after) = (source.raw_before(at), source.raw(at + 1));
        match source.syntax {
            Syntax::Python => {
                let starts_item =
                    source.tokens[at].starts_statement || matches!(before, b"(" | b"," | b"*");
                is_among(before, "def class for as lambda")
                    || (starts_item && matches!(after, b"=" | b":"))
                    || (starts_item && self.is_in_python_parameters(at))
            }
            Syntax::Rust => {
                is_among(before, "let fn for as struct enum trait type mod")
                    || (before == b"mut" && source.raw_before(at - 1) != b"&")
                    || (before == b"|" && matches!(after, b"|" | b","))
                    || after == b":"
            }
            _ => is_declared_in_c(self.excerpter, at),
        }
    }

    fn is_in_python_parameters(&self, at: usize) -> bool {
        let source = self.excerpter.source;
        let first = (0..=at).rfind(|at| source.tokens[*at].starts_statement);
        first.is_some_and(|first| is_among(source.raw(first), "def async"))
    }

    /// The nearest declaration of the name above this use, within the same function.
    pub fn declaration_of(&self, at: usize) -> Option<usize> {
        let source = self.excerpter.source;
        let function = self.interface.block_at(source.start_of(at));
        let function = function.filter(|block| block.is_function)?;
        let declared = self.declared.get_or_init(|| {
            let mut declared: HashMap<&[u8], Vec<usize>> = HashMap::new();
            let names = source.all_tokens().filter(|at| self.excerpter.is_name(*at));
            for name in names.filter(|at| self.is_declared_at(*at)) {
                declared.entry(source.raw(name)).or_default().push(name);
            }
            declared
        });

        let all = declared.get(source.raw(at))?;
        let nearest = *all[..all.partition_point(|name| *name < at)].last()?;
        // The function's own name comes before its first bracket, and hides nothing.
        let first = source.token_from(function.bytes.start);
        (first..nearest)
            .any(|at| source.raw(at) == b"(")
            .then_some(nearest)
    }

    /// What the expression is that ends before the token `end`.
    pub fn value_before(&self, end: usize) -> Receiver {
        self.value(end, 0).unwrap_or(Receiver::Unknown)
    }

    fn value(&self, end: usize, depth: usize) -> Option<Receiver> {
        let source = self.excerpter.source;
        let last = end.checked_sub(1).filter(|_| depth <= LONGEST_CHAIN)?;
        let opener = source.tokens[last].partner.filter(|it| *it < last);
        match source.raw(last) {
            b"this" | b"self" | b"cls" => Some(Receiver::This),
            _ if source.kind(last) == Some(TokenKind::Quoted) => {
                Some(Receiver::Typed("str".into()))
            }
            b"?" => self.value(last, depth + 1),
            b"]" => self.value(opener?, depth + 1),
            b")" | b"}" => self.result_of_call(opener?),
            _ if !self.excerpter.is_name(last) => None,
            _ => {
                let is_member = matches!(source.raw_before(last), b"." | b"->" | b"::");
                match self.declaration_of(last).filter(|_| !is_member) {
                    Some(name) => self.variable(name, depth),
                    None => Some(Receiver::Named(self.excerpter.word(last))),
                }
            }
        }
    }

    /// What the call gives whose arguments this bracket opens.
    fn result_of_call(&self, opener: usize) -> Option<Receiver> {
        let source = self.excerpter.source;
        let before = opener.checked_sub(1)?;
        if source.raw(before) == b">" {
            // Casts and `make_shared` give what their template's arguments name.
            let start = start_of_template_arguments(source, before)?;
            let name = source.raw_before(start);
            let is_conversion = name.ends_with(b"_cast") || name.starts_with(b"make_");
            return is_conversion.then(|| self.typed(start + 1..before));
        }

        let qualifiers = outline::qualifiers(source, before);
        match qualifiers.first() {
            _ if !self.excerpter.is_name(before) => None,
            _ if source.raw(before) == b"super" => Some(Receiver::Base),
            Some(owner) if source.syntax == Syntax::Rust && owner[0].is_ascii_uppercase() => {
                Some(Receiver::Typed(String::from_utf8_lossy(owner).into()))
            }
            _ => Some(Receiver::ResultOf(self.excerpter.word(before))),
        }
    }

    /// The written type of the variable that is declared at `name`, or else its first value.
    fn variable(&self, name: usize, depth: usize) -> Option<Receiver> {
        let source = self.excerpter.source;
        let ends_value = |at: &usize| {
            source.tokens[*at].starts_statement || matches!(source.raw(*at), b";" | b"," | b")")
        };
        let mut rest = lists::outermost(source, name + 1..source.tokens.len());
        let end = rest.find(ends_value).unwrap_or(source.tokens.len());

        if source.syntax == Syntax::C {
            let written = self.typed(start_of_type(self.excerpter, name)..name);
            if !matches!(&written, Receiver::Typed(text) if text.split(' ').any(|it| it == "auto"))
            {
                return Some(written);
            }
        } else if source.raw(name + 1) == b":" {
            let value = lists::find(source, &(name..end), b"=");
            return Some(self.typed(name + 2..value.unwrap_or(end)));
        }
        (source.raw(name + 1) == b"=").then(|| self.value(end, depth + 1))?
    }

    fn typed(&self, tokens: std::ops::Range<usize>) -> Receiver {
        Receiver::Typed(declarations::type_text(self.excerpter.source, tokens, &[]))
    }
}

/// Whether a type stands before the name, and what follows it can end a declarator.
fn is_declared_in_c(excerpter: &Excerpter<'_>, name: usize) -> bool {
    let source = excerpter.source;
    let after = source.raw(name + 1);
    let before = source.raw_before(name);
    if is_among(before, "class struct union enum namespace") {
        return matches!(after, b"{" | b":" | b";" | b"=" | b"final");
    }
    let directive = source.directive_of(name);
    if let Some(hash) = directive.filter(|hash| name <= hash + 2) {
        return source.raw(hash + 1) == b"define";
    }
    if !matches!(after, b"=" | b";" | b"," | b")" | b"(" | b"{" | b"[" | b":") {
        return false;
    }

    let qualified = outline::start_of_qualifiers(source, name);
    let start = start_of_type(excerpter, qualified);
    let has_type = (start..qualified).any(|at| is_type_name(excerpter, at));
    // `a * b` multiplies, unless it starts a statement or a parameter.
    let could_be_operator = !excerpter.is_name(qualified.saturating_sub(1));
    let starts_declaration = match source.raw_before(start) {
        b"(" | b"," => after != b"(",
        other => matches!(other, b"" | b";" | b"{" | b"}" | b":") || source.starts_line(start),
    };
    has_type && (!could_be_operator || starts_declaration)
}

fn is_type_name(excerpter: &Excerpter<'_>, at: usize) -> bool {
    excerpter.is_name(at) && !is_among(excerpter.source.raw(at), NOT_TYPES)
}

/// The first token of what can be a type before `end`, such as `const a::B<int>&`.
fn start_of_type(excerpter: &Excerpter<'_>, end: usize) -> usize {
    let source = excerpter.source;
    let directive = source.tokens[end].directive;
    let mut start = end;
    while matches!(source.raw_before(start), b"*" | b"&" | b"&&" | b"const") {
        start -= 1;
    }
    if source.raw_before(start) == b">" {
        start = start_of_template_arguments(source, start - 1).unwrap_or(start);
    }

    let is_macro_head = |at: usize| source.directive_of(at).is_some_and(|hash| at <= hash + 2);
    match start.checked_sub(1) {
        Some(word)
            if is_type_name(excerpter, word)
                && source.tokens[word].directive == directive
                && !is_macro_head(word) =>
        {
            start = outline::start_of_qualifiers(source, word);
        }
        _ => return end,
    }
    while is_among(
        source.raw_before(start),
        "const constexpr inline static struct unsigned",
    ) {
        start -= 1;
    }
    start
}

/// The `<` that a `>` closes.
fn start_of_template_arguments(source: &SourceText<'_>, closer: usize) -> Option<usize> {
    let nearby = closer.saturating_sub(template_arguments::MOST_TOKENS)..closer;
    nearby
        .rev()
        .find(|at| source.raw(*at) == b"<" && template_arguments::skip(source, *at) == closer + 1)
}
