//! Asks git what this machine's settings have done to a file on its way out of the repository.

use std::path::Path;

use super::program::{ask, git};

/// Whether a file is unchanged, is stored with LF, and has CRLF that not every checkout gives it.
/// Outside a repository no file is.
pub fn is_converted(folder: &Path, file: &str) -> bool {
    let answer = |arguments: &[&str]| {
        let mut command = git();
        command.arg("-C").arg(folder).arg("--literal-pathspecs");
        command.args(arguments).args(["--", file]);
        ask(command).ok().flatten().unwrap_or_default()
    };

    let row = answer(&["ls-files", "--stage", "--eol"]);
    let has = |fact: &str| row.split_whitespace().any(|given| given == fact);
    has("i/lf") && has("w/crlf") && !has("eol=crlf") && has(&answer(&["hash-object"]))
}
