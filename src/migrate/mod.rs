//! Opens a project whose lock has format 1.
//!
//! Format 1 let the lock decide things: a patch that later rules refuse still gave its locked
//! result, and so did line ends. The migration moves each such decision into the manifest or a
//! record, so that the rest of the program has one set of rules. It is planned in memory, over the
//! project's files, and the first command that writes stores it with its own changes.
//!
//! [`load`] does what takes no source, and is enough for `check`. [`upgrade`] does the rest:
//!
//! ```text
//! let project = migrate::load(files)?;
//! let project = migrate::upgrade(&evaluator, &project)?.unwrap_or(project);
//! ```

mod old_results;
mod old_rules;
mod stored_text;
mod upgrade;
mod work_tree;

pub use self::stored_text::load;
pub use self::upgrade::{open, upgrade};
pub use self::work_tree::{FirstView, open_worktree};
