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

/// Stands between two lines, and fails if the first has, so that `set -e` sees that. It passes `$_` on.
const CHECK: &str = r#"fixstack_check "$_"; "#;

/// Under `pipefail`, `! a | grep -q b` passes if `grep` finds `b` and cuts `a` off. That is reported
/// as the broken pipe that it is.
const PRELUDE: &str = "shopt -s inherit_errexit 2>/dev/null || true; fixstack_check() { \
    set -- \"$?\" \"${PIPESTATUS[*]}\"; \
    case \"$* $SHELLOPTS\" in '0 '*'141 0 '*pipefail*) return 141;; \
    esac; return \"$1\"; }; ";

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
        let notice = "echo 'fixstack: a pipe was cut off, so the command runs again' >&2";
        run(bash(
            folder,
            &[],
            &format!("{notice}; {UNLESS_CUT_OFF}\n{text}\nexit"),
        ))
    }
}

/// The script with a check after each line, since `set -e` passes over `! a`, and the `a` of `a && b`.
/// Inside a block only the first is checked, since there `a && continue` is no check.
fn with_checks(script: &str) -> String {
    let mut checked = PRELUDE.to_owned();
    let (mut statement_start, mut end) = (0, 0);
    for line in script.split_inclusive('\n') {
        checked += line;
        end += line.len();
        let (before, rest) = script.split_at(end);
        let is_negation = line.trim_start().starts_with("! ");
        if rest.is_empty() {
            if is_negation && is_complete(&before[statement_start..]) {
                checked += &format!("\n{CHECK}");
            }
        } else if is_complete(&before[statement_start..]) {
            checked += CHECK;
            statement_start = end;
        } else if is_negation && is_complete(line) && !is_complete(&format!("{before})\n{rest}")) {
            // A stray bracket would do no harm in a quote or a here-document.
            checked += CHECK;
        }
    }
    checked
}

/// Whether some lines end outside any block, quote or here-document. Bash is asked, and runs nothing.
fn is_complete(lines: &str) -> bool {
    let parsed = Command::new("bash").args(["-n", "-c", lines]).output();
    !lines.ends_with("\\\n") && parsed.is_ok_and(|it| it.status.success() && it.stderr.is_empty())
}

/// A bash whose `echo` reads escapes, as that of `sh` does.
fn bash(folder: &BuildFolder<'_>, options: &[&str], script: &str) -> Command {
    let mut shell = folder.command("bash");
    shell
        .env_remove("BASH_ENV")
        .args(["-O", "xpg_echo", "-e"])
        .args(options);
    shell.args(["-c", script, "sh"]);
    shell
}
