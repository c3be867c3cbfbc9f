//! How a list names one of the folder's patches to apply.

use super::doubt::BuildDoubt;
use crate::diagnostic::Place;

pub(super) struct Listing {
    /// The build applies the patches in this order.
    pub rank: usize,
    pub place: Place,
    /// Whether the list leads to the folder, and does not just have the same name.
    pub has_folder: bool,
    /// The strip level, if the list has one for it. It may have several where it is a script.
    pub levels: Vec<(usize, BuildDoubt)>,
    /// What decides whether the patch is applied.
    pub conditions: Vec<BuildDoubt>,
    /// What may have another file applied, or this one to other code.
    pub detours: Vec<BuildDoubt>,
}
