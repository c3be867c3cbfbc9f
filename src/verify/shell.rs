//! Runs a user's script so that it stops at the first line or pipe that fails.

use std::process::Command;
use std::sync::LazyLock;

use itertools::Itertools;
use tree_sitter::Node;

use super::build_folder::BuildFolder;
use super::log::{Log, Logging};
use crate::diagnostic::Result;
use crate::syntax::grammar;
use crate::sys::process::Finished;

/// Debian's `sh` has no `pipefail`.
static HAS_BASH: LazyLock<bool> = LazyLock::new(|| which::which("bash").is_ok());

/// Opens the group around a command that writes to a pipe. A reader such as `grep -q` or `head` ends
/// that command with SIGPIPE, which `pipefail` must not count.
const MAY_BE_CUT_OFF: &str = "{ trap 'exit 0' PIPE; trap '[ $? != 141 ] || exit 0' EXIT; ";

/// Stands between two lines, and fails if the first has, so that `set -e` sees that. It passes `$_` on.
const CHECK: &str = r#"fixstack_check "$_"; "#;

const PRELUDE: &str =
    r#"shopt -s inherit_errexit 2>/dev/null || true; fixstack_check() { return "$?"; }; "#;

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

        // With `xpg_echo`, its `echo` reads escapes as that of `sh` does.
        let text = with_checks(&with_writers_grouped(self.text));
        let mut shell = folder.command("bash");
        shell.env_remove("BASH_ENV");
        shell.args(["-O", "xpg_echo", "-e", "-o", "pipefail", "-c", &text, "sh"]);
        run(shell)
    }
}

/// The script with each command that writes to a pipe in a group that starts with [`MAY_BE_CUT_OFF`].
fn with_writers_grouped(script: &str) -> String {
    let Some(tree) = grammar::parse_with(script.as_bytes(), &tree_sitter_bash::LANGUAGE.into())
    else {
        return script.to_owned();
    };

    let mut insertions = Vec::new();
    grammar::walk(&tree, |node, ancestors| {
        if let Some(writer) = writer_of(node, ancestors) {
            insertions.push((writer.start_byte(), MAY_BE_CUT_OFF));
            insertions.push((node.start_byte(), "; } "));
        }
        !node.is_error()
    });

    let mut grouped = script.to_owned();
    for (offset, text) in insertions.into_iter().sorted().rev() {
        grouped.insert_str(offset, text);
    }
    grouped
}

/// The command before `pipe`, if that is the sign of a pipeline.
fn writer_of<'t>(pipe: Node<'t>, ancestors: &[Node<'t>]) -> Option<Node<'t>> {
    let pipeline = ancestors.last().filter(|it| it.kind() == "pipeline")?;
    if !matches!(pipe.kind(), "|" | "|&") || pipeline.has_error() {
        return None;
    }

    // The grammar puts the pipe of `a <<END | b` inside the here-document, and takes all of
    // `! a && b 2>&1` for one writer.
    let redirected = || {
        ancestors
            .iter()
            .rfind(|it| it.kind() == "redirected_statement")
    };
    let mut writer = pipe.prev_sibling().or_else(|| redirected().copied())?;
    loop {
        writer = match writer.kind() {
            "redirected_statement" => writer.child_by_field_name("body")?,
            "list" | "pipeline" | "negated_command" => {
                writer.children(&mut writer.walk()).last()?
            }
            _ => return Some(writer),
        };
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
