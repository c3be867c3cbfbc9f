//! Makes records of an overlay: a folder of whole files that a host copies over the pin.
//!
//! A whole file says neither which of its lines are ours nor why. So the pin and the layers are
//! subtracted from each copy, and each hunk that is left gets an owner: an entry of the overlay's
//! notes, a commit of the host's, or an undone commit of upstream's. A hunk without evidence goes to
//! one record marked `unattributed`, so the records always give the overlay's very bytes. [`import`]
//! is the entry point:
//!
//! ```text
//! let request = OverlayRequest { folder: None, notes: Some(file), records_for: RecordsFor::Entries };
//! let wanted_trees = import(&mut importer, &request)?;
//! ```
//!
//! `blame` says who wrote a line, `owners` decides whose record has it, and `records` writes those.

mod adopt;
mod blame;
mod folders;
mod host_requests;
mod layers;
mod line_ends;
mod owners;
mod prefix;
mod records;

pub use self::adopt::{OverlayRequest, import};
pub use self::blame::RecordsFor;
