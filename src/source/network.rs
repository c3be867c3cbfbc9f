//! Whether sources may be reached over the network.

/// Whether a run may fetch and download.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Network {
    Online,
    Offline,
}
