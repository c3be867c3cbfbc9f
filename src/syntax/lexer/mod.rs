//! Tokens, comments and bracket pairs. The lexer accepts any bytes.
//!
//! A file cannot be parsed without its macros, but it can always be split. [`SourceText`] is the entry point, and
//! [`Syntax`] the one table of languages:
//!
//! ```text
//! let source = Source::new(text, Syntax::of(&path, text));
//! let first = source.raw(0);
//! ```

mod brackets;
mod dialect;
mod language;
mod scan;
mod source;
mod token;

pub use self::language::{Language, Syntax, is_header, is_prose};
pub use self::scan::is_word_byte;
pub use self::source::{Include, SourceText};
pub use self::token::{Token, TokenKind};
