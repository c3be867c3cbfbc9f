//! Collects what a command prints, in bounded memory.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::limits;
use crate::sys::progress::Progress;

/// Where output goes as it comes.
#[derive(Clone, Copy)]
pub struct LiveOutput<'a> {
    pub log: &'a File,
    pub progress: &'a dyn Progress,
}

/// The start and the end of one stream. The middle of a long one is left out.
#[derive(Default)]
pub struct Capture<'a> {
    /// The pipe, until the stream ends.
    pipe: Option<PipeReader>,
    live: Option<LiveOutput<'a>>,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total_bytes: u64,
}

impl<'a> Capture<'a> {
    pub fn new(pipe: PipeReader, live: Option<LiveOutput<'a>>) -> Self {
        Self {
            pipe: Some(pipe),
            live,
            ..Self::default()
        }
    }

    pub fn is_open(&self) -> bool {
        self.pipe.is_some()
    }

    pub fn is_flooded(&self) -> bool {
        self.total_bytes > limits::OUTPUT_BYTES
    }

    fn read(&mut self, buffer: &mut [u8]) -> io::Result<()> {
        let Some(pipe) = &mut self.pipe else {
            return Ok(());
        };
        let length = pipe.read(buffer)?;
        if length == 0 {
            self.pipe = None;
            return Ok(());
        }
        self.total_bytes += length as u64;

        let room = limits::LOG_BYTES - self.head.len();
        let (head, tail) = buffer[..length].split_at(length.min(room));
        self.head.extend_from_slice(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(limits::LOG_BYTES);
        self.tail.drain(..excess);

        // The tail is logged only once it is known to be the end.
        if let Some(live) = &mut self.live {
            live.log.write_all(head)?;
            live.progress.printed(&buffer[..length]);
        }
        Ok(())
    }

    /// Completes the log, and returns all that was kept.
    pub fn finish(self) -> io::Result<Vec<u8>> {
        let logged = self.head.len();
        let left_out = self.total_bytes - (logged + self.tail.len()) as u64;

        let mut kept = self.head;
        if left_out > 0 {
            kept.extend(format!("\n[{left_out} bytes left out]\n").bytes());
        }
        kept.extend(self.tail);

        if let Some(mut live) = self.live {
            live.log.write_all(&kept[logged..])?;
        }
        Ok(kept)
    }
}

/// Reads once from each stream that has something within `patience`. Returns whether any had.
pub fn read_ready(
    captures: &mut [Capture<'_>],
    buffer: &mut [u8],
    patience: Duration,
) -> io::Result<bool> {
    let mut pipes: Vec<PollFd<'_>> = captures
        .iter()
        .filter_map(|capture| capture.pipe.as_ref())
        .map(|pipe| PollFd::new(pipe, PollFlags::IN))
        .collect();
    if pipes.is_empty() {
        return Ok(false);
    }

    let timeout = Timespec::try_from(patience).map_err(io::Error::other)?;
    let ready_count = rustix::io::retry_on_intr(|| poll(&mut pipes, Some(&timeout)))?;
    let events: Vec<PollFlags> = pipes.iter().map(PollFd::revents).collect();

    let open = captures.iter_mut().filter(|capture| capture.is_open());
    for (capture, events) in open.zip(events) {
        if !events.is_empty() {
            capture.read(buffer)?;
        }
    }
    Ok(ready_count > 0)
}
