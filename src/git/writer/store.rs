//! The repository's objects. Those that it lacks are collected, and then stored together.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use flate2::Compression;
use gix_hash::ObjectId;
use gix_object::{Exists, Kind, Write};
use sha1::{Digest, Sha1};

use super::pack::{self, GitObject};
use crate::diagnostic::Result;
use crate::sys::fs;
use crate::tree::Blob;

/// More objects than this go into a pack, which is quicker to write than a file for each.
const MOST_LOOSE_OBJECTS: usize = 40;

/// How a pack holds its objects.
#[derive(Clone, Copy)]
pub enum Storage {
    Compressed,
    /// They take about three times the room, and a fraction of the time.
    Plain,
}

pub struct ObjectStore {
    folder: PathBuf,
    database: gix_odb::Handle,
    /// The objects that are in the database, or among the missing ones.
    known: HashSet<ObjectId>,
    /// Each comes after those that it names.
    missing: Vec<GitObject>,
}

impl ObjectStore {
    pub fn for_folder(folder: &Path) -> Result<Self> {
        let mut database = gix_odb::at_opts(folder, gix_hash::Kind::Sha1, None, Default::default())
            .map_err(|error| fs::failed("read", folder, &error))?;
        // Otherwise each missing object would have the packs listed again.
        database.refresh_never();

        Ok(Self {
            folder: folder.to_owned(),
            database,
            known: HashSet::new(),
            missing: Vec::new(),
        })
    }

    pub fn has(&mut self, id: ObjectId) -> bool {
        if !self.known.contains(&id) && self.database.exists(&id) {
            self.known.insert(id);
        }
        self.known.contains(&id)
    }

    pub fn add(&mut self, kind: Kind, content: Vec<u8>) -> ObjectId {
        let id = id_of(kind, &content);
        self.require(GitObject {
            id,
            kind,
            content: Blob::new(content),
        });
        id
    }

    /// The blob is read only if the repository lacks it.
    pub fn add_blob(&mut self, blob: &Blob) {
        self.require(GitObject {
            id: blob.id().0.into(),
            kind: Kind::Blob,
            content: blob.clone(),
        });
    }

    fn require(&mut self, object: GitObject) {
        if !self.has(object.id) {
            self.known.insert(object.id);
            self.missing.push(object);
        }
    }

    pub fn store(&self, storage: Storage) -> Result<()> {
        if self.missing.len() > MOST_LOOSE_OBJECTS {
            let compression = match storage {
                Storage::Compressed => Compression::fast(),
                Storage::Plain => Compression::none(),
            };
            return pack::write(&self.folder.join("pack"), &self.missing, compression);
        }

        for object in &self.missing {
            self.database
                .write_buf_with_known_id(object.kind, &object.content.read_once()?, object.id)
                .map_err(|error| {
                    fs::failed("write to", &self.folder, &std::io::Error::other(error))
                })?;
        }
        Ok(())
    }
}

pub fn id_of(kind: Kind, content: &[u8]) -> ObjectId {
    let hash = Sha1::new()
        .chain_update(format!("{kind} {}\0", content.len()))
        .chain_update(content)
        .finalize();
    <[u8; 20]>::from(hash).into()
}
