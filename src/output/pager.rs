//! Shows long text in the user's pager.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;

use signal_hook::consts::SIGINT;

use super::terminal::is_ci;

/// The exit codes by which a shell says that it cannot run or cannot find a program.
const NOT_STARTED: [i32; 2] = [126, 127];

pub struct Pager(Command);

impl Pager {
    /// The pager that the environment names, or else `less`. An empty name means none.
    pub fn of_user() -> Option<Self> {
        let named = std::env::var_os("FIXSTACK_PAGER").or_else(|| std::env::var_os("PAGER"));
        let Some(line) = named else {
            let mut less = Command::new("less");
            less.arg("-FRX");
            // In either case `less` would wait for a key that nobody presses.
            let is_unattended = is_ci() || std::env::var("TERM").is_ok_and(|name| name == "dumb");
            return (!is_unattended).then_some(Self(less));
        };
        if line.to_string_lossy().trim().is_empty() {
            return None;
        }

        let mut shell = Command::new("/bin/sh");
        shell.arg("-c").arg(line);
        // A plain `less` would show the colours as escape codes.
        if std::env::var_os("LESS").is_none() {
            shell.env("LESS", "FRX");
        }
        Some(Self(shell))
    }

    /// Runs the pager until its user quits. Returns false if it could not be started.
    pub fn show(mut self, text: &[u8]) -> bool {
        let Ok(mut pager) = self.0.stdin(Stdio::piped()).spawn() else {
            return false;
        };
        // Ctrl-C is for the pager. If it ended us, the shell and the pager would share the keys.
        _ = signal_hook::flag::register(SIGINT, Arc::default());

        if let Some(mut input) = pager.stdin.take() {
            // The user may quit before the end.
            _ = input.write_all(text);
        }
        let code = pager.wait().ok().and_then(|status| status.code());
        !code.is_some_and(|code| NOT_STARTED.contains(&code))
    }
}
