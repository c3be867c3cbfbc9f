//! Documents and patches for people, from templates.
//!
//! A title may hold `|`, `<` or a backtick, and must read as it was written. So templates get views of the
//! records (`entry`), and escape each text for its place (`markdown`). A project may replace any template:
//!
//! ```text
//! let page = LOCAL_FIXES.render(override_text, &view)?;
//! ```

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
    BUMP_REPORT, EXPORT_CHECKLIST, HTML_REPORT, LOCAL_FIXES, PACKAGE_NOTES, PULL_REQUEST,
    SharedView, Template,
};
