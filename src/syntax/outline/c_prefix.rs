//! Tells which of the tokens before a C function's name belong to its definition.

use std::ops::Range;

use crate::syntax::conditionals::{self, Conditional};
use crate::syntax::lexer::{SourceText, Syntax, TokenKind};

/// Parts of a macro's name which suggest that it is an attribute of what follows.
const ATTRIBUTE_WORDS: &str = "ALIGN ALIGNAS ALIGNED API ATTR ATTRIBUTE AVAILABILITY AVAILABLE \
    BOUNDS DEPRECATED EXPORT FORMAT INLINE NODISCARD NOINLINE NONNULL NORETURN OPTIMIZE PRINTF \
    REQUIRES SANITIZE SECTION TARGET TEMPLATE UNUSED VISIBILITY";
/// Parts of a macro's name which suggest that it is complete in itself.
const STATEMENT_WORDS: &str = "BEGIN DECLARE DECLS DEFINE DIAGNOSTIC END GADGET IMPLEMENT \
    INSTANTIATE NAMESPACE OBJECT POP PRAGMA PUSH REGISTER";
/// The words that can only be part of a declaration.
const SPECIFIERS: &str = "_Alignas _Noreturn alignas auto bool char const consteval constexpr \
    decltype double explicit extern float friend inline int long requires short signed static \
    struct template typename typeof unsigned virtual void";

/// Where a definition starts.
pub struct Prefix {
    pub start: usize,
    /// The first token after the directives and the specifiers under them.
    pub signature_start: usize,
    pub is_certain: bool,
    /// Whether the name has only a macro above it, which is its type unless it needs none.
    pub may_be_type: bool,
}

/// What the directives directly above a declaration mean for it.
enum Above {
    Nothing,
    /// The tokens from this index on are part of it.
    Part(usize),
    /// A part of it may stand among them or above them, and cannot be taken with it.
    Doubtful,
}

/// Finds the start of the definition whose name, with its qualifiers, starts at `name`.
pub fn of(source: &SourceText<'_>, name: usize) -> Prefix {
    let mut signature_start = None;
    let mut end = name;

    loop {
        let first = run_start(source, end);
        let macros = leading_macros(source, &(first..end));
        let start = macros.end;
        let signature_start = *signature_start.get_or_insert(start);

        let above = if start > first || source.code_before(start) == start.checked_sub(1) {
            Above::Nothing
        } else {
            above(source, start)
        };
        if let Above::Part(earlier) = above {
            end = earlier;
            continue;
        }

        let can_start = source.kind(start) == Some(TokenKind::Word)
            || matches!(source.raw(start), b"[" | b"::" | b"~" | b"#" | b"@" | b"<");
        let may_be_type = start == name
            && start > first
            && source.newlines_before(name) == 1
            && source.raw(name).first().is_some_and(u8::is_ascii_lowercase);
        let is_doubtful = matches!(above, Above::Doubtful) || macros.may_be_attribute;
        return Prefix {
            start,
            signature_start,
            is_certain: can_start && !is_doubtful,
            may_be_type,
        };
    }
}

/// The first token after the last directive, statement or label that comes before `end`.
pub fn run_start(source: &SourceText<'_>, end: usize) -> usize {
    let mut start = end;
    while let Some(last) = start.checked_sub(1)
        && !is_boundary(source, last)
    {
        start = match source.tokens[last].kind {
            TokenKind::Close => source.tokens[last].partner.unwrap_or(last),
            _ => last,
        };
    }
    start
}

/// Whether no declaration goes on past this token.
fn is_boundary(source: &SourceText<'_>, at: usize) -> bool {
    let token = &source.tokens[at];
    match source.raw(at) {
        _ if token.directive.is_some() || token.kind == TokenKind::Open => true,
        b";" => true,
        b":" => ends_label(source, at),
        // Braces are also part of `enable_if_t<is_small<T>{}>`, and of a `requires` expression.
        b"}" => {
            !matches!(source.raw(at + 1), b">" | b"," | b"&&" | b"||")
                && !token
                    .partner
                    .is_some_and(|opener| opens_requirements(source, opener))
        }
        b"end" => source.syntax == Syntax::C && source.raw_before(at) == b"@",
        _ => token.kind == TokenKind::Close && token.partner.is_none(),
    }
}

/// Whether the token is the colon of `public:` or its like.
pub fn ends_label(source: &SourceText<'_>, at: usize) -> bool {
    const LABELS: &str = "public private protected signals slots Q_SIGNALS Q_SLOTS";

    source.raw(at) == b":" && is_among(source.raw_before(at), LABELS)
}

/// Whether a brace is that of `requires {...}` or `requires (T x) {...}`, and so opens no body.
pub fn opens_requirements(source: &SourceText<'_>, brace: usize) -> bool {
    let mut keyword = brace.saturating_sub(1);
    if source.raw(keyword) == b")" {
        keyword = source.tokens[keyword]
            .partner
            .unwrap_or(keyword)
            .saturating_sub(1);
    }
    source.raw(keyword) == b"requires"
        && matches!(source.raw_before(keyword), b"requires" | b"&&" | b"||")
}

/// The macros at the start of a run of tokens that are statements of their own.
struct LeadingMacros {
    /// The index past the last of them.
    end: usize,
    /// Whether the last of them may instead be an attribute of what follows.
    may_be_attribute: bool,
}

/// A macro that needs no semicolon ends its line. It is taken for an attribute if it has no
/// arguments and stands directly above, unless its name or its definition says otherwise.
fn leading_macros(source: &SourceText<'_>, run: &Range<usize>) -> LeadingMacros {
    let mut found = LeadingMacros {
        end: run.start,
        may_be_attribute: false,
    };

    let mut previous: &[u8] = b"";
    let mut at = run.start;
    while at < run.end && source.syntax == Syntax::C && source.kind(at) == Some(TokenKind::Word) {
        let word = source.raw(at);
        let arguments = source.bracketed(at + 1, b"(");
        let next = arguments.as_ref().map_or(at + 1, |list| list.end);
        let newlines = source.newlines_before(next);
        let is_statement = has_part(word, STATEMENT_WORDS);
        if next > run.end || (is_specifier(word) && !(is_statement && newlines > 0)) {
            break;
        }
        if arguments.is_none() && !is_macro_name(word) && newlines < 2 {
            break;
        }

        let stands_alone = match newlines {
            0 => false,
            1 => (arguments.is_some() || is_statement) && !expands_to_attribute(source, at),
            _ => !expands_to_attribute(source, at),
        };
        if stands_alone {
            found.end = next;
            let is_in_position = newlines == 1 || arguments.is_none();
            // A name in small letters tells nothing, but the same macro twice is no attribute.
            let is_unknown = newlines == 1 && !is_macro_name(word) && word != previous;
            found.may_be_attribute = !is_statement
                && (is_unknown || (is_in_position && has_part(word, ATTRIBUTE_WORDS)));
        }
        previous = word;
        at = next;
    }
    found
}

/// Whether the file defines this macro as an attribute or a template's head, and no more.
fn expands_to_attribute(source: &SourceText<'_>, name: usize) -> bool {
    let defines_it = |hash: &&usize| {
        source.raw(**hash + 1) == b"define" && source.raw(**hash + 2) == source.raw(name)
    };
    source.directives.iter().filter(defines_it).any(|&hash| {
        let is_inside = |at: &usize| {
            source
                .tokens
                .get(*at)
                .is_some_and(|token| token.directive == source.tokens[hash].directive)
        };
        let parameters = source.bracketed(hash + 3, b"(");
        let first = parameters.map_or(hash + 3, |list| list.end);
        let last = (first..).take_while(is_inside).last();

        last.is_some_and(|last| match source.raw(first) {
            b"template" => source.raw(last) == b">",
            b"[" => source.raw(last) == b"]",
            b"__attribute__" | b"__declspec" | b"__launch_bounds__" | b"alignas" => source
                .bracketed(first + 1, b"(")
                .is_some_and(|list| list.end == last + 1),
            _ => false,
        })
    })
}

/// Looks up through the directives that end just before `start`.
fn above(source: &SourceText<'_>, start: usize) -> Above {
    let mut at = start;
    while let Some(hash) = at.checked_sub(1).and_then(|last| source.directive_of(last)) {
        let is_adjacent = at == start;
        at = hash;

        match Conditional::at(source, hash) {
            None if is_adjacent && is_function_pragma(source, hash) => return Above::Part(hash),
            None | Some(Conditional::If) => {}
            Some(closing) => {
                let branches = conditionals::earlier_branches(source, hash);
                let Some(&opening) = branches.first() else {
                    return Above::Nothing;
                };
                if closing == Conditional::Endif
                    && let Some(verdict) = judge_branches(source, &branches, hash)
                {
                    return match verdict {
                        Above::Part(_) if !is_adjacent => Above::Doubtful,
                        verdict => verdict,
                    };
                }
                at = opening;
            }
        }
    }

    if unfinished(source, at)
        .any(|token| is_specifier(source.raw(token)) || source.raw(token) == b"[")
    {
        return Above::Doubtful;
    }
    Above::Nothing
}

/// What a whole conditional means for the declaration below it, if it holds any code.
fn judge_branches(source: &SourceText<'_>, branches: &[usize], endif: usize) -> Option<Above> {
    let mut has_code = false;
    let mut has_specifiers = false;
    let mut has_more = false;
    let mut may_be_attribute = false;

    let ends = branches[1..].iter().chain([&endif]);
    for (&hash, &end) in branches.iter().zip(ends) {
        let Some(last) = source.code_before(end).filter(|last| *last > hash) else {
            continue;
        };
        if conditionals::constant_condition(source, hash) == Some(false) {
            continue;
        }

        let tail = unfinished(source, last + 1);
        let first_code = (hash..end).find(|at| source.tokens[*at].directive.is_none());
        let is_set_apart = source.newlines_before(endif + 2) > 1
            && tail.clone().all(|at| is_macro_name(source.raw(at)));
        has_code = true;
        has_specifiers |= !tail.is_empty() && !is_set_apart;
        has_more |= first_code != Some(tail.start);
        may_be_attribute |=
            leading_macros(source, &(run_start(source, last + 1)..last + 1)).may_be_attribute;
    }

    let opening = branches[0];
    let directives = conditionals::directives_in(source, &(opening..endif));
    has_more |= directives
        .iter()
        .any(|hash| Conditional::at(source, *hash).is_none());
    has_code.then_some(match (has_specifiers, has_more) {
        _ if may_be_attribute => Above::Doubtful,
        (false, _) => Above::Nothing,
        (true, false) => Above::Part(opening),
        (true, true) => Above::Doubtful,
    })
}

/// The tokens just before `end` that start a declaration and do not finish it.
fn unfinished(source: &SourceText<'_>, end: usize) -> Range<usize> {
    leading_macros(source, &(run_start(source, end)..end)).end..end
}

/// Whether a directive is a `#pragma` that applies to the function below it.
fn is_function_pragma(source: &SourceText<'_>, hash: usize) -> bool {
    source.raw(hash + 1) == b"pragma"
        && matches!(
            [2, 3, 4].map(|distance| source.raw(hash + distance)),
            [b"omp", b"declare", b"simd" | b"variant"]
                | [b"acc", b"routine", _]
                | [b"nv_exec_check_disable" | b"hd_warning_disable", _, _]
        )
}

/// Whether a word is a keyword of declarations, or one of the compiler's such as `__device__`.
fn is_specifier(word: &[u8]) -> bool {
    word.starts_with(b"__") || is_among(word, SPECIFIERS)
}

/// Whether a word is in capitals, as the names of macros are by custom.
pub fn is_macro_name(word: &[u8]) -> bool {
    let is_capital = |byte: &u8| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_');
    word.len() > 1 && word.iter().all(is_capital)
}

/// Whether any part of a name, between its underscores, is in the list.
fn has_part(name: &[u8], list: &str) -> bool {
    let mut parts = name.split(|byte| *byte == b'_');
    parts.any(|part| is_among(&part.to_ascii_uppercase(), list))
}

/// Whether a word is in a list of words with spaces between them.
pub fn is_among(word: &[u8], list: &str) -> bool {
    let list = list.as_bytes();
    let Some(&first) = word.first() else {
        return false;
    };
    // This is asked of nearly every token, and few words of a list start alike.
    memchr::memchr_iter(first, list).any(|start| {
        (start == 0 || list[start - 1] == b' ')
            && list[start..].starts_with(word)
            && list
                .get(start + word.len())
                .is_none_or(|next| *next == b' ')
    })
}
