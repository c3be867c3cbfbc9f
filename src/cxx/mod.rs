//! Just enough understanding of source text to name code without quoting it.

pub mod comments;
pub mod lexer;
pub mod matcher;
pub mod outline;
pub mod pattern;
pub mod phrase;
pub mod wildcards;
