//! Makes records of changes that come in other forms: a quilt series, commits, pull requests, patch
//! files, and overlays. `init` makes the project that they go into.
//!
//! An import must give the very tree that the other tool gave, and may be run twice. So nothing is
//! written while it reads. An [`Importer`] collects the new records, each with its origin, and one
//! transaction stores them if they give the wanted trees:
//!
//! ```text
//! let mut importer = Importer::new(evaluator, &project)?;
//! let tree = quilt::import(&mut importer, folder)?;
//! plans::append_fixes(&workspace, &importer.changes, &[(features, tree)].into())?.commit("import")?;
//! ```
//!
//! A commit was made on another tree than ours, and may conflict. So `commits` and `pick` hand their
//! fixes to a rebase instead.

mod attribute;
pub mod commits;
pub mod formats;
mod importer;
pub mod init;
mod mentions;
pub mod overlay;
mod own_list;
mod own_patches;
pub mod patch_folder;
mod patch_paths;
pub mod pick;
pub mod quilt;
mod range;
mod source_name;
mod strip_levels;

pub use self::importer::{Imported, Importer};
