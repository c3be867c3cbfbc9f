//! Questions about how far the result of applying a patch can be trusted.

use bstr::ByteSlice;

use super::search::Haystack;
use crate::diagnostic::Result;
use crate::patch::unified::patch::Patch;
use crate::tree::{Tree, content};

impl Patch {
    /// Whether some hunk's new side stands in the tree, so that finding it in another tree shows
    /// nothing.
    pub fn seems_applied_to(&self, tree: &Tree) -> Result<bool> {
        for file in &self.files {
            let text = content(file.old.as_ref().and_then(|old| tree.get(old)))?;
            for hunk in &file.hunks {
                if text.contains_str(&hunk.new.text) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Whether each hunk has context, and fits the tree in exactly one place.
    pub fn is_unambiguous_on(&self, tree: &Tree) -> Result<bool> {
        for file in &self.files {
            // A file that is created or deleted is changed as a whole.
            let Some((old, new)) = file.old.as_ref().zip(file.new.as_ref()) else {
                continue;
            };
            let Some(entry) = tree.get(old).or(tree.get(new)) else {
                continue;
            };

            let haystack = Haystack::new(entry.blob.rope()?, &|| false);
            for hunk in &file.hunks {
                if !hunk.has_context_on_both_sides() || haystack.fitting_lines(hunk).len() != 1 {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}
