//! Finds the fix, or the upstream commit, at which a command begins to fail.
//!
//! A `Bisection` is the entry point. It searches a line of points, each with a tree: the layers and
//! fixes of one stack (`fixes`), or upstream's commits with the stack carried to each (`commits`).
//! Where the stack does not carry or build, the search steps around that point.

pub mod bisection;
pub mod commits;
pub mod fixes;
pub mod points;
pub mod search;
