//! An archive as a source. It is checked against its sha256, and unpacked once into the cache.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::download::download;
use super::pack::{ArchiveIndex, ArchiveMember, PackStore};
use super::unpack::unpack;
use crate::diagnostic::{Cause, Diagnostic, Place, Result};
use crate::model::Location;
use crate::model::checksum::Algorithm;
use crate::model::pins::SourcePin;
use crate::source::cache::{CacheArea, SourceCache};
use crate::source::network::Network;
use crate::sys::fs;
use crate::sys::shell_word::quote;
use crate::sys::state::Layout;
use crate::tree::{ArchiveLayout, ArchiveOrder, Blob, Digest, Entry, Tree, TreePath, hex};

/// An index of this layout vouches that its archive was read to its checksum. With any other, the
/// archive is unpacked again.
const INDEX_LAYOUT: Layout = Layout::new("fixstack archive index 1");
/// The sha256 of the archive that a URL last gave.
const LAST_DOWNLOAD_LAYOUT: Layout = Layout::new("fixstack last download 1");

/// Gets archives, and makes trees of them.
pub struct Archives {
    /// The folder at which relative locations start.
    root: PathBuf,
    network: Network,
    cache: Arc<SourceCache>,
}

/// An archive on this machine.
struct ArchiveFile {
    path: PathBuf,
    sha256: Digest,
}

impl Archives {
    pub fn new(root: &Path, network: Network, cache: &Arc<SourceCache>) -> Self {
        Self {
            root: root.to_owned(),
            network,
            cache: Arc::clone(cache),
        }
    }

    /// The sha256 of the archive that is at `location` now, or offline of the one that it last gave.
    /// One that cannot be read is refused here, before it is pinned.
    pub fn digest(&self, location: &Location) -> Result<Digest> {
        let note = (self.cache).path_to_read(CacheArea::Urls, location.as_written());
        let last = match self.network {
            Network::Offline => LAST_DOWNLOAD_LAYOUT.load(&note).intact(),
            _ => None,
        };
        let sha256 = self.obtain(location, last.as_ref())?.sha256;
        self.unpacked(location, &sha256)?;
        Ok(sha256)
    }

    /// A pinned archive's checksum of another kind. If the pin has one already, it must be that.
    pub fn checksum(&self, pin: &SourcePin, algorithm: Algorithm) -> Result<String> {
        let archive = self.obtain(&pin.location, Some(&Digest::from_hex(&pin.pin)))?;
        let found = file_checksum(&archive.path, algorithm)?;
        match &pin.checksum {
            Some(expected) if *expected != found => {
                Err(wrong_checksum(&pin.location, algorithm, expected, &found))
            }
            _ => Ok(found),
        }
    }

    /// The tree of a pinned archive. Once that is unpacked, the archive itself is not needed.
    pub fn tree(&self, pin: &SourcePin) -> Result<Tree> {
        let (ArchiveIndex { members, folders }, store) =
            self.unpacked(&pin.location, &Digest::from_hex(&pin.pin))?;
        let store = Arc::new(store);

        let times: Vec<u64> = members
            .iter()
            .map(|member| member.modified)
            .sorted()
            .dedup()
            .collect();

        let strip = pin.strip.unwrap_or_else(|| default_strip(&members));
        let archive = Arc::new(ArchiveLayout {
            pin: pin.pin.clone(),
            empty_folders: empty_folders(&folders, &members, strip),
        });

        let mut files = Vec::with_capacity(members.len());
        for member in &members {
            if let Some(path) = strip_folders(&member.path, strip) {
                let rank = times.partition_point(|time| *time < member.modified) as u32;
                let order = ArchiveOrder {
                    archive: archive.clone(),
                    rank,
                };
                let entry = Entry {
                    mode: member.mode,
                    blob: Blob::stored_in_order(member.id, store.clone(), Some(order)),
                };
                files.push((TreePath::new(path)?, entry));
            }
        }
        Tree::new(files).map_err(|error| error.in_file(&pin.location))
    }

    /// The listing and the content of an archive, which is unpacked unless the cache has it.
    fn unpacked(&self, location: &Location, sha256: &Digest) -> Result<(ArchiveIndex, PackStore)> {
        let cache_entry = self.cache.path(CacheArea::Archives, sha256.as_str());
        let index = cache_entry.with_added_extension("index");
        let pack = cache_entry.with_added_extension("pack");
        let _lock = self.cache.lock(&cache_entry)?;

        let listed: ArchiveIndex = match INDEX_LAYOUT.load(&index).intact() {
            Some(listed) if pack.is_file() => listed,
            _ => {
                let listed = self.obtain_and_unpack(location, sha256, &pack)?;
                INDEX_LAYOUT.save(&index, &listed)?;
                listed
            }
        };
        let store = PackStore::open(&pack, index, &listed.members)?;
        Ok((listed, store))
    }

    fn obtain_and_unpack(
        &self,
        location: &Location,
        sha256: &Digest,
        pack: &Path,
    ) -> Result<ArchiveIndex> {
        let archive = self.obtain(location, Some(sha256))?;
        let task = format!("unpacking {location}");
        let unpacked = self
            .cache
            .progress
            .during(&task, || unpack(&archive.path, pack));
        unpacked.map_err(|error| error.or_at(|| Place::file(location)))
    }

    /// Finds the archive at its own path or among earlier downloads, or else downloads it.
    fn obtain(&self, location: &Location, expected: Option<&Digest>) -> Result<ArchiveFile> {
        location.check()?;

        if let Some(path) = location.local_path() {
            let path = self.root.join(path);
            let sha256 = checked_digest(&path, location, expected)?;
            return Ok(ArchiveFile { path, sha256 });
        }
        if let Some(digest) = expected {
            let path = self
                .cache
                .path_to_read(CacheArea::Downloads, digest.as_str());
            if let Ok(sha256) = checked_digest(&path, location, expected) {
                return Ok(ArchiveFile { path, sha256 });
            }
        }

        if self.network == Network::Offline {
            return Err(
                Diagnostic::environment(format!("{location} is not in the cache"))
                    .help("run once without --offline, or point `archive` at a local copy"),
            );
        }
        self.download_to_cache(location, expected)
    }

    /// Downloads an archive, and keeps it only under the sum that it really has.
    fn download_to_cache(&self, url: &Location, expected: Option<&Digest>) -> Result<ArchiveFile> {
        let partial = self
            .cache
            .path(CacheArea::Downloads, url.public())
            .with_added_extension("part");
        let _lock = self.cache.lock(&partial)?;

        let task = format!("downloading {url}");
        let downloaded = self
            .cache
            .progress
            .during(&task, || download(url, &partial));
        let checked = downloaded.and_then(|()| checked_digest(&partial, url, expected));
        if checked.is_err() {
            _ = fs::remove(&partial);
        }
        let sha256 = checked?;

        let path = self.cache.path(CacheArea::Downloads, sha256.as_str());
        fs::rename(&partial, &path).map_err(|error| fs::failed("write", &path, &error))?;
        LAST_DOWNLOAD_LAYOUT.save(&self.cache.path(CacheArea::Urls, url.as_written()), &sha256)?;
        Ok(ArchiveFile { path, sha256 })
    }
}

/// How many folders to drop if the manifest does not say: one, if all files lie in it.
fn default_strip(members: &[ArchiveMember]) -> usize {
    let mut top_folders = members.iter().map(|member| member.path.folders().next());
    let first = top_folders.next().flatten();
    if first.is_some() && top_folders.all(|folder| folder == first) {
        1
    } else {
        0
    }
}

/// The folders with no file in them, by their paths in the tree.
fn empty_folders(folders: &[TreePath], members: &[ArchiveMember], strip: usize) -> Vec<TreePath> {
    let filled: HashSet<&str> = members
        .iter()
        .flat_map(|member| member.path.folders())
        .collect();
    folders
        .iter()
        .filter(|folder| !filled.contains(folder.as_str()))
        .filter_map(|folder| TreePath::new(strip_folders(folder, strip)?).ok())
        .collect()
}

/// The path without its first `count` folders, or `None` if it does not have that many.
fn strip_folders(path: &str, count: usize) -> Option<&str> {
    path.splitn(count.saturating_add(1), '/').nth(count)
}

/// The sha256 of the file at `path`, which came from `location` and must match what is expected.
fn checked_digest(path: &Path, location: &Location, expected: Option<&Digest>) -> Result<Digest> {
    let found = Digest::from_hex(file_checksum(path, Algorithm::Sha256)?);
    match expected {
        Some(expected) if *expected != found => Err(wrong_checksum(
            location,
            Algorithm::Sha256,
            expected.as_str(),
            found.as_str(),
        )),
        _ => Ok(found),
    }
}

fn wrong_checksum(
    location: &Location,
    algorithm: Algorithm,
    expected: &str,
    found: &str,
) -> Diagnostic {
    let name = algorithm.name();
    Diagnostic::environment(format!("the checksum of {location} is wrong"))
        .caused_by(Cause::WrongChecksum)
        .note(format!("expected {name} {expected}"))
        .note(format!("found    {name} {found}"))
        .help(format!(
            "get the pinned file again; if this one is to be trusted, run `fixstack bump {}`",
            quote(location.as_argument("ARCHIVE"))
        ))
}

fn file_checksum(path: &Path, algorithm: Algorithm) -> Result<String> {
    let failed = |error: io::Error| fs::failed("read", path, &error);
    let mut file = File::open(path).map_err(failed)?;
    let mut hasher = algorithm.hasher();
    let mut buffer = vec![0; 256 << 10];
    loop {
        let length = file.read(&mut buffer).map_err(failed)?;
        if length == 0 {
            return Ok(hex(&hasher.finalize()));
        }
        hasher.update(&buffer[..length]);
    }
}
