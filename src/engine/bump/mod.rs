//! Turns "bump to this version" into a rebase from the old pins to the new.
//!
//! One word from the user can mean a revision, an archive or a folder, for the source or for a layer,
//! and the manifest may have been edited too. A merge also needs the old pins, which may be gone. Both
//! are settled here, before anything changes. [`begin()`] is the entry point:
//!
//! ```text
//! let target = BumpTarget { to: Some("v2"), layer: None, .. };
//! let run = rebase::run(begin(&workspace, &target, None, false)?, &RunOptions::default())?;
//! ```

mod begin;
mod latest_release;
mod old_pins;
mod outdated;
mod source_target;
mod subdir;
mod target;

pub use self::begin::{begin, way};
pub use self::outdated::{Outdated, outdated};
pub use self::target::BumpTarget;
