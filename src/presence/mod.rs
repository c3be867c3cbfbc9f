//! Tells by content whether a change is in a later text.
//!
//! History says that a commit was merged, but not that its change is still there. A clean merge
//! says that a fix's lines are there, but not that they are in the right function. And upstream
//! reformats, moves and builds on code, so equal bytes are too much to ask for.
//!
//! [`LaterText`] is the entry point. It holds a change against a later text, and gives each of the
//! change's regions a `Presence`:
//!
//! ```text
//! before: t = n / 8;     after: t = (n + 7) / 8;
//!
//! later:  t = (n+7)/8;   Present, or Moved if it stands in another place
//! later:  t = n / 8;     Reverted
//! later:  t = n / TILE;  Rewritten
//! ```
//!
//! [`Trail`] asks the same of a history, commit by commit, for a change that has landed.
//! [`ChangedLines`] compares one change with another. The other modules are rules over those,
//! and lean in different directions on purpose. `landed` and `moved` serve a bump, which must
//! not drop a fix wrongly. `undoing` serves an audit, which must not miss an undone commit.

mod changed_lines;
pub mod landed;
mod later_text;
pub mod moved;
pub mod remainder;
mod trail;
pub mod undoing;

pub use self::changed_lines::{ChangedLines, without};
pub use self::later_text::{LaterText, Neighbours, count_copies};
pub use self::trail::{LaterCommit, Trail};
