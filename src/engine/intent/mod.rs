//! The changes that a command can ask for. Each is planned in memory, as a transaction.

mod apply;
mod records;
mod restack;
mod revert;
mod surgery;

pub use self::apply::{
    begin_edit, render, settle_edits, store_missing_lock, write_and_render, write_overlays,
    write_part, write_tree,
};
pub use self::records::{append_fixes, begin_fix, create, edit_records, record_evidence};
pub use self::revert::revert;
pub use self::surgery::{Renumbering, amend, redistribute, renumber};
