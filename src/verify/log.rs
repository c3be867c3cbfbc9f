//! The log of one build step or test: its commands and what they printed.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use itertools::Itertools;

use crate::diagnostic::Result;
use crate::sys::fs;
use crate::sys::process::{self, Exit, Finished, LiveOutput, Streams};
use crate::sys::progress::Progress;
use crate::text::encoding;

/// The shell's exit code for a program that is not there.
pub const NOT_FOUND: Exit = Exit::Code(127);

pub struct Log<'a> {
    progress: &'a dyn Progress,
    file: File,
    path: PathBuf,
    /// The path from the project's root, as reports show it.
    pub name: String,
}

/// When a command's output is written to the log.
#[derive(Clone, Copy, PartialEq)]
pub enum Logging {
    /// It is written as it comes, so that a person can follow a long command.
    Live,
    /// It is written in one piece, so that commands that share a log do not interleave.
    AtEnd,
}

impl<'a> Log<'a> {
    pub fn create(path: PathBuf, project_root: &Path, progress: &'a dyn Progress) -> Result<Self> {
        let file = File::create(&path).map_err(|error| fs::failed("write", &path, &error))?;
        Ok(Self {
            progress,
            file,
            name: fs::relative(project_root, &path),
            path,
        })
    }

    pub fn line(&self, text: &str) -> Result<()> {
        writeln!(&self.file, "{text}").map_err(|error| fs::failed("write", &self.path, &error))
    }

    /// Runs a command and logs it. A program that is not there ends with [`NOT_FOUND`].
    pub fn run(
        &self,
        command: Command,
        timeout_seconds: Option<f64>,
        logging: Logging,
    ) -> Result<Finished> {
        let program = process::quote(&command.get_program().to_string_lossy());
        let arguments = command
            .get_args()
            .map(|argument| process::quote(&argument.to_string_lossy()));
        let heading = std::iter::once(format!("$ {program}"))
            .chain(arguments)
            .join(" ");

        let streams = match logging {
            Logging::Live => {
                self.line(&heading)?;
                Streams::Together(Some(LiveOutput {
                    log: &self.file,
                    progress: self.progress,
                }))
            }
            Logging::AtEnd => Streams::Together(None),
        };
        let timeout = timeout_seconds.map(Duration::from_secs_f64);
        let finished = match process::run(command, timeout, &streams) {
            Ok(finished) => finished,
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.line(&format!("{program}: not found"))?;
                return Ok(Finished {
                    exit: NOT_FOUND,
                    output: Vec::new(),
                    errors: Vec::new(),
                });
            }
            Err(error) => return Err(fs::failed("run and log", Path::new(&program), &error)),
        };

        if logging == Logging::AtEnd {
            self.line(&format!("{heading}\n{}", encoding::lossy(&finished.output)))?;
        }
        Ok(finished)
    }
}
