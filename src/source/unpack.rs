//! Reads tar and zip archives within limits. No member's name ever reaches the file system.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use tar::EntryType;

use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::sys::{fault, fs};
use crate::tree::{BlobId, Mode, TreePath, is_git_folder, utf8_name};

#[derive(Clone, Serialize, Deserialize)]
pub struct Member {
    pub path: TreePath,
    pub mode: Mode,
    pub id: BlobId,
    /// Offset and length in the pack.
    pub span: (u64, u64),
}

struct Packer<'a> {
    file: &'a Path,
    out: BufWriter<File>,
    written: u64,
    allowance: u64,
    members: Vec<Member>,
    by_path: HashMap<TreePath, usize>,
}

fn unreadable(error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::invalid(format!("the archive cannot be read: {error}"))
        .help("it must be a whole tar, tar.gz, tar.xz or zip file")
}

/// Writes the members' content, one after another, to `pack`.
pub fn unpack(archive: &Path, pack: &Path) -> Result<Vec<Member>> {
    const XZ_MEMORY_KIB: u32 = 256 << 10;
    let temporary = pack.with_added_extension("part");
    let work = || {
        let mut file = File::open(archive).map_err(|error| fs::failed("read", archive, &error))?;
        let mut magic = [0; 6];
        let size = file
            .read_exact(&mut magic)
            .and_then(|()| file.rewind())
            .and_then(|()| file.metadata())
            .map_err(unreadable)?
            .len();
        let out = fault::checkpoint(true)
            .and_then(|()| File::create(&temporary))
            .map_err(|error| fs::failed("write", pack, &error))?;
        let allowance = size
            .saturating_mul(limits::ARCHIVE_RATIO)
            .clamp(limits::ARCHIVE_FREE_BYTES, limits::ARCHIVE_BYTES);
        let mut packer = Packer {
            file: pack,
            out: BufWriter::new(out),
            written: 0,
            allowance,
            members: Vec::new(),
            by_path: HashMap::new(),
        };
        let input = BufReader::with_capacity(1 << 16, file);
        match magic {
            [0x1f, 0x8b, ..] => packer.tar(flate2::bufread::MultiGzDecoder::new(input))?,
            [0xfd, b'7', b'z', b'X', b'Z', 0] => packer.tar(
                lzma_rust2::XzReader::new_mem_limit(input, true, XZ_MEMORY_KIB),
            )?,
            [b'P', b'K', ..] => packer.zip(input)?,
            _ => packer.tar(input)?,
        }
        packer
            .out
            .flush()
            .and_then(|()| fs::rename(&temporary, pack))
            .map_err(|error| fs::failed("write", pack, &error))?;
        Ok(packer.members)
    };
    work().inspect_err(|_| _ = fs::remove(&temporary))
}

impl Packer<'_> {
    fn tar(&mut self, input: impl Read) -> Result<()> {
        // Headers and long names expand too.
        let mut archive = tar::Archive::new(input.take(self.allowance + 1));
        let read = archive.entries().map_err(unreadable)?.try_for_each(|item| {
            let mut item = item.map_err(unreadable)?;
            let (name, target) = (
                item.path_bytes().into_owned(),
                item.link_name_bytes().unwrap_or_default().into_owned(),
            );
            let mut extensions = item
                .pax_extensions()
                .map_err(unreadable)?
                .into_iter()
                .flatten()
                .flatten();
            if extensions.any(|extension| extension.key_bytes().starts_with(b"GNU.sparse.")) {
                return Err(unreadable("it holds a sparse file in the pax form")
                    .help("pack it again without --sparse"));
            }
            match item.header().entry_type() {
                EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse
                    if !name.ends_with(b"/") =>
                {
                    let mode = Mode::from_unix(item.header().mode().map_err(unreadable)? & 0o777);
                    self.add(&name, mode, item.size(), &mut item)
                }
                EntryType::Symlink => {
                    self.add(&name, Mode::Link, target.len() as u64, &mut &target[..])
                }
                EntryType::Link => self.hard_link(&name, &target),
                _ => Ok(()),
            }
        });
        if archive.into_inner().limit() == 0 {
            Err(self.too_much())
        } else {
            read
        }
    }

    fn zip(&mut self, input: impl Read + Seek) -> Result<()> {
        let mut archive = zip::ZipArchive::new(input).map_err(unreadable)?;
        for index in 0..archive.len() {
            let mut item = archive.by_index(index).map_err(unreadable)?;
            // Some Windows tools write their own separator.
            let name = item.name().map_err(unreadable)?.replace('\\', "/");
            if !name.ends_with('/') && !name.starts_with("__MACOSX/") {
                self.add(
                    name.as_bytes(),
                    item.unix_mode().map_or(Mode::File, Mode::from_unix),
                    item.size(),
                    &mut item,
                )?;
            }
        }
        Ok(())
    }

    fn too_much(&self) -> Diagnostic {
        limits::too_large("the archive, unpacked,", self.allowance)
            .help("if it is what it should be, unpack it yourself and name the folder as `path`")
    }

    /// None for a member of a repository that was packed along.
    fn path(&self, name: &[u8]) -> Result<Option<TreePath>> {
        if self.members.len() >= limits::ARCHIVE_ENTRIES {
            return Err(Diagnostic::invalid(format!(
                "the archive has more than the limit of {} files",
                limits::ARCHIVE_ENTRIES
            ))
            .help("unpack it yourself, and name the folder as `path`"));
        }
        let name = utf8_name(name)?;
        if name.split('/').any(is_git_folder) {
            Ok(None)
        } else {
            TreePath::new(name).map(Some)
        }
    }

    fn add(&mut self, name: &[u8], mode: Mode, size: u64, content: &mut dyn Read) -> Result<()> {
        let Some(path) = self.path(name)? else {
            return Ok(());
        };
        if size > limits::FILE_BYTES {
            return Err(limits::too_large(&path, limits::FILE_BYTES));
        }
        if self.written + size > self.allowance {
            return Err(self.too_much());
        }
        let mut bytes = Vec::with_capacity(size as usize + 1);
        if content
            .take(size + 1)
            .read_to_end(&mut bytes)
            .map_err(unreadable)? as u64
            != size
        {
            return Err(unreadable(io::Error::other(format!(
                "{path} does not have the size that its header states"
            ))));
        }
        // What macOS adds beside each file to hold its attributes.
        if path.file_name().starts_with("._") && bytes.starts_with(&[0, 5, 0x16, 7]) {
            return Ok(());
        }
        self.out
            .write_all(&bytes)
            .map_err(|error| fs::failed("write", self.file, &error))?;
        self.push(Member {
            path,
            mode,
            id: BlobId::of(&bytes),
            span: (self.written, size),
        });
        self.written += size;
        Ok(())
    }

    fn hard_link(&mut self, name: &[u8], target: &[u8]) -> Result<()> {
        let Some(path) = self.path(name)? else {
            return Ok(());
        };
        let original = self
            .by_path
            .get(&TreePath::from_bytes(target)?)
            .ok_or_else(|| {
                unreadable(format!(
                    "{path} is a hard link to a file that it does not hold"
                ))
            })?;
        self.push(Member {
            path,
            ..self.members[*original].clone()
        });
        Ok(())
    }

    fn push(&mut self, member: Member) {
        self.by_path.insert(member.path.clone(), self.members.len());
        self.members.push(member);
    }
}
