//! What is asked of git repositories. Only plumbing is used, so no user setting changes a result.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::program::{
    ALLOWED_PROTOCOLS, ask, cannot_run, git, require_version, run, run_with_input,
};
use crate::diagnostic::Result;
use crate::model::CommitId;
use crate::sys::fs;

const FETCH_SETTINGS: &[&str] = &[
    "protocol.ext.allow=never",
    // What is fetched stays one pack, so that an interrupted fetch leaves no half of a commit.
    "fetch.unpackLimit=1",
    "gc.auto=0",
    "maintenance.auto=false",
    "core.hooksPath=/dev/null",
];

/// A repository, by its git directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Git {
    pub folder: PathBuf,
    /// The object folders of other repositories, which are read as if they were its own.
    alternates: OsString,
}

/// Where a folder lies in a repository's work tree.
pub struct PathInRepository {
    pub git: Git,
    /// The way from the top to the folder, with a final slash. It is empty for the top itself.
    pub prefix: String,
}

/// A commit in a history from which others are left out.
pub struct GraphNode {
    pub commit: CommitId,
    /// Its nearest ancestors that are not left out.
    pub parents: Vec<CommitId>,
}

/// The hash that each ref holds, by the ref's full name.
pub type Refs = BTreeMap<String, String>;

/// What a remote says of its refs.
#[derive(Default)]
pub struct RemoteRefs {
    pub refs: Refs,
    /// What each annotated tag points at.
    peeled: Refs,
}

impl RemoteRefs {
    fn parse(listing: &str) -> Self {
        let mut listed = Self::default();
        for (name, hash) in parse_refs(listing) {
            match name.strip_suffix("^{}") {
                Some(tag) => listed.peeled.insert(tag.to_owned(), hash),
                None => listed.refs.insert(name, hash),
            };
        }
        listed
    }

    /// The commit of each tag, by the tag's short name.
    pub fn tags(&self) -> BTreeMap<String, CommitId> {
        let tag = |name: &String| {
            let short_name = name.strip_prefix("refs/tags/")?;
            Some((short_name.to_owned(), self.commit(name)?))
        };
        self.refs.keys().filter_map(tag).collect()
    }

    /// The commit that a ref stands for.
    pub fn commit(&self, name: &str) -> Option<CommitId> {
        let hash = self.peeled.get(name).or(self.refs.get(name))?;
        Some(CommitId::from_hex(hash))
    }
}

/// One line of git's configuration.
pub struct Setting {
    /// The key, with its first and last part in lower case.
    key: String,
    pub value: String,
}

impl Setting {
    /// The middle of the key, if that is `<section>.<middle>.<variable>`.
    pub fn subsection(&self, section: &str, variable: &str) -> Option<&str> {
        let rest = self.key.strip_prefix(section)?.strip_prefix('.')?;
        rest.strip_suffix(variable)?.strip_suffix('.')
    }
}

impl Git {
    fn at(folder: PathBuf) -> Self {
        Self {
            folder,
            alternates: OsString::new(),
        }
    }

    /// Opens the repository at exactly this path, bare or not. One further up does not count.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let dot_git = path.join(".git");

        // In a linked work tree or a submodule, `.git` is a file that names the git directory.
        if dot_git.is_file() {
            let mut command = git();
            command.arg("--git-dir").arg(&dot_git);
            command.args(["rev-parse", "--absolute-git-dir"]);
            let folder = ask(command)?;
            return Ok(folder.map(|folder| Self::at(fs::absolute(Path::new(&folder)))));
        }

        for folder in [&dot_git, path] {
            if folder.join("objects").is_dir() && folder.join("HEAD").is_file() {
                return Ok(Some(Self::at(fs::absolute(folder))));
            }
        }
        Ok(None)
    }

    /// Finds the repository whose work tree holds `path`, and the way from its top to there.
    pub fn around(path: &Path) -> Result<Option<PathInRepository>> {
        let mut command = git();
        command.arg("-C").arg(path);
        command.args(["rev-parse", "--absolute-git-dir", "--show-prefix"]);
        let Some(answer) = ask(command)? else {
            return Ok(None);
        };

        let (folder, prefix) = answer.split_once('\n').unwrap_or((&answer, ""));
        Ok(Some(PathInRepository {
            git: Self::at(folder.into()),
            prefix: prefix.to_owned(),
        }))
    }

    pub fn create_bare(path: &Path) -> Result<Self> {
        require_version()?;
        let mut command = git();
        command.args(["init", "--quiet", "--bare", "--template="]);
        command.args(["--object-format=sha1", "--initial-branch=main"]);
        command.arg("--").arg(path);
        run(command, "create a repository")?;
        Ok(Self::at(fs::absolute(path)))
    }

    /// The folder of objects. A linked work tree shares that of the main one.
    pub fn objects(&self) -> PathBuf {
        let common = std::fs::read_to_string(self.folder.join("commondir")).unwrap_or_default();
        self.folder.join(common.trim_end()).join("objects")
    }

    pub fn is_shallow(&self) -> bool {
        self.objects().with_file_name("shallow").exists()
    }

    /// This repository, with the objects of the others added to its own.
    pub fn borrowing(&self, others: &[Self]) -> Self {
        let folders = others
            .iter()
            .filter(|other| other.folder != self.folder)
            .map(Self::objects);
        Self {
            folder: self.folder.clone(),
            alternates: std::env::join_paths(folders).unwrap_or_default(),
        }
    }

    /// The full hash of the commit that a name stands for.
    pub fn resolve(&self, name: &str) -> Result<Option<CommitId>> {
        let mut command = self.command()?;
        command.args(["rev-parse", "--verify", "--quiet", "--end-of-options"]);
        command.arg(format!("{name}^{{commit}}"));
        Ok(ask(command)?.map(CommitId::from_hex))
    }

    /// The id of a file in the index, unless it is missing there or unmerged.
    pub fn staged(&self, path: &str) -> Result<Option<String>> {
        let mut command = self.command()?;
        command.args(["rev-parse", "--verify", "--quiet", &format!(":0:{path}")]);
        ask(command)
    }

    /// Whether the index has a file as unmerged, or remembers that it was.
    pub fn knows_conflict(&self, path: &str) -> Result<bool> {
        for which in ["--unmerged", "--resolve-undo"] {
            let mut command = self.command()?;
            command.args(["ls-files", which, "--", &format!(":(top,literal){path}")]);
            if !run(command, "read the index")?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The content of a file of a commit, by its path from the top.
    pub fn read_file(&self, commit: &CommitId, path: &str) -> Result<Option<Vec<u8>>> {
        let mut command = self.command()?;
        command.args(["cat-file", "blob", &format!("{commit}:{path}")]);
        let output = command.output().map_err(cannot_run)?;
        Ok(output.status.success().then_some(output.stdout))
    }

    /// Those of the commits that have a file, each with the id of its version.
    pub fn ids_of_file(&self, commits: &[CommitId], path: &str) -> Result<Vec<(CommitId, String)>> {
        let mut command = self.command()?;
        command.args(["cat-file", "--batch-check=%(objectname)"]);
        let names: String = commits.iter().map(|it| format!("{it}:{path}\n")).collect();
        let ids = run_with_input(command, names.as_bytes(), "look up the files")?;

        let found = commits.iter().zip(ids.lines());
        let found = found.filter(|(_, id)| !id.ends_with(" missing"));
        Ok(found.map(|(it, id)| (it.clone(), id.to_owned())).collect())
    }

    /// The settings in force in this repository whose keys match a regular expression.
    pub fn settings(&self, keys: &str) -> Result<Vec<Setting>> {
        let mut command = self.command()?;
        command.args(["config", "--null", "--get-regexp", keys]);
        Ok(parse_settings(&ask(command)?.unwrap_or_default()))
    }

    /// The settings in a stored file, such as a commit's `.gitmodules`.
    pub fn settings_in(&self, blob: &str) -> Result<Vec<Setting>> {
        let mut command = self.command()?;
        command.args([
            "config",
            "--no-includes",
            "--null",
            "--list",
            "--blob",
            blob,
        ]);
        Ok(parse_settings(&run(command, "read the file")?))
    }

    pub fn merge_base(&self, a: &CommitId, b: &CommitId) -> Result<Option<CommitId>> {
        let mut command = self.command()?;
        command.args(["merge-base", "--end-of-options", a.as_str(), b.as_str()]);
        Ok(ask(command)?.map(CommitId::from_hex))
    }

    /// The full hashes that `rev-list` prints. The caller ensures that no revision starts with `-`.
    pub fn list_commits(&self, arguments: &[&str]) -> Result<Vec<CommitId>> {
        self.rev_list("--literal-pathspecs", arguments)
    }

    /// The same, but the paths are globs.
    pub fn list_commits_by_globs(&self, arguments: &[&str]) -> Result<Vec<CommitId>> {
        self.rev_list("--glob-pathspecs", arguments)
    }

    fn rev_list(&self, pathspecs: &str, arguments: &[&str]) -> Result<Vec<CommitId>> {
        let mut command = self.command()?;
        command.args([pathspecs, "rev-list"]);
        command.args(arguments);
        let listed = run(command, "list the commits")?;
        Ok(listed.lines().map(CommitId::from_hex).collect())
    }

    /// The commits up to `tip` that change one of the paths, parents first. An empty path is the
    /// top.
    pub fn commit_graph(&self, tip: &CommitId, paths: &BTreeSet<String>) -> Result<Vec<GraphNode>> {
        let mut command = self.command()?;
        command.args(["--literal-pathspecs", "rev-list", "--parents"]);
        command.args(["--date-order", "--reverse", tip.as_str(), "--"]);
        if !paths.contains("") {
            command.args(paths);
        }

        let mut nodes = Vec::new();
        for line in run(command, "list the commits")?.lines() {
            let mut hashes = line.split(' ').map(CommitId::from_hex);
            nodes.push(GraphNode {
                commit: hashes.next().unwrap_or_default(),
                parents: hashes.collect(),
            });
        }
        Ok(nodes)
    }

    /// Whether a name is that of a ref, and not a hash.
    pub fn is_ref(&self, name: &str) -> Result<bool> {
        let mut command = self.command()?;
        command.args(["rev-parse", "--verify", "--quiet", "--symbolic-full-name"]);
        command.args(["--end-of-options", name]);
        Ok(ask(command)?.is_some_and(|full_name| !full_name.is_empty()))
    }

    pub fn refs(&self) -> Result<Refs> {
        let mut command = self.command()?;
        command.args(["for-each-ref", "--format=%(objectname)%09%(refname)"]);
        Ok(parse_refs(&run(command, "list the refs")?))
    }

    /// The commit of each tag, by the tag's short name.
    pub fn tags(&self) -> Result<BTreeMap<String, CommitId>> {
        let mut command = self.command()?;
        command.args(["show-ref", "--tags", "--dereference"]);
        let listed = ask(command)?.unwrap_or_default();
        Ok(RemoteRefs::parse(&listed.replace(' ', "\t")).tags())
    }

    /// Sets some refs and deletes others, all at once.
    pub fn update_refs(&self, set: &Refs, deleted: &[&str]) -> Result<()> {
        let mut input = String::new();
        for (name, hash) in set {
            input += &format!("update {name} {hash}\n");
        }
        for name in deleted {
            input += &format!("delete {name}\n");
        }

        let mut command = self.fetch_command()?;
        command.args(["update-ref", "--no-deref", "--stdin"]);
        run_with_input(command, input.as_bytes(), "update the refs")?;
        Ok(())
    }

    /// Asks a remote for its refs, with the settings of the repository at `folder`. That need not
    /// exist: naming it keeps out the settings of any repository around the current folder.
    pub fn list_remote(folder: &Path, url: &str) -> Result<RemoteRefs> {
        let mut command = Self::at(folder.to_owned()).fetch_command()?;
        command.args(["ls-remote", "--", url]);
        let listing = run(command, &format!("fetch from {url}"))?;
        Ok(RemoteRefs::parse(&listing))
    }

    pub fn fetch(&self, url: &str, refspecs: &[&str]) -> Result<()> {
        // A shallow copy takes whatever history the server has gained.
        let depth = if self.is_shallow() {
            "--unshallow"
        } else {
            "--update-shallow"
        };
        Self::run_fetch(self.fetch_command()?, depth, url, refspecs)
    }

    /// Fetches from a repository on this machine. If that is a partial clone, it may not download.
    pub fn copy_from(&self, other: &Self, refspecs: &[&str]) -> Result<()> {
        let mut command = self.fetch_command()?;
        command.env(ALLOWED_PROTOCOLS, "file");
        let folder = other.folder.display().to_string();
        Self::run_fetch(command, "--update-shallow", &folder, refspecs)
    }

    /// Unless `depth` lets it, git refuses the refs of a shallow server, and yet succeeds.
    fn run_fetch(mut command: Command, depth: &str, url: &str, refspecs: &[&str]) -> Result<()> {
        // The user's `fetch.prune` would have git delete refs by its own rules.
        command.args(["fetch", "--quiet", "--no-tags", "--no-prune"]);
        command.args(["--no-write-fetch-head", "--no-recurse-submodules"]);
        command.args([depth, "--", url]).args(refspecs);
        run(command, &format!("fetch from {url}"))?;
        Ok(())
    }

    /// Writes commits from a stream in the format of `git fast-import`.
    pub fn import(&self, stream: &[u8]) -> Result<()> {
        let mut command = self.command()?;
        command.args(["fast-import", "--quiet"]);
        run_with_input(command, stream, "write the commits")?;
        Ok(())
    }

    fn fetch_command(&self) -> Result<Command> {
        let mut command = self.command()?;
        for setting in FETCH_SETTINGS {
            command.args(["-c", setting]);
        }
        match std::env::var_os(ALLOWED_PROTOCOLS) {
            Some(users_own) => command.env(ALLOWED_PROTOCOLS, users_own),
            None => command.env_remove(ALLOWED_PROTOCOLS),
        };
        Ok(command)
    }

    fn command(&self) -> Result<Command> {
        require_version()?;
        let mut command = git();
        command.arg("--git-dir").arg(&self.folder);
        command.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", &self.alternates);
        Ok(command)
    }
}

/// The files in the index of the repository whose work tree starts at `top`.
pub fn tracked_files(top: &Path) -> Result<Vec<String>> {
    let mut command = git();
    command.arg("-C").arg(top);
    command.args(["ls-files", "-z"]);
    let listed = run(command, "list the tracked files")?;
    Ok(listed.split_terminator('\0').map(str::to_owned).collect())
}

/// The user as `Name <address>`, from git's variables or its settings for this folder.
pub fn user(folder: &Path) -> Option<String> {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let name = variable("GIT_AUTHOR_NAME").or_else(|| setting(folder, "user.name"))?;
    let address = variable("GIT_AUTHOR_EMAIL").or_else(|| setting(folder, "user.email"))?;
    Some(format!("{name} <{address}>"))
}

/// The user's `merge.conflictStyle` for this folder. One in the file `nearer` takes precedence.
pub fn conflict_style(folder: &Path, nearer: &Path) -> Option<String> {
    let mut include = OsString::from("include.path=");
    include.push(nearer);

    let mut command = git();
    command.arg("-C").arg(folder).arg("-c").arg(include);
    command.args(["config", "--get", "merge.conflictStyle"]);
    ask(command).ok().flatten()
}

fn setting(folder: &Path, key: &str) -> Option<String> {
    let mut command = git();
    command.arg("-C").arg(folder).args(["config", "--get", key]);
    ask(command).ok().flatten()
}

fn parse_settings(listing: &str) -> Vec<Setting> {
    let mut settings = Vec::new();
    for entry in listing.split_terminator('\0') {
        let (key, value) = entry.split_once('\n').unwrap_or((entry, ""));
        settings.push(Setting {
            key: key.to_owned(),
            value: value.to_owned(),
        });
    }
    settings
}

/// Reads lines that each hold a hash, a tab and a ref's name.
fn parse_refs(listing: &str) -> Refs {
    let pairs = listing.lines().filter_map(|line| line.split_once('\t'));
    pairs
        .map(|(hash, name)| (name.to_owned(), hash.to_owned()))
        .collect()
}
