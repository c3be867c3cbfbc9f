//! Tokens, comments and bracket pairs. The lexer accepts any bytes.

mod brackets;
mod dialect;
mod language;
mod scan;
mod source;
mod syntax;
mod token;

pub use self::language::Language;
pub use self::scan::is_word_byte;
pub use self::source::Source;
pub use self::syntax::Syntax;
pub use self::token::Kind;
