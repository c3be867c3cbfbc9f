//! The value of `--overlay`: `DIR[,feature=NAME]...[,prefix=DIR]`.

use crate::model::features;
use crate::model::overlay::Overlay;
use crate::model::yaml::edit::{flow, quoted};
use crate::tree::TreePath;

const EXAMPLE: &str = "write it like `patches-gpu,feature=gpu,prefix=src`";

pub(super) fn parse(value: &str) -> Result<Overlay, String> {
    let mut parts = value.split(',');
    let mut overlay = Overlay {
        dir: parts.next().unwrap_or_default().to_owned(),
        ..Overlay::default()
    };
    if overlay.dir.is_empty() {
        return Err(format!("the folder comes first; {EXAMPLE}"));
    }

    for part in parts {
        match part.split_once('=') {
            Some(("feature" | "features", name)) if features::is_name(name) => {
                overlay.features.0.push(name.to_owned());
            }
            Some(("prefix", folder))
                if overlay.prefix.is_none()
                    && TreePath::new(folder.trim_end_matches('/')).is_ok() =>
            {
                overlay.prefix = Some(folder.to_owned());
            }
            _ => return Err(format!("`{part}` is no feature or prefix; {EXAMPLE}")),
        }
    }
    Ok(overlay)
}

/// The overlay as an item of the manifest's list.
pub(super) fn as_item(overlay: &Overlay) -> String {
    let mut keys = format!("dir: {}", quoted(&overlay.dir));
    if !overlay.features.is_empty() {
        keys += &format!(", features: {}", flow(&overlay.features.to_vec().into()));
    }
    if let Some(prefix) = &overlay.prefix {
        keys += &format!(", prefix: {}", quoted(prefix));
    }
    format!("  - {{{keys}}}\n")
}
