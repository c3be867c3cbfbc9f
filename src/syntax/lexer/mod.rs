//! Tokens, comments and bracket pairs. The lexer accepts any bytes.

mod brackets;
mod dialect;
mod language;
mod scan;
mod source;
mod token;

pub use self::language::{Language, Syntax, is_header, is_prose};
pub use self::scan::is_word_byte;
pub use self::source::{Include, Source};
pub use self::token::{Kind, Token};
