//! Downloads a file with curl, which brings the proxies and certificates that the environment
//! names, and the logins in `.netrc`.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use crate::diagnostic::{Diagnostic, Result};
use crate::model::Location;
use crate::text::encoding;

/// The seconds to wait before each further attempt.
const PAUSES: [u64; 3] = [1, 2, 4];

/// The exit codes of curl for a connection that was refused, cut or stalled.
const CONNECTION_FAILURES: [i32; 9] = [
    7,  // CURLE_COULDNT_CONNECT
    16, // CURLE_HTTP2
    18, // CURLE_PARTIAL_FILE
    28, // CURLE_OPERATION_TIMEDOUT
    35, // CURLE_SSL_CONNECT_ERROR
    52, // CURLE_GOT_NOTHING
    55, // CURLE_SEND_ERROR
    56, // CURLE_RECV_ERROR
    92, // CURLE_HTTP2_STREAM
];

/// The HTTP statuses by which a server says to try again later.
const BUSY_STATUSES: [&str; 6] = ["408", "429", "500", "502", "503", "504"];

/// Saves the content of `url` at `to`. After an error, a part of it may be left there.
pub fn download(url: &Location, to: &Path) -> Result<()> {
    // curl's `--retry` gives up on a cut transfer, and `--retry-all-errors` insists on a 404.
    let mut pauses = PAUSES.into_iter();
    loop {
        let output = run_curl(url, to).map_err(|error| {
            Diagnostic::environment(format!("cannot run curl: {error}"))
                .help("install curl, or point `archive` at a local copy")
        })?;
        if output.status.success() {
            return Ok(());
        }

        match pauses.next() {
            Some(seconds) if may_pass(&output) => std::thread::sleep(Duration::from_secs(seconds)),
            _ => return Err(failure(url, &output)),
        }
    }
}

/// Makes one attempt. The output is the HTTP status.
fn run_curl(url: &Location, to: &Path) -> io::Result<Output> {
    let mut curl = Command::new("curl")
        // This must come first. A `.curlrc` could change the bytes, as `compressed` and `include`
        // do.
        .arg("--disable")
        .args(["--fail", "--silent", "--show-error"])
        .args(["--location", "--globoff"])
        // `.netrc` would outrank a URL whose login is a token alone.
        .args((!url.has_login()).then_some("--netrc-optional"))
        .args(["--proto", "=http,https,ftp"])
        .args(["--connect-timeout", "30"])
        // A transfer may take any time, but not stall for a minute.
        .args(["--speed-limit", "1", "--speed-time", "60"])
        .args(["--write-out", "%{http_code}"])
        .arg("--output")
        .arg(to)
        // The URL may hold a password, and every user of the machine can read a command line.
        .args(["--config", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;

    if let Some(mut stdin) = curl.stdin.take() {
        // If curl has given up, its own message says why.
        _ = writeln!(stdin, "url = {}", config_string(url.as_written()));
    }
    curl.wait_with_output()
}

/// A value in the quotes of curl's config files.
fn config_string(value: &str) -> String {
    let escaped = value
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('\n', r"\n");
    format!("\"{escaped}\"")
}

/// Whether a later attempt could succeed where this one has failed.
fn may_pass(output: &Output) -> bool {
    let code = output.status.code();
    code.is_some_and(|code| CONNECTION_FAILURES.contains(&code))
        || BUSY_STATUSES.contains(&&*encoding::lossy(&output.stdout))
}

/// The error for the last attempt. Neither our words nor curl's show the URL's login.
fn failure(url: &Location, output: &Output) -> Diagnostic {
    let error = Diagnostic::environment(format!("cannot download {url}"))
        .note(encoding::lossy(&output.stderr).trim())
        .help("check the URL and the network; a login for the server belongs in ~/.netrc");
    url.hide_secrets_in(error)
}
