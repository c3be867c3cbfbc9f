//! Tells who wrote each line in which an overlay's copy differs from the pin.
//!
//! `git blame` cannot: a copy is a whole file, so the commit that added it, or that refreshed it for a
//! new pin, would own upstream's lines too. So a `Provenance` follows two texts through the host's
//! commits, the copy and the file that it replaced at the time, and keeps a cause for each line that
//! only one of them has. [`HostBlame`] is the entry point:
//!
//! ```text
//! let blame = HostBlame::new(&importer, &overlays, notes, RecordsFor::EntriesAndCommits)?;
//! for (hunk, owner) in blame.owners(&file)? { /* a commit, an undone commit, or nobody */ }
//! ```

mod entries;
mod host;
mod host_history;
mod host_pins;
mod pieces;
mod provenance;
mod upstream;

pub use self::host::{BlamedOwner, CopiedFile, HostBlame, RecordsFor};
pub use self::host_history::HostHistory;
