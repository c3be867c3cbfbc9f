//! Progress on standard error: live on a terminal, and a line for each main step in a log.

use std::io::{IsTerminal, Write};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use clap::ColorChoice;
use indicatif::{ProgressBar, ProgressStyle};
use rustix::fs::fstat;

use super::screen::Screen;
use super::workflow;
use crate::sys::progress::Progress;
use crate::text::{encoding, lines};

pub struct Terminal {
    is_live: bool,
    screen: Screen,
    /// The spinner is made for the first task, so that a quick command never starts its thread.
    spinner: OnceLock<ProgressBar>,
    activity: Mutex<Activity>,
}

#[derive(Default)]
struct Activity {
    tasks: Vec<String>,
    /// How many programs may be asking the user something. A redraw would erase their question.
    askers: usize,
}

impl Terminal {
    pub fn new(colour: ColorChoice) -> Self {
        Self {
            is_live: std::io::stderr().is_terminal() && !is_ci(),
            screen: Screen::of(&std::io::stderr(), colour),
            spinner: OnceLock::new(),
            activity: Mutex::default(),
        }
    }

    /// Whether lines of progress would end up in the same pipe or file as the result.
    pub fn shares_standard_output(&self) -> bool {
        let (Ok(output), Ok(errors)) = (fstat(std::io::stdout()), fstat(std::io::stderr())) else {
            return false;
        };
        !self.is_live && output.st_dev == errors.st_dev && output.st_ino == errors.st_ino
    }

    /// Changes what is going on, and shows it.
    fn update(&self, change: impl FnOnce(&mut Activity)) {
        if !self.is_live {
            return;
        }
        let mut activity = self.activity.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut activity);

        if !activity.has_spinner() {
            if let Some(spinner) = self.spinner.get().filter(|spinner| !spinner.is_finished()) {
                spinner.disable_steady_tick();
                spinner.finish_and_clear();
            }
            return;
        }

        let spinner = self.spinner.get_or_init(new_spinner);
        if spinner.is_finished() {
            spinner.reset();
        }
        spinner.set_message(lines::one_line(&activity.tasks.join(" · ")));
        spinner.enable_steady_tick(Duration::from_millis(120));
    }
}

impl Activity {
    fn has_spinner(&self) -> bool {
        !self.tasks.is_empty() && self.askers == 0
    }
}

/// Some CI services give their jobs a terminal, and keep what it shows as a log.
pub(super) fn is_ci() -> bool {
    std::env::var("CI").is_ok_and(|value| !["", "0", "false"].contains(&&*value))
}

fn new_spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
    ProgressBar::new_spinner().with_style(style.unwrap_or(ProgressStyle::default_spinner()))
}

impl Progress for Terminal {
    fn started(&self, task: &str) {
        self.update(|activity| activity.tasks.push(task.to_owned()));
    }

    fn finished(&self, task: &str) {
        self.update(|Activity { tasks, .. }| {
            if let Some(index) = tasks.iter().position(|running| running == task) {
                tasks.remove(index);
            }
        });
    }

    fn lend_terminal(&self, task: &str) {
        self.update(|activity| activity.askers += 1);
        if self.is_live {
            self.notice(task);
        }
    }

    fn take_terminal_back(&self) {
        self.update(|activity| activity.askers -= 1);
    }

    fn step(&self, task: &str) {
        if !self.is_live {
            self.notice(task);
        }
    }

    fn printed(&self, output: &[u8]) {
        let Some(spinner) = self.spinner.get() else {
            return;
        };
        let text = encoding::without_colour(output);
        let Some(last) = text
            .rsplit(['\n', '\r'])
            .find(|line| !line.trim().is_empty())
        else {
            return;
        };

        let activity = self.activity.lock().unwrap_or_else(PoisonError::into_inner);
        if activity.has_spinner() {
            let message = format!("{} · {last}", activity.tasks.join(" · "));
            spinner.set_message(lines::one_line(&message));
        }
    }

    fn notice(&self, text: &str) {
        let shown = self.screen.line(&text.into());
        let print = || _ = std::io::stderr().write_all(&workflow::as_text(shown.as_bytes()));
        match self.spinner.get() {
            Some(spinner) => spinner.suspend(print),
            None => print(),
        }
    }
}
