//! Rewrites a record, as little as possible, so that it gives a wanted result.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::step::{Step, apply_edit, apply_part};
use crate::diagnostic::{Diagnostic, Result, count, listing};
use crate::model::fix::{Fix, Part};
use crate::model::record::PatchSpec;
use crate::model::yaml::Document;
use crate::patch::unified;
use crate::text::line_end::LineEnd;
use crate::tree::{Delta, Entry, Mode, Tree, TreePath};

#[derive(Default)]
pub struct Refit {
    /// Files of the project, with their new content or none to remove them.
    pub files: Vec<(String, Option<Entry>)>,
    pub warnings: Vec<Diagnostic>,
}

pub struct Wanted<'a> {
    pub onto: &'a Tree,
    pub delta: &'a Delta,
    pub renames: &'a BTreeMap<TreePath, TreePath>,
    /// Where to put a diff if the record has none yet.
    pub spare_file: String,
}

pub fn refit(fix: &Arc<Fix>, wanted: &Wanted<'_>) -> Result<Refit> {
    let mut refit = Refit::default();
    if Step::new(fix, wanted.onto)
        .is_ok_and(|step| step.problems.is_empty() && step.delta == *wanted.delta)
    {
        return Ok(refit);
    }
    let mut document = fix.document.clone();
    let (rest, dropped) = keep_edits(fix, wanted, &mut document, &mut refit)?;
    let mut old_diffs = fix.parts.iter().filter_map(|part| {
        if let Part::Diff { from, patch } = part {
            Some((from, patch))
        } else {
            None
        }
    });
    let reused = old_diffs.next().filter(|_| !rest.is_empty());
    let file = reused.map_or(wanted.spare_file.clone(), |(from, _)| from.to_string());
    for index in &dropped {
        if let Part::Diff { from, .. } | Part::Copy { from, .. } = &fix.parts[*index] {
            refit.files.push((from.to_string(), None));
        }
    }
    if !rest.is_empty() {
        let header = reused
            .map(|(_, patch)| LineEnd::Lf.convert(&patch.header))
            .unwrap_or_default();
        refit.files.push((
            file.clone(),
            Some(Entry::new(
                Mode::File,
                [header, unified::write(&rest)?].concat(),
            )),
        ));
    }
    document.remove("strip")?;
    for (index, test) in fix.record.tests.iter().enumerate() {
        let renamed: Vec<&str> = test
            .within
            .iter()
            .map(|glob| {
                wanted
                    .renames
                    .get(glob.as_str())
                    .map_or(glob.as_str(), TreePath::as_str)
            })
            .collect();
        if renamed != test.within[..] {
            document.set(&format!("tests.{index}.in"), renamed)?;
        }
    }
    if dropped.len() < fix.parts.len() {
        dropped
            .iter()
            .rev()
            .try_for_each(|index| document.remove(&format!("patch.{index}")))?;
        if !rest.is_empty() {
            document.push(
                "patch",
                serde_yaml::Mapping::from_iter([("diff".into(), file.clone().into())]),
            )?;
        }
    } else if rest.is_empty() {
        document.set("patch", Vec::<String>::new())?;
    } else if !matches!(fix.record.patch, PatchSpec::Diff(_)) {
        document.set("patch", file.clone())?;
    }
    if !rest.is_empty() && fix.parts.iter().any(|part| matches!(part, Part::Edit(_))) {
        let replaced = dropped
            .iter()
            .filter(|index| matches!(fix.parts[**index], Part::Edit(_)))
            .count();
        let message = match replaced {
            0 => format!(
                "{fix} keeps its anchored edits, and now also has a diff for {}",
                listing(rest.paths())
            ),
            _ => format!(
                "{fix} now has a diff for {} in place of {}",
                listing(rest.paths()),
                count(replaced, "anchored edit")
            ),
        };
        refit
            .warnings
            .push(Diagnostic::finding(message).in_file(&file).help(
            "a diff quotes upstream's lines; to avoid that, say the change as edits in the record",
        ));
    }
    if document.text != fix.document.text {
        refit.files.push((
            document.file.clone(),
            Some(Entry::new(Mode::File, document.to_bytes())),
        ));
    }
    Ok(refit)
}

/// Brings edits and copies up to date. Returns what is left for a diff to do, and the parts that must go.
fn keep_edits(
    fix: &Fix,
    wanted: &Wanted<'_>,
    document: &mut Document,
    refit: &mut Refit,
) -> Result<(Delta, BTreeSet<usize>)> {
    let target = wanted.onto.with(wanted.delta);
    let renamed = |path: &TreePath| wanted.renames.get(path).unwrap_or(path).clone();
    let file_of = |part: &Part| match part {
        Part::Edit(edit) => Some(renamed(&edit.file)),
        Part::Copy { to, .. } => Some(renamed(to)),
        Part::Diff { .. } => None,
    };
    let mut tree = wanted.onto.clone();
    let mut dropped: BTreeSet<usize> = (0..fix.parts.len()).collect();
    for path in fix
        .parts
        .iter()
        .filter_map(file_of)
        .collect::<BTreeSet<_>>()
    {
        let own: Vec<(usize, &Part)> = fix
            .parts
            .iter()
            .enumerate()
            .filter(|(_, part)| file_of(part).as_ref() == Some(&path))
            .collect();
        let Some(result) = wanted
            .delta
            .get(&path)
            .and_then(|change| change.after.as_ref())
            .filter(|entry| entry.mode != Mode::Link)
        else {
            continue;
        };
        for (index, part) in &own {
            let tried = match part {
                Part::Edit(edit) => apply_edit(edit, &path, &tree)?,
                Part::Copy { from, entry, .. } => {
                    let stays_executable = tree
                        .get(&path)
                        .is_some_and(|old| old.mode == Mode::Executable);
                    let refreshed = Entry {
                        mode: if stays_executable {
                            entry.mode
                        } else {
                            result.mode
                        },
                        blob: result.blob.clone(),
                    };
                    let is_shared = fix
                        .patch_files()
                        .iter()
                        .filter(|other| *other == from)
                        .count()
                        > 1;
                    let copy = if own.len() == 1 && !is_shared {
                        refreshed
                    } else {
                        entry.clone()
                    };
                    refit
                        .files
                        .extend((copy != *entry).then(|| (from.to_string(), Some(copy.clone()))));
                    apply_part(
                        &Part::Copy {
                            from: from.clone(),
                            to: path.clone(),
                            entry: copy,
                        },
                        &tree,
                    )?
                }
                Part::Diff { .. } => continue,
            };
            if let Ok(applied) = tried {
                tree.apply(&applied.delta);
                dropped.remove(index);
                if wanted.renames.values().any(|new| *new == path) {
                    document.set(&format!("patch.{index}.file"), path.as_str())?;
                }
            }
        }
    }
    Ok((tree.diff(&target), dropped))
}
