//! Runs a command in a process group of its own, which ends with its time or with us.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut,
    /// It printed without end.
    Flooded,
}

impl std::fmt::Display for Exit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with {code}"),
            Self::Signal(signal) => write!(f, "was ended by signal {signal}"),
            Self::TimedOut => f.write_str("ran out of time"),
            Self::Flooded => write!(
                f,
                "was ended after printing {} GiB",
                limits::OUTPUT_BYTES >> 30
            ),
        }
    }
}

pub struct Finished {
    pub exit: Exit,
    /// With standard error woven in, unless that was kept apart.
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
}

pub enum Streams<'a> {
    Apart,
    /// Both in one, and into the log as they come.
    Together(Option<&'a File>),
}

/// The leader of the group. It waits on a pipe from us, and ends the group when that closes: on `kill -9` too.
struct Guard(Child);

impl Guard {
    fn new() -> io::Result<Self> {
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", "trap '' TERM INT HUP; read _; kill -s KILL 0"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command.process_group(0).spawn().map(Self)
    }

    fn end_group(&self) {
        _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.end_group();
        _ = self.0.wait();
    }
}

/// Keeps the start and the end of a stream.
struct Capture<'a> {
    pipe: Option<PipeReader>,
    log: Option<&'a File>,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total: u64,
}

impl<'a> Capture<'a> {
    fn new(pipe: Option<PipeReader>, log: Option<&'a File>) -> Self {
        Self {
            pipe,
            log,
            head: Vec::new(),
            tail: VecDeque::new(),
            total: 0,
        }
    }

    fn read(&mut self, buffer: &mut [u8]) -> io::Result<()> {
        let length = self.pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(buffer))?;
        self.pipe = self.pipe.take().filter(|_| length > 0);
        let (head, tail) =
            buffer[..length].split_at(length.min(limits::LOG_BYTES - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend(tail);
        self.tail
            .drain(..self.tail.len().saturating_sub(limits::LOG_BYTES));
        self.total += length as u64;
        self.log.map_or(Ok(()), |mut log| log.write_all(head))
    }

    fn finish(mut self) -> io::Result<Vec<u8>> {
        let (logged, left_out) = (
            self.head.len(),
            self.total - (self.head.len() + self.tail.len()) as u64,
        );
        if left_out > 0 {
            self.head
                .extend(format!("\n[{left_out} bytes left out]\n").bytes());
        }
        self.head.extend(self.tail);
        self.log
            .map_or(Ok(()), |mut log| log.write_all(&self.head[logged..]))?;
        Ok(self.head)
    }
}

pub fn run(
    mut command: Command,
    timeout: Option<Duration>,
    streams: &Streams<'_>,
) -> io::Result<Finished> {
    let guard = Guard::new()?;
    let (output, output_end) = io::pipe()?;
    let (errors, errors_end, log) = match streams {
        Streams::Apart => io::pipe().map(|(errors, end)| (Some(errors), end, None))?,
        Streams::Together(log) => (None, output_end.try_clone()?, *log),
    };
    command
        .stdin(Stdio::null())
        .stdout(output_end)
        .stderr(errors_end)
        .env_remove("FIXSTACK_FAULT")
        .process_group(guard.0.id() as i32);
    let mut child = command.spawn()?;
    drop(command);
    let mut captures = [Capture::new(Some(output), log), Capture::new(errors, None)];
    let mut buffer = vec![0; 1 << 16];
    let start = Instant::now();
    let exit = loop {
        if captures.iter().all(|capture| capture.pipe.is_none()) {
            std::thread::sleep(
                (start.elapsed() / 50).clamp(Duration::from_micros(100), Duration::from_millis(20)),
            );
        }
        pump(&mut captures, &mut buffer, 20)?;
        match child.try_wait()? {
            Some(status) => {
                break status
                    .code()
                    .map_or_else(|| Exit::Signal(status.signal().unwrap_or(0)), Exit::Code);
            }
            None if timeout.is_some_and(|timeout| start.elapsed() > timeout) => {
                break Exit::TimedOut;
            }
            None if captures
                .iter()
                .any(|capture| capture.total > limits::OUTPUT_BYTES) =>
            {
                break Exit::Flooded;
            }
            None => {}
        }
    };
    guard.end_group();
    _ = child.kill();
    child.wait()?;
    // A daemon that left the group may hold the pipe for ever, so take only what is there.
    for _ in 0..64 {
        if !pump(&mut captures, &mut buffer, 0)? {
            break;
        }
    }
    let [output, errors] = captures.map(Capture::finish);
    Ok(Finished {
        exit,
        output: output?,
        errors: errors?,
    })
}

/// Reads from each pipe that has something within the time. Returns whether any had.
fn pump(captures: &mut [Capture<'_>], buffer: &mut [u8], milliseconds: i64) -> io::Result<bool> {
    let mut waits: Vec<PollFd<'_>> = captures
        .iter()
        .filter_map(|capture| Some(PollFd::new(capture.pipe.as_ref()?, PollFlags::IN)))
        .collect();
    if waits.is_empty() {
        return Ok(false);
    }
    let count = rustix::io::retry_on_intr(|| {
        poll(
            &mut waits,
            Some(&Timespec {
                tv_sec: 0,
                tv_nsec: milliseconds * 1_000_000,
            }),
        )
    })?;
    let ready: Vec<bool> = waits
        .iter()
        .map(|wait| !wait.revents().is_empty())
        .collect();
    let open = captures.iter_mut().filter(|capture| capture.pipe.is_some());
    open.zip(ready)
        .filter(|(_, is_ready)| *is_ready)
        .try_for_each(|(capture, _)| capture.read(buffer))?;
    Ok(count > 0)
}

/// One word of a shell command.
pub fn quote(word: &str) -> String {
    let is_plain = !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_./=:,+@".contains(c));
    if is_plain {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
