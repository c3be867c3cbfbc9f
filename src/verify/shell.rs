//! Runs a user's script so that it stops at the first line or pipe that fails.

use std::process::Command;
use std::sync::LazyLock;

use super::build_folder::BuildFolder;
use super::log::{Log, Logging};
use crate::diagnostic::Result;
use crate::sys::process::{Exit, Finished};

/// Debian's `sh` has no `pipefail`.
static HAS_BASH: LazyLock<bool> = LazyLock::new(|| which::which("bash").is_ok());

/// A shell's exit code for a command whose reader has gone.
const BROKEN_PIPE: Exit = Exit::Code(141);

/// Does what `pipefail` does, but lets a reader such as `grep -q` or `head` cut its writer off.
const UNLESS_CUT_OFF: &str = r#"set -T; trap 'fixstack_codes=("${PIPESTATUS[@]}")
if [ "${fixstack_codes[*]: -1}" = 0 ]; then for fixstack_code in "${fixstack_codes[@]}"; do
case $fixstack_code in 0|141) ;; *) exit "$fixstack_code";; esac; done; fi' DEBUG"#;

/// Ends the script if its last line has failed, unless it has said `set +e`.
const CHECK: &str =
    "fixstack_check() { set -- $?; case $1$- in 0*) ;; *e*) exit $1;; esac; return $1; }; ";

/// A script, with what it needs beside the variables of its folder.
pub struct Script<'a> {
    pub text: &'a str,
    pub timeout_seconds: Option<f64>,
    pub variables: Vec<(&'static str, String)>,
}

impl Script<'_> {
    pub fn run(&self, folder: &BuildFolder<'_>, log: &Log<'_>) -> Result<Finished> {
        let run = |mut shell: Command| {
            shell.envs(self.variables.iter().cloned());
            log.run(shell, self.timeout_seconds, Logging::Live)
        };
        if !*HAS_BASH {
            let mut shell = folder.command("/bin/sh");
            let text = format!(
                "(set -o pipefail) 2>/dev/null && set -o pipefail; {}",
                self.text
            );
            shell.args(["-e", "-c", &text]);
            return run(shell);
        }

        let text = with_checks(self.text);
        let finished = run(bash(folder, &["-o", "pipefail"], &text))?;
        if finished.exit != BROKEN_PIPE {
            return Ok(finished);
        }
        run(bash(
            folder,
            &[],
            &format!("{UNLESS_CUT_OFF}\n{text}\nexit"),
        ))
    }
}

/// The script with a check between its lines, since `set -e` passes over `! a`, and the `a` of `a && b`.
fn with_checks(script: &str) -> String {
    let mut checked = String::new();
    let mut statement = String::new();
    for line in script.split_inclusive('\n') {
        if !statement.is_empty() && is_complete(&statement) {
            checked += "fixstack_check; ";
            statement.clear();
        }
        checked += line;
        statement += line;
    }
    if checked == script {
        checked
    } else {
        format!("{CHECK}{checked}")
    }
}

/// Whether some lines end outside any block, quote or here-document. Bash is asked, and runs nothing.
fn is_complete(lines: &str) -> bool {
    let parsed = Command::new("bash")
        .args(["--posix", "-n", "-c", lines])
        .output();
    !lines.ends_with("\\\n") && parsed.is_ok_and(|it| it.status.success() && it.stderr.is_empty())
}

/// A bash that reads a script as `sh` does.
fn bash(folder: &BuildFolder<'_>, options: &[&str], script: &str) -> Command {
    let mut shell = folder.command("bash");
    shell
        .args(["--posix", "-O", "xpg_echo", "-e"])
        .args(options);
    shell.args(["-c", script, "sh"]);
    shell
}
