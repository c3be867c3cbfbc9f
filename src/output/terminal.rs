//! Live progress, on a terminal only.

use std::io::{IsTerminal, Write};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::sys::progress::Progress;

pub struct Terminal {
    is_live: bool,
    /// The spinner is made for the first task, so that a quick command never starts its thread.
    spinner: OnceLock<ProgressBar>,
    tasks: Mutex<Vec<String>>,
}

impl Terminal {
    pub fn new() -> Self {
        Self {
            is_live: std::io::stderr().is_terminal(),
            spinner: OnceLock::new(),
            tasks: Mutex::default(),
        }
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

    fn notice(&self, text: &str) {
        let print = || _ = writeln!(std::io::stderr(), "{text}");
        match self.spinner.get() {
            Some(spinner) => spinner.suspend(print),
            None => print(),
        }
    }
}
