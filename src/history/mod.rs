//! Questions about upstream's commits: when will a fix break, which commit broke it, and which
//! commits does the stack undo?
//!
//! Each is answered by holding the stack against the tree at some commits, in memory. `ranges`
//! lists the commits between two pins, and `forecast`, `drift`, `audit` and `bisect` are the entry
//! points of the commands with those names.

pub mod audit;
pub mod bisect;
pub mod doubts;
pub mod drift;
pub mod file_history;
pub mod forecast;
pub mod landings;
pub mod marks;
pub mod patch_base;
pub mod ranges;
pub mod requests;
pub mod restore;
pub mod restore_lines;
pub mod retired;
pub mod sequels;
mod take_backs;
pub mod undoing_fixes;
pub mod undone;
