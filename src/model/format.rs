//! The version of the stored files' format.

use crate::diagnostic::{Diagnostic, Result};

/// The newest format of the manifest, the lock and the evidence that this build reads.
pub const FORMAT: u32 = 1;

/// Refuses a format that this build cannot read.
pub fn check_format(format: u32) -> Result<()> {
    if format == 0 {
        let help = format!("write `format: {FORMAT}`");
        return Err(Diagnostic::invalid("there is no format 0").help(help));
    }
    if format > FORMAT {
        let message =
            format!("the file has format {format}, and this fixstack reads up to {FORMAT}");
        return Err(Diagnostic::invalid(message).help("upgrade fixstack"));
    }
    Ok(())
}
