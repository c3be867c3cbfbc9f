//! Recognises edits that balance only together, such as one that adds `#if` and one `#endif`.

use std::iter::Sum;

use super::operation::EditOperation;
use crate::syntax::lexer::{SourceText, Syntax};
use crate::tree::TreePath;

/// How many more of `(`, `[`, `{`, `#if` and blocks of a script some code opens than it closes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Balance {
    pub parentheses: i64,
    pub squares: i64,
    pub braces: i64,
    pub blocks: i64,
    conditionals: i64,
}

impl Balance {
    /// The balance of these tokens.
    pub fn of(source: &SourceText<'_>, tokens: impl Iterator<Item = usize>) -> Self {
        let mut balance = Self::default();
        for at in tokens {
            match source.raw(at) {
                b"(" => balance.parentheses += 1,
                b")" => balance.parentheses -= 1,
                b"[" => balance.squares += 1,
                b"]" => balance.squares -= 1,
                b"{" => balance.braces += 1,
                b"}" => balance.braces -= 1,
                b"if" | b"ifdef" | b"ifndef" if source.raw_before(at) == b"#" => {
                    balance.conditionals += 1
                }
                b"endif" if source.raw_before(at) == b"#" => balance.conditionals -= 1,
                _ => balance.blocks += change_of_blocks(source, at),
            }
        }
        balance
    }

    /// What an edit does to the balance of its file, as far as its own text tells.
    pub fn of_edit(
        file: &TreePath,
        operation: EditOperation,
        subject: &str,
        with: &str,
        count: usize,
    ) -> Self {
        let syntax = match Syntax::of(file, b"") {
            script @ (Syntax::CMake | Syntax::Shell) => script,
            other => other.language().into(),
        };
        let of_text = |text: &str| {
            let source = SourceText::new(text.as_bytes(), syntax);
            Self::of(&source, source.all_tokens())
        };
        let at_each_match = match operation {
            EditOperation::Replace => of_text(with).plus(of_text(subject), -1),
            EditOperation::InsertBefore
            | EditOperation::InsertAfter
            | EditOperation::DeleteFunction => of_text(with),
            _ => Self::default(),
        };
        Self::default().plus(at_each_match, i64::try_from(count).unwrap_or(i64::MAX))
    }

    fn plus(self, other: Self, times: i64) -> Self {
        let add = |own: i64, added: i64| own.saturating_add(added.saturating_mul(times));
        Self {
            parentheses: add(self.parentheses, other.parentheses),
            squares: add(self.squares, other.squares),
            braces: add(self.braces, other.braces),
            blocks: add(self.blocks, other.blocks),
            conditionals: add(self.conditionals, other.conditionals),
        }
    }
}

/// 1 for a keyword that opens a block of CMake or the shell, and -1 for one that ends it.
fn change_of_blocks(source: &SourceText<'_>, at: usize) -> i64 {
    match source.syntax {
        Syntax::CMake if source.raw(at + 1) == b"(" => {
            let command = source.raw(at).to_ascii_lowercase();
            let opening = command.strip_prefix(b"end").unwrap_or(&command);
            match opening {
                b"if" | b"foreach" | b"while" | b"function" | b"macro" | b"block" => {
                    if opening == command { 1 } else { -1 }
                }
                _ => 0,
            }
        }
        Syntax::Shell if is_command_word(source, at) => match source.raw(at) {
            b"if" | b"case" | b"for" | b"while" | b"until" | b"select" => 1,
            b"fi" | b"esac" | b"done" => -1,
            _ => 0,
        },
        _ => 0,
    }
}

/// Whether a token is a whole word, at a place where the shell reads a command.
fn is_command_word(source: &SourceText<'_>, at: usize) -> bool {
    const BEFORE_COMMANDS: &str = "; & | && || ( ) { ! if elif then else while until do";

    let previous = source.raw_before(at);
    let is_first = source.starts_line(at)
        || BEFORE_COMMANDS
            .split(' ')
            .any(|word| word.as_bytes() == previous);
    let next = source.text.get(source.tokens[at].span.end);
    is_first && next.is_none_or(|byte| byte.is_ascii_whitespace() || b";)".contains(byte))
}

impl Sum for Balance {
    fn sum<I: Iterator<Item = Self>>(balances: I) -> Self {
        balances.fold(Self::default(), |sum, balance| sum.plus(balance, 1))
    }
}

/// The place of an edit among those of its fix that change the same file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pairing {
    /// The edit must leave the file whole.
    #[default]
    Alone,
    /// After the edit something is open, which a later edit closes.
    Open,
    /// The edit closes the last of what earlier edits opened.
    Closing,
}

impl Pairing {
    /// The pairing of the edit at `index` among a file's edits, which have these balances.
    pub fn of(balances: &[Balance], index: usize) -> Self {
        let is_even =
            |edits: &[Balance]| edits.iter().copied().sum::<Balance>() == Balance::default();

        if !is_even(balances) {
            Self::Alone
        } else if !is_even(&balances[..=index]) {
            Self::Open
        } else if !is_even(&balances[..index]) {
            Self::Closing
        } else {
            Self::Alone
        }
    }
}
