//! Who wrote each line of a file.

use bytes::Bytes;

use super::weave::{LineWriter, Weave};
use crate::diagnostic::Result;
use crate::stack::applied::Stack;
use crate::stack::item::Item;
use crate::text::differences;
use crate::text::rename;
use crate::tree::{Change, Delta, TreePath, content};

/// A file's text as one layer or fix left it.
struct ItemText {
    item: Item,
    text: Bytes,
}

impl Stack {
    /// For each line of the file in the final tree: its layer or fix, or None for upstream.
    pub fn blame(&self, path: &TreePath) -> Result<Vec<Option<Item>>> {
        let layers = self
            .layers
            .iter()
            .map(|step| (Item::Layer(step.layer.name.clone()), &step.delta));
        let fixes = self
            .steps
            .iter()
            .map(|step| (Item::Fix(step.fix.id), &step.delta));

        // Walk back to upstream's text, since that is the direction in which to follow a rename.
        let mut path = path;
        let mut text = content(self.tree.get(path))?;
        let mut versions = Vec::new();
        for (item, delta) in layers.chain(fixes).rev() {
            let Some(change) = delta.get(path) else {
                continue;
            };
            versions.push(ItemText { item, text });
            let origin = renamed_from(delta, change)?.unwrap_or(change);
            path = &origin.path;
            text = content(origin.before.as_ref())?;
        }

        versions.reverse();
        let mut weave = Weave::new(text.clone());
        for (position, version) in versions.iter().enumerate() {
            let writer = LineWriter {
                position,
                ..LineWriter::default()
            };
            let differences = differences::between(&text, &version.text);
            weave.add(differences.iter().map(|difference| {
                let new_text = version.text.slice(difference.bytes.new.clone());
                (&difference.lines, new_text, writer)
            }));
            text = version.text.clone();
        }

        let item_at = |position: usize| versions[position].item.clone();
        Ok(weave.writers().map(|writer| writer.map(item_at)).collect())
    }
}

/// The deletion in `delta` that forms a rename together with `change`.
fn renamed_from<'a>(delta: &'a Delta, change: &Change) -> Result<Option<&'a Change>> {
    if change.before.is_some() {
        return Ok(None);
    }
    for deleted in delta.iter().filter(|other| other.after.is_none()) {
        if rename::successor(delta, &deleted.path)?.as_ref() == Some(&change.path) {
            return Ok(Some(deleted));
        }
    }
    Ok(None)
}
