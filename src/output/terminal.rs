//! Progress on standard error: live on a terminal, and a line for each main step in a log.

use std::io::{IsTerminal, Write};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use rustix::fs::fstat;

use crate::sys::progress::Progress;
use crate::text::{encoding, lines};

pub struct Terminal {
    is_live: bool,
    /// The spinner is made for the first task, so that a quick command never starts its thread.
    spinner: OnceLock<ProgressBar>,
    tasks: Mutex<Vec<String>>,
}

impl Terminal {
    pub fn new() -> Self {
        // Some CI services give their jobs a terminal, and keep what it shows as a log.
        let is_ci = std::env::var("CI").is_ok_and(|value| !["", "0", "false"].contains(&&*value));
        let is_live = std::io::stderr().is_terminal() && !is_ci;
        Self {
            is_live,
            spinner: OnceLock::new(),
            tasks: Mutex::default(),
        }
    }

    /// Whether lines of progress would end up in the same pipe or file as the result.
    pub fn shares_standard_output(&self) -> bool {
        let (Ok(output), Ok(errors)) = (fstat(std::io::stdout()), fstat(std::io::stderr())) else {
            return false;
        };
        !self.is_live && output.st_dev == errors.st_dev && output.st_ino == errors.st_ino
    }

    /// Changes the list of running tasks, and shows it.
    fn update(&self, change: impl FnOnce(&mut Vec<String>)) {
        if !self.is_live {
            return;
        }
        let mut tasks = self.tasks.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut tasks);

        let spinner = self.spinner.get_or_init(new_spinner);
        if tasks.is_empty() {
            spinner.disable_steady_tick();
            spinner.finish_and_clear();
            return;
        }
        if spinner.is_finished() {
            spinner.reset();
        }
        spinner.set_message(tasks.join(" · "));
        spinner.enable_steady_tick(Duration::from_millis(120));
    }
}

fn new_spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
    ProgressBar::new_spinner().with_style(style.unwrap_or(ProgressStyle::default_spinner()))
}

impl Progress for Terminal {
    fn started(&self, task: &str) {
        self.update(|tasks| tasks.push(task.to_owned()));
    }

    fn finished(&self, task: &str) {
        self.update(|tasks| {
            if let Some(index) = tasks.iter().position(|running| running == task) {
                tasks.remove(index);
            }
        });
    }

    fn step(&self, task: &str) {
        if !self.is_live {
            self.notice(&lines::printable(task));
        }
    }

    fn printed(&self, output: &[u8]) {
        let Some(spinner) = self.spinner.get() else {
            return;
        };
        let text = encoding::without_colour(output);
        if let Some(last) = text
            .rsplit(['\n', '\r'])
            .find(|line| !line.trim().is_empty())
        {
            let tasks = self.tasks.lock().unwrap_or_else(PoisonError::into_inner);
            let last = lines::printable(last.trim());
            spinner.set_message(format!("{} · {last}", tasks.join(" · ")));
        }
    }

    fn notice(&self, text: &str) {
        let print = || _ = writeln!(std::io::stderr(), "{text}");
        match self.spinner.get() {
            Some(spinner) => spinner.suspend(print),
            None => print(),
        }
    }
}
