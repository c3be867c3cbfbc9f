//! Follows a change through later commits, to tell whether one of them takes it back.
//!
//! The last tree alone cannot tell that. After years of edits, some old line is back by chance in any
//! large change, and a true revert is hidden by what has happened around it since. But one commit
//! does little to a hunk: it edits it, moves it, rewrites it, or brings the old code back.
//!
//! [`Trail`] is the entry point:
//!
//! ```text
//! let mut trail = Trail::of(&change, &analyses)?;
//! for commit in &later { trail.follow(commit)?; }
//! trail.undone_at()
//! ```

mod hunks;
mod later_commit;
mod old_code;
mod rewriting;

pub use self::hunks::Trail;
pub use self::later_commit::LaterCommit;

#[cfg(test)]
mod tests;
