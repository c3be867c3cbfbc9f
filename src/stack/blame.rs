//! Who wrote each line of a file.

use super::{Item, Stack, rename};
use crate::diagnostic::Result;
use crate::text::{diff, lines};
use crate::tree::{Delta, TreePath, content};

impl Stack {
    /// For each line of the file in the final tree: its layer or fix, or none for upstream.
    pub fn blame(&self, path: &TreePath) -> Result<Vec<Option<Item>>> {
        let layers = self
            .layers
            .iter()
            .map(|step| (Item::Layer(step.layer.name.clone()), &step.delta));
        let items: Vec<(Item, &Delta)> = layers
            .chain(
                self.steps
                    .iter()
                    .map(|step| (Item::Fix(step.fix.id), &step.delta)),
            )
            .collect();
        // Newest first, since that is the direction in which a rename can be followed.
        let mut name = path.clone();
        let mut versions = Vec::new();
        let mut oldest = content(self.tree.get(path))?;
        for (item, delta) in items.iter().rev() {
            let Some(change) = delta.get(&name) else {
                continue;
            };
            let mut before = change.before.as_ref();
            for deleted in delta
                .iter()
                .filter(|other| other.after.is_none() && change.before.is_none())
            {
                if rename::successor(delta, &deleted.path)?.as_ref() == Some(&change.path) {
                    (name, before) = (deleted.path.clone(), deleted.before.as_ref());
                }
            }
            versions.push((item, std::mem::replace(&mut oldest, content(before)?)));
        }
        let mut owners = vec![None; lines::split(&oldest).len()];
        for (item, text) in versions.into_iter().rev() {
            owners = diff::track(
                &owners,
                &diff::regions(&lines::split(&oldest), &lines::split(&text)),
                &Some(item.clone()),
            );
            oldest = text;
        }
        Ok(owners)
    }
}
