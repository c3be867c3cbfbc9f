//! What the template of LOCAL_FIXES.md is given.

use std::collections::BTreeMap;

use serde::Serialize;

use super::entry::EntryView;
use crate::model::lock::Lock;
use crate::model::manifest::{Destination, Manifest};
use crate::model::notes;
use crate::model::upstream::Status;

/// The context of the template. Projects' own templates use these field names.
#[derive(Serialize)]
pub struct LocalFixesView<'a> {
    name: &'a str,
    source: String,
    layers: Vec<LayerView<'a>>,
    has_evidence: bool,
    is_reordered: bool,
    introduction: String,
    fixes: &'a [EntryView],
    sections: Vec<SectionView<'a>>,
    candidates: Vec<PendingFixes<'a>>,
}

#[derive(Serialize)]
struct LayerView<'a> {
    name: &'a str,
    label: String,
    reverts: &'a [String],
}

/// A heading, with the project's prose and the fixes that stand under it.
#[derive(Serialize)]
struct SectionView<'a> {
    heading: String,
    prose: String,
    fixes: Vec<&'a EntryView>,
}

/// The fixes that one destination has yet to take.
#[derive(Serialize)]
struct PendingFixes<'a> {
    destination: &'a Destination,
    fixes: Vec<&'a EntryView>,
}

impl<'a> LocalFixesView<'a> {
    /// `prose` is the text of the notes file.
    pub fn new(
        manifest: &'a Manifest,
        lock: &'a Lock,
        fixes: &'a [EntryView],
        prose: &str,
        has_evidence: bool,
    ) -> Self {
        // Sections come in the order of their first fixes, and those with only prose come last.
        let mut sections = Vec::new();
        for fix in fixes {
            let heading = fix.section.as_deref().unwrap_or("Fixes");
            find_or_add(&mut sections, heading).fixes.push(fix);
        }

        let mut introduction = String::new();
        for section in notes::sections(prose) {
            let text = section.prose.trim();
            match &section.heading {
                Some(heading) => find_or_add(&mut sections, heading).prose.push_str(text),
                None => introduction.push_str(text),
            }
        }

        let layers = lock.layers.iter().map(|layer| {
            let written = manifest
                .layers
                .iter()
                .find(|written| written.name == layer.name);
            LayerView {
                name: &layer.name,
                label: layer.label(),
                reverts: written.map_or(&[], |written| &written.reverts),
            }
        });
        Self {
            name: &manifest.name,
            source: lock.source.label(),
            layers: layers.collect(),
            has_evidence,
            is_reordered: !fixes.is_sorted_by_key(|fix| fix.id),
            introduction,
            fixes,
            sections,
            candidates: candidates_by_destination(fixes),
        }
    }
}

/// The section with this heading, which is added at the end if it is new.
fn find_or_add<'s, 'a>(
    sections: &'s mut Vec<SectionView<'a>>,
    heading: &str,
) -> &'s mut SectionView<'a> {
    match sections
        .iter()
        .position(|section| section.heading == heading)
    {
        Some(index) => &mut sections[index],
        None => sections.push_mut(SectionView {
            heading: heading.to_owned(),
            prose: String::new(),
            fixes: Vec::new(),
        }),
    }
}

fn candidates_by_destination(fixes: &[EntryView]) -> Vec<PendingFixes<'_>> {
    let mut by_name: BTreeMap<&str, PendingFixes<'_>> = BTreeMap::new();
    for fix in fixes {
        let is_pending = matches!(fix.status, Status::Candidate | Status::Submitted);
        if is_pending && fix.retired.is_none() {
            let candidates = by_name.entry(&fix.to).or_insert_with(|| PendingFixes {
                destination: &fix.destination,
                fixes: Vec::new(),
            });
            candidates.fixes.push(fix);
        }
    }
    by_name.into_values().collect()
}
