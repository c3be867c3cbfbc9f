//! The changes that need no rebase. Each is planned in memory, as a transaction.

mod apply;
mod records;
mod revert;

pub use self::apply::{
    begin_edit, follow_records, render, settle_edits, store_missing_lock, write_and_render,
    write_overlays, write_part, write_tree,
};
pub use self::records::{append_fixes, begin_fix, create, edit_records, record_evidence};
pub use self::revert::revert;
