//! The submodules of the host's own repository.

use std::path::{Path, PathBuf};

use super::ignore;
use super::program::{ask, git, run};
use crate::diagnostic::Result;
use crate::model::{CommitId, Location};
use crate::sys::fs;

const DECLARATIONS: &str = ".gitmodules";

pub struct HostSubmodule {
    top: PathBuf,
    /// The way to it from the host's top.
    pub path: String,
    /// The commit that the host's index has, and so its next commit.
    pub staged: CommitId,
}

impl HostSubmodule {
    /// The submodule at this folder, of the repository around `root`.
    pub fn at(root: &Path, folder: &Path) -> Option<Self> {
        let top = ignore::host_top(root).filter(|top| top.join(DECLARATIONS).is_file())?;
        let folder = fs::absolute(folder);
        let path = folder.strip_prefix(top).ok()?.to_str()?;

        let mut command = git();
        command.arg("-C").arg(top).arg("--literal-pathspecs");
        command.args(["ls-files", "-z", "--stage", "--", path]);
        let listed = ask(command).ok()??;
        let row = listed.strip_prefix("160000 ")?;
        let staged = row.strip_suffix(&format!(" 0\t{path}\0"))?;
        Some(Self {
            top: top.to_owned(),
            path: path.to_owned(),
            staged: CommitId::from_hex(staged),
        })
    }

    /// The folder and the URL of each submodule of the repository around `root`.
    pub fn declared(root: &Path) -> Vec<(PathBuf, Location)> {
        let Some(top) = ignore::host_top(root) else {
            return Vec::new();
        };
        let mut command = git();
        command.args(["config", "--null", "--list", "--file"]);
        command.arg(top.join(DECLARATIONS));
        let listed = ask(command).ok().flatten().unwrap_or_default();

        let settings = || listed.split('\0').filter_map(|it| it.split_once('\n'));
        let with_url = |(key, path): (&str, &str)| {
            let wanted = format!("{}.url", key.strip_suffix(".path")?);
            let (_, url) = settings().find(|(key, _)| *key == wanted)?;
            Some((top.join(path), Location::new(url)))
        };
        settings().filter_map(with_url).collect()
    }

    /// The repository that its folder was cloned from. Git has resolved a relative URL there.
    pub fn url(&self) -> Option<Location> {
        self.checked_out()?;
        let mut command = git();
        command.arg("-C").arg(self.folder());
        command.args(["config", "remote.origin.url"]);
        Some(Location::new(ask(command).ok()??))
    }

    pub fn folder(&self) -> PathBuf {
        self.top.join(&self.path)
    }

    /// The commit that its folder has, if it is checked out.
    pub fn checked_out(&self) -> Option<CommitId> {
        let repository = super::commands::Git::open(&self.folder()).ok()??;
        repository.resolve("HEAD").ok()?
    }

    /// The tracked files that differ from its commit, if it is checked out.
    pub fn edited_files(&self) -> Vec<String> {
        if self.checked_out().is_none() {
            return Vec::new();
        }
        let mut command = git();
        command.arg("-C").arg(self.folder());
        command.args(["--no-optional-locks", "diff", "-z", "--name-only", "HEAD"]);
        let listed = ask(command).ok().flatten().unwrap_or_default();
        listed.split_terminator('\0').map(str::to_owned).collect()
    }

    /// Stages the commit, and checks it out if the submodule is.
    pub fn move_to(&self, commit: &CommitId) -> Result<()> {
        let mut stage = git();
        stage.arg("-C").arg(&self.top);
        stage.args([
            "update-index",
            "--cacheinfo",
            "160000",
            commit.as_str(),
            &self.path,
        ]);
        run(stage, "stage the submodule")?;

        if self.checked_out().is_some_and(|head| head != *commit) {
            let mut checkout = git();
            checkout.arg("-C").arg(self.folder());
            checkout.args(["checkout", "--quiet", "--detach", commit.as_str()]);
            run(checkout, "check out the submodule")?;
        }
        Ok(())
    }
}
