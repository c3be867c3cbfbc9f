//! What the word after `bump` means for the source: a version, a revision, an archive or a folder.

use std::path::Path;

use crate::diagnostic::{Diagnostic, Result};
use crate::evaluate::{Context, pins};
use crate::limits;
use crate::model::cmake::CmakeFile;
use crate::model::pins::{SourceKind, SourcePin};
use crate::model::source::PinValue;
use crate::model::version::{self, VersionTemplate};
use crate::model::{CommitId, Location};
use crate::project::Project;
use crate::source::Sources;
use crate::sys::fs;
use crate::text::encoding;

pub(super) struct SourceTarget<'a> {
    pub context: &'a Context,
    pub project: &'a Project,
    pub sources: &'a Sources,
    pub old: &'a SourcePin,
}

impl SourceTarget<'_> {
    /// Moves the pin that the manifest has.
    pub fn move_to(&self, source: &mut SourcePin, to: &str) -> Result<()> {
        let written = source.clone();
        match (&self.project.manifest.source.template, source.kind) {
            (None, SourceKind::Git) => return self.move_to_revision(source, to),
            (None, _) => source.location = self.location_named(source, to),
            (Some(template), kind) => {
                let version = self.version_named(template, source, to)?;
                match kind {
                    SourceKind::Git => source.rev = Some(template.fill(&version)),
                    _ => source.location = Location::new(template.fill(&version)),
                }
                source.version = Some(version);
            }
        }

        // Whoever has written a new release into the host's files has vouched for its checksum too.
        let is_vouched_for = source.kind == SourceKind::Archive
            && source.location.is_same_place(&written.location)
            && (written.location != self.old.location || written.version != self.old.version);
        source.checksum = written.checksum.filter(|_| is_vouched_for);
        if is_vouched_for && !written.pin.is_empty() {
            return Ok(());
        }
        pins::look_up_source(self.project, source, self.sources)
    }

    /// The argument may also be the tag or the archive that the version gives.
    fn version_named(
        &self,
        template: &VersionTemplate,
        source: &SourcePin,
        to: &str,
    ) -> Result<String> {
        let location = self.location_of(to);
        let names = [to, location.as_written()];
        if let Some(version) = names.iter().find_map(|it| template.version_in(it)) {
            return Ok(without_v(version, source).to_owned());
        }
        if source.kind == SourceKind::Git || !self.context.path(Path::new(to)).is_file() {
            let help = "this source is pinned by its version, so give one, such as 1.7.19";
            version::check(to).map_err(|error| error.help(help))?;
            return Ok(without_v(to, source).to_owned());
        }

        let wanted = Location::new(template.as_str());
        let error = Diagnostic::invalid(format!("{location} is no version of {wanted}"));
        Err(error.help("give a version; or change `archive`, and run `fixstack bump`"))
    }

    /// A version stands for the archive that has it in place of the pinned one's.
    fn location_named(&self, source: &SourcePin, to: &str) -> Location {
        let version = without_v(to, source);
        let is_version =
            version::guess(version) == Some(version) && !self.context.path(Path::new(to)).exists();
        let written = source.location.as_written();
        let template = source.release().filter(|_| is_version);
        match template.and_then(|release| VersionTemplate::of_name(written, release)) {
            Some(template) => Location::new(template.fill(version)),
            None => self.location_of(to),
        }
    }

    fn location_of(&self, argument: &str) -> Location {
        let root = self.project.root();
        let path = Path::new(argument);
        let given = Location::new(argument);
        if given.is_remote() || argument.starts_with("file://") {
            given
        } else if self.project.manifest.source.archive_from.is_some() {
            // The host's build does not start its paths at the project's root.
            Location::of_path(&self.context.path(path))
        } else if path.is_absolute() && !path.starts_with(root) {
            given
        } else {
            // The manifest must hold on another machine too.
            Location::new(fs::way_to(root, &self.context.path(path)))
        }
    }

    fn move_to_revision(&self, source: &mut SourcePin, to: &str) -> Result<()> {
        let related = self.old.commit();
        let commit = (self.sources).resolve(&source.location, to, related.as_ref())?;
        if commit.as_str() == source.pin {
            return Ok(());
        }

        let is_name = |rev: &String| !pins::abbreviates(rev, &CommitId::from_hex(&source.pin));
        let had_name = self.project.manifest.source.rev_from.is_some()
            && source.rev.as_ref().is_some_and(is_name);
        let shallow = self.shallow_declaration()?;
        let mut tag = None;
        if had_name || shallow.is_some() {
            let tags = self.sources.current_tags(&source.location);
            let mut tags = tags.unwrap_or_else(|_| self.sources.tags(&source.location));
            tags.prefer(to);
            tag = tags.of(commit.as_str()).map(str::to_owned);
        }

        if let Some(error) = shallow.filter(|_| tag.is_none()) {
            return Err(error.note(format!("{to} is at {}, which has none", commit.short())));
        }
        source.rev = Some(tag.unwrap_or_else(|| commit.to_string()));
        source.pin = commit.to_string();
        Ok(())
    }

    /// The error for a pin without a tag, if CMake makes a shallow clone of it. That cannot have a
    /// hash, and a branch would move on without the stack.
    fn shallow_declaration(&self) -> Result<Option<Diagnostic>> {
        for place in self.project.manifest.source.places(PinValue::Rev) {
            let bytes = (self
                .project
                .files
                .require(&place.file, limits::LOCK_BYTES)?)
            .bytes;
            let Some(text) = encoding::strict(&bytes).filter(|it| it.contains("GIT_SHALLOW"))
            else {
                continue;
            };
            let start = place.find(&bytes)?.start;
            if let Some(at) = CmakeFile::new(&place.file, text).shallow_clone_pinned_at(start) {
                let error = Diagnostic::invalid("with GIT_SHALLOW, the pin must be a tag").at(at);
                return Ok(Some(error.help("bump to a tag, or take GIT_SHALLOW out")));
            }
        }
        Ok(None)
    }
}

/// People write `v1.2` for 1.2.
fn without_v<'v>(version: &'v str, source: &SourcePin) -> &'v str {
    let starts_with_digit = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    match version.strip_prefix('v') {
        Some(bare)
            if starts_with_digit(bare) && source.release().is_some_and(starts_with_digit) =>
        {
            bare
        }
        _ => version,
    }
}
