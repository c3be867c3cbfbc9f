//! What becomes of the hand edits that a sync meets.

/// What a sync does when it meets a hand edit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnEdit {
    Refuse,
    /// The sync leaves the edit alone if the file need not change, and refuses otherwise.
    Tolerate,
    /// The sync overwrites the edit, and keeps a copy.
    Rescue,
    /// The sync overwrites the edit. This is for a scratch tree, where nobody edits by hand.
    Discard,
}

impl OnEdit {
    pub(super) fn overwrites(self) -> bool {
        matches!(self, Self::Rescue | Self::Discard)
    }
}
