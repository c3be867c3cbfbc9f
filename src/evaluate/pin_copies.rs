//! The places in the host at which the pin is written: those of `rev-from` and its like, and an
//! overlay's UPSTREAM file.

use std::ops::Range;

use super::pins::abbreviates;
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::limits;
use crate::model::overlay::{Overlay, UPSTREAM, UpstreamKey};
use crate::model::pins::{LayerPin, Pins, SourcePin};
use crate::model::repository::RepositoryName;
use crate::model::rev_from::RevFrom;
use crate::model::source::PinValue;
use crate::model::{CommitId, Location, features, is_hash};
use crate::project::{Changes, Files, Project};
use crate::text::{encoding, lines, merge};
use crate::tree::{Entry, FileContent};

/// One finding for each place that does not name the pins.
pub fn findings(project: &Project, pins: &Pins) -> Result<Vec<Diagnostic>> {
    let mut findings = Vec::new();

    for value in PinValue::ALL {
        let places = project.manifest.source.places(value);
        for (index, place) in places.iter().enumerate().skip(1) {
            let key = format!("source.{}.{index}", value.places_key());
            let written = PinText::read(&project.files, place)
                .map_err(|error| error.or_at(|| project.document.place(&key)))?;
            if !written.names(value, &pins.source) {
                let message = format!(
                    "this copy of the pin is {}, and {} has {}",
                    written.text,
                    places[0].file,
                    text_of(value, &pins.source)
                );
                findings.push(Diagnostic::finding(message).at(written.place).help(
                    "`fixstack bump REVISION` moves every copy; with no revision, it \
                     puts this one back",
                ));
            }
        }
    }

    for file in true_upstream_files(project, pins)?.0.keys() {
        let finding = Diagnostic::finding("this names other commits than the lock").in_file(file);
        findings.push(finding.help("run `fixstack overlay`"));
    }
    Ok(findings)
}

/// The changes that write a new pin at each of its places in the host's files.
pub fn moved_to(project: &Project, source: &SourcePin) -> Result<Changes> {
    let mut changes = Changes::default();
    for value in PinValue::ALL {
        for (index, place) in project.manifest.source.places(value).iter().enumerate() {
            // Two places may be in one file.
            let written = PinText::read(&project.files.with(&changes), place)?;
            let is_current = match (value, index) {
                (PinValue::Rev, 0) => project.manifest.source.rev == source.rev,
                _ => written.names(value, source),
            };
            if is_current {
                continue;
            }

            // A tag such as 20240115 only looks like a hash.
            let is_the_old_tag = project.lock.as_ref().is_some_and(|lock| {
                lock.source.rev.as_ref() == Some(&written.text)
                    && !lock.source.pin.starts_with(&written.text.to_lowercase())
            });
            let is_hash_copy = value == PinValue::Rev && index > 0 && is_hash(&written.text);
            let new = if is_hash_copy && !is_the_old_tag {
                &source.pin[..written.text.len()]
            } else {
                text_of(value, source)
            };
            changes.set(&place.file, Some(written.replaced_by(new, value, place)?));
        }
    }
    Ok(changes)
}

/// What the host's files are to have for a value of this pin.
fn text_of(value: PinValue, source: &SourcePin) -> &str {
    match value {
        PinValue::Rev => source.rev.as_deref().unwrap_or(&source.pin),
        PinValue::Version => source.version.as_deref().unwrap_or_default(),
        PinValue::Archive => source.location.as_written(),
        PinValue::Checksum => source.checksum.as_deref().unwrap_or(&source.pin),
    }
}

/// The pin as one of the host's files has it.
struct PinText {
    file: FileContent,
    span: Range<usize>,
    text: String,
    place: Place,
}

impl PinText {
    fn read(files: &Files, place: &RevFrom) -> Result<Self> {
        let file = files.require(&place.file, limits::LOCK_BYTES)?;
        let span = place.find(&file.bytes)?;
        Ok(Self {
            text: encoding::lossy(&file.bytes[span.clone()]).trim().to_owned(),
            place: Place::at(&place.file, lines::number_at(&file.bytes, span.start), 1),
            file,
            span,
        })
    }

    fn names(&self, value: PinValue, source: &SourcePin) -> bool {
        let wanted = text_of(value, source);
        let is_hash_of_pin = || {
            source
                .commit()
                .is_some_and(|it| abbreviates(&self.text, &it))
        };
        match value {
            PinValue::Rev => self.text == wanted || is_hash_of_pin(),
            PinValue::Checksum => self.text.eq_ignore_ascii_case(wanted),
            PinValue::Version | PinValue::Archive => self.text == wanted,
        }
    }

    fn replaced_by(&self, new: &str, value: PinValue, place: &RevFrom) -> Result<Entry> {
        let FileContent { mode, bytes } = &self.file;
        let text = [
            &bytes[..self.span.start],
            new.as_bytes(),
            &bytes[self.span.end..],
        ]
        .concat();

        if place.find(&text).ok() != Some(self.span.start..self.span.start + new.len()) {
            let message = format!("`match` would not find the pin here once it is {new}");
            return Err(Diagnostic::invalid(message)
                .at(self.place.clone())
                .help(format!(
                    "widen the pattern under `{}`, so that this fits it",
                    value.places_key()
                )));
        }
        Ok(Entry::new(*mode, text))
    }
}

/// The changes that make each overlay's UPSTREAM file name these pins.
pub fn true_upstream_files(project: &Project, pins: &Pins) -> Result<Changes> {
    let mut changes = Changes::default();
    for overlay in &project.manifest.overlays {
        let file = overlay.file(UPSTREAM);
        let Some(FileContent { mode, bytes }) = project.files.read(&file, limits::YAML_BYTES)?
        else {
            continue;
        };
        if let Some(line) = merge::new_conflict(&bytes, b"") {
            return Err(Diagnostic::finding("the file holds conflict markers")
                .at(Place::at(file, line, 1))
                .help("keep either side, and run `fixstack render`"));
        }
        let Some(old) = encoding::strict(&bytes) else {
            continue;
        };

        let fork = fork_of(project, pins, overlay, old);
        let new: String = old
            .split_inclusive('\n')
            .map(|line| true_line(line, pins, fork).unwrap_or_else(|| line.to_owned()))
            .collect();
        if new != old {
            changes.set(file, Some(Entry::new(mode, new)));
        }
    }
    Ok(changes)
}

/// The layer that an UPSTREAM file is about: the one at its `source`, or else the overlay's only.
fn fork_of<'p>(
    project: &Project,
    pins: &'p Pins,
    overlay: &Overlay,
    text: &str,
) -> Option<&'p LayerPin> {
    let source = text.lines().find_map(|line| line.strip_prefix("source:"));
    let is_source = |location: &Location| {
        source.is_some_and(|source| {
            let source = Location::new(source.trim());
            let name = RepositoryName::of(&source);
            source.is_same_place(location)
                || (name.is_some() && name == RepositoryName::of(location))
        })
    };

    let mut layers = project.manifest.layers.iter().collect::<Vec<_>>();
    layers.retain(|layer| features::holds(&layer.when, &overlay.features()));
    match (
        layers.iter().find(|layer| is_source(&layer.git)),
        &layers[..],
    ) {
        (Some(layer), _) => pins.layer(&layer.name),
        (None, [only]) if !is_source(&pins.source.location) => pins.layer(&only.name),
        (None, _) => None,
    }
}

/// A line of an UPSTREAM file with the commit that it should have, if it has another.
fn true_line(line: &str, pins: &Pins, fork: Option<&LayerPin>) -> Option<String> {
    let (key, value) = line.split_once(':')?;
    let written = value
        .split_whitespace()
        .next()
        .filter(|word| is_hash(word))?;

    let commit: CommitId = match (UpstreamKey::of(key.trim())?, fork) {
        (UpstreamKey::Commit, Some(fork)) => fork.commit.clone(),
        (UpstreamKey::MergeBase, Some(fork)) => fork.base.clone(),
        (UpstreamKey::MergeBase, None) => return None,
        (UpstreamKey::Commit | UpstreamKey::Pin, _) => pins.source.commit()?,
    };
    let value = value.replacen(written, &commit.as_str()[..written.len()], 1);
    (!abbreviates(written, &commit)).then(|| format!("{key}:{value}"))
}
