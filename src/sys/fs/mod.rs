//! Reading and writing single files, with errors that say what to do.
//!
//! A missing file is an answer and no error, a read has a limit, and a write shows whole or not at all:
//!
//! ```text
//! if let Some((bytes, stat)) = fs::read(&path, limits::YAML_BYTES)? { fs::write(&copy, &bytes)?; }
//! ```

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
