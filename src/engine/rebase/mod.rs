//! Carries the stack onto other pins, or over an amended fix, and pauses where a person is needed.

mod abort;
mod first_layout;
mod goal;
mod handover;
mod in_progress;
mod move_pins;
pub mod pass;
pub mod pause;
mod resume;
pub(super) mod rewrite;
mod run;
mod state;

pub use self::abort::abort;
pub use self::goal::{Amended, Command, Goal};
pub use self::in_progress::Rebase;
pub use self::resume::resume;
pub use self::run::{Ending, Run, RunOptions, run};
pub use self::state::State;
