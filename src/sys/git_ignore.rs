//! Asks git which files it ignores, since only git knows all the places that rules come from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::git::Git;
use super::git_program::{ask, git};

/// Whether a rule counts against a file that git has already.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TrackedFiles {
    AreNotIgnored,
    MayBeIgnored,
}

/// Those of the paths in `folder` that an ignore rule covers. Without git, there are none.
pub fn ignored<'a>(folder: &Path, paths: &[&'a str], tracked: TrackedFiles) -> Vec<&'a str> {
    const PATHS_PER_CALL: usize = 1000;
    // A path that starts with a colon would be read as a pattern.
    let argument = |path: &&str| format!("./{path}");

    let mut ignored = Vec::new();
    for paths in paths.chunks(PATHS_PER_CALL) {
        let mut command = git();
        command.arg("-C").arg(folder);
        command.args(["-c", "core.quotePath=false", "check-ignore"]);
        if tracked == TrackedFiles::MayBeIgnored {
            command.arg("--no-index");
        }
        command.args(paths.iter().map(argument));

        let answer = ask(command).ok().flatten().unwrap_or_default();
        let listed: BTreeSet<&str> = answer.lines().collect();
        ignored.extend(
            paths
                .iter()
                .filter(|path| listed.contains(&*argument(path))),
        );
    }
    ignored
}

/// The top of the repository that `folder` lies in.
pub fn host_top(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|top| top.join(".git").exists())
}

/// The file for a repository's rules that are not committed.
pub fn exclude_file(top: &Path) -> Option<PathBuf> {
    let git = Git::open(top).ok()??;
    Some(git.objects().with_file_name("info/exclude"))
}

/// The file of the rules that the user has for all repositories.
pub fn users_file(folder: &Path) -> Option<PathBuf> {
    let mut command = git();
    command.arg("-C").arg(folder);
    command.args(["config", "--path", "--get", "core.excludesFile"]);
    if let Some(file) = ask(command).ok().flatten() {
        return Some(host_top(folder).unwrap_or(folder).join(file));
    }

    let settings = match std::env::var_os("XDG_CONFIG_HOME") {
        Some(settings) if !settings.is_empty() => PathBuf::from(settings),
        _ => std::env::home_dir()?.join(".config"),
    };
    Some(settings.join("git/ignore"))
}
