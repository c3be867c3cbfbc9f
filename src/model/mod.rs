//! What users store: manifest, records, lock, resolutions and evidence.

pub mod build;
pub mod commit;
pub mod evidence;
pub mod features;
pub mod fix;
pub mod host;
pub mod lock;
pub mod manifest;
pub mod notes;
pub mod patch_header;
pub mod record;
pub mod resolution;
pub mod scalars;
mod status_phrases;
pub mod test;
pub mod upstream;
pub mod verdict;
pub mod yaml;
pub mod yaml_edit;

/// The newest format of the manifest, the lock and the evidence that this build reads.
pub const FORMAT: u32 = 1;

pub type FixId = u32;
