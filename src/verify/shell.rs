//! Runs a user's script so that it stops at the first line or pipe that fails.

use std::sync::LazyLock;

use super::build_folder::BuildFolder;
use super::log::{Log, Logging};
use super::strict_script;
use crate::diagnostic::Result;
use crate::sys::process::Finished;

/// Debian's `sh` has no `pipefail`.
static HAS_BASH: LazyLock<bool> = LazyLock::new(|| which::which("bash").is_ok());

/// A script, with what it needs beside the variables of its folder.
pub struct Script<'a> {
    pub text: &'a str,
    pub timeout_seconds: Option<f64>,
    pub variables: Vec<(&'static str, String)>,
}

impl Script<'_> {
    pub fn run(&self, folder: &BuildFolder<'_>, log: &Log<'_>) -> Result<Finished> {
        let mut shell;
        if *HAS_BASH {
            let text = strict_script::of(self.text);
            let text = format!("shopt -s inherit_errexit 2>/dev/null || true; {text}");
            shell = folder.command("bash");
            shell.env_remove("BASH_ENV");
            // With `xpg_echo`, its `echo` reads escapes as that of `sh` does.
            shell.args(["-O", "xpg_echo", "-e", "-o", "pipefail", "-c", &text, "sh"]);
        } else {
            let text = self.text;
            let text = format!("(set -o pipefail) 2>/dev/null && set -o pipefail; {text}");
            shell = folder.command("/bin/sh");
            shell.args(["-e", "-c", &text]);
        }
        shell.envs(self.variables.iter().cloned());
        log.run(shell, self.timeout_seconds, Logging::Live)
    }
}
