//! Follows `#if`, `#else` and `#endif` without knowing which of the conditions hold.

use std::ops::Range;

use super::lexer::SourceText;

/// The part that a directive plays in a conditional.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conditional {
    If,
    /// `#else`, `#elif` and their like.
    Else,
    Endif,
}

impl Conditional {
    /// The part of the directive whose `#` is at `hash`, if it has one.
    pub fn at(source: &SourceText<'_>, hash: usize) -> Option<Self> {
        match source.directive_name(hash)? {
            [b'i', b'f', ..] => Some(Self::If),
            [b'e', b'l', ..] => Some(Self::Else),
            b"endif" => Some(Self::Endif),
            _ => None,
        }
    }
}

/// An assumption about every condition but `0` and `1`. Brackets that pair under both assumptions
/// are taken to pair in every build.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Assumption {
    AllHold,
    NoneHolds,
}

impl Assumption {
    pub const BOTH: [Self; 2] = [Self::AllHold, Self::NoneHolds];

    fn holds(self, source: &SourceText<'_>, hash: usize) -> bool {
        match constant_condition(source, hash) {
            Some(value) => value,
            None => self == Self::AllHold || source.raw(hash + 1) == b"else",
        }
    }
}

/// The value of `#if 0` or `#if 1`.
pub fn constant_condition(source: &SourceText<'_>, hash: usize) -> Option<bool> {
    if source.directive_of(hash + 2) != Some(hash) || source.directive_of(hash + 3) == Some(hash) {
        return None;
    }
    match source.raw(hash + 2) {
        b"0" | b"false" => Some(false),
        b"1" | b"true" => Some(true),
        _ => None,
    }
}

/// Whether the directive asks about a name that the next one defines.
#[cfg(feature = "cli")]
pub fn is_include_guard(source: &SourceText<'_>, hash: usize) -> bool {
    source.raw(hash + 4) == b"define" && source.raw(hash + 5) == source.raw(hash + 2)
}

/// The `#` of each directive among these tokens.
pub fn directives_in<'a>(source: &'a SourceText<'_>, tokens: &Range<usize>) -> &'a [usize] {
    let all = &source.directives;
    let first = all.partition_point(|hash| *hash < tokens.start);
    let count = all[first..].partition_point(|hash| *hash < tokens.end);
    &all[first..first + count]
}

/// How far an open conditional has come.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BranchState {
    NotYetTaken,
    Taken,
    Past,
}

/// The tokens outside directives that the compiler sees under an assumption. The branch in which
/// the tokens start counts as taken.
pub fn live_code<'a>(
    source: &'a SourceText<'_>,
    tokens: Range<usize>,
    assumption: Assumption,
) -> impl Iterator<Item = usize> + 'a {
    let mut open: Vec<BranchState> = Vec::new();

    tokens.filter(move |at| {
        let is_live = open
            .last()
            .is_none_or(|branch| *branch == BranchState::Taken);
        if source.tokens[*at].directive.is_none() {
            return is_live;
        }

        let entered = || match assumption.holds(source, *at) {
            true => BranchState::Taken,
            false => BranchState::NotYetTaken,
        };
        match Conditional::at(source, *at) {
            Some(Conditional::If) if is_live => open.push(entered()),
            Some(Conditional::If) => open.push(BranchState::Past),
            Some(Conditional::Else) => match open.pop() {
                Some(BranchState::NotYetTaken) => open.push(entered()),
                _ => open.push(BranchState::Past),
            },
            Some(Conditional::Endif) => _ = open.pop(),
            None => {}
        }
        false
    })
}

/// The `#` of each directive among these tokens whose conditional does not lie wholly among them.
pub fn unmatched(source: &SourceText<'_>, tokens: &Range<usize>) -> Vec<usize> {
    let mut stray = Vec::new();
    let mut open = Vec::new();

    for &hash in directives_in(source, tokens) {
        match Conditional::at(source, hash) {
            Some(Conditional::If) => open.push(hash),
            Some(_) if open.is_empty() => stray.push(hash),
            Some(Conditional::Endif) => _ = open.pop(),
            Some(Conditional::Else) | None => {}
        }
    }
    stray.extend(open);
    stray
}

/// The `#` of the `#if` and of each `#else` that come before the `#else` or `#endif` at `hash` in
/// its conditional, in order. The list is empty if there is no `#if`.
pub fn earlier_branches(source: &SourceText<'_>, hash: usize) -> Vec<usize> {
    let mut branches = Vec::new();
    let mut depth = 0;

    for &earlier in directives_in(source, &(0..hash)).iter().rev() {
        match Conditional::at(source, earlier) {
            Some(Conditional::Endif) => depth += 1,
            Some(Conditional::If) if depth > 0 => depth -= 1,
            Some(Conditional::If) => {
                branches.push(earlier);
                branches.reverse();
                return branches;
            }
            Some(Conditional::Else) if depth == 0 => branches.push(earlier),
            _ => {}
        }
    }
    Vec::new()
}

/// The `}` that closes the `{` at `opener`, if that is the same one under both assumptions.
pub fn closing_brace(source: &SourceText<'_>, opener: usize) -> Option<usize> {
    if let Some(partner) = source.tokens[opener].partner
        && directives_in(source, &(opener..partner)).is_empty()
    {
        return Some(partner);
    }

    let [first, second] = Assumption::BOTH.map(|assumption| {
        let mut depth = 0;
        live_code(source, opener..source.tokens.len(), assumption).find(|at| {
            match source.raw(*at) {
                b"{" => depth += 1,
                b"}" => depth -= 1,
                _ => {}
            }
            depth == 0
        })
    });
    first.filter(|_| first == second)
}
