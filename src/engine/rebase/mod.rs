//! The one way to change what the stack does: a bump, a capture, a pick, a fold and all their kin.
//!
//! Whatever changes one fix or the pin beneath it may break the fixes above. So each such command
//! is an [`Intent`], and a rebase carries the whole stack onto its result, in every combination of
//! features. If all merges, it rewrites the patches and commits them. If not, it stops, and hands
//! the tree to the user. [`run`] is the entry point:
//!
//! ```text
//! let rebase = Rebase::on_same_pins(&workspace, &features, Intent::Drop(3))?;
//! let run = rebase::run(rebase, &RunOptions::default())?;
//!
//! // After a stop, in a later process:
//! let state = pause::load(workspace.root())?;
//! let run = rebase::run(rebase::resume(&workspace, state)?, &RunOptions::default())?;
//! ```
//!
//! | Step | File |
//! |---|---|
//! | what the intent does to the records | `stack_edit` |
//! | carrying the stack, in memory | `pass` |
//! | stopping | `handover`, `pause`, `state` |
//! | going on | `resume`, `resolutions`, `other_edits` |
//! | finishing | `purpose`, `rewrite`, `run` |

mod abort;
mod beside_conflict;
mod drift;
mod fold;
mod handover;
mod in_progress;
mod intent;
mod lost_pin;
mod lost_tests;
mod move_pins;
mod other_edits;
pub mod pass;
pub mod pause;
mod picked;
mod pin_comments;
mod purpose;
mod renumber;
mod resolutions;
mod resume;
mod rewrite;
mod run;
mod second_look;
mod seen;
mod stack_edit;
pub(super) mod state;
mod subdir_move;
mod trial_build;
mod undone;
pub mod without_fix;

pub use self::abort::abort;
pub use self::in_progress::Rebase;
pub use self::intent::{BumpTrial, Intent, RebaseKind, Renumbered, Request};
pub use self::picked::{PickedFix, PickedFrom};
pub use self::resolutions::Accepted;
pub use self::resume::resume;
pub use self::run::{Conclusion, Run, RunOptions, run};
pub use self::stack_edit::retired;
pub use self::state::RebaseState;
