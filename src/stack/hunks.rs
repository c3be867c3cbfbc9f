//! A fix's changes one by one, and moving some of them to another fix.

use std::collections::BTreeMap;

use super::Stack;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::FixId;
use crate::text::diff::{self, Region};
use crate::text::lines;
use crate::tree::{Change, Delta, Entry, Mode, TreePath, content};

/// A run of changed lines; or the whole change of a file that cannot be taken apart.
#[derive(Clone)]
pub struct Hunk {
    pub path: TreePath,
    pub region: Option<Region>,
}

pub fn of_change(change: &Change) -> Result<Vec<Hunk>> {
    let (old, new) = (
        content(change.before.as_ref())?,
        content(change.after.as_ref())?,
    );
    let is_link = [&change.before, &change.after]
        .into_iter()
        .flatten()
        .any(|entry| entry.mode == Mode::Link);
    if change.after.is_none()
        || is_link
        || old == new
        || lines::is_binary(&old)
        || lines::is_binary(&new)
    {
        return Ok(vec![Hunk {
            path: change.path.clone(),
            region: None,
        }]);
    }
    let regions = diff::regions(&lines::split(&old), &lines::split(&new));
    Ok(regions
        .into_iter()
        .map(|region| Hunk {
            path: change.path.clone(),
            region: Some(region),
        })
        .collect())
}

pub fn of_delta(delta: &Delta) -> Result<Vec<Hunk>> {
    Ok(delta
        .iter()
        .map(of_change)
        .collect::<Result<Vec<_>>>()?
        .concat())
}

/// The file with only these of its hunks, which are in order.
pub fn with_hunks<'a>(
    change: &Change,
    hunks: impl IntoIterator<Item = &'a Hunk>,
) -> Result<Option<Entry>> {
    let regions: Option<Vec<&Region>> =
        hunks.into_iter().map(|hunk| hunk.region.as_ref()).collect();
    match (regions, &change.after) {
        (Some(regions), _) if regions.is_empty() => Ok(change.before.clone()),
        (Some(regions), Some(after)) => {
            let (old, new) = (content(change.before.as_ref())?, after.blob.bytes()?);
            Ok(Some(Entry::new(
                after.mode,
                diff::with_regions(&lines::split(&old), &lines::split(&new), regions),
            )))
        }
        _ => Ok(change.after.clone()),
    }
}

impl Stack {
    /// The new delta of each fix that changes when the chosen hunks of `from` go to `to`. The final tree stays the same.
    pub fn with_hunks_moved(
        &self,
        from: FixId,
        to: FixId,
        is_chosen: &dyn Fn(usize, &Hunk) -> bool,
    ) -> Result<BTreeMap<FixId, Delta>> {
        let delta = self
            .step(from)
            .map(|step| step.delta.clone())
            .unwrap_or_default();
        let hunks = of_delta(&delta)?;
        let span: Vec<_> = self
            .steps
            .iter()
            .filter(|step| (from.min(to)..=from.max(to)).contains(&step.fix.id))
            .collect();
        let mut changes: Vec<Vec<Change>> = span
            .iter()
            .map(|step| step.delta.iter().cloned().collect())
            .collect();
        let start = self.before(from.min(to));
        for change in &delta {
            let path = &change.path;
            let (chosen, others): (Vec<_>, Vec<_>) = hunks
                .iter()
                .enumerate()
                .filter(|(_, hunk)| hunk.path == *path)
                .partition(|(index, hunk)| is_chosen(*index, hunk));
            if chosen.is_empty() {
                continue;
            }
            // Moving later takes the hunks out of the versions in between; moving earlier puts them in.
            let (base, kept) = if from < to {
                (&change.after, others)
            } else {
                (&change.before, chosen)
            };
            let altered = with_hunks(change, kept.into_iter().map(|(_, hunk)| hunk))?;
            let (mut old, mut new) = (start.get(path).cloned(), start.get(path).cloned());
            for (index, step) in span.iter().enumerate() {
                old = step
                    .delta
                    .get(path)
                    .map_or(old, |change| change.after.clone());
                let after = if index + 1 == span.len() {
                    Some(old.clone())
                } else {
                    graft(base.as_ref(), altered.as_ref(), old.as_ref())?
                };
                let after = after.ok_or_else(|| {
                    Diagnostic::finding(format!(
                        "a hunk of {path} cannot pass the fixes between {from} and {to}, which change the same lines"
                    ))
                    .help("move their hunks first, or choose a nearer fix")
                })?;
                changes[index].retain(|other| other.path != *path);
                changes[index].push(Change {
                    path: path.clone(),
                    before: std::mem::replace(&mut new, after.clone()),
                    after,
                });
            }
        }
        Ok(span
            .iter()
            .zip(changes)
            .map(|(step, changes)| (step.fix.id, changes.into_iter().collect()))
            .collect())
    }
}

/// Repeats on `onto` the change from `base` to `altered`. Unlike a merge, it lets changes touch.
fn graft(
    base: Option<&Entry>,
    altered: Option<&Entry>,
    onto: Option<&Entry>,
) -> Result<Option<Option<Entry>>> {
    if onto == base {
        return Ok(Some(altered.cloned()));
    }
    let Some(mode) = onto.or(altered).map(|entry| entry.mode) else {
        return Ok(None);
    };
    let texts = [content(base)?, content(altered)?, content(onto)?];
    let [base, altered, onto] = texts.each_ref().map(|text| lines::split(text));
    let (others, mut regions) = (diff::regions(&base, &onto), diff::regions(&base, &altered));
    for region in &mut regions {
        if others
            .iter()
            .any(|other| other.old.start < region.old.end && region.old.start < other.old.end)
        {
            return Ok(None);
        }
        let above = others
            .iter()
            .rfind(|other| other.old.end <= region.old.start);
        let start = above.map_or(region.old.start, |other| {
            other.new.end + region.old.start - other.old.end
        });
        region.old = start..start + region.old.len();
    }
    Ok((!texts.iter().any(|text| lines::is_binary(text))).then(|| {
        Some(Entry::new(
            mode,
            diff::with_regions(&onto, &altered, &regions),
        ))
    }))
}
