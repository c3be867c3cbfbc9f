//! Carries the stack onto other pins, or over an amended fix, and pauses where a person is needed.

mod abort;
mod first_layout;
mod handover;
mod in_progress;
mod move_pins;
pub mod pass;
pub mod pause;
mod request;
mod resume;
pub(super) mod rewrite;
mod run;
mod state;
mod undone;

pub use self::abort::abort;
pub use self::in_progress::Rebase;
pub use self::request::{Amended, RebaseKind, Request};
pub use self::resume::resume;
pub use self::run::{Conclusion, Run, RunOptions, run};
pub use self::state::RebaseState;
