//! Reads a zstd file: any number of frames, of which the library decodes one at a time.

use std::io::{self, BufRead, ErrorKind, Read};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

/// The window of `zstd --long=31`, which is the largest that the program writes.
const LARGEST_WINDOW: u64 = 1 << 31;

/// How much is decoded at a time.
const STEP_BYTES: usize = 1 << 20;

pub struct ZstdReader<R> {
    input: R,
    frame: Option<FrameDecoder>,
    /// How much more may be decoded. A frame holds its whole window back before it gives a byte,
    /// so a limit on what is read from here would not bound the memory.
    bytes_left: u64,
    is_over_limit: bool,
}

impl<R: BufRead> ZstdReader<R> {
    pub fn new(input: R, limit: u64) -> Self {
        Self {
            input,
            frame: None,
            bytes_left: limit,
            is_over_limit: false,
        }
    }

    pub fn is_over_limit(&self) -> bool {
        self.is_over_limit
    }

    /// Starts the next frame, or passes over it if it has no content.
    fn start_frame(&mut self) -> io::Result<()> {
        let mut frame = FrameDecoder::new();
        frame.set_max_window_size(LARGEST_WINDOW);
        match frame.init(&mut self.input) {
            Ok(()) => self.frame = Some(frame),
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                length,
                ..
            })) => {
                io::copy(
                    &mut self.input.by_ref().take(length.into()),
                    &mut io::sink(),
                )?;
            }
            Err(error) => return Err(io::Error::other(error)),
        }
        Ok(())
    }
}

impl<R: BufRead> Read for ZstdReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let Some(frame) = &mut self.frame else {
                if self.input.fill_buf()?.is_empty() {
                    return Ok(0);
                }
                self.start_frame()?;
                continue;
            };

            if frame.can_collect() > 0 {
                return frame.read(buffer);
            }
            if frame.is_finished() {
                check_sum(frame)?;
                self.frame = None;
                continue;
            }

            let step = BlockDecodingStrategy::UptoBytes(STEP_BYTES);
            let is_finished = frame
                .decode_blocks(&mut self.input, step)
                .map_err(io::Error::other)?;
            if !is_finished {
                self.is_over_limit = self.bytes_left < STEP_BYTES as u64;
                if self.is_over_limit {
                    return Err(ErrorKind::FileTooLarge.into());
                }
                self.bytes_left -= STEP_BYTES as u64;
            }
        }
    }
}

/// Refuses a frame that was damaged before it was pinned.
fn check_sum(frame: &FrameDecoder) -> io::Result<()> {
    match frame.get_checksum_from_data() {
        Some(stated) if Some(stated) != frame.get_calculated_checksum() => {
            Err(io::Error::other("its zstd checksum is wrong"))
        }
        _ => Ok(()),
    }
}
