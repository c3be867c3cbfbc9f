//! Understands just enough of source text to name code without quoting it.
//!
//! A patch knows only lines. To find a function by its name, or to tell that a fix has landed in a
//! look-alike, one must know what is a comment and where a function ends, and without the headers
//! and flags that a compiler would need. So `lexer` makes tokens of any bytes, and `outline` finds
//! the functions among them. There is no other idea of a function, but for the fallback on
//! indentation in `scopes`.
//!
//! [`analysis::Analyses`] is the entry point for questions about a version of a file:
//!
//! ```text
//! let file = analyses.of(&path, tree.get(&path))?;
//! file.live_lines();                 // without comments and `#if 0`
//! file.scopes().lines_of(&scope);    // the lines of a function that another version has
//! file.interface();                  // what it declares, and what it includes
//! ```
//!
//! An anchored edit rewrites tokens, so it holds the [`outline::Outline`] itself, and finds its place
//! there with `pattern` and `matcher`.

pub mod analysis;
pub mod comments;
pub mod conditionals;
pub mod controls;
#[cfg(feature = "cli")]
pub mod declarations;
mod function_name;
pub mod grammar;
pub mod headings;
pub mod heads;
pub mod lexer;
pub mod likeness;
mod live;
pub mod logical_lines;
pub mod matcher;
#[cfg(feature = "cli")]
pub mod mentions;
pub mod outline;
pub mod pattern;
pub mod phrase;
pub mod scopes;
pub mod statements;
pub mod template_arguments;
pub mod wildcards;
