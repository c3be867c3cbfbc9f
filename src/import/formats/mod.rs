//! Reads the texts that other tools and people keep beside their changes.
//!
//! None of them has a schema, and each says in its own way what a record has a key for. A reader
//! takes what it is sure of, and leaves the rest in the rationale. The readers are pure:
//!
//! ```text
//! let header = PatchHeader::read(b"Description: Round up\nForwarded: no\n");
//! let notes = Notes::read("LOCAL_FIXES.md", "3. **Round up.** Local-only.")?;
//! ```
//!
//! `series` lists a quilt stack's patches in their order.

pub mod notes;
pub mod patch_header;
pub mod series;
mod status_phrases;
