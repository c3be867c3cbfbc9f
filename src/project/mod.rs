//! A project's committed files: reading them, and changing them all at once or not at all.
//!
//! A command has to know what a change would do before it makes it. So [`Files`] lays planned [`Changes`] over
//! the disk, and a [`Project`] loads from either. The `journal` then writes the changes as one, and the
//! [`Index`] spares the next run the parsing:
//!
//! ```text
//! let project = Project::load(Files::new(root))?;
//! let afterwards = project.with(&changes)?;    // nothing is written
//! ```

pub mod access;
mod changes;
pub mod copied_files;
#[cfg(feature = "cli")]
mod drift;
mod features;
mod files;
mod host;
pub mod host_pins;
#[cfg(feature = "cli")]
pub mod ignored;
mod index;
pub mod journal;
mod layout;
mod loaded;
#[cfg(feature = "cli")]
mod pages;
mod records;
pub mod rescue;
mod resolutions;
#[cfg(feature = "cli")]
mod several;
#[cfg(feature = "cli")]
mod test_files;

pub use self::changes::Changes;
pub use self::files::Files;
pub use self::host::read_host;
pub use self::index::{Index, LastApply, RecordFile};
#[cfg(feature = "cli")]
pub use self::layout::has_manifest;
pub use self::layout::{FIXES, HOST, LOCAL_FIXES_MD, LOCK, MANIFEST, WORK, find_root};
pub use self::loaded::Project;
pub use self::records::record_files;
#[cfg(feature = "cli")]
pub use self::several::projects_in;
