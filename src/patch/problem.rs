//! Why a part of a patch does not apply.

use crate::diagnostic::Diagnostic;
use crate::tree::TreePath;

/// One reason why a patch does not apply to a file.
#[derive(Clone, Debug)]
pub struct FileProblem {
    pub path: TreePath,
    pub diagnostic: Diagnostic,
}
