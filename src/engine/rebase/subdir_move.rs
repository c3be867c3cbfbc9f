//! Carries fixes and resolutions to a wider or narrower `subdir` of the same source. Every file is
//! the same then, and has another path. A merge would take one `Makefile` for another.

use crate::diagnostic::{Diagnostic, Result};
use crate::model::fix::{Fix, Part};
use crate::model::pins::Pins;
use crate::model::yaml::Document;
use crate::project::{Changes, Project};
use crate::stack::Stack;
use crate::stack::carry::Decisions;
use crate::tree::{Change, Delta, TreePath};

/// The old and the new way from the source's top to the tree, each with a final slash.
pub(super) struct SubdirMove {
    from: String,
    to: String,
}

impl SubdirMove {
    pub fn between(old: &Pins, new: &Pins) -> Option<Self> {
        let [old, new] = [&old.source, &new.source];
        let is_new_top = old.pin == new.pin && old.shape.is_wider_or_narrower_than(&new.shape);
        is_new_top.then(|| Self {
            from: old.shape.prefix(),
            to: new.shape.prefix(),
        })
    }

    /// Adds each fix's old change at the new paths, unless the user has decided on that fix.
    pub fn decide_fixes(
        &self,
        decisions: &mut Decisions,
        old: &Stack,
        project: &Project,
    ) -> Result<()> {
        for step in old.steps.iter().filter(|step| !step.delta.is_empty()) {
            let fix = project.fix(step.fix.id);
            if fix.is_ok_and(|fix| fix.patch_digest == step.fix.patch_digest) {
                self.require_inside(&step.fix, step.delta.paths())?;
                let moved = self.delta(&step.delta);
                decisions.fixes.entry(step.fix.id).or_insert(moved);
            }
        }
        Ok(())
    }

    /// Takes the resolutions out of the old stack, where their paths name other files now, and
    /// adds them at the new paths. A fork that has moved as well is merged afresh.
    pub fn decide_layers(&self, decisions: &mut Decisions, old: &mut Stack, pins: [&Pins; 2]) {
        for step in &mut old.layers {
            let name = &step.layer.name;
            let resolved = std::mem::take(&mut step.resolved);
            let [was, is] = pins.map(|pins| pins.layer(name).map(|pin| &pin.commit));
            if was != is {
                continue;
            }

            for (path, delta) in resolved {
                if let Some(path) = self.path(&path) {
                    let files = decisions.layers.entry(name.clone()).or_default();
                    files.entry(path).or_insert(self.delta(&delta));
                }
            }
        }
    }

    /// The records of the retired fixes, so that they name the same files as before. Their diffs
    /// need not apply to anything at hand, and stay as they are.
    pub fn retired_records(&self, project: &Project) -> Result<Changes> {
        let mut changes = Changes::default();
        for fix in project.fixes.iter().filter(|fix| fix.is_retired()) {
            if let Some(revived) = project.revived(fix) {
                self.require_inside(fix, revived.paths())?;
                changes.save(&self.record(fix, &revived.parts)?);
            }
        }
        Ok(changes)
    }

    fn record(&self, fix: &Fix, parts: &[Part]) -> Result<Document> {
        let mut document = fix.document.clone();
        for (index, part) in parts.iter().enumerate() {
            let file = match part {
                Part::Edit(edit) => &edit.file,
                Part::Copy { to, .. } => to,
                Part::Diff { .. } => continue,
            };
            if let Some(file) = self.path(file) {
                document.set(&format!("patch.{index}.file"), file.as_str())?;
            }
        }
        if !parts.iter().any(|part| matches!(part, Part::Diff { .. })) {
            return Ok(document);
        }

        let mut start = self.from.clone();
        if let Some(directory) = &fix.record.directory {
            start += &format!("{}/", TreePath::new(directory)?);
        }
        match start.strip_prefix(&self.to) {
            Some("") | None => document.remove("directory")?,
            Some(directory) => document.set("directory", directory.trim_end_matches('/'))?,
        }
        let above_tree = self.to.strip_prefix(&start).unwrap_or_default();
        if !above_tree.is_empty() {
            let strip = fix.record.strip.unwrap_or(1) + above_tree.matches('/').count();
            document.set("strip", strip)?;
        }
        Ok(document)
    }

    /// The new path of a file, unless the tree no longer has it.
    fn path(&self, old: &TreePath) -> Option<TreePath> {
        TreePath::new(format!("{}{old}", self.from).strip_prefix(&self.to)?).ok()
    }

    fn delta(&self, old: &Delta) -> Delta {
        let moved = |change: &Change| {
            Some(Change {
                path: self.path(&change.path)?,
                ..change.clone()
            })
        };
        old.iter().filter_map(moved).collect()
    }

    fn require_inside<'a>(
        &self,
        fix: &Fix,
        paths: impl IntoIterator<Item = &'a TreePath>,
    ) -> Result<()> {
        let Some(path) = paths.into_iter().find(|path| self.path(path).is_none()) else {
            return Ok(());
        };
        let from = &self.from;
        let message = format!("{fix} changes {from}{path}, which is outside the new `subdir`");
        Err(Diagnostic::finding(message)
            .in_file(&fix.document.file)
            .help(format!(
                "put the old `subdir` back, and first take that change out, or run `fixstack drop \
                 {}`",
                fix.id
            )))
    }
}
