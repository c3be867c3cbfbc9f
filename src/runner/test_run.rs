//! What one run of a test comes to, whatever its kind.

use super::ending::Ending;
use crate::sys::process::Exit;
use crate::tree::Digest;

/// The exit code with which a test skips itself, by Automake's convention.
pub const SKIPPED: Exit = Exit::Code(77);

pub struct TestRun {
    pub ending: Ending,
    /// Whether the test could not be built or started.
    pub is_unviable: bool,
    /// Whether an earlier pass stood in for the run.
    pub was_reused: bool,
    /// The key under which a pass is cached, if it can be.
    pub cache_key: Option<Digest>,
}

impl TestRun {
    pub fn unviable(ending: Ending) -> Self {
        Self {
            is_unviable: true,
            ..ending.into()
        }
    }
}

impl From<Ending> for TestRun {
    fn from(ending: Ending) -> Self {
        Self {
            ending,
            is_unviable: false,
            was_reused: false,
            cache_key: None,
        }
    }
}
