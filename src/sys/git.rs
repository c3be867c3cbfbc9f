//! Every call of the `git` program. Only plumbing is used, so the user's settings change no result.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use super::fs;
use crate::diagnostic::{Diagnostic, Result};
use crate::text::encoding;

/// A repository, by its git directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Git {
    pub folder: PathBuf,
    /// Object folders of other repositories, to be read as if they were its own.
    borrowed: OsString,
}

fn command() -> Command {
    let mut command = Command::new("git");
    // Set when we run from a hook.
    for name in [
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_COMMON_DIR",
        "GIT_NAMESPACE",
    ] {
        command.env_remove(name);
    }
    command
        .env("GIT_NO_LAZY_FETCH", "1")
        .env("GIT_NO_REPLACE_OBJECTS", "1")
        .env("GIT_OPTIONAL_LOCKS", "0")
        .stdin(Stdio::null());
    command
}

fn output(command: &mut Command) -> Result<Output> {
    command.output().map_err(|error| cannot_run(&error))
}

fn cannot_run(error: &std::io::Error) -> Diagnostic {
    Diagnostic::environment(format!("cannot run git: {error}"))
        .help("install git, and put it on the PATH")
}

/// What git printed, if it succeeded.
fn answer(command: &mut Command) -> Result<Option<String>> {
    let output = output(command)?;
    Ok(output
        .status
        .success()
        .then(|| encoding::lossy(&output.stdout).trim_end().to_owned()))
}

fn checked(output: &Output, action: &str) -> Result<String> {
    if output.status.success() {
        return Ok(encoding::lossy(&output.stdout).into_owned());
    }
    Err(Diagnostic::environment(format!("git cannot {action}"))
        .note(encoding::lossy(&output.stderr).trim()))
}

impl Git {
    /// The repository at exactly this path, bare or not. One that merely holds the path does not count.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let inner = path.join(".git");
        let folder = if inner.is_file() {
            answer(
                command()
                    .arg("--git-dir")
                    .arg(&inner)
                    .args(["rev-parse", "--absolute-git-dir"]),
            )?
            .map(PathBuf::from)
        } else {
            [inner, path.to_owned()]
                .into_iter()
                .find(|folder| folder.join("objects").is_dir() && folder.join("HEAD").is_file())
        };
        Ok(folder.map(|folder| Self {
            folder: fs::absolute(&folder),
            borrowed: OsString::new(),
        }))
    }

    /// The repository whose work tree holds `path`, and the way from its top to there.
    pub fn around(path: &Path) -> Result<Option<(Self, String)>> {
        let Some(text) = answer(command().arg("-C").arg(path).args([
            "rev-parse",
            "--absolute-git-dir",
            "--show-prefix",
        ]))?
        else {
            return Ok(None);
        };
        let (folder, prefix) = text.split_once('\n').unwrap_or((&text, ""));
        Ok(Some((
            Self {
                folder: folder.into(),
                borrowed: OsString::new(),
            },
            prefix.to_owned(),
        )))
    }

    pub fn create_bare(path: &Path) -> Result<Self> {
        let arguments = [
            "init",
            "--quiet",
            "--bare",
            "--template=",
            "--object-format=sha1",
            "--initial-branch=main",
            "--",
        ];
        checked(
            &output(command().args(arguments).arg(path))?,
            "create a repository",
        )?;
        Ok(Self {
            folder: fs::absolute(path),
            borrowed: OsString::new(),
        })
    }

    /// A linked work tree keeps its objects with the main one.
    pub fn objects(&self) -> PathBuf {
        let common = std::fs::read_to_string(self.folder.join("commondir")).unwrap_or_default();
        self.folder.join(common.trim_end()).join("objects")
    }

    pub fn is_shallow(&self) -> bool {
        self.objects().with_file_name("shallow").exists()
    }

    pub fn borrowing(&self, others: &[Self]) -> Self {
        let folders = others
            .iter()
            .filter(|other| other.folder != self.folder)
            .map(Self::objects);
        Self {
            folder: self.folder.clone(),
            borrowed: std::env::join_paths(folders).unwrap_or_default(),
        }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = command();
        command
            .arg("--git-dir")
            .arg(&self.folder)
            .args(arguments)
            .env("GIT_ALTERNATE_OBJECT_DIRECTORIES", &self.borrowed);
        command
    }

    pub fn resolve(&self, name: &str) -> Result<Option<String>> {
        answer(&mut self.command(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ]))
    }

    pub fn merge_base(&self, a: &str, b: &str) -> Result<Option<String>> {
        answer(&mut self.command(&["merge-base", "--end-of-options", a, b]))
    }

    /// Full hashes. The caller has checked that no revision starts with `-`.
    pub fn list_commits(&self, arguments: &[&str]) -> Result<Vec<String>> {
        let listed = checked(
            &output(
                self.command(&["--literal-pathspecs", "rev-list"])
                    .args(arguments),
            )?,
            "list the commits",
        )?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    /// Keeps what it fetches as one pack, so that an interrupted fetch leaves no half of a commit.
    pub fn fetch(&self, url: &str, refspecs: &[&str]) -> Result<()> {
        let settings = [
            "protocol.ext.allow=never",
            "fetch.unpackLimit=1",
            "gc.auto=0",
            "maintenance.auto=false",
            "core.hooksPath=/dev/null",
        ];
        let mut command = self.command(
            &settings
                .iter()
                .flat_map(|setting| ["-c", setting])
                .collect::<Vec<_>>(),
        );
        command
            .args([
                "fetch",
                "--quiet",
                "--no-tags",
                "--no-write-fetch-head",
                "--no-recurse-submodules",
                "--",
                url,
            ])
            .args(refspecs);
        checked(&output(&mut command)?, &format!("fetch from {url}")).map(drop)
    }

    /// Writes commits from a stream in the format of `git fast-import`.
    pub fn import(&self, stream: &[u8]) -> Result<()> {
        let mut command = self.command(&["fast-import", "--quiet"]);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|error| cannot_run(&error))?;
        // If git has given up, its own message says why.
        _ = child.stdin.take().map(|mut input| input.write_all(stream));
        checked(
            &child
                .wait_with_output()
                .map_err(|error| cannot_run(&error))?,
            "write the commits",
        )
        .map(drop)
    }
}

/// `Name <address>` from git's settings for this folder.
pub fn user(folder: &Path) -> Option<String> {
    let setting = |key: &str| {
        answer(
            command()
                .arg("-C")
                .arg(folder)
                .args(["config", "--get", key]),
        )
        .ok()
        .flatten()
    };
    Some(format!(
        "{} <{}>",
        setting("user.name")?,
        setting("user.email")?
    ))
}
