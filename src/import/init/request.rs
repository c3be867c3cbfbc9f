//! The arguments of `init`.

use std::path::PathBuf;

use crate::model::overlay::Overlay;
use crate::model::rev_from::RevFrom;

/// What the user has said of the project. At most one of `git`, `archive` and `path` is given.
pub struct InitRequest<'a> {
    pub git: Option<&'a str>,
    pub rev: Option<&'a str>,
    pub archive: Option<&'a str>,
    pub path: Option<&'a str>,
    /// What `{version}` stands for in `rev` or `archive`.
    pub version: Option<&'a str>,
    pub version_from: Option<RevFrom>,
    /// The repository that the archive was made from.
    pub repository: Option<&'a str>,
    pub subdir: Option<&'a str>,
    pub has_submodules: bool,
    /// An UPSTREAM file, a CMake file that names the source, or the folders that have them.
    pub from: &'a [PathBuf],
    /// Which of the CMake file's dependencies is the source.
    pub dependency: Option<&'a str>,
    pub overlays: &'a [Overlay],
    pub name: Option<&'a str>,
}
