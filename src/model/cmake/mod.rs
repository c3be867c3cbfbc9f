//! What a host's CMake file says of a dependency. The file is read, and never run.
//!
//! `init` takes the source from it, and a bump asks what it may write there. [`CmakeFile`] is the entry
//! point:
//!
//! ```text
//! let url = CmakeFile::new("CMakeLists.txt", &text).dependency(Some("lib"))?.value("URL")?;
//! ```

mod calls;
mod fetch_content;
mod unfollowed;

pub use self::fetch_content::{CmakeFile, Dependency, ValuePiece};
