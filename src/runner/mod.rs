//! Builds a tree, runs tests on it, and proves that fixes are needed. The only code that runs a project's commands.

pub mod build;
mod cc_test;
pub mod compile;
pub mod errors;
pub mod proof;
mod reuse;
mod source_test;
mod symbols;
pub mod test;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use self::compile::Compilers;
use crate::diagnostic::Result;
use crate::model::build::BuildStep;
use crate::model::features::Features;
use crate::model::host::Host;
use crate::sys::fs;
use crate::sys::process::{self, Exit, Finished, Streams};
use crate::sys::progress::Progress;
use crate::text::encoding;
use crate::tree::TreePath;

/// What is the same wherever a tree is built.
pub struct Setup<'a> {
    pub root: &'a Path,
    pub host: &'a Host,
    pub steps: Vec<BuildStep>,
    pub features: &'a Features,
    /// What `files: changed` chooses from.
    pub changed: BTreeSet<TreePath>,
    pub jobs: usize,
    pub progress: &'a dyn Progress,
    pub compilers: Compilers,
}

/// A folder with `tree/`, `build/` and `logs/`.
pub struct Site<'a> {
    setup: &'a Setup<'a>,
    folder: PathBuf,
    /// Keeps the logs of several runs at one site apart.
    log_prefix: String,
}

pub struct Log {
    file: File,
    path: PathBuf,
    /// From the project's root.
    name: String,
}

impl Log {
    fn line(&self, text: &str) -> Result<()> {
        writeln!(&self.file, "{text}").map_err(|error| fs::failed("write", &self.path, &error))
    }

    /// A program that is not there ends as it would in the shell, with 127.
    fn run(&self, command: Command, timeout: Option<f64>, is_live: bool) -> Result<Finished> {
        let words: Vec<String> = [command.get_program()]
            .into_iter()
            .chain(command.get_args())
            .map(|word| process::quote(&word.to_string_lossy()))
            .collect();
        let heading = format!("$ {}", words.join(" "));
        is_live.then(|| self.line(&heading)).transpose()?;
        match process::run(
            command,
            timeout.map(Duration::from_secs_f64),
            &Streams::Together(is_live.then_some(&self.file)),
        ) {
            Ok(finished) if is_live => Ok(finished),
            Ok(finished) => self
                .line(&format!("{heading}\n{}", encoding::lossy(&finished.output)))
                .map(|()| finished),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                self.line(&format!("{}: not found", words[0]))?;
                Ok(Finished {
                    exit: NOT_FOUND,
                    output: Vec::new(),
                    errors: Vec::new(),
                })
            }
            Err(error) => Err(fs::failed("run and log", Path::new(&words[0]), &error)),
        }
    }
}

const NOT_FOUND: Exit = Exit::Code(127);

impl<'a> Site<'a> {
    pub fn new(setup: &'a Setup<'a>, folder: PathBuf) -> Self {
        Self {
            setup,
            folder,
            log_prefix: String::new(),
        }
    }

    pub fn tree(&self) -> PathBuf {
        self.folder.join("tree")
    }

    fn build_folder(&self) -> PathBuf {
        self.folder.join("build")
    }

    fn log(&self, name: &str) -> Result<Log> {
        let path = self
            .folder
            .join("logs")
            .join(format!("{}{name}.log", self.log_prefix));
        fs::create_folder(&self.folder.join("logs"))?;
        let file = File::create(&path).map_err(|error| fs::failed("write", &path, &error))?;
        Ok(Log {
            file,
            name: fs::relative(self.setup.root, &path),
            path,
        })
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.tree())
            .env("PWD", self.tree())
            .env("FIXSTACK_TREE", self.tree())
            .env("FIXSTACK_BUILD", self.build_folder());
        command
            .env("FIXSTACK_ROOT", self.setup.root)
            .env("FIXSTACK_JOBS", self.setup.jobs.to_string());
        command.env(
            "FIXSTACK_FEATURES",
            self.setup
                .features
                .iter()
                .cloned()
                .collect::<Vec<_>>()
                .join(","),
        );
        if let Some(launcher) = &self.setup.host.launcher {
            let names = [
                "FIXSTACK_LAUNCHER",
                "CMAKE_C_COMPILER_LAUNCHER",
                "CMAKE_CXX_COMPILER_LAUNCHER",
                "CMAKE_CUDA_COMPILER_LAUNCHER",
                "CMAKE_HIP_COMPILER_LAUNCHER",
            ];
            command
                .envs(names.map(|name| (name, launcher)))
                .env("CCACHE_BASEDIR", &self.folder);
        }
        command
    }

    fn shell(&self, script: &str) -> Command {
        let mut command = self.command("/bin/sh");
        command.args(["-c", script]);
        command
    }
}

/// Maps over `items` on up to `jobs` threads of its own, which mostly wait for child processes.
fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    jobs: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let take =
            || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|index| *index < items.len());
        std::iter::from_fn(take)
            .map(|index| (index, work(&items[index])))
            .collect::<Vec<_>>()
    };
    let mut results = std::thread::scope(|scope| {
        let others: Vec<_> = (1..jobs.min(items.len()))
            .map(|_| scope.spawn(worker))
            .collect();
        let mut results = worker();
        results.extend(others.into_iter().flat_map(|thread| {
            thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        }));
        results
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// The end of a command's output, for a message.
fn last_lines(output: &[u8]) -> Vec<String> {
    let text = encoding::lossy(&output[output.len().saturating_sub(4000)..]);
    let mut lines: Vec<String> = text
        .lines()
        .rev()
        .filter(|line| !line.trim().is_empty())
        .take(8)
        .map(|line| line.chars().take(300).collect())
        .collect();
    lines.reverse();
    lines
}
