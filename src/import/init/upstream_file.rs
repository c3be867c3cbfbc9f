//! An overlay's UPSTREAM file: lines of `key: value` about the fork that it was copied from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, Result};
use crate::evaluate::Context;
use crate::limits;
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

    /// The manifest's `source` and `layers`. `git` and `rev` are upstream's, if the user gave them.
    pub fn as_manifest(
        &self,
        context: &Context,
        git: Option<&str>,
        rev: Option<&str>,
    ) -> Result<String> {
        let fork = self.require("source")?;
        let commit = self.require("commit")?;
        let base = self.find(|key| UpstreamKey::of(key) == Some(UpstreamKey::MergeBase));
        let written_pin = self.find(|key| UpstreamKey::of(key) == Some(UpstreamKey::Pin));

        // With no pin of upstream's, the fork itself is the source.
        let Some(pin) = rev.or(written_pin).or(base) else {
            return Ok(format!(
                "source:\n  git: {}\n  rev: {}\n",
                quoted(fork),
                quoted(commit)
            ));
        };
        if git.is_none() {
            let message = "UPSTREAM names only the fork, so the source's URL is the fork's too";
            let warning = Diagnostic::finding(message).in_file(MANIFEST);
            context.warn(warning.help("set `source.git` to upstream's own URL"));
        }

        let branch = self.find(|key| key == "branch");
        let mut lines = vec![
            "source:".to_owned(),
            format!("  git: {}", quoted(git.unwrap_or(fork))),
            format!("  rev: {}", quoted(pin)),
            "layers:".to_owned(),
            format!("  - name: {}", quoted(&slug(branch.unwrap_or("fork")))),
            format!("    git: {}", quoted(fork)),
            format!("    rev: {}", quoted(commit)),
        ];
        lines.extend(branch.map(|branch| format!("    branch: {}", quoted(branch))));
        lines.extend(base.map(|base| format!("    base: {}", quoted(base))));
        for (key, values) in [
            ("paths", &self.overlay_globs()?),
            ("when", &context.features),
        ] {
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
        let folder = self.path.parent().unwrap_or(Path::new("."));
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
