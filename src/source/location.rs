//! Tells locations on this machine from those that need the network.

/// Whether a run may fetch and download.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Network {
    Online,
    Offline,
}

/// Whether a location names another machine, as a URL or as `host:path`.
pub fn is_remote(location: &str) -> bool {
    location
        .split_once(':')
        .is_some_and(|(scheme, _)| !scheme.contains('/'))
}

/// The path that a location names on this machine, as it is or as a `file://` URL.
pub fn local_path(location: &str) -> Option<&str> {
    if is_remote(location) {
        location.strip_prefix("file://")
    } else {
        Some(location)
    }
}
