//! Reads a gzip file: any number of members, of which the library decodes one at a time.
//!
//! The library's own reader of several members has one kind of error for a wrong checksum and for
//! padding after the last member. Only the first of those is damage.

use std::error::Error;
use std::fmt;
use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;

/// The byte with which each member starts.
const FIRST_BYTE: u8 = 0x1f;

pub struct GzipReader<R> {
    /// The member that is being read, or none at the end of the file.
    member: Option<GzDecoder<R>>,
}

/// The error for bytes that follow a whole member, and start no other.
#[derive(Debug)]
pub struct TrailingBytes;

impl<R: BufRead> GzipReader<R> {
    pub fn new(input: R) -> Self {
        Self {
            member: Some(GzDecoder::new(input)),
        }
    }
}

impl<R: BufRead> Read for GzipReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.member {
            let length = member.read(buffer)?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }

            self.member = match member.get_mut().fill_buf()?.first() {
                None => None,
                Some(&FIRST_BYTE) => {
                    let ended = self.member.take();
                    ended.map(|ended| GzDecoder::new(ended.into_inner()))
                }
                Some(_) => return Err(io::Error::other(TrailingBytes)),
            };
        }
        Ok(0)
    }
}

impl fmt::Display for TrailingBytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("it goes on with bytes that are not gzip")
    }
}

impl Error for TrailingBytes {}
