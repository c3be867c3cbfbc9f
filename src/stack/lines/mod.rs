//! The lines of a stack: who wrote each, which fixes meet, and the files with only some of them.
//!
//! A proof needs the tree without one fix, and an export needs one fix without the rest. To merge
//! every later fix for each such question would take time in the square of the stack. So one pass
//! notes which lines each fix wrote and removed (`weave`), and a merge is tried only in doubt.
//! `Dependencies` is the entry point:
//!
//! ```text
//! let reduced = Dependencies::new(&stack)?.without(&BTreeSet::from([3]))?;
//! // reduced.tree lacks fix 3, and the fixes in reduced.dependents.
//! ```

mod blame;
pub mod choice;
pub mod dependencies;
pub mod hunk_names;
pub mod hunks;
mod includes;
mod move_hunks;
pub mod shared_lines;
mod weave;
pub use self::includes::may_name;
