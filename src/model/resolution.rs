//! How a layer's conflict with the pin was resolved: a diff that stands in for the layer's
//! change to one file.

use crate::diagnostic::Result;
use crate::patch::unified::{self, Patch};
use crate::text::encoding;
use crate::tree::{Delta, TreePath};

/// The folder of the project that holds resolutions, as `LAYER/PATH.patch`.
pub const FOLDER: &str = "fixes/resolutions";

/// The sentence by which a file without hunks shows that it is meant to have none.
const KEEPS_PIN: &str = "The pin's version is kept as it is.\n";

/// The file of a layer that a resolution is for.
pub struct LayerFile<'a> {
    pub layer: &'a str,
    pub path: TreePath,
}

/// The project's file for the resolution of one path of a layer.
pub fn file(layer: &str, path: &TreePath) -> String {
    format!("{FOLDER}/{layer}/{path}.patch")
}

/// The layer and the path that a file of the resolutions folder is for.
pub fn subject(file: &str) -> Option<LayerFile<'_>> {
    let within_folder = file.strip_prefix(FOLDER)?.strip_prefix('/')?;
    let (layer, patch_name) = within_folder.split_once('/')?;
    let path = TreePath::new(patch_name.strip_suffix(".patch")?).ok()?;
    Some(LayerFile { layer, path })
}

/// Parses a resolution. It may be empty only if it says so.
pub fn read(file: &str, bytes: &[u8]) -> Result<Patch> {
    let patch = Patch::parse_even_empty(file, bytes, 1)?;
    if patch.is_empty() && !encoding::lossy(&patch.header).contains(KEEPS_PIN.trim_end()) {
        // The strict parser has the message for a patch without hunks.
        return Patch::parse(file, bytes, 1);
    }
    Ok(patch)
}

/// The content of a resolution's file, given the change from the pin's version.
pub fn write(layer: &str, path: &TreePath, delta: &Delta) -> Result<Vec<u8>> {
    let header = format!(
        "Stands in for the change of layer {layer} to {path}, which conflicts with the pin.\n"
    );
    let body = if delta.is_empty() {
        KEEPS_PIN.into()
    } else {
        unified::write(delta)?
    };
    Ok([header.as_bytes(), b"\n", &body].concat())
}
