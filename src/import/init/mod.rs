//! Starts a project from what its host says already.
//!
//! A host that carries fixes has mostly written its source and its pin down, in a CMake file or in an
//! overlay's UPSTREAM file, and often in several more places. If the manifest repeated the pin, the
//! copies would drift apart. So those files are read, never run, and the manifest points at them.
//! [`create`] is the entry point:
//!
//! ```text
//! let request = InitRequest { from: Some(Path::new("CMakeLists.txt")), .. };
//! let NewProject { committed, pins } = create(&context, &request)?;
//! ```

mod cmake_places;
mod cmake_source;
mod host_files;
mod pin_copies;
mod pin_pattern;
mod project;
mod request;
mod submodule_source;
mod upstream_file;
mod versioned_source;

pub use self::pin_copies::PinCopy;
pub use self::project::{NewProject, create};
pub use self::request::InitRequest;
