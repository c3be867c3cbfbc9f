//! An overlay's UPSTREAM file: lines of `key: value` about the fork that it was copied from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::cmake_source::git_keys;
use crate::diagnostic::{Diagnostic, Result};
use crate::evaluate::Context;
use crate::limits;
use crate::model::features::Features;
use crate::model::overlay::UpstreamKey;
use crate::model::record::slug;
use crate::model::yaml::edit::{flow, quoted};
use crate::project::{MANIFEST, WORK};
use crate::sys::fs;
use crate::text::encoding;
use crate::worktree::overlay;

pub(super) struct UpstreamFile {
    path: PathBuf,
    fields: BTreeMap<String, String>,
}

impl UpstreamFile {
    pub fn read(path: PathBuf) -> Result<Self> {
        let bytes = fs::read_named(&path, limits::YAML_BYTES)?;
        let text = encoding::decode(&path.to_string_lossy(), &bytes)?.text;

        let mut fields = BTreeMap::new();
        for (key, value) in text.lines().filter_map(|line| line.split_once(':')) {
            fields.insert(key.trim().to_owned(), value.trim().to_owned());
        }
        fields.retain(|_, value| !value.is_empty());
        Ok(Self { path, fields })
    }

    /// Upstream's commit that the overlay is for. Without one, the fork itself is the source.
    pub fn pin(&self) -> Option<&str> {
        let written = self.find(|key| UpstreamKey::of(key) == Some(UpstreamKey::Pin));
        written.or(self.base())
    }

    /// Whether it names a fork's commit besides upstream's.
    pub fn names_fork(&self) -> bool {
        let commit = self.find(|key| key == "commit");
        self.pin()
            .zip(commit)
            .is_some_and(|(pin, commit)| pin != commit)
    }

    fn base(&self) -> Option<&str> {
        self.find(|key| UpstreamKey::of(key) == Some(UpstreamKey::MergeBase))
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new("."))
    }

    /// The manifest's `source`, where nothing else names it. `git` and `rev` are upstream's, if the
    /// user gave them.
    pub fn source_keys(
        &self,
        context: &Context,
        git: Option<&str>,
        rev: Option<&str>,
    ) -> Result<String> {
        let fork = self.require("source")?;
        let Some(pin) = rev.or(self.pin()) else {
            return Ok(git_keys(fork, self.require("commit")?));
        };
        if git.is_none() {
            let message = "UPSTREAM names only the fork, so the source's URL is the fork's too";
            let warning = Diagnostic::finding(message).in_file(MANIFEST);
            context.warn(warning.help("set `source.git` to upstream's own URL"));
        }
        Ok(git_keys(git.unwrap_or(fork), pin))
    }

    /// The manifest's `layers`, with the fork for these features.
    pub fn layer_keys(&self, features: &Features) -> Result<String> {
        let (fork, commit) = (self.require("source")?, self.require("commit")?);
        let base = self.base();
        let branch = self.find(|key| key == "branch");
        let mut lines = vec![
            "layers:".to_owned(),
            format!("  - name: {}", quoted(&slug(branch.unwrap_or("fork")))),
            format!("    git: {}", quoted(fork)),
            format!("    rev: {}", quoted(commit)),
        ];
        lines.extend(branch.map(|branch| format!("    branch: {}", quoted(branch))));
        lines.extend(base.map(|base| format!("    base: {}", quoted(base))));
        for (key, values) in [("paths", &self.overlay_globs()?), ("when", features)] {
            if !values.is_empty() {
                lines.push(format!(
                    "    {key}: {}",
                    flow(&values.iter().cloned().collect())
                ));
            }
        }
        Ok(lines.join("\n") + "\n")
    }

    /// The value of the first key that fits.
    fn find(&self, fits: impl Fn(&str) -> bool) -> Option<&str> {
        let (_, value) = self.fields.iter().find(|(key, _)| fits(key))?;
        Some(value)
    }

    fn require(&self, name: &str) -> Result<&str> {
        self.find(|key| key == name).ok_or_else(|| {
            Diagnostic::invalid(format!("the line `{name}: ...` is missing"))
                .in_file(fs::shown(&self.path))
                .help("add it, or give --git and --rev")
        })
    }

    /// A glob for each file and folder at the overlay's top: the fork counts only there.
    fn overlay_globs(&self) -> Result<BTreeSet<String>> {
        let folder = self.folder();
        let mut globs = BTreeSet::new();
        for path in fs::walk(folder, &|inner| inner == WORK)? {
            if overlay::is_reserved(&path) {
                continue;
            }
            globs.insert(match path.folders().next() {
                Some(top) => format!("{}/**", globset::escape(top)),
                None => globset::escape(&path),
            });
        }
        Ok(globs)
    }
}
