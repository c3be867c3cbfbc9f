//! Works out the new pins, and refuses a fork and a pin that do not go together.

use std::path::Path;

use crate::diagnostic::{Diagnostic, Result};
use crate::model::lock::{LayerPin, Pins, SourceKind, SourcePin};
use crate::ops::pins;
use crate::ops::report::Report;
use crate::ops::workspace::Workspace;
use crate::source::is_remote;
use crate::sys::fs;
use crate::tree::short;

/// The manifest's pins, with the source or one layer moved to `to`.
pub fn new_pins(
    workspace: &Workspace<'_>,
    old: &Pins,
    to: Option<&str>,
    layer: Option<&str>,
    sha256: Option<&str>,
    report: &mut Report,
) -> Result<Pins> {
    let (project, sources) = (&workspace.project, &workspace.sources);
    layer.map(|name| project.layer(name)).transpose()?;
    let mut new = match to.filter(|_| {
        layer.is_none() && old.source.kind == SourceKind::Path && project.manifest.layers.is_empty()
    }) {
        // The old folder may be gone already.
        Some(_) => old.clone(),
        None => pins::of_manifest(project, sources)?,
    };
    if let Some(to) = to.filter(|_| layer.is_none()) {
        move_source(workspace, &mut new.source, to, &old.source.pin)?;
    }
    if let Some(sum) = sha256.filter(|sum| !sum.eq_ignore_ascii_case(&new.source.pin)) {
        return Err(Diagnostic::environment(format!(
            "the checksum of {} is {}, not {sum}",
            new.source.location, new.source.pin
        ))
        .help("get the archive again"));
    }
    for pin in &mut new.layers {
        let Some(before) = old.layer(&pin.name) else {
            continue;
        };
        if let Some(to) = to.filter(|_| layer == Some(&pin.name)) {
            pin.commit = sources.resolve(&pin.git, to, Some(&before.commit))?;
            if pin.commit != before.commit {
                pin.rev.clone_from(&pin.commit);
            }
        }
        if new.source.kind != SourceKind::Git {
            continue;
        }
        if pin.commit != before.commit {
            let base = pins::merge_base(&new.source, pin, sources)?;
            refuse_newer_upstream(workspace, &new.source, before, pin, report)?;
            if pin.base == before.base || project.layer(&pin.name)?.1.base.is_none() {
                pin.base_rev = pin.base_rev.take().filter(|_| base == pin.base);
                pin.base = base;
            }
        } else if new.source.pin != old.source.pin {
            sources.resolve(&pin.git, &pin.base, None)?;
            if pin.base != new.source.pin && sources.is_ancestor(&new.source.pin, &pin.base)? {
                return Err(too_new(pin, &pin.base, &new.source));
            }
        }
    }
    Ok(new)
}

fn move_source(
    workspace: &Workspace<'_>,
    source: &mut SourcePin,
    to: &str,
    old_pin: &str,
) -> Result<()> {
    let sources = &workspace.sources;
    if source.kind == SourceKind::Git {
        let commit = sources.resolve(
            &source.location,
            to,
            Some(old_pin).filter(|pin| pin.len() == 40),
        )?;
        if commit != source.pin {
            (source.rev, source.pin) = (Some(commit.clone()), commit);
        }
        return Ok(());
    }
    source.location = if is_remote(to)
        || Path::new(to).is_absolute() && !Path::new(to).starts_with(workspace.root())
    {
        to.to_owned()
    } else {
        from_root(workspace.root(), &workspace.settings.path(Path::new(to)))
    };
    source.pin = match source.kind {
        SourceKind::Archive => sources.archive_digest(&source.location)?,
        _ => sources.scan_folder(&source.location)?.1,
    };
    Ok(())
}

/// With `..` where needed, so that the manifest holds on another machine.
fn from_root(root: &Path, path: &Path) -> String {
    let (climbed, common) = root
        .ancestors()
        .enumerate()
        .find(|(_, folder)| path.starts_with(folder))
        .unwrap_or((0, root));
    format!("{}{}", "../".repeat(climbed), fs::relative(common, path))
}

/// Merging such a fork would bring upstream's later commits in as if they were the fork's own.
fn refuse_newer_upstream(
    workspace: &Workspace<'_>,
    source: &SourcePin,
    before: &LayerPin,
    layer: &LayerPin,
    report: &mut Report,
) -> Result<()> {
    let sources = &workspace.sources;
    sources.resolve(&before.git, &before.commit, None)?;
    let mut is_checked = false;
    for tip in sources.tips(
        &source.location,
        workspace
            .project
            .manifest
            .source
            .branch
            .as_deref()
            .unwrap_or("HEAD"),
    )? {
        let newer_than_pin = |commit: &str| match sources.merge_base(commit, &tip)? {
            Some(base) => Ok((!sources.is_ancestor(&base, &source.pin)?).then_some(base)),
            None => Ok::<_, Diagnostic>(None),
        };
        // A reference may be a clone of the fork. Its tip then shares the fork's own commits.
        if newer_than_pin(&before.commit)?.is_none()
            && sources.merge_base(&tip, &source.pin)?.is_some()
        {
            is_checked = true;
            newer_than_pin(&layer.commit)?
                .map_or(Ok(()), |base| Err(too_new(layer, &base, source)))?;
        }
    }
    if !is_checked {
        let warning = Diagnostic::finding(format!(
            "upstream's branch is not at hand, so layer {} may have merged commits newer than the pin",
            layer.name
        ));
        report
            .warnings
            .push(warning.help("name a clone of upstream with --reference to have that checked"));
    }
    Ok(())
}

fn too_new(layer: &LayerPin, merged: &str, source: &SourcePin) -> Diagnostic {
    Diagnostic::finding(format!(
        "layer {} at {} has merged upstream's {}, which is newer than the pin {}",
        layer.name,
        short(&layer.commit),
        short(merged),
        short(&source.pin)
    ))
    .help(format!("bump the source first, with `fixstack bump {merged}`, or choose an older commit of the fork"))
}
