//! What the manifest pins, and whether the lock agrees.

use super::context::Context;
use crate::diagnostic::{Cause, Diagnostic, Place, Result};
use crate::model::checksum::Algorithm;
use crate::model::lock::Lock;
use crate::model::manifest::Layer;
use crate::model::pins::{ArchiveRepository, LayerPin, Pins, SourceKind, SourcePin};
use crate::model::rev_from::RevFrom;
use crate::model::shape::{Eol, TreeShape};
use crate::model::source::Source;
use crate::model::{CommitId, Location, is_hash};
use crate::project::Project;
use crate::project::host_pins::text_at;
use crate::source::{ForkSet, PinnedRepository, Sources};
use crate::tree::{TreePath, short};

/// The pins to compute the tree from. One that has moved since the lock is an error: that takes
/// a bump.
pub fn settled(project: &Project, sources: &Sources) -> Result<Pins> {
    let resolved = of_manifest(project, sources);

    // A pin that has moved is the better explanation of one that cannot be found.
    let moved = match &resolved {
        Ok(pins) => moves(project, pins),
        Err(_) => moves(project, &offline(project, sources)),
    };
    match moved.into_iter().next() {
        Some(finding) => Err(with_cause(project, sources, finding)),
        None => resolved,
    }
}

/// Adds the files and their cause to a finding of `drift`, if the pinned folder has changed.
pub fn with_cause(project: &Project, sources: &Sources, finding: Diagnostic) -> Diagnostic {
    let found = offline(project, sources).source;
    match project.lock.as_ref().map(|lock| &lock.source) {
        Some(locked)
            if locked.kind == SourceKind::Path
                && locked.location == found.location
                && locked.pin != found.pin =>
        {
            sources.explain_changed_folder(locked, finding)
        }
        _ => finding,
    }
}

/// The pins that the stack stands on, whatever the manifest has been changed to.
pub fn locked(project: &Project, sources: &Sources) -> Result<Pins> {
    let Some(lock) = &project.lock else {
        return of_manifest(project, sources);
    };
    let mut pins = lock.pins();
    sources.set_forks(fork_set(project));
    // The history is that of the manifest, even if the lock was written before it named one.
    if pins.source.kind == SourceKind::Archive {
        pins.source.repository = written_source(project).repository;
    }

    let layers = &project.manifest.layers;
    if layers.iter().any(|layer| pins.layer(&layer.name).is_none()) {
        for layer in of_manifest(project, sources)?.layers {
            if pins.layer(&layer.name).is_none() {
                pins.layers.push(layer);
            }
        }
    }
    Ok(pins)
}

/// What the manifest pins now. A branch or tag keeps the commit that the lock has for it.
pub fn of_manifest(project: &Project, sources: &Sources) -> Result<Pins> {
    let at_key = |key: &str, error: Diagnostic| error.or_at(|| project.document.place(key));

    sources.set_forks(fork_set(project));
    let mut source = written_source(project);
    if source.pin.is_empty() {
        look_up_source(project, &mut source, sources).map_err(|error| at_key("source", error))?;
    }

    let mut layers = Vec::new();
    for (index, layer) in project.manifest.layers.iter().enumerate() {
        let mut pin = written_layer(layer, project.lock.as_ref());
        if pin.commit.is_unknown() {
            pin.commit = sources
                .resolve(&layer.git, &layer.rev, None)
                .map_err(|error| at_key(&format!("layers.{index}.rev"), error))?;
        }
        if pin.base.is_unknown() {
            let base = match &layer.base {
                Some(base) => sources.resolve(&layer.git, base, None),
                None => merge_base(&source, &pin, sources),
            };
            pin.base = base.map_err(|error| at_key(&format!("layers.{index}.base"), error))?;
            pin.base_rev = base_name(layer, &pin.base);
        }
        layers.push(pin);
    }
    Ok(Pins { source, layers })
}

/// The line ends that the manifest asks for. Only a git source has attributes that could differ.
pub fn eol(project: &Project) -> Eol {
    let source = &project.manifest.source;
    match source.git {
        Some(_) => source.eol.unwrap_or(Eol::Checkout),
        None => Eol::Stored,
    }
}

/// The manifest's pins as far as they can be told offline. A folder that is at hand is read.
pub fn offline(project: &Project, sources: &Sources) -> Pins {
    let mut pins = written(project);
    let source = &mut pins.source;
    if source.kind != SourceKind::Path {
        return pins;
    }

    if let Ok(scanned) = sources.scan_folder(&source.location) {
        source.pin = scanned.digest.to_string();
    } else if let Some(lock) = &project.lock
        && lock.source.location == source.location
    {
        source.pin = lock.source.pin.clone();
    }
    pins
}

/// The manifest's pins, with each commit left empty that only a repository could tell.
pub fn written(project: &Project) -> Pins {
    let layers = project.manifest.layers.iter();
    Pins {
        source: written_source(project),
        layers: layers
            .map(|layer| written_layer(layer, project.lock.as_ref()))
            .collect(),
    }
}

/// The commit at which a layer's fork left the source.
pub fn merge_base(source: &SourcePin, layer: &LayerPin, sources: &Sources) -> Result<CommitId> {
    let unrelated = || {
        Diagnostic::invalid(format!(
            "layer {} shares no history with the source",
            layer.name
        ))
        .help("give its `base`: the commit from which the fork's own change starts")
    };
    let pin = source.commit().ok_or_else(unrelated)?;

    sources.resolve(&source.location, pin.as_str(), None)?;
    sources.resolve(&layer.git, layer.commit.as_str(), None)?;
    sources
        .merge_base(&layer.commit, &pin)?
        .ok_or_else(unrelated)
}

/// Whether the manifest has to give a layer's `base` for these pins to be told without the lock.
/// The merge base moves on once upstream has merged a part of the fork.
pub fn must_state_base(layer: &Layer, pins: &Pins, sources: &Sources) -> bool {
    let Some(pin) = pins.layer(&layer.name) else {
        return false;
    };
    match &layer.base {
        Some(base) => !names_locked(base, pin.base_rev.as_deref(), &pin.base),
        None => merge_base(&pins.source, pin, sources).ok().as_ref() != Some(&pin.base),
    }
}

/// Adds the way out to an error that says that a locked commit is not in its own repository.
pub fn with_way_out(error: Diagnostic, project: &Project, context: &Context) -> Diagnostic {
    let Some(lock) = &project.lock else {
        return error;
    };
    let is_lost = |location: &Location, commit: &str| {
        let was_asked = !context.is_offline || !location.is_remote();
        let not_found = Cause::RevisionNotFound {
            location: location.to_string(),
            revision: commit.to_owned(),
        };
        was_asked && error.is_caused_by(&not_found)
    };

    let mut layers = lock.layers.iter();
    let option = match layers.find(|layer| is_lost(&layer.git, layer.commit.as_str())) {
        Some(layer) => format!(" --layer {}", layer.name),
        None if is_lost(&lock.source.location, &lock.source.pin) => String::new(),
        None => return error,
    };
    let help = format!(
        "{}; if it is gone for good, run `fixstack bump REVISION{option} --without-old-pin`",
        error.help.as_deref().unwrap_or_default()
    );
    error.help(help)
}

/// Whether the manifest has other pins than the lock, as far as can be told offline.
pub fn has_moved(project: &Project, sources: &Sources) -> bool {
    !moves(project, &offline(project, sources)).is_empty()
}

/// One finding for each pin that is not the lock's.
pub fn moves(project: &Project, pins: &Pins) -> Vec<Diagnostic> {
    let Some(lock) = &project.lock else {
        return Vec::new();
    };
    let mut findings = Vec::new();

    let source = &pins.source;
    if source.kind != lock.source.kind
        || source.pin != lock.source.pin
        || source.strip != lock.source.strip
    {
        findings.push(source_has_moved(project, &lock.source, source));
    } else if let Some(key) = source.shape.differing_keys(&lock.source.shape).first() {
        let message = format!("`{key}` has changed, and the stack has not been carried");
        let finding =
            Diagnostic::finding(message).at(project.document.place(&format!("source.{key}")));
        findings.push(finding.help("run `fixstack bump`, or put the old value back"));
    }

    for (index, layer) in pins.layers.iter().enumerate() {
        let Some(locked) = lock.layers.iter().find(|locked| locked.name == layer.name) else {
            continue;
        };
        if locked.commit != layer.commit || locked.base != layer.base {
            let place = project.document.place(&format!("layers.{index}.rev"));
            findings.push(layer_has_moved(locked).at(place));
        }
    }
    findings
}

/// Whether a revision, as written, is the start of this commit's hash.
pub fn abbreviates(written: &str, commit: &CommitId) -> bool {
    is_hash(written) && commit.starts_with(&written.to_lowercase())
}

fn source_has_moved(project: &Project, locked: &SourcePin, source: &SourcePin) -> Diagnostic {
    let (from, to) = match (&locked.version, &source.version, &source.rev) {
        (Some(old), Some(new), _) if old != new => (old.clone(), new.clone()),
        (.., Some(rev)) => (short(&locked.pin).to_owned(), rev.clone()),
        _ if source.pin.is_empty()
            && source.location == locked.location
            && let Some(sum) = &source.checksum =>
        {
            (locked.label(), format!("the checksum {}", short(sum)))
        }
        _ if source.pin.is_empty() => (locked.label(), source.location.file_name().to_owned()),
        _ => (short(&locked.pin).to_owned(), source.label()),
    };
    let message =
        format!("the pin has moved from {from} to {to}, and the stack has not been carried");
    let places = || project.manifest.source.pin_places();
    let has_it = |place: &&RevFrom| text_at(&project.files, place).is_ok_and(|text| text == to);
    let place = match places().find(has_it).or(places().next()) {
        Some(from) => Place::file(&from.file),
        None => project.document.place("source"),
    };
    Diagnostic::finding(message)
        .at(place)
        .help("run `fixstack bump`, or put the old pin back")
}

fn layer_has_moved(locked: &LayerPin) -> Diagnostic {
    let name = &locked.name;
    let message = format!(
        "layer {name} has moved from {}, and the stack has not been carried",
        locked.commit.short()
    );
    Diagnostic::finding(message).help(format!(
        "run `fixstack bump --layer {name}`, or put the old commit back"
    ))
}

/// The manifest's repositories, each with the commit that the lock has for it.
fn fork_set(project: &Project) -> ForkSet {
    let source = &project.manifest.source;
    let Some(location) = &source.git else {
        return ForkSet::default();
    };
    let locked = project.lock.as_ref().map(Lock::pins);

    let mut forks = Vec::new();
    for layer in &project.manifest.layers {
        let pin = locked.as_ref().and_then(|pins| pins.layer(&layer.name));
        forks.push(PinnedRepository {
            location: layer.git.clone(),
            commit: pin.map(|pin| pin.commit.clone()),
            base: pin.map(|pin| pin.base.clone()),
        });
    }
    ForkSet {
        source: PinnedRepository {
            location: location.clone(),
            commit: locked.and_then(|pins| pins.source.commit()),
            base: None,
        },
        source_branch: source.branch.clone(),
        forks,
    }
}

/// Fills in the pin of a source that has its location and its revision. A checksum that it has must hold.
pub fn look_up_source(project: &Project, source: &mut SourcePin, sources: &Sources) -> Result<()> {
    match source.kind {
        SourceKind::Git => {
            let rev = source.rev.as_deref().unwrap_or_default();
            let related = project.lock.as_ref().and_then(|lock| lock.source.commit());
            let commit = sources.resolve(&source.location, rev, related.as_ref())?;
            source.pin = commit.to_string();
        }
        SourceKind::Archive => {
            let written = project.manifest.source.checksum.as_deref();
            let algorithm = written.map_or(Ok(Algorithm::Sha256), Algorithm::of)?;
            let sha256 = sources.archive_digest(&source.location)?;
            source.pin = sha256.to_string();
            if algorithm != Algorithm::Sha256 {
                source.checksum = Some(sources.archive_checksum(source, algorithm)?);
            }
        }
        SourceKind::Path => source.pin = sources.scan_folder(&source.location)?.digest.to_string(),
    }
    Ok(())
}

/// Whether a revision names the locked commit, as far as can be told without a repository.
fn names_locked(written: &str, locked_as: Option<&str>, commit: &CommitId) -> bool {
    Some(written) == locked_as || abbreviates(written, commit)
}

fn written_source(project: &Project) -> SourcePin {
    let source = &project.manifest.source;
    let kind = match (&source.git, &source.archive) {
        (Some(_), _) => SourceKind::Git,
        (_, Some(_)) => SourceKind::Archive,
        _ => SourceKind::Path,
    };
    let mut written = SourcePin {
        kind,
        location: source.location(),
        rev: source.rev.clone(),
        version: source.version.clone(),
        checksum: None,
        repository: source.repository.clone().map(|git| ArchiveRepository {
            git,
            subdir: source.repository_subdir.clone(),
            tag: source.repository_tag.clone(),
        }),
        strip: source.strip,
        shape: written_shape(project),
        pin: String::new(),
    };

    let locked = project.lock.as_ref().map(|lock| &lock.source);
    let locked = locked.filter(|locked| locked.kind == kind);
    if kind == SourceKind::Archive {
        set_checksums(&mut written, source, locked);
    } else if let Some((rev, locked)) = source.rev.as_ref().zip(locked)
        && names_locked(rev, locked.rev.as_deref(), &CommitId::from_hex(&locked.pin))
    {
        written.pin.clone_from(&locked.pin);
    }
    written
}

/// Gives an archive the checksums that the manifest, the host's files and the lock have for it.
fn set_checksums(written: &mut SourcePin, source: &Source, locked: Option<&SourcePin>) {
    let is_same_release = |locked: &&SourcePin| match (&locked.version, &written.version) {
        (Some(old), Some(new)) => old == new,
        _ => locked.location == written.location,
    };
    let same_release = locked.filter(is_same_release);

    // A bot that moves the version or the URL may leave the checksum of the old release beside it.
    let may_move_alone = source.version.is_some() || source.archive_from.is_some();
    let is_left_behind = |sum: &String| {
        let was_locked = |it: &SourcePin| it.pin == *sum || it.checksum.as_ref() == Some(sum);
        may_move_alone && same_release.is_none() && locked.is_some_and(was_locked)
    };
    let sum = source.checksum.as_ref().map(|sum| sum.to_lowercase());
    match sum.filter(|sum| !is_left_behind(sum)) {
        Some(sum) if Algorithm::of(&sum) == Ok(Algorithm::Sha256) => written.pin = sum,
        other => {
            let agrees = |locked: &&SourcePin| other.is_none() || locked.checksum == other;
            let pin = same_release.filter(agrees).map(|it| it.pin.clone());
            written.pin = pin.unwrap_or_default();
            written.checksum = other;
        }
    }
}

fn written_shape(project: &Project) -> TreeShape {
    let source = &project.manifest.source;
    // Until it is migrated, a project of format 1 has this choice in its lock alone.
    let eol = match &project.lock {
        Some(lock) if lock.is_format_1() && source.git.is_some() && source.eol.is_none() => {
            lock.source.shape.eol
        }
        _ => eol(project),
    };
    let former_subdirs = source.former_subdirs.iter();
    TreeShape {
        former_subdirs: former_subdirs.flat_map(|it| TreePath::new(it)).collect(),
        subdir: source
            .subdir
            .as_deref()
            .and_then(|it| TreePath::new(it).ok()),
        submodules: source.submodules == Some(true),
        eol,
    }
}

/// A layer's `base` if that is a name. A tag such as 20240115 only looks like a hash, so it takes
/// the commit to tell.
fn base_name(layer: &Layer, commit: &CommitId) -> Option<String> {
    layer.base.clone().filter(|base| !abbreviates(base, commit))
}

fn written_layer(layer: &Layer, lock: Option<&Lock>) -> LayerPin {
    let mut pin = LayerPin {
        name: layer.name.clone(),
        git: layer.git.clone(),
        rev: layer.rev.clone(),
        commit: CommitId::default(),
        base_rev: None,
        base: CommitId::default(),
    };
    let locked = lock.and_then(|lock| lock.layers.iter().find(|locked| locked.name == layer.name));
    let Some(locked) = locked else {
        return pin;
    };

    let has_same_rev = names_locked(&layer.rev, Some(&locked.rev), &locked.commit);
    let has_same_base = match &layer.base {
        Some(base) => names_locked(base, locked.base_rev.as_deref(), &locked.base),
        None => has_same_rev,
    };
    if has_same_rev {
        pin.commit.clone_from(&locked.commit);
    }
    if has_same_base {
        pin.base.clone_from(&locked.base);
        pin.base_rev = base_name(layer, &pin.base);
    }
    pin
}
