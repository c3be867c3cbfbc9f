//! Writes new pins wherever the old ones stand.

use crate::diagnostic::Result;
use crate::limits;
use crate::model::lock::{Pins, SourceKind};
use crate::project::{Changes, Project};
use crate::tree::{Entry, FileContent};

/// The changes to the manifest, and to the file that `rev-from` names.
pub(super) fn changes(project: &Project, new: &Pins) -> Result<Changes> {
    let mut changes = Changes::default();
    let mut manifest = project.document.clone();

    let source = &new.source;
    match (source.kind, project.manifest.source.pin_places().first()) {
        (SourceKind::Git, _) if project.rev == source.rev => {}
        (SourceKind::Git, Some(from)) => {
            let FileContent { mode, bytes: text } =
                project.files.require(&from.file, limits::YAML_BYTES)?;
            let span = from.find(&text)?;
            let text = [
                &text[..span.start],
                source.pin.as_bytes(),
                &text[span.end..],
            ]
            .concat();
            changes.set(&from.file, Some(Entry::new(mode, text)));
        }
        (SourceKind::Git, None) => manifest.set("source.rev", source.pin.as_str())?,
        (SourceKind::Archive, _) => {
            manifest.set("source.archive", source.location.as_str())?;
            manifest.set("source.sha256", source.pin.as_str())?;
        }
        (SourceKind::Path, _) => manifest.set("source.path", source.location.as_str())?,
    }

    for (index, layer) in project.manifest.layers.iter().enumerate() {
        let Some(pin) = new.layer(&layer.name) else {
            continue;
        };
        if layer.rev != pin.rev {
            manifest.set(&format!("layers.{index}.rev"), pin.rev.as_str())?;
        }
        if let Some(base) = &layer.base
            && !pin.base.starts_with(base)
            && pin.base_rev.as_ref() != Some(base)
        {
            manifest.set(&format!("layers.{index}.base"), pin.base.as_str())?;
        }
    }

    if manifest.text != project.document.text {
        changes.save(&manifest);
    }
    Ok(changes)
}
