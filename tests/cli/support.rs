//! A scratch folder with an upstream repository and a project, cut off from the user's settings.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use serde_json::Value;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_fixstack");
pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");
pub const UNTESTED: &str = "untested: x\nupstream: {status: candidate}\n";

/// A folder for the PATH with just the program. Its own folder changes while tests build, which forbids reuse.
static PROGRAMS: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(PROGRAM.replace(['/', ':'], "_"));
    fs::create_dir_all(&folder).unwrap();
    _ = std::os::unix::fs::symlink(PROGRAM, folder.join("fixstack"));
    folder
});

pub struct Sandbox(tempfile::TempDir);

pub struct Run {
    pub code: i32,
    pub json: Value,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(
            self.stderr.contains(text),
            "expected {text:?} in:\n{}",
            self.stderr
        );
        self
    }

    /// One field of every fix, joined by spaces.
    pub fn each(&self, field: &str) -> String {
        words(
            self.json["fixes"]
                .as_array()
                .unwrap()
                .iter()
                .map(|fix| &fix[field]),
        )
    }

    pub fn results(&self) -> String {
        words(
            self.json["fixes"]
                .as_array()
                .unwrap()
                .iter()
                .flat_map(|fix| fix["tests"].as_array().unwrap())
                .map(|test| &test["result"]),
        )
    }

    pub fn list(&self, field: &str) -> String {
        words(self.json[field].as_array().unwrap().iter())
    }
}

fn words<'a>(values: impl Iterator<Item = &'a Value>) -> String {
    values
        .map(|value| value.as_str().map_or(value.to_string(), str::to_owned))
        .collect::<Vec<_>>()
        .join(" ")
}

/// Lines `1` to `30`, with some of them replaced.
pub fn lines(changes: &[(usize, &str)]) -> String {
    (1..=30)
        .map(|number| {
            changes
                .iter()
                .find(|(own, _)| *own == number)
                .map_or(format!("{number}\n"), |(_, text)| format!("{text}\n"))
        })
        .collect()
}

impl Sandbox {
    pub fn empty() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        fs::create_dir(sandbox.path("")).unwrap();
        sandbox
    }

    /// A project pinned to the first commit of `../up`, which has these files.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::empty();
        sandbox.sh("git init -q -b main ../up");
        let pin = sandbox.commit("Start", files);
        sandbox.write(
            "fixstack.yaml",
            format!("format: 1\nname: test\nsource:\n  git: ../up\n  rev: \"{pin}\"  # the pin\n"),
        );
        sandbox
    }

    /// From the project's root.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(
            name.strip_prefix("../")
                .map_or(format!("project/{name}"), str::to_owned),
        )
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn append(&self, name: &str, text: &str) {
        self.write(name, self.read(name) + text);
    }

    #[track_caller]
    pub fn replace(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old), "{name} lacks {old}");
        self.write(name, self.read(name).replace(old, new));
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn tree(&self, name: &str) -> String {
        self.read(&format!(".fixstack/tree/{name}"))
    }

    pub fn edit(&self, name: &str, content: &str) {
        self.write(&format!(".fixstack/tree/{name}"), content);
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let path = format!("{}:{}", PROGRAMS.display(), std::env::var("PATH").unwrap());
        command
            .current_dir(self.path(""))
            .env_remove("FIXSTACK_REFERENCE")
            .env("PATH", path)
            .env("XDG_CACHE_HOME", self.path("../cache"));
        command
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("no_proxy", "127.0.0.1");
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.org")
                .env(format!("GIT_{role}_DATE"), "2026-01-01T00:00:00Z");
        }
        command
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let Output {
            status,
            stdout,
            stderr,
        } = self.command("sh").args(["-ec", script]).output().unwrap();
        assert!(
            status.success(),
            "{script}\n{}{}",
            String::from_utf8_lossy(&stdout),
            String::from_utf8_lossy(&stderr)
        );
        String::from_utf8_lossy(&stdout).trim().to_owned()
    }

    /// Commits upstream, with whatever else has changed in its folder.
    pub fn commit(&self, subject: &str, files: &[(&str, &str)]) -> String {
        files
            .iter()
            .for_each(|(name, text)| self.write(&format!("../up/{name}"), text));
        self.sh(&format!(
            "cd ../up; git add -A; git commit -q --allow-empty -m '{subject}'; git rev-parse HEAD"
        ))
    }

    /// Arguments are split at spaces; `~` stands for a space within one.
    pub fn run(&self, arguments: &str) -> Run {
        let output = self
            .command(PROGRAM)
            .arg("--json")
            .args(arguments.split(' ').map(|word| word.replace('~', " ")))
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        let json: Value = serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("{arguments}: no JSON\n{stderr}"));
        assert_eq!(json["ok"], output.status.success());
        Run {
            code: output.status.code().unwrap(),
            json,
            stderr,
        }
    }

    #[track_caller]
    pub fn exits(&self, code: i32, arguments: &str) -> Run {
        let run = self.run(arguments);
        assert_eq!(run.code, code, "{arguments}\n{}", run.stderr);
        run
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Run {
        self.exits(0, arguments)
    }

    pub fn record(&self, id: u32, body: &str) {
        self.write(
            &format!("fixes/{id:04}-f.yaml"),
            format!("# kept\ntitle: Fix {id}\nrationale: Because.\n{body}"),
        );
    }

    /// A record whose diff, made by git, turns `old` into `new`.
    pub fn diff_fix(&self, id: u32, file: &str, old: &str, new: &str, rest: &str) {
        self.write(&format!("../diff/a/{file}"), old);
        self.write(&format!("../diff/b/{file}"), new);
        let patch = self
            .command("git")
            .current_dir(self.path("../diff"))
            .args([
                "diff",
                "--no-index",
                "--no-prefix",
                &format!("a/{file}"),
                &format!("b/{file}"),
            ])
            .output();
        self.write(
            &format!("patches/{id}.patch"),
            [b"A header.\n\n", &patch.unwrap().stdout[..]].concat(),
        );
        self.record(id, &format!("patch: patches/{id}.patch\n{rest}"));
    }

    /// Every file under a folder, with its kind, but for `.fixstack` and `.git`.
    pub fn snapshot(&self, folder: &str) -> BTreeMap<String, String> {
        snapshot(&self.path(folder))
    }

    /// The sandbox as it is, in another place.
    pub fn copy(&self) -> Self {
        let copy = Self::empty();
        self.sh(&format!("cp -Rp ../. '{}'", copy.path("../").display()));
        copy
    }
}

pub fn snapshot(folder: &Path) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for item in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (name, metadata) = (
            item.file_name().into_string().unwrap(),
            item.metadata().unwrap(),
        );
        if metadata.is_symlink() {
            files.insert(
                name,
                format!("link {:?}", fs::read_link(item.path()).unwrap()),
            );
        } else if metadata.is_file() {
            files.insert(
                name,
                format!(
                    "{:o} {}",
                    metadata.permissions().mode() & 0o100,
                    fs::read(item.path()).unwrap().escape_ascii()
                ),
            );
        } else if name != ".fixstack" && name != ".git" {
            files.extend(
                snapshot(&item.path())
                    .into_iter()
                    .map(|(inner, content)| (format!("{name}/{inner}"), content)),
            );
        }
    }
    files
}
