//! Writes new pins wherever the old ones stand.

use super::pin_comments;
use crate::diagnostic::Result;
use crate::evaluate::{pin_copies, pins};
use crate::model::pins::{Pins, SourceKind};
use crate::model::source::PinValue;
use crate::project::{Changes, Project};
use crate::source::Sources;

/// The changes to the manifest, and to the host's files that have the pin.
pub(super) fn changes(project: &Project, new: &Pins, sources: &Sources) -> Result<Changes> {
    let source = &new.source;
    let written = &project.manifest.source;
    let mut changes = pin_copies::moved_to(project, source)?;
    changes.extend(pin_comments::changes(project, &changes, source, sources)?);

    let mut manifest = project.document.clone();
    let mut set = |value: PinValue, text: &str| match written.places(value) {
        [] => manifest.set(&format!("source.{}", value.key()), text),
        _ => Ok(()),
    };
    match (&source.version, source.kind) {
        (Some(_), _) if source.version == written.version => {}
        (Some(version), _) => set(PinValue::Version, version)?,
        (None, SourceKind::Git) if written.rev == source.rev => {}
        (None, SourceKind::Git) => set(PinValue::Rev, &source.pin)?,
        (None, SourceKind::Archive) => set(PinValue::Archive, source.location.as_written())?,
        (None, SourceKind::Path) => {}
    }
    if written.checksum.is_some() {
        set(PinValue::Checksum, &source.pin)?;
    }
    if source.kind == SourceKind::Path {
        manifest.set("source.path", source.location.as_written())?;
    }

    let former = source.shape.former_subdirs.iter();
    let former: Vec<&str> = former.map(|subdir| subdir.as_str()).collect();
    if former != project.manifest.source.former_subdirs {
        if former.is_empty() {
            manifest.remove("source.former-subdirs")?;
        } else {
            manifest.set("source.former-subdirs", former)?;
        }
    }

    for (index, layer) in project.manifest.layers.iter().enumerate() {
        let Some(pin) = new.layer(&layer.name) else {
            continue;
        };
        if layer.rev != pin.rev {
            manifest.set(&format!("layers.{index}.rev"), pin.rev.as_str())?;
        }
        if pins::must_state_base(layer, new, sources) {
            manifest.set(&format!("layers.{index}.base"), pin.base.as_str())?;
        }
    }

    if manifest.text != project.document.text {
        changes.save(&manifest);
    }
    Ok(changes)
}
