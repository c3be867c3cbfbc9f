//! Finds an archive's release in the repository that it was made from.

use itertools::Itertools;

use super::sources::Sources;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::CommitId;
use crate::model::pins::{ArchiveRepository, Pins, SourceKind, SourcePin};
use crate::model::version::{self, VersionTemplate};

impl Sources {
    /// The same pins, but with the tagged commit in the place of an archive that has a `repository`.
    pub fn in_history(&self, pins: &Pins) -> Result<Pins> {
        let source = &pins.source;
        let Some(repository) = &source.repository else {
            return Ok(pins.clone());
        };
        let tag = self.release_tag(source, repository)?;
        let commit = match self.current_tags(&repository.git)?.commit(&tag) {
            Some(commit) => self.resolve(&repository.git, commit.as_str(), None)?,
            None => self.resolve(&repository.git, &tag, None)?,
        };

        let source = SourcePin {
            kind: SourceKind::Git,
            location: repository.git.clone(),
            rev: Some(tag),
            version: source.release().map(str::to_owned),
            checksum: None,
            repository: None,
            strip: None,
            shape: source.shape_in_history(),
            pin: commit.to_string(),
        };
        let layers = pins.layers.clone();
        Ok(Pins { source, layers })
    }

    /// The source's commit, or that of an archive's release if it can be found.
    pub fn pinned_commit(&self, pins: &Pins) -> Option<CommitId> {
        self.in_history(pins).ok()?.source.commit()
    }

    fn release_tag(&self, source: &SourcePin, repository: &ArchiveRepository) -> Result<String> {
        let Some(version) = source.release() else {
            let message = format!("the name of {} has no version", source.location);
            let help = "write `{version}` into `archive`, and add `version`";
            return Err(Diagnostic::invalid(message).help(help));
        };
        if let Some(template) = repository.tag.as_deref().and_then(VersionTemplate::new) {
            return Ok(template.fill(version));
        }

        let tags = self.current_tags(&repository.git)?;
        let starts = tags.names().filter_map(|name| {
            let last = version::occurrences(name, version).pop()?;
            (last.end == name.len()).then(|| &name[..last.start])
        });
        let starts = starts.collect_vec();

        let is_own = |start: &&&str| is_named_after(source, start);
        let is_plain = |start: &&&str| matches!(**start, "" | "v");
        let only = starts.iter().exactly_one().ok();
        let chosen = starts.iter().find(is_own).or(starts.iter().find(is_plain));
        if let Some(start) = chosen.or(only) {
            return Ok(format!("{start}{version}"));
        }

        let git = &repository.git;
        let message = match &starts[..] {
            [] => format!("no tag of {git} is known that ends in {version}"),
            several => {
                let names = listing(several.iter().map(|start| format!("{start}{version}")));
                format!("{git} has several tags of {version}: {names}")
            }
        };
        Err(Diagnostic::environment(message).help(
            "say how a release is tagged, as in `repository-tag: release-{version}`; offline, \
             name a clone with --reference",
        ))
    }
}

/// Whether a tag that starts so has the name of this source, as in a repository of several packages.
pub fn is_named_after(source: &SourcePin, tag_start: &str) -> bool {
    let package = |text: &str| {
        let name = text
            .trim_end_matches('v')
            .trim_end_matches(['-', '_', '@', '/']);
        let name = name.rsplit('/').next().unwrap_or_default();
        name.to_lowercase().replace('_', "-")
    };
    let file = source.location.file_name().trim_end_matches(".git");
    let end = source.release().and_then(|version| file.find(version));
    let own = package(&file[..end.unwrap_or(file.len())]);
    !own.is_empty() && own == package(tag_start)
}
