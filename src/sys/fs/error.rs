//! What the file system's errors mean to us, and to the user.

use std::io::{self, ErrorKind};
use std::path::Path;

use super::path::shown;
use crate::diagnostic::Diagnostic;

/// The error "cannot `action` `path`", with the remedy for its cause.
pub fn failed(action: &str, path: &Path, error: &io::Error) -> Diagnostic {
    let help = match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            "free some space, then run the command again"
        }
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            "check the permissions of the file and its folder, then run the command again"
        }
        _ => "check the path, then run the command again",
    };
    Diagnostic::environment(format!("cannot {action} {}: {error}", shown(path))).help(help)
}

/// Turns "not there" into none.
pub fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}
