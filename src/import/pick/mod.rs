//! Brings in commits, pull requests and patch files as fixes.
//!
//! The same change reaches a user in many forms, and may be in the tree already. So each form is first
//! read into an `Offer`: a record and a patch. Offers that a fix, the pin or a layer already has are
//! skipped with a reason. The rest are merged onto the stack in one rebase, which can stop at a
//! conflict. [`pick`] is the entry point:
//!
//! ```text
//! let request = PickRequest { what: &["#12".into(), "v1..v2".into()], from: None, strip: 1 };
//! let Picked { run, skipped } = pick(&workspace, &evaluation, &request)?;
//! ```

mod commits;
mod fitting;
mod git_log;
mod history;
mod offer;
mod patch_files;
mod pull_request;
mod refresh;
mod repository;
mod selection;

pub(super) use self::patch_files::patches_in;
pub use self::refresh::refresh;
pub use self::selection::{PickRequest, Picked, Skipped, pick};
