//! Fixes for tests.

use std::sync::Arc;

use crate::diagnostic::Result;
use crate::model::FixId;
use crate::model::fix::Fix;
use crate::model::yaml::Document;
use crate::tree::{FileContent, Mode};

pub fn fix_with_patch(id: FixId, patch: Vec<u8>) -> Result<Arc<Fix>> {
    let record = "{title: t, rationale: r, patch: p, untested: u, upstream: {status: unknown}}";
    let document = Document::new("r.yaml", record.as_bytes())?;
    let read = |_: &str| {
        Ok(FileContent {
            mode: Mode::File,
            bytes: patch.clone().into(),
        })
    };
    Ok(Arc::new(Fix::new(id, "f", document, &read)?))
}
