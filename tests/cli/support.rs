//! A scratch folder with an upstream repository and a project, cut off from the user's settings.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock, Once};
use std::time::{Duration, Instant};

use itertools::Itertools;
use serde_json::Value;
use signal_hook::consts::SIGINT;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_fixstack");
pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// The end of a record for an upstreaming candidate without tests.
pub const UNTESTED: &str = "untested: x\nupstream: {status: candidate}\n";

/// The end of a record for an upstreaming candidate with these tests, separated by commas.
pub fn tested(tests: &str) -> String {
    format!("tests: [{tests}]\nupstream: {{status: candidate}}\n")
}

/// The end of a record for a backport of this commit, without tests.
pub fn backport_of(commit: &str) -> String {
    format!("untested: x\nupstream: {{status: backport, commit: '{commit}'}}\n")
}

/// A folder for the PATH that holds just the program.
static PROGRAMS: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(PROGRAM.replace(['/', ':'], "_"));
    fs::create_dir_all(&folder).unwrap();
    // An earlier run may have made the link.
    _ = symlink(PROGRAM, folder.join("fixstack"));
    folder
});

/// A shell ignores SIGINT for a background job, and the job's children inherit that. They do not
/// inherit a handler, so with one here they start as they would in a terminal.
fn let_children_be_interrupted() {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| {
        let always = Arc::new(AtomicBool::new(true));
        signal_hook::flag::register_conditional_default(SIGINT, always).unwrap();
    });
}

/// A temporary folder. Commands run in its `project`, and paths are relative to that.
pub struct Sandbox(tempfile::TempDir);

/// The files that a user sees.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub committed: BTreeMap<String, String>,
    pub tree: BTreeMap<String, String>,
}

/// What a command did when run with `--json`.
pub struct Run {
    pub code: i32,
    pub json: Value,
    pub stderr: String,
}

impl Run {
    /// Asserts that an error or a warning holds this text.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert_contains(&self.stderr, text);
        self
    }

    /// One field of every fix, joined by spaces.
    pub fn each(&self, field: &str) -> String {
        words(items(&self.json["fixes"]).iter().map(|fix| &fix[field]))
    }

    /// The result of every test of every fix, joined by spaces.
    pub fn results(&self) -> String {
        let fixes = items(&self.json["fixes"]);
        let tests = fixes.iter().flat_map(|fix| items(&fix["tests"]));
        words(tests.map(|test| &test["result"]))
    }

    /// The items of a top-level array, joined by spaces.
    pub fn list(&self, field: &str) -> String {
        words(items(&self.json[field]).iter())
    }
}

/// The items of a value that must be an array.
#[track_caller]
pub fn items(value: &Value) -> &[Value] {
    value.as_array().expect("the value is an array")
}

fn words<'a>(values: impl Iterator<Item = &'a Value>) -> String {
    values
        .map(|value| match value {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        })
        .join(" ")
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "expected no {part:?} in:\n{text}");
}

/// Waits for another process to bring something about, and fails if that takes a minute.
#[track_caller]
pub fn wait_until(what: &str, has_happened: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !has_happened() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Lines `1` to `30`, with some of them replaced.
pub fn lines(changes: &[(usize, &str)]) -> String {
    let line = |number| match changes.iter().find(|(at, _)| *at == number) {
        Some((_, text)) => format!("{text}\n"),
        None => format!("{number}\n"),
    };
    (1..=30).map(line).collect()
}

/// Making sandboxes, and reading and writing their files.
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

    /// The sandbox as it is, in another place.
    pub fn copy(&self) -> Self {
        let copy = Self::empty();
        self.sh(&format!("cp -Rp ../. '{}'", copy.path("../").display()));
        copy
    }

    /// The absolute path of a file that is named from the project's root.
    pub fn path(&self, name: &str) -> PathBuf {
        match name.strip_prefix("../") {
            Some(outside) => self.0.path().join(outside),
            None => self.0.path().join("project").join(name),
        }
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn append(&self, name: &str, text: &str) {
        self.write(name, self.read(name) + text);
    }

    /// Replaces every occurrence of `old`, of which there must be one.
    #[track_caller]
    pub fn replace(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old), "{name} lacks {old}");
        self.write(name, self.read(name).replace(old, new));
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Reads a file of the applied tree.
    #[track_caller]
    pub fn tree(&self, name: &str) -> String {
        self.read(&format!(".fixstack/tree/{name}"))
    }

    /// Writes a file of the applied tree, as a hand edit does.
    pub fn edit(&self, name: &str, content: &str) {
        self.write(&format!(".fixstack/tree/{name}"), content);
    }

    /// Every file under a folder, with its kind, but for `.fixstack` and `.git`.
    pub fn snapshot(&self, folder: &str) -> BTreeMap<String, String> {
        snapshot(&self.path(folder))
    }

    pub fn state(&self) -> State {
        State {
            committed: self.snapshot(""),
            tree: self.snapshot(".fixstack/tree"),
        }
    }

    /// The sorted paths of the files in a folder's `snapshot`.
    pub fn files(&self, folder: &str) -> Vec<String> {
        self.snapshot(folder).into_keys().collect()
    }
}

/// Running commands.
impl Sandbox {
    /// A command that runs in the project, with git's identity and dates fixed.
    pub fn command(&self, program: &str) -> Command {
        let_children_be_interrupted();
        let path = format!("{}:{}", PROGRAMS.display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(program);
        command
            .current_dir(self.path(""))
            .env_remove("FIXSTACK_REFERENCE")
            .env_remove("CLICOLOR_FORCE")
            .env_remove("COLUMNS")
            .env_remove("GITHUB_ACTIONS")
            .env("PATH", path)
            .env("XDG_CACHE_HOME", self.path("../cache"))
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

    /// The program, as a user whom permissions bind. They do not bind root.
    pub fn program_without_privileges(&self) -> Command {
        const NOBODY: u32 = 65534;
        self.sh(&format!("cp '{PROGRAM}' ../program; chmod a+rx ../program"));

        let mut command = self.command("../program");
        if self.sh("id -u") == "0" {
            command.uid(NOBODY).gid(NOBODY).env("HOME", self.path(".."));
        }
        command
    }

    /// Runs a script in which every command must succeed, and returns its trimmed output.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let output = self.command("sh").args(["-ec", script]).output().unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout);
        let stderr = String::from_utf8_lossy(&output.stderr);

        assert!(output.status.success(), "{script}\n{stdout}{stderr}");
        stdout.trim().to_owned()
    }

    /// Whether the process whose id is in this file is alive, and not a zombie.
    #[track_caller]
    pub fn is_running(&self, pid_file: &str) -> bool {
        let pid = self.read(pid_file);
        let mut ps = self.command("ps");
        let output = ps.args(["-o", "stat=", "-p", pid.trim()]).output().unwrap();
        output.status.success() && !output.stdout.contains(&b'Z')
    }

    #[track_caller]
    fn output(&self, arguments: &str) -> Output {
        let words = shlex::split(arguments).expect("the arguments' quotes are balanced");
        self.command(PROGRAM).args(words).output().unwrap()
    }

    /// Runs the program with `--json`. The arguments are split and quoted as in a shell.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Run {
        let output = self.output(&format!("--json {arguments}"));
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        let Ok(json) = serde_json::from_slice::<Value>(&output.stdout) else {
            panic!("{arguments}: no JSON\n{stderr}");
        };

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

    /// Runs the program as a person does, and returns the command line, standard output, standard
    /// error under `[stderr]`, and `[exit N]`. The sandbox's folder reads `[sandbox]`.
    #[track_caller]
    pub fn transcript(&self, arguments: &str) -> String {
        let output = self.output(arguments);

        let mut text = format!("$ fixstack {arguments}\n");
        text += &String::from_utf8_lossy(&output.stdout);
        if !output.stderr.is_empty() {
            text += "[stderr]\n";
            text += &String::from_utf8_lossy(&output.stderr);
        }
        text += &format!("[exit {}]\n", output.status.code().unwrap());

        // The temporary folder may lie behind a link, and the program may print either path.
        let folder = self.0.path();
        let resolved = folder.canonicalize().unwrap();
        text.replace(resolved.to_str().unwrap(), "[sandbox]")
            .replace(folder.to_str().unwrap(), "[sandbox]")
    }
}

/// Writing upstream's history and the project's records.
impl Sandbox {
    /// Commits these files upstream, with whatever else has changed there, and returns the hash.
    pub fn commit(&self, subject: &str, files: &[(&str, &str)]) -> String {
        for (name, text) in files {
            self.write(&format!("../up/{name}"), text);
        }
        self.sh(&format!(
            "cd ../up
            git add -A
            git commit -q --allow-empty -m '{subject}'
            git rev-parse HEAD"
        ))
    }

    /// Writes `fixes/NNNN-f.yaml`: a comment, a title and a rationale, and then the body.
    pub fn record(&self, id: u32, body: &str) {
        self.write(
            &format!("fixes/{id:04}-f.yaml"),
            format!("# kept\ntitle: Fix {id}\nrationale: Because.\n{body}"),
        );
    }

    /// Writes a record whose diff, made by git, turns `old` into `new`.
    pub fn diff_fix(&self, id: u32, file: &str, old: &str, new: &str, rest: &str) {
        let old_path = format!("a/{file}");
        let new_path = format!("b/{file}");
        self.write(&format!("../diff/{old_path}"), old);
        self.write(&format!("../diff/{new_path}"), new);
        let diff = self
            .command("git")
            .current_dir(self.path("../diff"))
            .args(["diff", "--no-index", "--no-prefix", &old_path, &new_path])
            .output()
            .unwrap();

        let patch = format!("patches/{id}.patch");
        self.write(&patch, [b"A header.\n\n", &diff.stdout[..]].concat());
        self.record(id, &format!("patch: {patch}\n{rest}"));
    }

    /// Writes a record whose diff replaces one of a file's numbered `lines`.
    pub fn line_fix(&self, id: u32, file: &str, number: usize, text: &str, rest: &str) {
        self.diff_fix(id, file, &lines(&[]), &lines(&[(number, text)]), rest);
    }

    /// Writes a record whose diff, made by git, gives these files on top of the fixes so far.
    pub fn files_fix(&self, id: u32, files: &[(&str, &str)], rest: &str) {
        self.sh(
            "rm -rf ../diff; fixstack apply --force --out ../diff/a; cp -R ../diff/a ../diff/b",
        );
        for (name, text) in files {
            self.write(&format!("../diff/b/{name}"), text);
        }
        let diff = self.sh("cd ../diff; git diff --no-index --no-prefix a b || true");

        let patch = format!("patches/{id}.patch");
        // For a new file, git names the new side twice.
        let diff = diff.replace("diff --git b/", "diff --git a/");
        self.write(&patch, diff + "\n");
        self.record(id, &format!("patch: {patch}\n{rest}"));
    }

    /// Writes a record that copies the project's file `source` to `file` in the tree.
    pub fn copy_fix(&self, id: u32, file: &str, source: &str, rest: &str) {
        self.record(
            id,
            &format!("patch: [{{file: {file}, copy: {source}}}]\n{rest}"),
        );
    }
}

/// Every file under a folder, but for `.fixstack` and `.git`: a link's target, or a file's
/// executable bit (`100` or `0`) and content.
pub fn snapshot(folder: &Path) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        let metadata = entry.metadata().unwrap();
        if metadata.is_symlink() {
            let target = fs::read_link(entry.path()).unwrap();
            files.insert(name, format!("link {target:?}"));
        } else if metadata.is_file() {
            let executable = metadata.permissions().mode() & 0o100;
            let content = fs::read(entry.path()).unwrap();
            files.insert(name, format!("{executable:o} {}", content.escape_ascii()));
        } else if name != ".fixstack" && name != ".git" {
            for (inner, content) in snapshot(&entry.path()) {
                files.insert(format!("{name}/{inner}"), content);
            }
        }
    }
    files
}
