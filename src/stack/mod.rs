//! Layers and fixes over a tree: what each did, and what becomes of it on another tree.
//!
//! Most questions about a project are about the tree before and after some fix. A [`Stack`] applies
//! the layers and then the fixes as they are written, and keeps each step's change. A fix that does
//! not apply is a step with problems, and no error:
//!
//! ```text
//! let stack = Stack::new(pin, &layers, &fixes, order)?;
//! let before_fix_3 = stack.before(3);
//! ```
//!
//! `merge` brings one change onto another tree, `carry` a whole stack, and `lines` tells which
//! fixes rest on which.

mod applied;
pub mod by_file;
pub mod carry;
pub mod held;
mod item;
pub mod layer;
pub mod lines;
pub mod merge;
pub mod part;
pub mod refit;
pub mod step;
#[cfg(test)]
mod testing;

pub use self::applied::Stack;
pub use self::item::{Item, ItemFile, ItemOutcome};
