//! Trees from archives. `fetch` downloads one, checks its checksum, and has `unpack` put its files
//! into one pack in the cache, so that an archive is unpacked only once.

pub mod download;
pub mod fetch;
pub mod format;
pub mod gzip;
pub mod pack;
pub mod unpack;
pub mod zstd;
