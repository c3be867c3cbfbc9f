//! Finds the host's files that name the source and a fork: a CMake file, an UPSTREAM file, or both.

use std::path::{Path, PathBuf};

use super::cmake_source;
use super::upstream_file::UpstreamFile;
use crate::diagnostic::Result;
use crate::evaluate::Context;
use crate::model::overlay::{Overlay, UPSTREAM};

const CMAKE_LISTS: &str = "CMakeLists.txt";

/// What the user has said of those files.
pub(super) struct HostFileSearch<'a> {
    pub context: &'a Context,
    /// Files, or folders that have them.
    pub from: &'a [PathBuf],
    pub dependency: Option<&'a str>,
    pub overlays: &'a [Overlay],
    pub has_git: bool,
    pub has_rev: bool,
}

#[derive(Default)]
pub(super) struct HostFiles {
    pub cmake: Option<PathBuf>,
    /// Which of the CMake file's dependencies is the source, if that is known.
    pub dependency: Option<String>,
    pub upstream: Option<UpstreamFile>,
}

impl HostFileSearch<'_> {
    pub fn run(&self) -> Result<HostFiles> {
        let mut found = HostFiles {
            dependency: self.dependency.map(str::to_owned),
            ..HostFiles::default()
        };
        for path in self.from {
            self.look_at(&self.context.path(path), true, &mut found)?;
        }
        if self.from.is_empty() {
            self.look_at(&self.context.folder, false, &mut found)?;
        }

        // Either file leads to the other, since both have the pin.
        if found.upstream.is_none() && found.cmake.is_some() {
            found.upstream = self.upstream_in_overlays()?;
        }
        self.add_cmake_file(&mut found);
        Ok(found)
    }

    /// Finds the CMake file, and the dependency in it, that has the pin of the UPSTREAM file.
    fn add_cmake_file(&self, found: &mut HostFiles) {
        let Some(upstream) = &found.upstream else {
            return;
        };
        let root = self.context.folder.as_path();
        let near = [Some(root), upstream.folder().parent()]
            .into_iter()
            .flatten();
        let candidates: Vec<PathBuf> = match &found.cmake {
            Some(file) => vec![file.clone()],
            None if self.has_rev => Vec::new(),
            None => near.map(|folder| folder.join(CMAKE_LISTS)).collect(),
        };
        for file in candidates {
            if let Some(pin) = upstream.pin()
                && let Some(name) = cmake_source::dependency_at(&file, pin)
            {
                found.dependency.get_or_insert(name);
                found.cmake = Some(file);
                break;
            }
        }
    }

    fn look_at(&self, path: &Path, is_named: bool, found: &mut HostFiles) -> Result<()> {
        if !path.is_dir() && is_named {
            let is_cmake = path.ends_with(CMAKE_LISTS)
                || path.extension().is_some_and(|end| end == "cmake")
                || cmake_source::declares_dependencies(path);
            if is_cmake {
                found.cmake = Some(path.to_owned());
            } else {
                found.upstream = Some(UpstreamFile::read(path.to_owned())?);
            }
            return Ok(());
        }

        let (upstream, cmake) = (path.join(UPSTREAM), path.join(CMAKE_LISTS));
        // With --git alone, the source need be none of the dependencies that CMake fetches.
        let may_be_cmake = (is_named || !self.has_git) && !upstream.is_file();
        if self.dependency.is_some()
            || (may_be_cmake && cmake_source::declares_dependencies(&cmake))
        {
            found.cmake = Some(cmake);
        } else if upstream.is_file() || is_named {
            found.upstream = Some(UpstreamFile::read(upstream)?);
        }
        Ok(())
    }

    /// The UPSTREAM file of the first overlay that was copied from a fork.
    fn upstream_in_overlays(&self) -> Result<Option<UpstreamFile>> {
        for overlay in self.overlays {
            let path = self.context.folder.join(overlay.file(UPSTREAM));
            if path.is_file()
                && let upstream = UpstreamFile::read(path)?
                && upstream.names_fork()
            {
                return Ok(Some(upstream));
            }
        }
        Ok(None)
    }
}
