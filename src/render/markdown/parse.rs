//! The dialect in which a record's Markdown is read.

use pulldown_cmark::{Options, Parser};

pub(super) fn parser(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES)
}
