//! Carries the stack onto other pins, or over an amended fix or a surgery, and pauses where a
//! person is needed.

mod abort;
mod first_layout;
mod handover;
mod in_progress;
mod lost_pin;
mod move_pins;
mod new_top;
mod operate;
pub mod pass;
pub mod pause;
mod picked;
mod request;
mod resume;
pub(super) mod rewrite;
mod run;
mod state;
mod surgery;
mod surgery_result;
mod undone;
mod waiting;

pub use self::abort::abort;
pub use self::in_progress::Rebase;
pub use self::operate::{Resumed, StopOptions, operate, rehearse};
pub use self::picked::{PickedFix, PickedFrom};
pub use self::request::{Amended, RebaseKind, Request};
pub use self::resume::resume;
pub use self::run::{Conclusion, Run, RunOptions, run};
pub use self::state::RebaseState;
pub use self::surgery::Surgery;
