//! The transactions that merge no fix: they write the tree, edit records, or take an entry of the log back.
//!
//! Each function works in memory, so an error leaves the project as it was. Nothing is written until the
//! caller commits:
//!
//! ```text
//! plans::render(&workspace)?.commit("render")?;
//! ```

mod apply;
mod records;
mod revert;

pub use self::apply::{
    begin_edit, follow_records, render, settle_edits, store_missing_lock, write_and_render,
    write_overlays, write_part, write_tree,
};
pub use self::records::{append_fixes, begin_fix, create, edit_records, record_evidence};
pub use self::revert::revert;
