//! Works out the new pins, and refuses a fork and a pin that do not go together.

use super::source_target::SourceTarget;
use super::subdir;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::Workspace;
use crate::engine::host_submodule;
use crate::evaluate::pins;
use crate::model::pins::{LayerPin, Pins, SourceKind, SourcePin};
use crate::model::{CommitId, Location};
use crate::project::Project;
use crate::source::Sources;

/// What the user asks to be moved.
pub struct BumpTarget<'a> {
    /// The new version, if it is not the manifest's.
    pub to: Option<&'a str>,
    /// The layer that `to` is for, if it is not for the source.
    pub layer: Option<&'a str>,
    pub sha256: Option<&'a str>,
    pub is_without_old_pin: bool,
}

/// The manifest's pins, with the source or one layer moved to the target.
pub(super) fn new_pins(workspace: &Workspace, old: &Pins, target: &BumpTarget<'_>) -> Result<Pins> {
    let project = workspace.project()?;
    let mover = PinMover {
        workspace,
        project: &project,
        sources: &workspace.evaluator()?.sources,
        old,
        is_without_old_pin: target.is_without_old_pin,
    };
    if let Some(name) = target.layer {
        project.layer(name)?;
    }
    let source_to = target.to.filter(|_| target.layer.is_none());

    // The folder or the archive that the manifest names may be gone already.
    let written = pins::written(&project);
    let stated_pin = written.source.pin.clone();
    let leaves_it = source_to.is_some() && written.source.kind != SourceKind::Git;
    let mut new = if leaves_it && project.manifest.layers.is_empty() {
        written
    } else {
        pins::of_manifest(&project, mover.sources)?
    };

    let by_submodule = host_submodule::moved_to(&project, &new.source);
    if let Some(to) = source_to.or(by_submodule.as_ref().map(CommitId::as_str)) {
        let source_target = SourceTarget {
            context: &workspace.context,
            project: &project,
            sources: mover.sources,
            old: &old.source,
        };
        source_target.move_to(&mut new.source, to)?;
    }
    if let Some(sum) = target.sha256 {
        check_sum(&new.source.location, &new.source.pin, sum)?;
    }
    // The cache finds an archive by its checksum, so one that someone has written beside a new URL
    // would stand for whichever release it is of.
    let is_stated_anew = new.source.pin == stated_pin && stated_pin != old.source.pin;
    if is_stated_anew && new.source.kind == SourceKind::Archive {
        let found = mover.sources.archive_digest(&new.source.location)?;
        check_sum(&new.source.location, found.as_str(), &stated_pin)?;
    }
    // A lock of format 1 whose pin is lost cannot be migrated, and passes its line ends on to none.
    new.source.shape.eol = pins::eol(&project);
    for layer in &mut new.layers {
        let to = target.to.filter(|_| target.layer == Some(&layer.name));
        mover.move_layer(&new.source, layer, to)?;
    }
    subdir::follow(mover.sources, old, &mut new, target.is_without_old_pin)?;
    Ok(new)
}

struct PinMover<'a> {
    workspace: &'a Workspace,
    project: &'a Project,
    sources: &'a Sources,
    old: &'a Pins,
    is_without_old_pin: bool,
}

impl PinMover<'_> {
    /// Moves a layer to `to` if that is given, and fits its base to the new source.
    fn move_layer(&self, source: &SourcePin, layer: &mut LayerPin, to: Option<&str>) -> Result<()> {
        let Some(before) = self.old.layer(&layer.name) else {
            return Ok(());
        };
        if let Some(to) = to {
            layer.commit = self.sources.resolve(&layer.git, to, Some(&before.commit))?;
            if layer.commit != before.commit {
                layer.rev = layer.commit.to_string();
            }
        }
        let Some(pin) = source.commit() else {
            return Ok(());
        };

        if layer.commit != before.commit {
            let base = pins::merge_base(source, layer, self.sources)?;
            self.refuse_newer_upstream(&source.location, &pin, before, layer)?;

            // A base that the user has moved in the manifest stays as it is written.
            let written = self.project.layer(&layer.name)?;
            let is_chosen = written.base.is_some() && layer.base != before.base;
            if !is_chosen && layer.base != base {
                layer.base = base;
                layer.base_rev = None;
            }
        } else if source.pin != self.old.source.pin {
            self.sources
                .resolve(&layer.git, layer.base.as_str(), None)?;
            if layer.base != pin && self.sources.is_ancestor(&pin, &layer.base)? {
                return Err(too_new(layer, &layer.base, &pin));
            }
        }
        Ok(())
    }

    /// Merging such a fork would bring upstream's later commits in as if they were the fork's own.
    fn refuse_newer_upstream(
        &self,
        location: &Location,
        pin: &CommitId,
        before: &LayerPin,
        layer: &LayerPin,
    ) -> Result<()> {
        let sources = self.sources;
        // A commit that the fork had before tells its clones from upstream's.
        let known = if self.is_without_old_pin {
            None
        } else {
            Some(sources.resolve(&before.git, before.commit.as_str(), None)?)
        };
        let branch = self.project.manifest.source.branch.as_deref();
        let tips = sources.tips(location, branch.unwrap_or("HEAD"))?;

        let mut is_checked = false;
        for tip in tips.commits {
            // A reference may be a clone of the fork. Its tip then shares the fork's own commits.
            let is_of_fork = match &known {
                Some(known) => self.merged_beyond(pin, known, &tip)?.is_some(),
                None => sources.is_ancestor(&layer.commit, &tip)?,
            };
            if is_of_fork || sources.merge_base(&tip, pin)?.is_none() {
                continue;
            }
            if let Some(merged) = self.merged_beyond(pin, &layer.commit, &tip)? {
                return Err(too_new(layer, &merged, pin));
            }
            is_checked = true;
        }

        if !is_checked {
            let message = format!(
                "upstream's branch is not at hand, so layer {} may have merged commits newer than \
                 the pin",
                layer.name
            );
            let help = "name a clone of upstream with --reference to have that checked";
            self.workspace
                .context
                .warn(Diagnostic::finding(message).help(help));
        } else if let Some(cause) = tips.unreachable {
            let message = format!(
                "layer {} was checked against upstream's branch as it was last fetched",
                layer.name
            );
            let help = "check the network, or run with --offline";
            let warning = Diagnostic::finding(message).note(cause.message.clone());
            self.workspace.context.warn(warning.help(help));
        }
        Ok(())
    }

    /// The newest commit that `commit` shares with `tip`, if the pin does not have it.
    fn merged_beyond(
        &self,
        pin: &CommitId,
        commit: &CommitId,
        tip: &CommitId,
    ) -> Result<Option<CommitId>> {
        match self.sources.merge_base(commit, tip)? {
            Some(base) if !self.sources.is_ancestor(&base, pin)? => Ok(Some(base)),
            _ => Ok(None),
        }
    }
}

fn check_sum(location: &Location, found: &str, expected: &str) -> Result<()> {
    if expected.eq_ignore_ascii_case(found) {
        return Ok(());
    }
    let message = format!("the checksum of {location} is {found}, not {expected}");
    Err(Diagnostic::environment(message)
        .help("correct the SHA256 that was given, or get the archive again"))
}

fn too_new(layer: &LayerPin, merged: &CommitId, pin: &CommitId) -> Diagnostic {
    Diagnostic::finding(format!(
        "layer {} at {} has merged upstream's {}, which is newer than the pin {}",
        layer.name,
        layer.commit.short(),
        merged.short(),
        pin.short()
    ))
    .help(format!(
        "bump the source first, with `fixstack bump {merged}`, or choose an older commit of the \
         fork"
    ))
}
