//! Documents and patches for people, from templates.

pub mod authors;
pub mod entry;
pub mod graph;
mod html;
pub mod local_fixes;
pub mod mail;
mod markdown;
pub mod range_diff;
mod template;
pub mod verification;

pub use self::template::{
    BUMP_REPORT, EXPORT_CHECKLIST, HTML_REPORT, LOCAL_FIXES, PULL_REQUEST, SharedView, Template,
};
