//! The manifest's `source` for a host that fetches its dependency with CMake.

use std::path::Path;

use super::fetch_content::{CmakeFile, Dependency, GitTag};
use super::pin_copies::{PinCopy, PinSearch};
use super::pin_pattern::WrittenPin;
use crate::diagnostic::{Diagnostic, Result};
use crate::evaluate::Context;
use crate::limits;
use crate::model::Location;
use crate::model::overlay::Overlay;
use crate::model::rev_from::RevFrom;
use crate::model::yaml::edit::quoted;
use crate::sys::fs;
use crate::text::{encoding, lines};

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

/// Whether the file can be read, and has a `FetchContent_Declare`.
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

fn read(path: &Path) -> Result<String> {
    Ok(encoding::lossy(&fs::read_named(path, limits::YAML_BYTES)?).into_owned())
}

impl CmakeSource<'_> {
    pub fn keys(&self) -> Result<SourceKeys> {
        let name = fs::way_to(&self.context.folder, self.path);
        let text = read(self.path)?;
        let file = CmakeFile::new(&name, &text);
        let dependency = file.dependency(self.dependency)?;

        let url = match self.git {
            Some(url) => Some(url.to_owned()),
            None => dependency.value("GIT_REPOSITORY")?,
        };
        let Some(url) = url else {
            return Ok(self.archive(&dependency)?.into());
        };

        let tag = dependency.git_tag()?;
        let first = tag.span.clone().map(|span| WrittenPin {
            file: &name,
            text: &text,
            span,
        });
        if let Some(first) = first
            && let Some(rev_from) = first.rev_from(Some(lead(&dependency, &tag)))
        {
            let pins = self.pins(&dependency, &first, rev_from)?;
            let text = rev_from_keys(&url, &pins);
            return Ok(SourceKeys { text, pins });
        }

        let message = "GIT_TAG is not written in one piece, so `bump` will not move it";
        let warning = Diagnostic::finding(message).at(dependency.place());
        self.context.warn(
            warning.help("write it out, and put `rev-from` in place of the manifest's `rev`"),
        );
        Ok(git_keys(&url, &tag.rev).into())
    }

    fn archive(&self, dependency: &Dependency<'_>) -> Result<String> {
        let Some(url) = dependency.value("URL")? else {
            return Err(dependency.lacks("GIT_REPOSITORY or URL"));
        };
        let hash = dependency.value("URL_HASH")?.unwrap_or_default();
        if let Some(sum) = hash.to_lowercase().strip_prefix("sha256=") {
            return Ok(archive_keys(&url, sum));
        }

        let sources = self.context.sources(&self.context.folder, &[])?;
        let sum = sources.archive_digest(&Location::new(&url))?;
        let message = "there is no `URL_HASH SHA256=...`, so the archive is pinned as it is now";
        let warning = Diagnostic::finding(message).at(dependency.place());
        self.context
            .warn(warning.help(format!("write `URL_HASH SHA256={sum}`")));
        Ok(archive_keys(&url, sum.as_str()))
    }

    /// The place that decides, and then its copies.
    fn pins(
        &self,
        dependency: &Dependency<'_>,
        first: &WrittenPin<'_>,
        rev_from: RevFrom,
    ) -> Result<Vec<PinCopy>> {
        let search = PinSearch {
            root: &self.context.folder,
            overlays: self.overlays,
            dependency: &dependency.name,
            first,
        };
        let mut pins = vec![PinCopy {
            file: first.file.to_owned(),
            line: lines::number_at(first.text.as_bytes(), first.span.start),
            left: None,
            rev_from: Some(rev_from),
        }];
        pins.extend(search.run()?);
        Ok(pins)
    }
}

/// The start of a pattern that names the dependency, and so still fits when others are added.
fn lead(dependency: &Dependency<'_>, tag: &GitTag) -> String {
    match &tag.variable {
        Some(variable) => format!(r#"(?i:set)\s*\(\s*{}\s+"?"#, regex::escape(variable)),
        None => format!(
            r#"\(\s*{}\s[^)]*GIT_TAG\s+"?"#,
            regex::escape(&dependency.name)
        ),
    }
}

fn rev_from_keys(url: &str, pins: &[PinCopy]) -> String {
    let mut text = format!("source:\n  git: {}\n  rev-from:\n", quoted(url));
    for place in pins.iter().filter_map(|pin| pin.rev_from.as_ref()) {
        // In single quotes, a backslash stands for itself.
        let pattern = place.pattern.replace('\'', "''");
        text += &format!(
            "    - file: {}\n      match: '{pattern}'\n",
            quoted(&place.file)
        );
    }
    text
}
