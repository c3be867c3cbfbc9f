//! Keeps overlays right: folders of whole files that a host's build copies over the pin.
//!
//! An overlay is committed, so people edit it, merge it and convert its line ends, and a copy that
//! differs from the records may hold someone's only work. `survey` is the one comparison. It gives
//! each [`WrongCopy`] a state, such as missing, stale or edited, and words the problem.
//!
//! For the overlays that the manifest declares, [`survey()`] is the entry point, and [`update()`]
//! plans changes that a transaction stores together with the records:
//!
//! ```text
//! let wrong = survey(&project, &lock, || earlier_locks)?;
//! let changes = update(&project, &lock, wrong, OnEditedCopy::Refuse, || wanted_copies)?.changes;
//! ```
//!
//! An [`UndeclaredOverlay`] is no part of the project, and is written as an export is: through its
//! `ledger`. `edits` reads edited copies back as changes to the tree.

mod attributes;
pub mod edits;
pub mod ledger;
mod survey;
mod undeclared;
mod update;

pub use self::survey::{CopyState, WrongCopy, survey};
pub use self::undeclared::UndeclaredOverlay;
pub use self::update::{OnEditedCopy, OverlayUpdate, update};
