//! What users store: manifest, records, lock, resolutions and evidence.
//!
//! These files are written by hand and outlast every release. So each type reads itself from a `Document`,
//! which knows the line of every key, and its errors point there. Digests are taken over the JSON form, so
//! a new key must be left out at its default:
//!
//! ```text
//! let document = Document::new("fixes/0003-tiles.yaml", bytes)?;
//! let record = Record::read(&document)?;
//! ```
//!
//! A `Fix` is a record with its patch, which is parsed on first use.

pub mod advisories;
pub mod build;
pub mod checksum;
#[cfg(feature = "cli")]
pub mod cmake;
pub mod commit;
mod commit_id;
mod edit_spec;
pub mod evidence;
pub mod features;
pub mod fix;
mod fix_id;
pub mod format;
pub mod host;
pub mod in_place;
mod links;
mod location;
pub mod lock;
pub mod locked_file;
pub mod manifest;
#[cfg(feature = "cli")]
pub mod notes;
pub mod order;
pub mod overlay;
pub mod pins;
pub mod pull_request;
pub mod record;
pub mod references;
pub mod repository;
pub mod resolution;
pub mod rev_from;
pub mod scalars;
#[cfg(feature = "cli")]
pub mod schema_rules;
#[cfg(feature = "cli")]
mod schemas;
pub mod shape;
pub mod source;
pub mod status_fields;
pub mod suite;
pub mod test;
pub mod test_paths;
pub mod upstream;
pub mod verdict;
pub mod version;
pub mod yaml;

pub use self::commit_id::{CommitId, is_hash};
pub use self::fix_id::FixId;
pub use self::links::without_secrets;
pub use self::location::{Location, check_argument};
