//! Writes new pins wherever the old ones stand.

use crate::diagnostic::Result;
use crate::evaluate::{pin_copies, pins};
use crate::model::pins::{Pins, SourceKind};
use crate::project::{Changes, Project};
use crate::source::Sources;

/// The changes to the manifest, and to the files that `rev-from` names.
pub(super) fn changes(project: &Project, new: &Pins, sources: &Sources) -> Result<Changes> {
    let mut changes = Changes::default();
    let mut manifest = project.document.clone();

    let source = &new.source;
    match source.kind {
        SourceKind::Git if project.manifest.source.rev_from.is_some() => {
            changes = pin_copies::moved_to(project, source)?;
        }
        SourceKind::Git if project.rev == source.rev => {}
        SourceKind::Git => manifest.set("source.rev", source.pin.as_str())?,
        SourceKind::Archive => {
            manifest.set("source.archive", source.location.as_written())?;
            manifest.set("source.sha256", source.pin.as_str())?;
        }
        SourceKind::Path => manifest.set("source.path", source.location.as_written())?,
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
