//! Starts a command, and watches it until it ends or must be ended.

use std::io;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::capture::{Capture, LiveOutput, read_ready};
use super::exit::Exit;
use super::group::ProcessGroup;
use crate::sys::{fault, interrupt};

const BUFFER_BYTES: usize = 1 << 16;
const SHORTEST_WAIT: Duration = Duration::from_micros(100);
const LONGEST_WAIT: Duration = Duration::from_millis(20);
/// The most reads that are made once the command has ended.
const FINAL_READS: usize = 64;

/// What becomes of a command's standard output and standard error.
pub enum Streams<'a> {
    Apart,
    /// Both go into one stream, which may be followed live.
    Together(Option<LiveOutput<'a>>),
}

pub struct Finished {
    pub exit: Exit,
    /// Standard output, with standard error woven in unless that was kept apart.
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
}

pub fn run(
    mut command: Command,
    timeout: Option<Duration>,
    streams: &Streams<'_>,
) -> io::Result<Finished> {
    let group = ProcessGroup::new()?;
    let mut captures = connect(&mut command, streams)?;
    command.stdin(Stdio::null()).env_remove(fault::VARIABLE);
    let mut child = group.spawn(command)?;

    let mut buffer = vec![0; BUFFER_BYTES];
    let exit = watch(&mut child, timeout, &mut captures, &mut buffer)?;
    group.kill();
    _ = child.kill();
    child.wait()?;

    // A daemon that left the group may hold the pipe for ever, so take only what is there.
    for _ in 0..FINAL_READS {
        if !read_ready(&mut captures, &mut buffer, Duration::ZERO)? {
            break;
        }
    }

    let [output, errors] = captures;
    Ok(Finished {
        exit,
        output: output.finish()?,
        errors: errors.finish()?,
    })
}

/// Gives the command its pipes. Returns the captures of its output and of its errors.
fn connect<'a>(command: &mut Command, streams: &Streams<'a>) -> io::Result<[Capture<'a>; 2]> {
    let (output, output_writer) = io::pipe()?;
    match streams {
        Streams::Apart => {
            let (errors, errors_writer) = io::pipe()?;
            command.stdout(output_writer).stderr(errors_writer);
            Ok([Capture::new(output, None), Capture::new(errors, None)])
        }
        Streams::Together(live) => {
            command.stderr(output_writer.try_clone()?);
            command.stdout(output_writer);
            Ok([Capture::new(output, *live), Capture::default()])
        }
    }
}

/// Reads what the child prints, until it ends, runs out of time or has printed too much.
fn watch(
    child: &mut Child,
    timeout: Option<Duration>,
    captures: &mut [Capture<'_>],
    buffer: &mut [u8],
) -> io::Result<Exit> {
    let start = Instant::now();
    loop {
        if captures.iter().any(Capture::is_open) {
            read_ready(captures, buffer, LONGEST_WAIT)?;
        } else {
            // There is no pipe left to wait on. The pause grows with the time already spent.
            std::thread::sleep((start.elapsed() / 50).clamp(SHORTEST_WAIT, LONGEST_WAIT));
        }

        if interrupt::is_pending() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        if let Some(status) = child.try_wait()? {
            return Ok(status.into());
        }
        if timeout.is_some_and(|timeout| start.elapsed() > timeout) {
            return Ok(Exit::TimedOut);
        }
        if captures.iter().any(Capture::is_flooded) {
            return Ok(Exit::Flooded);
        }
    }
}
