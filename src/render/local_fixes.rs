//! What the template of LOCAL_FIXES.md is given.

use std::collections::BTreeMap;

use serde::Serialize;

use super::entry::EntryView;
use super::verification::describe_builds;
use crate::model::evidence::Evidence;
use crate::model::lock::Lock;
use crate::model::manifest::{Destination, Manifest};
use crate::model::notes;
use crate::model::overlay::Overlay;
use crate::model::upstream::Status;
use crate::patch::unified::Patch;
use crate::tree::{PathFilter, TreePath};

/// The context of the template. Projects' own templates use these field names.
#[derive(Serialize)]
pub struct LocalFixesView<'a> {
    name: &'a str,
    source: String,
    layers: Vec<LayerView<'a>>,
    has_evidence: bool,
    /// Sentences that say where the tree was built, or that it never was.
    builds: Vec<String>,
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
    /// The files in which the project has resolved a conflict between the layer and the pin.
    resolved: Vec<&'a TreePath>,
}

/// A heading, with the project's prose and the fixes that stand under it.
#[derive(Serialize)]
struct SectionView<'a> {
    heading: String,
    prose: String,
    /// The overlay that its fixes are copied from, if the project has several.
    overlay: Option<&'a Overlay>,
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
        evidence: Option<&Evidence>,
        resolutions: &'a BTreeMap<String, BTreeMap<TreePath, Patch>>,
    ) -> Self {
        // Sections come in the order of their overlays and then of their first fixes. Those with
        // only prose come last.
        let mut sections: Vec<SectionView<'a>> = Vec::new();
        for fix in fixes {
            let overlay = overlay_of(manifest, fix);
            let heading = match (&fix.section, overlay) {
                (Some(heading), _) => heading.clone(),
                (None, Some(overlay)) => format!("Fixes in {}", overlay.folder()),
                (None, None) => "Fixes".to_owned(),
            };
            let is_same = |it: &SectionView<'_>| it.heading == heading && it.overlay == overlay;
            let index = sections.iter().position(is_same);
            or_new(&mut sections, index, &heading, overlay)
                .fixes
                .push(fix);
        }
        sections.sort_by_key(|section| {
            let mut overlays = manifest.overlays.iter();
            overlays.position(|overlay| section.overlay == Some(overlay))
        });

        let mut introduction = String::new();
        for section in notes::sections(prose) {
            let text = section.prose.trim();
            let Some(heading) = &section.heading else {
                introduction.push_str(text);
                continue;
            };
            let index = sections.iter().position(|it| it.heading == *heading);
            or_new(&mut sections, index, heading, None)
                .prose
                .push_str(text);
        }

        let layers = lock.layers.iter().map(|layer| {
            let written = manifest
                .layers
                .iter()
                .find(|written| written.name == layer.name);
            LayerView {
                name: &layer.name,
                label: layer.label(),
                resolved: resolutions
                    .get(&layer.name)
                    .into_iter()
                    .flat_map(BTreeMap::keys)
                    .collect(),
                reverts: written.map_or(&[], |written| &written.reverts),
            }
        });
        Self {
            name: &manifest.name,
            source: lock.source.label(),
            layers: layers.collect(),
            has_evidence: evidence.is_some(),
            builds: describe_builds(evidence.unwrap_or(&Evidence::default()), lock, manifest),
            is_reordered: !fixes.is_sorted_by_key(|fix| fix.id),
            introduction,
            fixes,
            sections,
            candidates: candidates_by_destination(fixes),
        }
    }
}

/// The section at an index, or else a new one at the end.
fn or_new<'s, 'a>(
    sections: &'s mut Vec<SectionView<'a>>,
    index: Option<usize>,
    heading: &str,
    overlay: Option<&'a Overlay>,
) -> &'s mut SectionView<'a> {
    match index {
        Some(index) => &mut sections[index],
        None => sections.push_mut(SectionView {
            heading: heading.to_owned(),
            prose: String::new(),
            overlay,
            fixes: Vec::new(),
        }),
    }
}

/// Of several overlays, the most particular that is copied wherever the fix applies.
fn overlay_of<'a>(manifest: &'a Manifest, fix: &EntryView) -> Option<&'a Overlay> {
    let features = fix.when.iter().cloned().collect();
    let may_hold = |overlay: &&Overlay| {
        let filter = PathFilter::new(&overlay.paths);
        let has_room = |path: &TreePath| {
            overlay.name_of(path).is_some() && filter.as_ref().is_ok_and(|it| it.matches(path))
        };
        overlay.is_copied_for(&features) && (fix.files.is_empty() || fix.files.iter().any(has_room))
    };
    let overlays = manifest.overlays.iter().rev().filter(may_hold);
    let found = overlays.max_by_key(|overlay| overlay.features.len());
    found.filter(|_| manifest.overlays.len() > 1)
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
