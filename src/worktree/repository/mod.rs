//! The git repository beside the work tree, at `.fixstack/.git`. It is a picture of the records.
//!
//! It is written in this process, so that no setting, hook or variable of the user's git changes
//! it. It holds every object itself, so that it outlasts the cache and a move of the project.

mod head;
mod host;
mod setup;
mod update;

pub use self::setup::Repository;
pub use self::update::TreeFiles;
