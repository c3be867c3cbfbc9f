//! Trees from plain folders. A folder has no commit, so its pin is a digest of its files (`read`).
//! When that no longer fits the lock, `changes` says which files differ.

pub mod changes;
pub mod read;
