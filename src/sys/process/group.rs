//! A process group that cannot outlive us.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

/// The leader waits on a pipe from us, and ends the group when that closes: on `kill -9` too.
const LEADER_SCRIPT: &str = "trap '' TERM INT HUP; read _; kill -s KILL 0";

pub struct ProcessGroup {
    leader: Child,
}

impl ProcessGroup {
    pub fn new() -> io::Result<Self> {
        let leader = Command::new("/bin/sh")
            .args(["-c", LEADER_SCRIPT])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { leader })
    }

    /// Starts a command in the group.
    ///
    /// The command is consumed, since it holds our copies of the pipes that the child writes to.
    pub fn spawn(&self, mut command: Command) -> io::Result<Child> {
        command.process_group(self.leader.id() as i32).spawn()
    }

    pub fn kill(&self) {
        _ = kill_process_group(Pid::from_child(&self.leader), Signal::KILL);
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.kill();
        _ = self.leader.wait();
    }
}
