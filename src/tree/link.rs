//! Follows a symbolic link within a tree, as the system will once the tree is on disk.

use bstr::ByteSlice;

use super::{Mode, Tree, TreePath};
use crate::diagnostic::Result;

/// The system gives up on a path that takes more links than this, which ends any loop.
const MOST_LINKS: usize = 40;

impl Tree {
    /// Whether the way from this link, through any further links, goes above the tree's root or to
    /// an absolute path. One that comes back in by the root's name counts too, since the tree's
    /// folder may have any name.
    pub fn link_leads_out(&self, link: &TreePath) -> Result<bool> {
        let mut reached: Vec<String> = Vec::new();
        // The names that are still to be followed, with the next one last.
        let mut ahead: Vec<String> = link.rsplit('/').map(str::to_owned).collect();
        let mut links_followed = 0;

        while let Some(name) = ahead.pop() {
            match name.as_str() {
                "" | "." => continue,
                ".." if reached.is_empty() => return Ok(true),
                ".." => _ = reached.pop(),
                _ => reached.push(name),
            }

            let found = self.get(&reached.join("/"));
            let Some(entry) = found.filter(|entry| entry.mode == Mode::Link) else {
                continue;
            };
            let target = entry.blob.bytes()?;
            if target.starts_with(b"/") {
                return Ok(true);
            }
            links_followed += 1;
            if links_followed > MOST_LINKS {
                break;
            }
            reached.pop();
            ahead.extend(
                target
                    .rsplit_str("/")
                    .map(|name| name.as_bstr().to_string()),
            );
        }
        Ok(false)
    }
}
