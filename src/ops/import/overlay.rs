//! Imports a whole-file overlay: what is left after subtracting pin and layers goes to the entries that explain it.

use std::collections::BTreeMap;
use std::path::Path;

use super::{HunkOwner, Import, overlay_history};
use crate::diagnostic::{Diagnostic, Place, Result, count, listing};
use crate::limits;
use crate::model::lock::SourceKind;
use crate::model::notes::{self, NoteEntry, Notes};
use crate::model::record::Record;
use crate::model::scalars::Strings;
use crate::model::{FixId, resolution};
use crate::ops::capture::refuse_markers;
use crate::ops::overlay::{is_beside, read_overlay};
use crate::ops::report::Report;
use crate::patch::unified;
use crate::stack::Stack;
use crate::stack::attribute::{self, Attribution, Attributor};
use crate::stack::conflict::Conflict;
use crate::stack::hunks::{self, Hunk};
use crate::sys::fs;
use crate::text::encoding;
use crate::text::merge::Side;
use crate::tree::{Change, Delta, Entry, Tree, TreePath, content, short};

impl Import<'_> {
    pub(super) fn overlay(
        &mut self,
        folder: &Path,
        notes_file: Option<&Path>,
        report: &mut Report,
    ) -> Result<Tree> {
        if !folder.is_dir() {
            return Err(
                Diagnostic::invalid(format!("{} is not a folder", folder.display()))
                    .help("name the folder that mirrors the source's tree"),
            );
        }
        let read_notes = |file: &Path| {
            let name = file.display().to_string();
            Notes::read(
                &name,
                &encoding::decode(&name, &fs::read_named(file, limits::LOCK_BYTES)?)?.text,
            )
        };
        let mut notes = notes_file.map(read_notes).transpose()?.unwrap_or_default();
        let files = read_overlay(&self.workspace.project, folder)?;
        self.narrow_layers(&files, report)?;
        self.resolve_conflicts(&files, report)?;
        let stack = self.stack()?;
        report.stop_at(stack.problems())?;
        // An overlay cannot delete, keeps some names for itself, and need not know of fixes that are here already.
        let fixed = stack.fixed_paths();
        let unsaid = stack.pin.diff(&stack.tree).filtered(|path| {
            is_beside(path) || stack.tree.get(path).is_none() || fixed.contains(path)
        });
        let copies: Delta = files
            .iter()
            .map(|(path, entry)| stack.pin.change(path, Some(entry.clone())))
            .collect();
        refuse_markers(&copies, folder)?;
        let wanted = stack.pin.with(&unsaid).with(&copies);
        stack.pin.check_room_for(&stack.pin.diff(&wanted))?;
        let (project, rest) = (&self.workspace.project, stack.tree.diff(&wanted));
        notes.entries.retain(|entry| {
            !project
                .fix(entry.number)
                .is_ok_and(|fix| fix.record.title == entry.title)
        });
        let shift = notes
            .entries
            .first()
            .filter(|first| first.number < project.next_id())
            .map_or(0, |_| project.next_id() - 1);
        if shift > 0 {
            report.warnings.push(Diagnostic::finding(format!(
                "the project has fixes already, so each entry's number is raised by {shift}"
            )));
        }
        let history = notes_file
            .map(|file| {
                overlay_history::read(&self.workspace.sources, folder, file, &notes.entries)
            })
            .transpose()?
            .unwrap_or_default();
        let attributor = Attributor::new(&notes.entries, rest.paths());
        let leftover = notes
            .entries
            .last()
            .map_or(project.next_id(), |last| last.number + shift + 1);
        let mut attributed = Vec::new();
        for change in &rest {
            let mut attributions = attributor
                .attribute(change, history.get(&change.path).map_or(&[], Vec::as_slice))?;
            self.call_out_reverts(&stack, change, &mut attributions, folder, report)?;
            let owner = |attribution: &Attribution| {
                attribution.owner.map_or(leftover, |owner| owner.id + shift)
            };
            self.detail
                .hunks
                .extend(attributions.iter().map(|own| HunkOwner {
                    path: change.path.clone(),
                    line: line_of(&own.hunk),
                    fix: owner(own),
                    basis: own.owner.map(|owner| owner.basis),
                }));
            attributed.push((
                change,
                attributions
                    .iter()
                    .map(|own| (owner(own), own.hunk.clone()))
                    .collect::<Vec<_>>(),
            ));
        }
        let prose = notes.prose();
        let old_prose = project.files.text(notes::FILE)?.unwrap_or_default();
        if !prose.is_empty() && !old_prose.contains(&prose) {
            self.changes.write(
                notes::FILE,
                format!(
                    "{old_prose}{}{prose}",
                    if old_prose.is_empty() { "" } else { "\n" }
                ),
            );
        }
        let mut records: Vec<(FixId, Record)> = notes
            .entries
            .into_iter()
            .map(|entry| (entry.number + shift, record(entry)))
            .collect();
        let unexplained = self
            .detail
            .hunks
            .iter()
            .filter(|hunk| hunk.basis.is_none())
            .count();
        if unexplained > 0 {
            let rationale = "No entry explains these changes of the overlay. Move each to the fix that it belongs to; or describe them here, and remove `unattributed`.";
            records.push((
                leftover,
                Record {
                    title: "Unattributed changes".to_owned(),
                    rationale: rationale.to_owned(),
                    unattributed: true,
                    ..Record::default()
                },
            ));
            let warning = Diagnostic::finding(format!(
                "fix {leftover} holds {} that no entry explains, and `check` fails until that is settled",
                count(unexplained, "hunk")
            ));
            report.warnings.push(warning.help(format!("list them with `fixstack show {leftover} --hunks`, and give each to its fix with `fixstack move {leftover} N --hunk K`")));
        }
        for (id, mut record) in records {
            let delta = delta_of(id, &attributed)?;
            record.retired = record.retired.filter(|_| delta.is_empty());
            self.add(
                id,
                &record.title.clone(),
                record,
                (!delta.is_empty())
                    .then(|| unified::write(&delta))
                    .transpose()?,
            )?;
        }
        Ok(wanted)
    }

    /// The stack with what has been planned so far.
    fn stack(&self) -> Result<Stack> {
        self.workspace.stack(
            &self.workspace.project.with(&self.changes)?,
            &self.pins,
            &self.workspace.settings.features,
        )
    }

    /// A file of the fork that the overlay does not carry is no part of the build, and so none of the layer.
    fn narrow_layers(
        &mut self,
        files: &BTreeMap<TreePath, Entry>,
        report: &mut Report,
    ) -> Result<()> {
        let (project, stack) = (&self.workspace.project, self.stack()?);
        let mut manifest = project.document.clone();
        for step in &stack.layers {
            let is_dropped = |change: &&Change| {
                change.after.is_some()
                    && !files.contains_key(&change.path)
                    && !is_beside(&change.path)
                    && !stack.fixed_paths().contains(&change.path)
            };
            let dropped: Vec<&TreePath> = step
                .delta
                .iter()
                .filter(is_dropped)
                .map(|change| &change.path)
                .filter(|path| step.layer.delta.get(path).is_some())
                .collect();
            if !dropped.is_empty() {
                let (index, layer) = project.layer(&step.layer.name)?;
                let paths: Vec<String> = layer
                    .paths
                    .iter()
                    .cloned()
                    .chain(
                        dropped
                            .iter()
                            .map(|path| format!("!{}", globset::escape(path))),
                    )
                    .collect();
                manifest.set(&format!("layers.{index}.paths"), paths)?;
                self.changes.save(&manifest);
                let message = format!(
                    "the overlay lacks {} of layer {}, now excluded in its `paths`: {}",
                    count(dropped.len(), "file"),
                    layer.name,
                    listing(dropped)
                );
                report
                    .warnings
                    .push(Diagnostic::finding(message).in_file(&manifest.file));
            }
        }
        Ok(())
    }

    /// Where a layer conflicts with the pin, the overlay's lines there are the resolution.
    fn resolve_conflicts(
        &mut self,
        files: &BTreeMap<TreePath, Entry>,
        report: &mut Report,
    ) -> Result<()> {
        for index in 0..self.workspace.project.manifest.layers.len() {
            let Some(step) = self.stack()?.layers.into_iter().nth(index) else {
                break;
            };
            for conflict in &step.conflicts {
                let after = files
                    .get(&conflict.path)
                    .map_or(Ok(conflict.upstream.clone()), |whole| {
                        resolved(conflict, whole)
                    })?;
                if after == conflict.entry(Side::Local) {
                    let message = format!(
                        "in {} the overlay takes the fork's side of each conflict, which undoes upstream's change there",
                        conflict.path
                    );
                    report.warnings.push(
                        Diagnostic::finding(message)
                            .in_file(resolution::file(&step.layer.name, &conflict.origin))
                            .help("if that is not meant, delete the resolution and run `fixstack bump`"),
                    );
                }
                let delta = Delta::from_iter([Change {
                    path: conflict.path.clone(),
                    before: conflict.upstream.clone(),
                    after,
                }]);
                self.changes.write(
                    resolution::file(&step.layer.name, &conflict.origin),
                    resolution::write(&step.layer.name, &conflict.origin, &delta)?,
                );
                self.detail.resolutions.push(conflict.path.clone());
            }
        }
        Ok(())
    }

    /// A copy that was not kept up to date takes upstream's later changes back, and no entry means that.
    fn call_out_reverts(
        &self,
        stack: &Stack,
        change: &Change,
        attributions: &mut [Attribution],
        folder: &Path,
        report: &mut Report,
    ) -> Result<()> {
        const MOST_COMMITS: usize = 50;
        let (sources, path) = (&self.workspace.sources, &change.path);
        let mut upstream_changes = Vec::new();
        if self.pins.source.kind == SourceKind::Git && stack.pin.get(path).is_some() {
            for commit in sources
                .log(&self.pins.source.pin, path, MOST_COMMITS)?
                .into_iter()
                .rev()
            {
                let own = sources
                    .change_of(&commit)
                    .ok()
                    .and_then(|delta| delta.get(path).filter(|own| own.before.is_some()).cloned());
                upstream_changes.extend(own.map(|own| {
                    (
                        format!("upstream's {} \"{}\"", short(&commit.id), commit.subject),
                        own,
                    )
                }));
            }
        }
        let since_fork = stack
            .layers
            .iter()
            .map(|step| step.layer.base.change(path, stack.pin.get(path).cloned()))
            .filter(|own| own.before.is_some());
        upstream_changes.extend(since_fork.map(|own| {
            (
                "a change that upstream made after the fork's base".to_owned(),
                own,
            )
        }));
        let mut is_called_out = vec![false; attributions.len()];
        for (what, upstream) in upstream_changes {
            // A partial clone may lack old versions, and then there is nothing to compare with.
            let (Ok(older), Ok(newer)) = (
                content(upstream.before.as_ref()),
                content(upstream.after.as_ref()),
            ) else {
                continue;
            };
            let reverting = attribute::undoing(
                change,
                attributions.iter().map(|own| &own.hunk),
                &older,
                &newer,
            )?;
            for index in reverting
                .into_iter()
                .filter(|index| !std::mem::replace(&mut is_called_out[*index], true))
            {
                let place = Place::at(
                    fs::relative(&self.workspace.settings.folder, &folder.join(path.as_str())),
                    line_of(&attributions[index].hunk),
                    1,
                );
                report.warnings.push(
                    Diagnostic::finding(format!("this hunk only undoes {what}"))
                        .at(place)
                        .help("if that is not meant, take it out with `fixstack edit N` and `capture`"),
                );
                attributions[index].owner = attributions[index]
                    .owner
                    .filter(|owner| owner.basis != attribute::Basis::File);
            }
        }
        Ok(())
    }
}

fn line_of(hunk: &Hunk) -> usize {
    hunk.region
        .as_ref()
        .map_or(1, |region| region.new.start + 1)
}

/// The merged file, with the overlay's lines where they touch a conflict. Its other lines are for fixes.
fn resolved(conflict: &Conflict, whole: &Entry) -> Result<Option<Entry>> {
    let Some(text) = conflict
        .text
        .as_ref()
        .filter(|_| conflict.upstream.is_some() && conflict.local.is_some())
    else {
        return Ok(Some(whole.clone()));
    };
    let (conflicts, change) = (
        text.local_conflict_lines(),
        Change {
            path: conflict.path.clone(),
            before: conflict.entry(Side::Local),
            after: Some(whole.clone()),
        },
    );
    let touches = |hunk: &&Hunk| {
        hunk.region.as_ref().is_some_and(|region| {
            conflicts
                .iter()
                .any(|lines| region.old.start <= lines.end && lines.start <= region.old.end)
        })
    };
    hunks::with_hunks(&change, hunks::of_change(&change)?.iter().filter(touches))
}

/// What fix `id` does, after the fixes with lower numbers have done their part.
fn delta_of(id: FixId, attributed: &[(&Change, Vec<(FixId, Hunk)>)]) -> Result<Delta> {
    let own = attributed
        .iter()
        .filter(|(_, hunks)| hunks.iter().any(|(owner, _)| *owner == id));
    own.map(|(change, hunks)| {
        let below = |limit: FixId| {
            hunks::with_hunks(
                change,
                hunks
                    .iter()
                    .filter(|(owner, _)| *owner < limit)
                    .map(|(_, hunk)| hunk),
            )
        };
        Ok(Change {
            path: change.path.clone(),
            before: below(id)?,
            after: below(id + 1)?,
        })
    })
    .collect()
}

fn record(entry: NoteEntry) -> Record {
    let NoteEntry {
        title,
        section,
        rationale,
        rejected,
        revisit,
        links,
        retired,
        upstream,
        ..
    } = entry;
    Record {
        title,
        section,
        rationale,
        rejected,
        revisit,
        links: Strings(links),
        retired,
        upstream,
        ..Record::default()
    }
}
