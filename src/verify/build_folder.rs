//! The folder in which a tree is built and tested, and the environment of commands that run there.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::Command;

use bstr::ByteSlice;
use itertools::Itertools;

use super::host_workspace;
use super::log::Log;
use super::setup::{Setup, Trust};
use super::test_job::TestJob;
use crate::diagnostic::Result;
use crate::git::program;
use crate::project::WORK;
use crate::sys::fs;

/// The variables that are set to the machine file's `launcher`.
const LAUNCHER_VARIABLES: [&str; 5] = [
    "FIXSTACK_LAUNCHER",
    "CMAKE_C_COMPILER_LAUNCHER",
    "CMAKE_CXX_COMPILER_LAUNCHER",
    "CMAKE_CUDA_COMPILER_LAUNCHER",
    "CMAKE_HIP_COMPILER_LAUNCHER",
];

/// A folder with the sources in `tree/`, what is built from them in `build/`, and `logs/`.
pub struct BuildFolder<'a> {
    pub(super) setup: &'a Setup<'a>,
    path: PathBuf,
    /// The start of each log's name, which keeps several runs in one folder apart.
    log_prefix: String,
}

impl<'a> BuildFolder<'a> {
    pub fn new(setup: &'a Setup<'a>, path: PathBuf) -> Self {
        Self {
            setup,
            path,
            log_prefix: String::new(),
        }
    }

    /// The same folder, with `label` at the start of each log's name.
    pub(super) fn labelled(&self, label: &str) -> Self {
        Self {
            setup: self.setup,
            path: self.path.clone(),
            log_prefix: format!("{label}-"),
        }
    }

    /// The folder of the sources, which commands know as `$FIXSTACK_TREE`.
    pub(super) fn tree(&self) -> PathBuf {
        self.path.join("tree")
    }

    /// The folder of the build's products, which commands know as `$FIXSTACK_BUILD`.
    pub(super) fn products(&self) -> PathBuf {
        self.path.join("build")
    }

    /// The folder of a `cc` test's objects and program.
    pub(super) fn test_products(&self, job: &TestJob<'_>) -> PathBuf {
        self.path.join("tests").join(job.file_stem())
    }

    /// Removes all that was built outside the tree.
    pub(super) fn remove_products(&self) -> Result<()> {
        fs::remove(&self.path.join("tests"))?;
        fs::remove(&self.products())
    }

    pub(super) fn create_log(&self, name: &str) -> Result<Log<'a>> {
        let logs = self.path.join("logs");
        fs::create_folder(&logs)?;
        let path = logs.join(format!("{}{name}.log", self.log_prefix));
        Log::create(path, self.setup.root, self.setup.progress)
    }

    /// A command that runs in the tree, with the `FIXSTACK_*` variables set.
    pub(super) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let setup = self.setup;
        let mut command = Command::new(program);
        self.redirect_variables(&mut command);
        command
            .current_dir(self.tree())
            .env("PWD", self.tree())
            .env("FIXSTACK_TREE", self.tree())
            .env("FIXSTACK_BUILD", self.products())
            .env("FIXSTACK_ROOT", setup.root)
            .env("FIXSTACK_JOBS", setup.jobs.to_string())
            .env("FIXSTACK_FEATURES", setup.features.iter().join(","));
        program::confine(&mut command, &self.path);
        host_workspace::hide(&mut command, &self.tree());
        host_workspace::keep_cargo_apart(&mut command, &self.tree(), &self.products());

        if setup.trust == Trust::Nothing {
            command.envs([("CCACHE_RECACHE", "1"), ("SCCACHE_RECACHE", "1")]);
        }
        if let Some(launcher) = &setup.host.launcher {
            for name in LAUNCHER_VARIABLES {
                command.env(name, launcher);
            }
            command.env("CCACHE_BASEDIR", &self.path);
        }
        command
    }

    /// Has a variable that names the user's tree or build, as `PYTHONPATH` may, name this folder's.
    fn redirect_variables(&self, command: &mut Command) {
        let work = self.setup.root.join(WORK);
        for (name, value) in std::env::vars_os() {
            let mut redirected = value.as_bytes().to_vec();
            for inner in ["tree", "build"] {
                let ours = self.path.join(inner);
                redirected = redirected.replace(
                    work.join(inner).as_os_str().as_bytes(),
                    ours.as_os_str().as_bytes(),
                );
            }
            if redirected != value.as_bytes() {
                command.env(name, OsStr::from_bytes(&redirected));
            }
        }
    }

    /// Fills in the variables that name folders. No shell reads a step's flags to do so.
    pub(super) fn expand(&self, text: &str) -> String {
        let variables = [
            ("FIXSTACK_TREE", self.tree()),
            ("FIXSTACK_BUILD", self.products()),
            ("FIXSTACK_ROOT", self.setup.root.to_owned()),
        ];

        let mut text = text.to_owned();
        for (name, folder) in variables {
            let folder = folder.to_string_lossy();
            text = text
                .replace(&format!("${{{name}}}"), &folder)
                .replace(&format!("${name}"), &folder);
        }
        text
    }
}
