//! CMake keeps a value in its cache after nothing asks for it any more. So a cache is used again
//! only while all that made it is the same. Dropping it keeps the objects whose flags stay.

use std::path::PathBuf;

use itertools::Itertools;

use super::build_folder::BuildFolder;
use crate::diagnostic::Result;
use crate::limits;
use crate::sys::fs;
use crate::sys::state::Layout;
use crate::text::encoding;
use crate::tree::{Digest, Hasher, Tree, TreePath};

const LAYOUT: Layout = Layout::new("fixstack cmake 1");

pub struct CmakeCache {
    file: PathBuf,
    stamp_file: PathBuf,
    /// A digest of the steps, the toolchain, the PATH and the tree's CMake files.
    inputs: Digest,
}

impl CmakeCache {
    /// The folder's cache, if a `cmake` step is going to configure there.
    pub fn of(folder: &BuildFolder<'_>, tree: &Tree) -> Option<Self> {
        if folder.setup.steps.iter().all(|step| step.cmake.is_none()) {
            return None;
        }

        // These files hold the options' defaults, which a fix may change.
        let mut inputs = Hasher::default();
        for (path, entry) in tree.iter().filter(|(path, _)| is_cmake_file(path)) {
            inputs.field(path.as_bytes()).value(&entry.version());
        }
        // The cache also holds the programs that were found.
        inputs.value(&std::env::var("PATH").ok());
        // So it does the packages, which `NAME_ROOT` and `NAME_DIR` choose.
        for (name, value) in std::env::vars_os().sorted() {
            let name = name.to_string_lossy();
            if (name.ends_with("_ROOT") || name.ends_with("_DIR")) && !name.starts_with("XDG_") {
                inputs.field(&*name).field(value.as_encoded_bytes());
            }
        }

        Some(Self {
            file: cache_file(folder),
            stamp_file: folder.products().join(".fixstack-cmake"),
            inputs: inputs.value(&folder.recipe()).finish(),
        })
    }

    pub fn drop_if_stale(&self) -> Result<()> {
        let stamp: Option<Digest> = LAYOUT.load(&self.stamp_file).intact();
        if stamp != Some(self.stamp()?) {
            fs::remove(&self.file)?;
        }
        Ok(())
    }

    /// Notes that the cache, as it is now, came from these inputs.
    pub fn vouch(&self) -> Result<()> {
        LAYOUT.save(&self.stamp_file, &self.stamp()?)
    }

    /// It covers the cache's content too, since someone may run CMake there by hand.
    fn stamp(&self) -> Result<Digest> {
        let content = fs::read(&self.file, limits::FILE_BYTES)?.map(|(bytes, _)| bytes);
        Ok(Hasher::default()
            .digest(&self.inputs)
            .field(content.unwrap_or_default())
            .finish())
    }
}

/// The name of the generator that the folder is configured for, such as `Ninja`.
pub fn generator(folder: &BuildFolder<'_>) -> Result<String> {
    let Some((cache, _)) = fs::read(&cache_file(folder), limits::FILE_BYTES)? else {
        return Ok(String::new());
    };
    let cache = encoding::lossy(&cache);
    let mut lines = cache.lines();
    let name = lines.find_map(|line| line.strip_prefix("CMAKE_GENERATOR:INTERNAL="));
    Ok(name.unwrap_or_default().to_owned())
}

fn cache_file(folder: &BuildFolder<'_>) -> PathBuf {
    folder.products().join("CMakeCache.txt")
}

fn is_cmake_file(path: &TreePath) -> bool {
    path.file_name() == "CMakeLists.txt" || path.extension() == "cmake"
}
