//! Reading and writing single files, with errors that say what to do.

mod error;
mod path;
mod read;
mod stat;
mod write;

pub use self::error::{failed, optional};
pub use self::path::{
    absolute, behind_links, in_real_folder, link_destination, relative, shown, way_to,
};
pub use self::read::{is_empty_folder, read, read_entry, read_named, walk};
pub use self::stat::{OpenFolder, Stat};
pub use self::write::{
    create, create_folder, flush, flush_with_folder, remove, rename, require_writable,
    set_modified, swap_into_place, write, write_state,
};
