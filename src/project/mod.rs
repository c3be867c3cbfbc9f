//! A project's committed files: reading them, and changing them all at once or not at all.

pub mod access;
mod changes;
pub mod copied_files;
mod features;
mod files;
mod host;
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
mod test_files;

pub use self::changes::Changes;
pub use self::files::Files;
pub use self::host::read_host;
pub use self::index::{Index, LastApply, RecordFile};
pub use self::layout::{FIXES, HOST, LOCAL_FIXES_MD, LOCK, MANIFEST, WORK, find_root};
pub use self::loaded::Project;
pub use self::records::record_files;
