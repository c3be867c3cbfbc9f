//! Starts the `git` program: which version will do, and what it may see of the environment.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;

use crate::diagnostic::{Diagnostic, Result};
use crate::text::encoding;

/// The variables by which git points a hook at its repository. We may be run from a hook.
const HOOK_VARIABLES: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
    "GIT_NAMESPACE",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_PREFIX",
    "GIT_GRAFT_FILE",
    "GIT_SHALLOW_FILE",
];

/// The first release whose `rev-parse` takes `--end-of-options`.
const OLDEST_VERSION: [u32; 2] = [2, 30];

/// Lists the transports that git may use, whatever its settings say.
pub(super) const ALLOWED_PROTOCOLS: &str = "GIT_ALLOW_PROTOCOL";

/// Refuses a git that is too old, whose failures would read as "no such commit". It is asked once,
/// and only by a run that needs it for a repository.
pub(super) fn require_version() -> Result<()> {
    static CHECKED: LazyLock<Result<()>> = LazyLock::new(|| {
        let mut command = git();
        command.arg("version");
        check_version(&ask(command)?.unwrap_or_default())
    });
    CHECKED.clone()
}

fn check_version(printed: &str) -> Result<()> {
    let version = printed.split_whitespace().nth(2).unwrap_or_default();
    let numbers: Vec<u32> = version.split('.').map_while(|it| it.parse().ok()).collect();
    if numbers.len() < 2 || numbers[..] >= OLDEST_VERSION[..] {
        return Ok(());
    }

    let [major, minor] = OLDEST_VERSION;
    let error = Diagnostic::environment(format!("git {version} is too old"));
    Err(error.help(format!("put git {major}.{minor} or later on the PATH")))
}

/// Keeps any git that `command` starts below `folder` from finding a repository above, and from
/// taking a hook's repository for its own.
pub fn confine(command: &mut Command, folder: &Path) {
    for name in HOOK_VARIABLES {
        command.env_remove(name);
    }
    // This holds the `-c` options of the git command that runs the hook.
    command.env_remove("GIT_CONFIG_PARAMETERS");

    let mut ceilings = folder.as_os_str().to_owned();
    if let Some(others) = std::env::var_os("GIT_CEILING_DIRECTORIES") {
        ceilings.push(":");
        ceilings.push(others);
    }
    command.env("GIT_CEILING_DIRECTORIES", ceilings);
}

pub(super) fn git() -> Command {
    let mut command = Command::new("git");
    for name in HOOK_VARIABLES {
        command.env_remove(name);
    }
    // A partial clone downloads what it lacks. In an older git, only a ban on transports stops it.
    command
        .env("GIT_NO_LAZY_FETCH", "1")
        .env(ALLOWED_PROTOCOLS, "none")
        .env("GIT_NO_REPLACE_OBJECTS", "1")
        .env("GIT_OPTIONAL_LOCKS", "0")
        .stdin(Stdio::null());
    command
}

/// Runs a command whose failure means that there is no answer.
pub(super) fn ask(mut command: Command) -> Result<Option<String>> {
    let output = command.output().map_err(cannot_run)?;
    if !output.status.success() {
        return Ok(None);
    }
    Ok(Some(encoding::lossy(&output.stdout).trim_end().to_owned()))
}

/// Runs a command that must succeed, and returns what it printed.
pub(super) fn run(mut command: Command, action: &str) -> Result<String> {
    let output = command.output().map_err(cannot_run)?;
    require_success(&output, action)?;
    Ok(encoding::lossy(&output.stdout).into_owned())
}

pub(super) fn run_with_input(mut command: Command, input: &[u8], action: &str) -> Result<String> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(cannot_run)?;

    if let Some(mut stdin) = child.stdin.take() {
        // If git has given up, its own message says why.
        _ = stdin.write_all(input);
    }

    let output = child.wait_with_output().map_err(cannot_run)?;
    require_success(&output, action)?;
    Ok(encoding::lossy(&output.stdout).into_owned())
}

fn require_success(output: &Output, action: &str) -> Result<()> {
    if output.status.success() {
        return Ok(());
    }
    let reason = encoding::lossy(&output.stderr);
    Err(Diagnostic::environment(format!("git cannot {action}")).note(reason.trim()))
}

pub(super) fn cannot_run(error: io::Error) -> Diagnostic {
    Diagnostic::environment(format!("cannot run git: {error}"))
        .help("install git, and put it on the PATH")
}
