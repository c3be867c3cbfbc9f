//! Looks through our files for all that one change of upstream's may have broken.

use rayon::prelude::*;

use super::cause::Suspect;
use super::crossing::{Crossing, CrossingFile, Passage};
use super::declared::syntax_of;
use super::present::{Present, owner_of};
use super::reach::Viewpoint;
use super::{missing, siblings};
use crate::diagnostic::Result;
use crate::stack::Item;
use crate::tree::TreePath;

impl Passage<'_> {
    pub fn suspects(&self, present: &Present<'_>) -> Result<Vec<Suspect>> {
        let mut files: Vec<&TreePath> = self.files.iter().collect();
        files.retain(|path| syntax_of(path).is_some() && self.written.tree.get(path).is_some());
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let crossing = Crossing::new(self, &present.built)?;
        if crossing.delta.is_empty() {
            return Ok(Vec::new());
        }

        let in_each = files.par_iter().map(|path| suspects_in(&crossing, path));
        let in_each = in_each.collect::<Result<Vec<_>>>()?;
        let undefined = siblings::undefined(&crossing, &files)?;
        Ok(in_each.into_iter().flatten().chain(undefined).collect())
    }
}

fn suspects_in(crossing: &Crossing<'_>, path: &TreePath) -> Result<Vec<Suspect>> {
    let new_path = crossing.renamed(path);
    // A file that upstream has deleted is a conflict.
    let Some(syntax) = syntax_of(path).filter(|_| crossing.now.tree.get(new_path).is_some()) else {
        return Ok(Vec::new());
    };
    let file = CrossingFile {
        path,
        then: Viewpoint::new(&crossing.then, path, syntax)?,
        now: Viewpoint::new(&crossing.now, new_path, syntax)?,
    };

    let mut found = crossing.lost_headers(&file)?;
    found.extend(crossing.broken_usages(&file)?);
    found.extend(missing::pure_members(crossing, &file)?);
    if found.is_empty() {
        return Ok(Vec::new());
    }

    let owners = crossing.passage.written.blame(path)?;
    found.retain(|(lines, _)| match owner_of(&owners, lines) {
        Some(Item::Fix(_)) => true,
        Some(Item::Layer(_)) => !crossing.passage.is_under_fixes,
        None => false,
    });
    Ok(found.into_iter().map(|(_, suspect)| suspect).collect())
}
