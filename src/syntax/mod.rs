//! Just enough understanding of source text to name code without quoting it.

pub mod comments;
pub mod conditionals;
pub mod controls;
pub mod function_name;
pub mod grammar;
pub mod headings;
pub mod heads;
pub mod lexer;
pub mod likeness;
pub mod live;
pub mod logical_lines;
pub mod matcher;
pub mod outline;
pub mod pattern;
pub mod phrase;
pub mod scopes;
pub mod statements;
pub mod template_arguments;
pub mod wildcards;
