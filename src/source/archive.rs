//! An archive as a source. It is unpacked once, into one cached file, from which blobs are read on demand.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use bytes::Bytes;

use super::unpack::{self, Member};
use super::{Sources, is_remote};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::model::lock::SourcePin;
use crate::model::manifest::check_argument;
use crate::sys::{fs, sealed};
use crate::text::encoding;
use crate::tree::{Blob, BlobId, BlobStore, Digest, Entry, Hasher, Tree, TreePath};

struct PackStore {
    file: File,
    index: PathBuf,
    spans: HashMap<BlobId, (u64, u64)>,
}

impl BlobStore for PackStore {
    fn read(&self, id: BlobId) -> Result<Bytes> {
        let (offset, length) = self.spans.get(&id).copied().unwrap_or_default();
        let mut bytes = vec![0; length as usize];
        if self.file.read_exact_at(&mut bytes, offset).is_ok() && BlobId::of(&bytes) == id {
            return Ok(bytes.into());
        }
        fs::remove(&self.index)?;
        Err(Diagnostic::environment(
            "the cached copy of the archive was damaged, and has been dropped",
        )
        .help("run the command again")
        .retryable())
    }
}

impl Sources<'_> {
    pub(super) fn archive_tree(&self, pin: &SourcePin) -> Result<Tree> {
        let place = self.cached("archives", &pin.pin);
        let (index, pack) = (
            place.with_added_extension("index"),
            place.with_added_extension("pack"),
        );
        let _lock = self.lock_cached(&place)?;
        let members: Vec<Member> = match sealed::load(&index).intact().filter(|_| pack.is_file()) {
            Some(members) => members,
            None => {
                let archive = self.obtain(&pin.location, Some(&pin.pin))?.0;
                let members = self
                    .progress
                    .during(&format!("unpacking {}", pin.location), || {
                        unpack::unpack(&archive, &pack)
                    });
                let members =
                    members.map_err(|error| error.or_at(|| Place::file(&pin.location)))?;
                sealed::save(&index, &members)?;
                members
            }
        };
        let file = File::open(&pack).map_err(|error| fs::failed("read", &pack, &error))?;
        let store = Arc::new(PackStore {
            file,
            index,
            spans: members
                .iter()
                .map(|member| (member.id, member.span))
                .collect(),
        });
        let top = members
            .first()
            .and_then(|member| member.path.folders().next());
        let strip = pin.strip.unwrap_or_else(|| {
            usize::from(
                top.is_some()
                    && members
                        .iter()
                        .all(|member| member.path.folders().next() == top),
            )
        });
        let entry = |member: &Member| {
            let path = member
                .path
                .splitn(strip.saturating_add(1), '/')
                .nth(strip)?;
            Some(TreePath::new(path).map(|path| {
                (
                    path,
                    Entry {
                        mode: member.mode,
                        blob: Blob::stored(member.id, store.clone()),
                    },
                )
            }))
        };
        Tree::new(members.iter().filter_map(entry).collect::<Result<_>>()?)
            .map_err(|error| error.in_file(&pin.location))
    }

    /// The sha256 of an archive that is about to be pinned.
    pub fn archive_digest(&self, location: &str) -> Result<Digest> {
        self.obtain(location, None).map(|(_, digest)| digest)
    }

    /// The archive on this machine, and its sha256. A download is kept only under the sum that it really has.
    fn obtain(&self, location: &str, expected: Option<&Digest>) -> Result<(PathBuf, Digest)> {
        check_argument(location)?;
        let check = |path: &Path| match (file_digest(path)?, expected) {
            (found, Some(expected)) if found != *expected => Err(Diagnostic::environment(format!(
                "the checksum of {location} is wrong"
            ))
            .notes([
                format!("expected sha256 {expected}"),
                format!("found           {found}"),
            ])
            .help("get the pinned file again; to move to this one, run `fixstack bump` with it")),
            (found, _) => Ok(found),
        };
        if let Some(path) = location
            .strip_prefix("file://")
            .or((!is_remote(location)).then_some(location))
        {
            let path = self.root.join(path);
            return check(&path).map(|digest| (path, digest));
        }
        if let Some(kept) = expected.map(|digest| self.cached("downloads", digest))
            && let Ok(digest) = check(&kept)
        {
            return Ok((kept, digest));
        }
        if self.is_offline {
            return Err(
                Diagnostic::environment(format!("{location} is not in the cache"))
                    .help("run once without --offline, or point `archive` at a local copy"),
            );
        }
        let partial = self
            .cached("downloads", location)
            .with_added_extension("part");
        let _lock = self.lock_cached(&partial)?;
        let digest = self
            .progress
            .during(&format!("downloading {location}"), || {
                download(location, &partial)
            })
            .and_then(|()| check(&partial));
        let digest = digest.inspect_err(|_| _ = fs::remove(&partial))?;
        let kept = self.cached("downloads", &digest);
        fs::rename(&partial, &kept).map_err(|error| fs::failed("write", &kept, &error))?;
        Ok((kept, digest))
    }
}

/// curl brings the user's proxies and certificates.
fn download(url: &str, to: &Path) -> Result<()> {
    let mut command = Command::new("curl");
    command.args([
        "--fail",
        "--silent",
        "--show-error",
        "--location",
        "--globoff",
        "--proto",
        "=http,https,ftp",
        "--connect-timeout",
        "30",
    ]);
    command
        .args(["--speed-limit", "1", "--speed-time", "60", "--output"])
        .arg(to)
        .args(["--url", url]);
    let output = command.output().map_err(|error| {
        Diagnostic::environment(format!("cannot run curl: {error}"))
            .help("install curl, or point `archive` at a local copy")
    })?;
    if output.status.success() {
        return Ok(());
    }
    Err(Diagnostic::environment(format!("cannot download {url}"))
        .note(encoding::lossy(&output.stderr).trim())
        .help("check the URL and the network"))
}

fn file_digest(path: &Path) -> Result<Digest> {
    let fail = |error: std::io::Error| fs::failed("read", path, &error);
    let mut file = File::open(path).map_err(fail)?;
    let (mut hasher, mut buffer) = (Hasher::default(), vec![0; 1 << 18]);
    loop {
        match file.read(&mut buffer).map_err(fail)? {
            0 => return Ok(hasher.finish()),
            length => hasher.raw(&buffer[..length]),
        };
    }
}
