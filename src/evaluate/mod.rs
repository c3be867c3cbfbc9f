//! From a project and its features to the stack, the tree and the lock. It changes no project.
//!
//! The program and a host's build script must get the same tree, so both come here. [`Evaluator`] is the
//! entry point. It settles the pins, reads the source and applies the stack. `lock` then says what the lock
//! should hold, and `staleness` how the stored files differ:
//!
//! ```text
//! let evaluation = Evaluator::new(&context, &project.files)?.evaluate(&project, &features)?;
//! let lock = lock::for_evaluation(&evaluator, &project, &evaluation)?;
//! ```

mod context;
mod evaluator;
mod failure;
pub mod lock;
pub mod omissions;
pub mod overlays;
pub mod pin_copies;
pub mod pins;
pub mod seals;
#[cfg(feature = "cli")]
pub mod staleness;

pub use self::context::Context;
pub use self::evaluator::{Evaluation, Evaluator, case_warnings, features_including};
pub use self::failure::{Failure, Result};
