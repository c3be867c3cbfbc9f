//! Carries a stack onto another base, and says what becomes of each layer and fix.
//!
//! A patch that is applied again as written may fail over one line of context, or land in a
//! look-alike. So each fix is applied where it is known to fit, on the old stack, and its result is
//! merged onto the new tree. A fix that needs a person does not end the run: the later ones are
//! judged too, and those that rest on it are `blocked`.
//!
//! [`carry`] is the entry point. A bump, a forecast, a pick and an amended fix are the same call
//! with other inputs:
//!
//! ```text
//! let carried = carry(&merger, &old_stack, &CarryInput { pin: &new_pin, .. })?;
//! for item in carried.outcomes() { /* clean, moved, merged, absorbed, conflict... */ }
//! ```

mod absorption;
mod added_twice;
pub mod as_written;
mod carried;
mod causes;
pub mod commits;
mod decisions;
pub mod landing;
mod layer;
mod rebase_diff;
pub mod rebase_fix;
mod rebase_parts;
mod rebased;
mod same_function;
mod whole_stack;

pub use self::carried::{Carried, CarriedFix, CarriedLayer, OpenFile};
pub use self::decisions::{Addition, Decisions};
pub use self::whole_stack::{CarryInput, carry};
