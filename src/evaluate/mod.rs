//! From a project and its features to the stack, the tree and the lock. It changes no project.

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
