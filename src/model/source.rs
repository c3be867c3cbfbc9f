//! The manifest's `source`: where upstream's code is, and which version of it is pinned.

use serde::Deserialize;

use super::checksum::Algorithm;
use super::location::{Location, check_argument};
use super::rev_from::{PinPlaces, RevFrom};
use super::shape::Eol;
use super::version::{self, PLACEHOLDER, VersionTemplate};
use super::yaml::Document;
use crate::diagnostic::Result;
use crate::tree::TreePath;

/// One of: `git` with `rev`; `archive` with `sha256` or `version`; `path`. A key that ends in `-from`
/// reads its value from the host's own files.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub struct Source {
    /// A URL or a local path.
    #[cfg_attr(feature = "cli", schemars(with = "Option<String>"))]
    pub git: Option<Location>,
    pub branch: Option<String>,
    /// A commit, a branch or a tag, which may have `{version}` in it.
    pub rev: Option<String>,
    pub rev_from: Option<PinPlaces>,
    /// The host's CMake declaration that must fetch this very source.
    pub declared_in: Option<CmakeDeclaration>,
    /// The host's submodule that must be at the pin; by default `git`, if that is one.
    pub host_submodule: Option<String>,
    /// A URL or a local path of a tar, tar.gz, tar.bz2, tar.xz, tar.zst or zip file.
    #[cfg_attr(feature = "cli", schemars(with = "Option<String>"))]
    pub archive: Option<Location>,
    pub archive_from: Option<PinPlaces>,
    #[serde(rename = "sha256")]
    pub checksum: Option<String>,
    /// The archive's MD5, SHA-1 or SHA-2 in the host's files.
    pub checksum_from: Option<PinPlaces>,
    /// What `{version}` stands for in `archive` or `rev`.
    pub version: Option<String>,
    pub version_from: Option<PinPlaces>,
    /// The git repository that an archive was made from: its history, and where exports go.
    #[cfg_attr(feature = "cli", schemars(with = "Option<String>"))]
    pub repository: Option<Location>,
    /// The folder of that repository which the archive has.
    pub repository_subdir: Option<String>,
    /// Its tag of a release, with `{version}`; by default the one that ends in the version.
    pub repository_tag: Option<String>,
    /// The package URL by which scanners know the source, without a version.
    pub purl: Option<String>,
    /// Folders to drop from the archive's names; by default one, if all files lie in it.
    pub strip: Option<usize>,
    /// A folder.
    #[cfg_attr(feature = "cli", schemars(with = "Option<String>"))]
    pub path: Option<Location>,
    /// The one folder of the source that is the tree.
    pub subdir: Option<String>,
    /// Where that folder was before upstream moved it, for layers that still have it there.
    pub former_subdirs: Vec<String>,
    /// Whether the tree has a git source's submodules. Without this key, they get a warning.
    pub submodules: Option<bool>,
    /// The line ends of files that are marked `eol=crlf`; by default `checkout`.
    pub eol: Option<Eol>,
    /// `archive` or `rev` as it is written, if it has `{version}`. A loaded project has those filled in.
    #[serde(skip)]
    pub template: Option<VersionTemplate>,
}

/// A `FetchContent_Declare` or an `ExternalProject_Add`.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct CmakeDeclaration {
    pub file: String,
    /// The name that it gives the source.
    pub dependency: String,
}

/// A value of the source that the host's own files may hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PinValue {
    Rev,
    Version,
    Archive,
    Checksum,
}

impl PinValue {
    pub const ALL: [Self; 4] = [Self::Rev, Self::Version, Self::Archive, Self::Checksum];

    /// The key that gives the value itself.
    pub fn key(self) -> &'static str {
        match self {
            Self::Rev => "rev",
            Self::Version => "version",
            Self::Archive => "archive",
            Self::Checksum => "sha256",
        }
    }

    /// The key that lists its places in the host's files.
    pub fn places_key(self) -> &'static str {
        match self {
            Self::Rev => "rev-from",
            Self::Version => "version-from",
            Self::Archive => "archive-from",
            Self::Checksum => "checksum-from",
        }
    }
}

impl Source {
    /// Where the source is, whatever its kind.
    pub fn location(&self) -> Location {
        let mut given = [&self.git, &self.archive, &self.path].into_iter().flatten();
        given.next().cloned().unwrap_or_default()
    }

    /// Where the source is at some version.
    pub fn location_of(&self, version: Option<&str>) -> Location {
        match (&self.template, version) {
            (Some(template), Some(version)) if self.git.is_none() => {
                Location::new(template.fill(version))
            }
            _ => self.location(),
        }
    }

    /// The places of a value in the host's files. The first decides, and the rest are copies.
    pub fn places(&self, value: PinValue) -> &[RevFrom] {
        let places = match value {
            PinValue::Rev => &self.rev_from,
            PinValue::Version => &self.version_from,
            PinValue::Archive => &self.archive_from,
            PinValue::Checksum => &self.checksum_from,
        };
        places.as_deref().unwrap_or_default()
    }

    /// The places of all values.
    pub fn pin_places(&self) -> impl Iterator<Item = &RevFrom> {
        PinValue::ALL.into_iter().flat_map(|it| self.places(it))
    }

    /// Gives a value what the host's files have for it.
    pub fn set(&mut self, value: PinValue, text: String) -> Result<()> {
        match value {
            PinValue::Rev => {
                // CMake's advice is to name a branch as its own clone does.
                let rev = text.trim_start_matches("origin/");
                check_argument(rev)?;
                self.rev = Some(rev.to_owned());
            }
            PinValue::Version => {
                version::check(&text)?;
                self.version = Some(text);
            }
            PinValue::Archive => self.archive.insert(Location::new(text)).check()?,
            PinValue::Checksum => {
                Algorithm::of(&text)?;
                self.checksum = Some(text);
            }
        }
        Ok(())
    }

    /// Puts the version in the place of `{version}`.
    pub fn fill_in_version(&mut self) {
        let Some((template, version)) = self.written_template().zip(self.version.as_ref()) else {
            return;
        };
        match self.git {
            Some(_) => self.rev = Some(template.fill(version)),
            None => self.archive = Some(Location::new(template.fill(version))),
        }
        self.template = Some(template);
    }

    fn written_template(&self) -> Option<VersionTemplate> {
        let archive = self.archive.as_ref().map(Location::as_written);
        VersionTemplate::new(self.rev.as_deref().or(archive)?)
    }

    fn has(&self, value: PinValue) -> bool {
        self.is_written(value) || !self.places(value).is_empty()
    }

    fn is_written(&self, value: PinValue) -> bool {
        match value {
            PinValue::Rev => self.rev.is_some(),
            PinValue::Version => self.version.is_some(),
            PinValue::Archive => self.archive.is_some(),
            PinValue::Checksum => self.checksum.is_some(),
        }
    }

    pub(super) fn validate(&self, document: &Document) -> Result<()> {
        if let Some(problem) = self.problem_with_kind() {
            return Err(document
                .invalid("source", problem)
                .help("give `git` with `rev`, or `archive` with `sha256`, or `path`"));
        }
        let is_sha256 = |sum: &str| sum.len() == 64 && sum.bytes().all(|it| it.is_ascii_hexdigit());
        if self.checksum.as_deref().is_some_and(|sum| !is_sha256(sum)) {
            return Err(document
                .invalid("source.sha256", "this is not 64 hexadecimal digits")
                .help("take it from `shasum -a 256 FILE`"));
        }
        self.validate_version(document)?;
        self.validate_kind_of_keys(document)?;

        let folders = [
            ("subdir", self.subdir.as_slice()),
            ("former-subdirs", &self.former_subdirs),
            ("repository-subdir", self.repository_subdir.as_slice()),
        ];
        for (key, folders) in folders {
            for folder in folders {
                document.locate(&format!("source.{key}"), TreePath::new(folder))?;
            }
        }
        let locations = [
            ("source.git", &self.git),
            ("source.archive", &self.archive),
            ("source.repository", &self.repository),
        ];
        for (key, location) in locations {
            document.locate(key, location.iter().try_for_each(Location::check))?;
        }
        let is_purl = |purl: &str| purl.starts_with("pkg:") && purl.contains('/');
        if self.purl.as_deref().is_some_and(|purl| !is_purl(purl)) {
            let error = document.invalid("source.purl", "this is no package URL");
            return Err(error.help("write it like `pkg:generic/lib`"));
        }
        check_argument_at(self.rev.as_deref(), document, "source.rev")?;
        check_argument_at(self.branch.as_deref(), document, "source.branch")
    }

    /// A version that filled nothing would move while the code stayed.
    fn validate_version(&self, document: &Document) -> Result<()> {
        if let Some(version) = &self.version {
            document.locate("source.version", version::check(version))?;
        }
        let tag = self.repository_tag.as_deref();
        if tag.is_some_and(|tag| !tag.contains(PLACEHOLDER)) {
            let error = document.invalid("source.repository-tag", "this tag has no `{version}`");
            return Err(error.help("write it like `release-{version}`"));
        }

        match (self.has(PinValue::Version), self.written_template()) {
            (true, None) => Err(document
                .invalid(
                    "source",
                    "neither `archive` nor `rev` has `{version}` in it",
                )
                .help("write it like `lib-{version}.tar.gz` or `v{version}`")),
            (false, Some(_)) => Err(document
                .invalid("source", "nothing says what `{version}` stands for")
                .help("add `version`, or `version-from`")),
            _ => Ok(()),
        }
    }

    fn validate_kind_of_keys(&self, document: &Document) -> Result<()> {
        let git_keys = [
            ("former-subdirs", !self.former_subdirs.is_empty()),
            ("submodules", self.submodules == Some(true)),
            ("eol", self.eol.is_some()),
            ("host-submodule", self.host_submodule.is_some()),
        ];
        for (key, is_given) in git_keys {
            if is_given && self.git.is_none() {
                let message = format!("`{key}` needs a git source");
                return Err(document
                    .invalid(&format!("source.{key}"), message)
                    .help("take it out: an archive or a folder gives its files as they are"));
            }
        }

        if self.repository.is_some() && !self.has(PinValue::Archive) {
            let error = document.invalid("source.repository", "`repository` goes with `archive`");
            return Err(error.help("take it out"));
        }
        let is_described = self.repository_subdir.is_some() || self.repository_tag.is_some();
        if is_described && self.repository.is_none() {
            let error = document.invalid("source", "the source has no `repository`");
            return Err(error.help("add it, or take out the keys that describe it"));
        }
        Ok(())
    }

    /// Says why the keys do not make exactly one kind of source, if they do not.
    fn problem_with_kind(&self) -> Option<String> {
        let is_twice = |it: &PinValue| self.is_written(*it) && !self.places(*it).is_empty();
        if let Some(value) = PinValue::ALL.into_iter().find(is_twice) {
            let (key, places_key) = (value.key(), value.places_key());
            return Some(format!("`{key}` and `{places_key}` both name the pin"));
        }

        let has_rev = self.has(PinValue::Rev);
        let has_sum = self.has(PinValue::Checksum);
        let is_left_to_lock = self.has(PinValue::Version) || self.archive_from.is_some();
        let problem = match (&self.git, self.has(PinValue::Archive), &self.path) {
            (Some(_), false, None) if has_rev && !has_sum => return None,
            (Some(_), false, None) if !has_sum => "a git source needs `rev` or `rev-from`",
            (None, true, None) if (has_sum || is_left_to_lock) && !has_rev => return None,
            (None, true, None) if !has_rev => "an archive needs its `sha256`, or a `version`",
            (None, false, Some(_)) if !has_rev && !has_sum => return None,
            _ => "the source is not one of the three kinds",
        };
        Some(problem.to_owned())
    }
}

pub(super) fn check_argument_at(value: Option<&str>, document: &Document, key: &str) -> Result<()> {
    match value {
        Some(value) => document.locate(key, check_argument(value)),
        None => Ok(()),
    }
}
