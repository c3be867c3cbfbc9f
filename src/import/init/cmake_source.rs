//! The manifest's `source` for a host that fetches its dependency with CMake.

use std::path::Path;

use super::cmake_places::{CmakePlace, CmakePlaces};
use super::pin_copies::{PinCopy, PinSearch};
use crate::diagnostic::{Diagnostic, Result};
use crate::evaluate::Context;
use crate::limits;
use crate::model::Location;
use crate::model::checksum::Algorithm;
use crate::model::cmake::CmakeFile;
use crate::model::overlay::Overlay;
use crate::model::rev_from::RevFrom;
use crate::model::source::PinValue;
use crate::model::version::{self, VersionTemplate};
use crate::model::yaml::edit::quoted;
use crate::sys::fs;
use crate::text::encoding;

/// The manifest's keys that say where the tree comes from.
pub(super) struct SourceKeys {
    pub text: String,
    /// The places at which the host's files have the pin.
    pub pins: Vec<PinCopy>,
}

impl From<String> for SourceKeys {
    fn from(text: String) -> Self {
        let pins = Vec::new();
        Self { text, pins }
    }
}

/// A host's CMake file, and what the options say about it.
pub(super) struct CmakeSource<'a> {
    pub context: &'a Context,
    pub path: &'a Path,
    pub dependency: Option<&'a str>,
    /// A URL in place of the file's.
    pub git: Option<&'a str>,
    pub overlays: &'a [Overlay],
}

/// Whether the file can be read, and declares a dependency.
pub(super) fn declares_dependencies(path: &Path) -> bool {
    read(path).is_ok_and(|text| CmakeFile::new("", &text).has_dependencies())
}

/// The name of the file's dependency that is pinned at this commit.
pub(super) fn dependency_at(path: &Path, pin: &str) -> Option<String> {
    CmakeFile::new("", &read(path).ok()?).dependency_at(pin)
}

pub(super) fn archive_keys(url: &str, sha256: &str) -> String {
    format!(
        "source:\n  archive: {}\n  sha256: {}\n",
        quoted(url),
        quoted(sha256)
    )
}

pub(super) fn git_keys(url: &str, rev: &str) -> String {
    format!("source:\n  git: {}\n  rev: {}\n", quoted(url), quoted(rev))
}

/// A place as an item of `rev-from` or its like.
pub(super) fn place_item(place: &RevFrom) -> String {
    // In single quotes, a backslash stands for itself.
    let pattern = place.pattern.replace('\'', "''");
    let file = quoted(&place.file);
    format!("    - file: {file}\n      match: '{pattern}'\n")
}

fn read(path: &Path) -> Result<String> {
    Ok(encoding::lossy(&fs::read_named(path, limits::YAML_BYTES)?).into_owned())
}

impl CmakeSource<'_> {
    pub fn keys(&self) -> Result<SourceKeys> {
        let name = fs::way_to(&self.context.folder, self.path);
        let text = read(self.path)?;
        let file = CmakeFile::new(&name, &text);
        let dependency = file.dependency(self.dependency)?;
        for unfollowed in dependency.unfollowed() {
            // That command is how a host copies its overlays.
            if unfollowed.keyword != "PATCH_COMMAND" || self.overlays.is_empty() {
                self.context.warn(unfollowed.warning);
            }
        }

        let mut writer = KeyWriter {
            source: self,
            file: &file,
            places: CmakePlaces {
                file: &name,
                text: &text,
                dependency: &dependency,
            },
            keys: "source:\n".to_owned().into(),
        };
        let url = match self.git {
            Some(url) => Some(url.to_owned()),
            None => dependency.value("GIT_REPOSITORY")?,
        };
        match url {
            Some(url) => writer.git(&url)?,
            None => writer.archive()?,
        }
        // With another URL, the manifest differs from the declaration on purpose.
        if self.git.is_none() {
            let (file, dependency) = (quoted(&name), quoted(&dependency.name));
            writer.keys.text +=
                &format!("  declared-in:\n    file: {file}\n    dependency: {dependency}\n");
        }
        Ok(writer.keys)
    }
}

/// Writes the keys of `source` for one dependency.
struct KeyWriter<'a> {
    source: &'a CmakeSource<'a>,
    file: &'a CmakeFile<'a>,
    places: CmakePlaces<'a>,
    keys: SourceKeys,
}

impl KeyWriter<'_> {
    fn git(&mut self, url: &str) -> Result<()> {
        let dependency = self.places.dependency;
        let tag = dependency.value("GIT_TAG")?;
        let tag = tag.ok_or_else(|| dependency.lacks("GIT_TAG"))?;
        self.write("git", url);
        self.link_name("GIT_TAG", PinValue::Rev, &tag).map(drop)
    }

    fn archive(&mut self) -> Result<()> {
        let dependency = self.places.dependency;
        let url = dependency.value("URL")?;
        let url = url.ok_or_else(|| dependency.lacks("GIT_REPOSITORY or URL"))?;
        let is_linked = self.link_name("URL", PinValue::Archive, &url)?;

        let (keyword, hash) = match dependency.value("URL_MD5")? {
            Some(digits) => ("URL_MD5", Some(format!("MD5={digits}"))),
            None => ("URL_HASH", dependency.value("URL_HASH")?),
        };
        if let Some((name, digits)) = hash.as_ref().and_then(|it| it.split_once('='))
            && Algorithm::of(digits).is_ok_and(|it| it.name().eq_ignore_ascii_case(name))
            && self.link(keyword, PinValue::Checksum, digits)?
        {
            return Ok(());
        }

        let context = self.source.context;
        let sum = (context.sources(&context.folder, &[])?).archive_digest(&Location::new(&url))?;
        if !is_linked {
            self.write("sha256", sum.as_str());
        }
        let problem = match hash {
            Some(hash) => format!("`{keyword} {hash}` is not followed"),
            None => "there is no `URL_HASH SHA256=...`".to_owned(),
        };
        let warning = Diagnostic::finding(problem + ", so the archive is pinned as it is now");
        let help = format!("write `URL_HASH SHA256={sum}`, and add that place as `checksum-from`");
        context.warn(warning.at(dependency.place()).help(help));
        Ok(())
    }

    /// Links a tag or a URL, whole or by the version in it, and tells whether that could be done.
    fn link_name(&mut self, keyword: &str, value: PinValue, name: &str) -> Result<bool> {
        if self.link(keyword, value, name)? {
            return Ok(true);
        }
        if let Some(version) = version::guess(name)
            && let Some(template) = VersionTemplate::of_name(name, version)
            && !self
                .places
                .of(keyword, PinValue::Version, version)?
                .is_empty()
        {
            self.write(value.key(), template.as_str());
            return self.link(keyword, PinValue::Version, version);
        }

        self.write(value.key(), name);
        let message = format!("{keyword} is not written in one piece, so `bump` will not move it");
        let (key, places_key) = (value.key(), value.places_key());
        let help =
            format!("write it out, and put `{places_key}` in place of the manifest's `{key}`");
        let warning = Diagnostic::finding(message).at(self.places.dependency.place());
        self.source.context.warn(warning.help(help));
        Ok(false)
    }

    /// Lists the places of a value, if the file has it: those that decide, and then its copies.
    fn link(&mut self, keyword: &str, value: PinValue, text: &str) -> Result<bool> {
        let places = self.places.of(keyword, value, text)?;
        let Some(first) = places.first() else {
            return Ok(false);
        };
        let mut pins: Vec<PinCopy> = places.iter().map(CmakePlace::as_copy).collect();
        if matches!(value, PinValue::Rev | PinValue::Version) {
            let search = PinSearch {
                root: &self.source.context.folder,
                overlays: self.source.overlays,
                dependency: &self.places.dependency.name,
                first: &first.written,
            };
            let mut copies = search.run()?;
            let is_known = |copy: &PinCopy| {
                let mut others = pins.iter().skip(usize::from(value == PinValue::Rev));
                others.any(|it| it.file == copy.file && it.line == copy.line)
            };
            copies.retain(|copy| !is_known(copy));
            pins.extend(copies);
        }
        if let Some(variable) = first.variable.filter(|it| self.file.is_cached(it)) {
            let message = format!("{variable} is cached, so a build folder keeps it past a bump");
            let warning = Diagnostic::finding(message).at(self.places.dependency.place());
            (self.source.context).warn(warning.help("take CACHE out of its `set`, or add FORCE"));
        }

        self.keys.text += &format!("  {}:\n", value.places_key());
        for place in pins.iter().filter_map(|pin| pin.rev_from.as_ref()) {
            self.keys.text += &place_item(place);
        }
        self.keys.pins.extend(pins);
        Ok(true)
    }

    fn write(&mut self, key: &str, value: &str) {
        self.keys.text += &format!("  {key}: {}\n", quoted(value));
    }
}
