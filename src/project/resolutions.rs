//! Reads the stored resolutions of the layers' conflicts.

use std::collections::BTreeMap;

use super::files::Files;
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::model::manifest::Layer;
use crate::model::resolution;
use crate::patch::unified::Patch;
use crate::text::line_end;
use crate::tree::{Digest, Hasher, TreePath};

pub struct Resolutions {
    pub by_layer: BTreeMap<String, BTreeMap<TreePath, Patch>>,
    /// A digest of the layers' paths, features and resolutions.
    pub layering: Digest,
}

impl Resolutions {
    pub fn load(files: &Files, layers: &[Layer], warnings: &mut Vec<Diagnostic>) -> Result<Self> {
        let mut hasher = Hasher::default();
        for layer in layers {
            hasher.value(&(&layer.name, &layer.paths, &layer.when));
        }

        let mut by_layer: BTreeMap<String, BTreeMap<TreePath, Patch>> = BTreeMap::new();
        for file in files.list_deep(resolution::FOLDER)? {
            let Some(subject) = resolution::subject(&file) else {
                continue;
            };
            if !layers.iter().any(|layer| layer.name == subject.layer) {
                let warning = Diagnostic::finding("this resolution belongs to no layer")
                    .in_file(&file)
                    .help("delete it, or move it to its layer's folder");
                warnings.push(warning);
                continue;
            }

            let bytes = files.require(&file, limits::PATCH_BYTES)?.bytes;
            hasher.field(&file).field(line_end::undo_crlf(&bytes));
            let patches = by_layer.entry(subject.layer.to_owned()).or_default();
            patches.insert(subject.path, resolution::read(&file, &bytes)?);
        }

        Ok(Self {
            by_layer,
            layering: hasher.finish(),
        })
    }
}
