//! What the manifest pins, and whether the lock agrees.

use crate::diagnostic::{Diagnostic, Place, Result};
use crate::model::lock::{LayerPin, Lock, Pins, SourceKind, SourcePin};
use crate::model::manifest::Layer;
use crate::model::upstream::is_hash;
use crate::project::Project;
use crate::source::Sources;
use crate::tree::short;

/// Whether `written` names the locked commit, as far as can be told without a repository.
fn names(written: &str, locked_as: Option<&str>, commit: &str) -> bool {
    Some(written) == locked_as || (is_hash(written) && commit.starts_with(&written.to_lowercase()))
}

/// The manifest's source, with the pin left empty where only the source can tell it.
fn written_source(project: &Project) -> SourcePin {
    let source = &project.manifest.source;
    let (kind, location) = match (&source.git, &source.archive) {
        (Some(git), _) => (SourceKind::Git, git),
        (_, Some(archive)) => (SourceKind::Archive, archive),
        _ => (
            SourceKind::Path,
            source.path.as_ref().unwrap_or(&project.manifest.name),
        ),
    };
    let locked = project
        .lock
        .as_ref()
        .map(|lock| &lock.source)
        .filter(|locked| locked.kind == kind);
    let commit = locked.filter(|locked| {
        project
            .rev
            .as_ref()
            .is_some_and(|rev| names(rev, locked.rev.as_deref(), &locked.pin))
    });
    let pin = source
        .sha256
        .as_ref()
        .map(|sum| sum.to_lowercase())
        .or(commit.map(|locked| locked.pin.clone()))
        .unwrap_or_default();
    SourcePin {
        kind,
        location: location.clone(),
        rev: project.rev.clone(),
        strip: source.strip,
        pin,
    }
}

fn written_layer(layer: &Layer, lock: Option<&Lock>) -> LayerPin {
    let locked = lock.and_then(|lock| lock.layers.iter().find(|locked| locked.name == layer.name));
    let same_rev = locked.filter(|locked| names(&layer.rev, Some(&locked.rev), &locked.commit));
    let same_base = match &layer.base {
        Some(base) => locked.filter(|locked| names(base, locked.base_rev.as_deref(), &locked.base)),
        None => same_rev,
    };
    LayerPin {
        name: layer.name.clone(),
        git: layer.git.clone(),
        rev: layer.rev.clone(),
        commit: same_rev
            .map(|locked| locked.commit.clone())
            .unwrap_or_default(),
        base_rev: layer.base.clone().filter(|base| !is_hash(base)),
        base: same_base
            .map(|locked| locked.base.clone())
            .unwrap_or_default(),
    }
}

/// What the manifest says now. A name keeps the commit that the lock has for it.
pub fn of_manifest(project: &Project, sources: &Sources<'_>) -> Result<Pins> {
    let at = |key: String| move |error: Diagnostic| error.or_at(|| project.document.place(&key));
    let mut source = written_source(project);
    if source.pin.is_empty() {
        let found = match &source.rev {
            Some(rev) => sources.resolve(
                &source.location,
                rev,
                project
                    .lock
                    .as_ref()
                    .map(|lock| lock.source.pin.as_str())
                    .filter(|pin| pin.len() == 40),
            ),
            None => sources
                .scan_folder(&source.location)
                .map(|(_, digest)| digest),
        };
        source.pin = found.map_err(at("source".to_owned()))?;
    }
    let mut layers = Vec::new();
    for (index, layer) in project.manifest.layers.iter().enumerate() {
        let mut pin = written_layer(layer, project.lock.as_ref());
        if pin.commit.is_empty() {
            pin.commit = sources
                .resolve(&layer.git, &layer.rev, None)
                .map_err(at(format!("layers.{index}.rev")))?;
        }
        if pin.base.is_empty() {
            let base = layer.base.as_ref().map_or_else(
                || merge_base(&source, &pin, sources),
                |base| sources.resolve(&layer.git, base, None),
            );
            pin.base = base.map_err(at(format!("layers.{index}.base")))?;
        }
        layers.push(pin);
    }
    Ok(Pins { source, layers })
}

pub fn merge_base(source: &SourcePin, layer: &LayerPin, sources: &Sources<'_>) -> Result<String> {
    let unrelated = || {
        Diagnostic::invalid(format!(
            "layer {} shares no history with the source",
            layer.name
        ))
        .help("give its `base`: the commit from which the fork's own change starts")
    };
    if source.kind != SourceKind::Git {
        return Err(unrelated());
    }
    sources.resolve(&source.location, &source.pin, None)?;
    sources.resolve(&layer.git, &layer.commit, None)?;
    sources
        .merge_base(&layer.commit, &source.pin)?
        .ok_or_else(unrelated)
}

/// The manifest's pins as far as they can be told offline; a folder that is at hand is read.
pub fn offline(project: &Project, sources: &Sources<'_>) -> Pins {
    let mut source = written_source(project);
    if source.kind == SourceKind::Path {
        let locked = || {
            project
                .lock
                .as_ref()
                .filter(|lock| lock.source.location == source.location)
                .map(|lock| lock.source.pin.clone())
        };
        source.pin = sources
            .scan_folder(&source.location)
            .ok()
            .map(|(_, digest)| digest)
            .or_else(locked)
            .unwrap_or_default();
    }
    Pins {
        source,
        layers: project
            .manifest
            .layers
            .iter()
            .map(|layer| written_layer(layer, project.lock.as_ref()))
            .collect(),
    }
}

/// One finding for each pin that is not the lock's.
pub fn drift(project: &Project, pins: &Pins) -> Vec<Diagnostic> {
    let Some(lock) = &project.lock else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    if (pins.source.kind, &pins.source.pin, pins.source.strip)
        != (lock.source.kind, &lock.source.pin, lock.source.strip)
    {
        let now = pins
            .source
            .rev
            .clone()
            .unwrap_or_else(|| pins.source.label());
        let finding = Diagnostic::finding(format!(
            "the pin has moved from {} to {now}, and the stack has not been carried",
            short(&lock.source.pin)
        ));
        let place = project.manifest.source.rev_from.as_ref().map_or_else(
            || project.document.place("source"),
            |from| Place::file(&from.file),
        );
        findings.push(
            finding
                .at(place)
                .help("run `fixstack bump`, or put the old pin back"),
        );
    }
    for (index, layer) in pins.layers.iter().enumerate() {
        if let Some(locked) = lock.layers.iter().find(|locked| {
            locked.name == layer.name
                && (&locked.commit, &locked.base) != (&layer.commit, &layer.base)
        }) {
            let finding = Diagnostic::finding(format!(
                "layer {} has moved from {}, and the stack has not been carried",
                layer.name,
                short(&locked.commit)
            ));
            findings.push(
                finding
                    .at(project.document.place(&format!("layers.{index}.rev")))
                    .help(format!(
                        "run `fixstack bump --layer {}`, or put the old commit back",
                        layer.name
                    )),
            );
        }
    }
    findings
}

/// The pins to compute the tree from. A moved one needs `bump`.
pub fn settled(project: &Project, sources: &Sources<'_>) -> Result<Pins> {
    let moved = |pins: &Pins| drift(project, pins).into_iter().next();
    match of_manifest(project, sources) {
        Ok(pins) => moved(&pins).map_or(Ok(pins), Err),
        Err(error) => Err(moved(&offline(project, sources)).unwrap_or(error)),
    }
}

/// The pins that the stack stands on, whatever the manifest has been changed to.
pub fn locked(project: &Project, sources: &Sources<'_>) -> Result<Pins> {
    let Some(lock) = &project.lock else {
        return of_manifest(project, sources);
    };
    let mut pins = lock.pins();
    if project
        .manifest
        .layers
        .iter()
        .any(|layer| pins.layer(&layer.name).is_none())
    {
        let added: Vec<LayerPin> = of_manifest(project, sources)?
            .layers
            .into_iter()
            .filter(|layer| pins.layer(&layer.name).is_none())
            .collect();
        pins.layers.extend(added);
    }
    Ok(pins)
}
