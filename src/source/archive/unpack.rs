//! Reads tar and zip archives within limits. No member's name ever reaches the file system.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use bzip2::bufread::MultiBzDecoder;
use lzma_rust2::XzReader;
use tar::EntryType;

use super::format::{ArchiveFormat, READABLE, START_BYTES, is_tar_header};
use super::gzip::{GzipReader, TrailingBytes};
use super::pack::{ArchiveIndex, ArchiveMember, PackSpan};
use super::zstd::ZstdReader;
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::sys::fault::{self, DiskChange};
use crate::sys::fs;
use crate::tree::{BlobId, Mode, TreePath, is_git_folder, utf8_name};

const XZ_MEMORY_KIB: u32 = 256 << 10;

/// The start of an AppleDouble file, which macOS packs beside a file to hold its attributes.
const APPLE_DOUBLE_MAGIC: &[u8] = &[0, 5, 0x16, 7];

/// Writes the content of an archive's files to `pack`, which appears whole or not at all.
pub fn unpack(archive: &Path, pack: &Path) -> Result<ArchiveIndex> {
    let partial = pack.with_added_extension("part");
    let unpacked = unpack_through(archive, &partial, pack);
    if unpacked.is_err() {
        _ = fs::remove(&partial);
    }
    unpacked
}

fn unpack_through(archive: &Path, partial: &Path, pack: &Path) -> Result<ArchiveIndex> {
    let mut file = File::open(archive).map_err(|error| fs::failed("read", archive, &error))?;
    let format = ArchiveFormat::of(&read_start(&mut file)?)?;
    file.rewind().map_err(unreadable)?;
    let archive_size = file.metadata().map_err(unreadable)?.len();
    let input = BufReader::with_capacity(64 << 10, file);

    let cannot_write = |error: io::Error| fs::failed("write", pack, &error);
    fault::checkpoint(DiskChange::Create).map_err(cannot_write)?;
    let output = File::create(partial).map_err(cannot_write)?;
    let mut writer = PackWriter::new(pack, output, archive_size);

    match format {
        ArchiveFormat::Tar => writer.add_tar(input)?,
        ArchiveFormat::TarGz => writer.add_tar(GzipReader::new(input))?,
        ArchiveFormat::TarXz => {
            writer.add_tar(XzReader::new_mem_limit(input, true, XZ_MEMORY_KIB))?;
        }
        ArchiveFormat::TarBz2 => writer.add_tar(MultiBzDecoder::new(input))?,
        ArchiveFormat::TarZst => writer.add_tar_zst(input)?,
        ArchiveFormat::Zip => writer.add_zip(input)?,
    }

    writer.output.flush().map_err(cannot_write)?;
    fs::rename(partial, pack).map_err(cannot_write)?;
    Ok(ArchiveIndex {
        members: writer.members,
        folders: writer.folders,
    })
}

/// What an archive states of a file.
#[derive(Clone, Copy)]
struct FileHeader {
    mode: Mode,
    size: u64,
    modified: u64,
}

/// Copies the files of an archive into a pack, and lists them.
struct PackWriter<'a> {
    /// The pack's final path, for messages.
    pack: &'a Path,
    output: BufWriter<File>,
    written_bytes: u64,
    /// The size to which the archive may expand.
    allowed_bytes: u64,
    members: Vec<ArchiveMember>,
    folders: Vec<TreePath>,
    /// Each path's index in `members`, for the targets of hard links.
    by_path: HashMap<TreePath, usize>,
}

impl<'a> PackWriter<'a> {
    fn new(pack: &'a Path, output: File, archive_size: u64) -> Self {
        let allowed_bytes = archive_size
            .saturating_mul(limits::ARCHIVE_RATIO)
            .clamp(limits::ARCHIVE_FREE_BYTES, limits::ARCHIVE_BYTES);
        Self {
            pack,
            output: BufWriter::new(output),
            written_bytes: 0,
            allowed_bytes,
            members: Vec::new(),
            folders: Vec::new(),
            by_path: HashMap::new(),
        }
    }

    fn add_tar_zst(&mut self, input: impl BufRead) -> Result<()> {
        let mut decoder = ZstdReader::new(input, self.allowed_bytes);
        let added = self.add_tar(&mut decoder);
        if decoder.is_over_limit() {
            return Err(self.expands_too_much());
        }
        added
    }

    fn add_tar(&mut self, mut input: impl Read) -> Result<()> {
        let start = read_start(&mut input)?;
        if !start.is_empty() && !is_tar_header(&start) {
            return Err(unreadable("what it compresses is not a tar archive"));
        }
        let input = start.as_slice().chain(input);

        // Headers and long names expand too, so the limit is on the whole stream.
        let mut input = input.take(self.allowed_bytes + 1);
        let added = self
            .add_tar_entries(&mut tar::Archive::new(&mut input))
            .and_then(|()| read_to_checksum(&mut input));

        // A stream that was cut off at the limit looks damaged, but the limit is the cause.
        if input.limit() == 0 {
            return Err(self.expands_too_much());
        }
        added
    }

    fn add_tar_entries(&mut self, archive: &mut tar::Archive<impl Read>) -> Result<()> {
        for entry in archive.entries().map_err(unreadable)? {
            self.add_tar_entry(entry.map_err(unreadable)?)?;
        }
        Ok(())
    }

    fn add_tar_entry(&mut self, mut entry: tar::Entry<'_, impl Read>) -> Result<()> {
        let name = entry.path_bytes().into_owned();
        let target = entry.link_name_bytes().unwrap_or_default().into_owned();
        if is_pax_sparse(&mut entry)? {
            return Err(unreadable("it holds a sparse file in the pax form")
                .help("pack it again without --sparse"));
        }

        let modified = entry.header().mtime().unwrap_or_default();
        match entry.header().entry_type() {
            // Old archives mark a folder only by the slash at the end of its name.
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse
                if !name.ends_with(b"/") =>
            {
                let permissions = entry.header().mode().map_err(unreadable)? & 0o777;
                let header = FileHeader {
                    mode: Mode::from_unix(permissions),
                    size: entry.size(),
                    modified,
                };
                self.add_file(&name, header, &mut entry)
            }
            EntryType::Symlink => {
                let header = FileHeader {
                    mode: Mode::Link,
                    size: target.len() as u64,
                    modified,
                };
                self.add_file(&name, header, &mut target.as_slice())
            }
            EntryType::Directory | EntryType::Regular => {
                self.add_folder(&name);
                Ok(())
            }
            EntryType::Link => self.add_hard_link(&name, &target),
            _ => Ok(()),
        }
    }

    fn add_zip(&mut self, input: impl Read + Seek) -> Result<()> {
        let mut archive = zip::ZipArchive::new(input).map_err(unreadable)?;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index).map_err(unreadable)?;
            // Some Windows tools write their own separator.
            let name = entry.name().map_err(unreadable)?.replace('\\', "/");
            if name.starts_with("__MACOSX/") {
                continue;
            }
            if name.ends_with('/') {
                self.add_folder(name.as_bytes());
                continue;
            }

            let time = entry.last_modified().unwrap_or_default();
            let header = FileHeader {
                mode: entry.unix_mode().map_or(Mode::File, Mode::from_unix),
                size: entry.size(),
                modified: u64::from(time.datepart()) << 16 | u64::from(time.timepart()),
            };
            self.add_file(name.as_bytes(), header, &mut entry)?;
        }
        Ok(())
    }

    /// Adds a file or a symbolic link.
    fn add_file(&mut self, name: &[u8], header: FileHeader, content: &mut dyn Read) -> Result<()> {
        let FileHeader {
            mode,
            size,
            modified,
        } = header;
        self.check_member_count()?;
        let Some(path) = member_path(name)? else {
            return Ok(());
        };
        if size > limits::FILE_BYTES {
            return Err(limits::too_large(&path, limits::FILE_BYTES));
        }
        if self.written_bytes + size > self.allowed_bytes {
            return Err(self.expands_too_much());
        }

        let bytes = read_exactly(content, size, &path)?;
        if path.file_name().starts_with("._") && bytes.starts_with(APPLE_DOUBLE_MAGIC) {
            return Ok(());
        }

        self.output
            .write_all(&bytes)
            .map_err(|error| fs::failed("write", self.pack, &error))?;
        let span = PackSpan {
            offset: self.written_bytes,
            length: size,
        };
        self.written_bytes += size;

        let id = BlobId::of(&bytes);
        self.push(ArchiveMember {
            path,
            mode,
            id,
            span,
            modified,
        });
        Ok(())
    }

    fn add_folder(&mut self, name: &[u8]) {
        // A name that no tree can hold, such as `./`, is an error only once a file bears it.
        if let Ok(Some(path)) = member_path(name.strip_suffix(b"/").unwrap_or(name))
            && self.folders.len() < limits::ARCHIVE_ENTRIES
        {
            self.folders.push(path);
        }
    }

    /// Adds a second name for content that the pack has already.
    fn add_hard_link(&mut self, name: &[u8], target: &[u8]) -> Result<()> {
        self.check_member_count()?;
        let Some(path) = member_path(name)? else {
            return Ok(());
        };
        let Some(&index) = self.by_path.get(&TreePath::from_bytes(target)?) else {
            let problem = format!("{path} is a hard link to a file that it does not hold");
            return Err(unreadable(problem));
        };

        let original = self.members[index].clone();
        self.push(ArchiveMember { path, ..original });
        Ok(())
    }

    fn push(&mut self, member: ArchiveMember) {
        self.by_path.insert(member.path.clone(), self.members.len());
        self.members.push(member);
    }

    fn check_member_count(&self) -> Result<()> {
        let limit = limits::ARCHIVE_ENTRIES;
        if self.members.len() >= limit {
            let message = format!("the archive has more than the limit of {limit} files");
            return Err(Diagnostic::invalid(message)
                .help("unpack it yourself, and name the folder as `path`"));
        }
        Ok(())
    }

    fn expands_too_much(&self) -> Diagnostic {
        limits::too_large("the archive, unpacked,", self.allowed_bytes)
            .help("if it is what it should be, unpack it yourself and name the folder as `path`")
    }
}

/// The bytes by which a format is told.
fn read_start(input: impl Read) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    let mut input = input.take(START_BYTES as u64);
    input.read_to_end(&mut start).map_err(unreadable)?;
    Ok(start)
}

/// Reads what follows the tar's last file, since a decoder finds damage only at the end.
fn read_to_checksum(mut decoder: impl Read) -> Result<()> {
    match io::copy(&mut decoder, &mut io::sink()) {
        Err(error) if !is_padding(&error) => Err(unreadable(error)),
        _ => Ok(()),
    }
}

/// Whether a decoder has met other bytes after a whole stream. The gzip and bzip2 programs pass
/// over those too, since `tar` pads what it writes to a pipe.
fn is_padding(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|cause| {
        cause.is::<TrailingBytes>() || cause.downcast_ref() == Some(&bzip2::Error::DataMagic)
    })
}

/// Whether the entry is a sparse file in the form that the tar library does not expand.
fn is_pax_sparse(entry: &mut tar::Entry<'_, impl Read>) -> Result<bool> {
    let Some(extensions) = entry.pax_extensions().map_err(unreadable)? else {
        return Ok(false);
    };
    let mut readable = extensions.flatten();
    Ok(readable.any(|extension| extension.key_bytes().starts_with(b"GNU.sparse.")))
}

/// A member's path, or `None` for a file of a repository that was packed along.
fn member_path(name: &[u8]) -> Result<Option<TreePath>> {
    let name = utf8_name(name)?;
    if name.split('/').any(is_git_folder) {
        return Ok(None);
    }
    TreePath::new(name).map(Some)
}

/// Reads a member's content, which must have the size that its header states.
fn read_exactly(content: &mut dyn Read, size: u64, path: &TreePath) -> Result<Vec<u8>> {
    // One byte more is enough to show that there is too much.
    let mut bytes = Vec::with_capacity(size as usize + 1);
    content
        .take(size + 1)
        .read_to_end(&mut bytes)
        .map_err(unreadable)?;

    if bytes.len() as u64 != size {
        let problem = format!("{path} does not have the size that its header states");
        return Err(unreadable(problem));
    }
    Ok(bytes)
}

fn unreadable(problem: impl Display) -> Diagnostic {
    Diagnostic::invalid(format!("the archive cannot be read: {problem}"))
        .help(format!("it must be a whole {READABLE} file"))
}
