//! What one run of a test comes to, whatever its kind.

use super::ending::Ending;
use crate::model::verdict::ProofGap;
use crate::sys::process::Exit;

/// The exit code with which a test skips itself, by Automake's convention.
pub const SKIPPED: Exit = Exit::Code(77);

pub struct TestRun {
    pub ending: Ending,
    /// Why the test did not start, if that is certain.
    pub unviable: Option<ProofGap>,
}

impl TestRun {
    pub fn unviable(gap: ProofGap, ending: Ending) -> Self {
        Self {
            unviable: Some(gap),
            ..ending.into()
        }
    }
}

impl From<Ending> for TestRun {
    fn from(ending: Ending) -> Self {
        Self {
            ending,
            unviable: None,
        }
    }
}
