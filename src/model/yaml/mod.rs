//! Reads and edits the YAML files that people write: the manifest, the records and the machine file.
//!
//! An error must name the line, and an edit must keep the user's comments and layout. So a
//! [`Document`] keeps its text, finds the place of any key, and changes one value at a time:
//!
//! ```text
//! let mut record = fix.document.clone();
//! record.set("upstream.status", "merged")?;
//! changes.save(&record);
//! ```

mod document;
pub mod edit;
pub mod errors;
mod limits;
mod positions;

pub use self::document::{Document, to_text, to_value};
