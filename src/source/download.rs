//! Downloads a file with curl, which brings the user's proxies and certificates.

use std::path::Path;
use std::process::Command;

use crate::diagnostic::{Diagnostic, Result};
use crate::text::encoding;

/// Saves the content of `url` at `to`. After an error, a part of it may be left there.
pub fn download(url: &str, to: &Path) -> Result<()> {
    let mut curl = Command::new("curl");
    curl.args([
        "--fail",
        "--silent",
        "--show-error",
        "--location",
        "--globoff",
    ])
    .args(["--proto", "=http,https,ftp"])
    .args(["--connect-timeout", "30"])
    // A transfer may take any time, but not stall for a minute.
    .args(["--speed-limit", "1", "--speed-time", "60"])
    .arg("--output")
    .arg(to)
    .args(["--url", url]);

    let output = curl.output().map_err(|error| {
        Diagnostic::environment(format!("cannot run curl: {error}"))
            .help("install curl, or point `archive` at a local copy")
    })?;
    if !output.status.success() {
        return Err(Diagnostic::environment(format!("cannot download {url}"))
            .note(encoding::lossy(&output.stderr).trim())
            .help("check the URL and the network"));
    }
    Ok(())
}
