//! The versions of the stored files' formats.

use crate::diagnostic::{Cause, Diagnostic, Result};

/// The format of the manifest and of the evidence.
pub const FORMAT: u32 = 1;
/// The format of the lock. `migrate` opens format 1.
pub const LOCK_FORMAT: u32 = 2;

/// Refuses a format that is not among those up to `newest`.
pub fn check_format(format: u32, newest: u32) -> Result<()> {
    if format == 0 {
        let help = format!("write `format: {newest}`");
        return Err(Diagnostic::invalid("there is no format 0")
            .caused_by(Cause::UnknownFormat)
            .help(help));
    }
    if format > newest {
        let message =
            format!("the file has format {format}, and this fixstack reads up to {newest}");
        return Err(Diagnostic::invalid(message)
            .caused_by(Cause::UnknownFormat)
            .help("upgrade fixstack"));
    }
    Ok(())
}
