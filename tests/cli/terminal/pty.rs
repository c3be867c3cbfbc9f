//! Runs the program on a pseudo-terminal of 80 columns and 24 rows.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use regex::Regex;
use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{ioctl_tiocsctty, setsid};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::support::*;

pub const COLUMNS: u16 = 80;

/// A program that runs on a terminal of its own.
pub struct Session {
    terminal: File,
    child: Child,
    received: Vec<u8>,
}

/// All that a program sent to its terminal, with plain newlines.
pub struct Shown {
    pub code: i32,
    pub text: String,
}

/// The program with these arguments, and with none of the user's settings for terminals.
pub fn program(s: &Sandbox, arguments: &str) -> Command {
    let mut command = s.command(PROGRAM);
    command.args(shlex::split(arguments).unwrap());
    for name in ["NO_COLOR", "CLICOLOR", "CI", "LESS", "FIXSTACK_PAGER"] {
        command.env_remove(name);
    }
    command.env("TERM", "xterm").env("PAGER", "");
    command
}

pub fn on_terminal(s: &Sandbox, arguments: &str) -> Shown {
    Session::start(&mut program(s, arguments)).finish()
}

impl Session {
    pub fn start(command: &mut Command) -> Self {
        let terminal = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        fcntl_setfd(&terminal, FdFlags::CLOEXEC).unwrap();
        grantpt(&terminal).unwrap();
        unlockpt(&terminal).unwrap();
        let name = ptsname(&terminal, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let device = rustix::fs::open(name, flags, Mode::empty()).unwrap();

        let size = Winsize {
            ws_row: 24,
            ws_col: COLUMNS,
            ws_xpixel: 0,
            ws_ypixel: 0,
        };
        tcsetwinsize(&device, size).unwrap();

        // The terminal reports its end only once we have dropped this command's handles to it.
        let mut command = std::mem::replace(command, Command::new(""));
        command.stdin(device.try_clone().unwrap());
        command.stdout(device.try_clone().unwrap());
        command.stderr(device.try_clone().unwrap());
        let take_terminal = move || {
            setsid()?;
            Ok(ioctl_tiocsctty(&device)?)
        };
        // SAFETY: the closure only makes two system calls, which is allowed after a fork.
        unsafe { command.pre_exec(take_terminal) };

        Self {
            terminal: terminal.into(),
            child: command.spawn().unwrap(),
            received: Vec::new(),
        }
    }

    /// Waits for a prompt, and types the keys.
    #[track_caller]
    pub fn answer(&mut self, prompt: &str, keys: &str) {
        let start = self.received.len();
        while !String::from_utf8_lossy(&self.received[start..]).contains(prompt) {
            assert!(self.receive(), "no {prompt:?} in:\n{}", self.text());
        }
        self.terminal.write_all(keys.as_bytes()).unwrap();
    }

    pub fn finish(mut self) -> Shown {
        while self.receive() {}
        Shown {
            code: self
                .child
                .wait()
                .unwrap()
                .code()
                .expect("no signal ends it"),
            text: self.text(),
        }
    }

    /// Returns false once every program has closed the terminal.
    fn receive(&mut self) -> bool {
        let mut buffer = [0; 4096];
        let length = self.terminal.read(&mut buffer).unwrap_or(0);
        self.received.extend(&buffer[..length]);
        length > 0
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.received).replace("\r\n", "\n")
    }
}

impl Shown {
    /// The text without the spinner, which erases each of its frames.
    pub fn lasting(&self) -> String {
        let frames = Regex::new(r"(?m)^.*\x1b\[2K").unwrap();
        frames.replace_all(&self.text, "").into_owned()
    }

    /// The lasting text without its colours. Any other escape sequence stays.
    pub fn plain(&self) -> String {
        without_colours(&self.lasting())
    }
}

pub fn without_colours(text: &str) -> String {
    let colours = Regex::new(r"\x1b\[[0-9;]*m").unwrap();
    colours.replace_all(text, "").into_owned()
}
