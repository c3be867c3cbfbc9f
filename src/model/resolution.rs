//! How a layer's conflict with the pin was resolved: a diff that stands in for the layer's change to one file.

use crate::diagnostic::Result;
use crate::patch::unified::{self, Patch};
use crate::text::encoding;
use crate::tree::{Delta, TreePath};

pub const FOLDER: &str = "fixes/resolutions";

/// Says that a file without hunks is meant to have none.
const KEEPS_PIN: &str = "The pin's version is kept as it is.\n";

pub fn file(layer: &str, path: &TreePath) -> String {
    format!("{FOLDER}/{layer}/{path}.patch")
}

/// The layer and the path that a file of the resolutions folder is for.
pub fn subject(file: &str) -> Option<(&str, TreePath)> {
    let (layer, rest) = file
        .strip_prefix(FOLDER)?
        .strip_prefix('/')?
        .split_once('/')?;
    Some((layer, TreePath::new(rest.strip_suffix(".patch")?).ok()?))
}

pub fn read(file: &str, bytes: &[u8]) -> Result<Patch> {
    let patch = Patch::parse_even_empty(file, bytes, 1)?;
    let is_meant = || encoding::lossy(&patch.header).contains(KEEPS_PIN.trim_end());
    if patch.is_empty() && !is_meant() {
        Patch::parse(file, bytes, 1)
    } else {
        Ok(patch)
    }
}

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
