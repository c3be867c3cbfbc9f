//! What the template of LOCAL_FIXES.md is given.

use std::collections::BTreeMap;

use serde::Serialize;

use super::entry::EntryView;
use crate::model::lock::Lock;
use crate::model::manifest::{Destination, Manifest};
use crate::model::notes;
use crate::model::upstream::Status;

#[derive(Serialize)]
pub struct Page<'a> {
    name: &'a str,
    source: String,
    layers: Vec<LayerView<'a>>,
    has_evidence: bool,
    introduction: String,
    fixes: &'a [EntryView],
    sections: Vec<SectionView<'a>>,
    candidates: Vec<Candidates<'a>>,
}

#[derive(Serialize)]
struct LayerView<'a> {
    name: &'a str,
    label: String,
}

#[derive(Serialize)]
struct SectionView<'a> {
    heading: String,
    prose: String,
    fixes: Vec<&'a EntryView>,
}

#[derive(Serialize)]
struct Candidates<'a> {
    destination: &'a Destination,
    fixes: Vec<&'a EntryView>,
}

impl<'a> Page<'a> {
    pub fn new(
        manifest: &'a Manifest,
        lock: &'a Lock,
        fixes: &'a [EntryView],
        own_prose: &str,
        has_evidence: bool,
    ) -> Self {
        let mut sections: Vec<SectionView<'a>> = Vec::new();
        let mut section = |heading: &str| -> usize {
            sections
                .iter()
                .position(|section| section.heading == heading)
                .unwrap_or_else(|| {
                    sections.push(SectionView {
                        heading: heading.to_owned(),
                        prose: String::new(),
                        fixes: Vec::new(),
                    });
                    sections.len() - 1
                })
        };
        let homes: Vec<usize> = fixes
            .iter()
            .map(|fix| section(fix.section.as_deref().unwrap_or("Fixes")))
            .collect();
        let prose: Vec<(Option<usize>, String)> = notes::sections(own_prose)
            .into_iter()
            .map(|own| (own.heading.as_deref().map(&mut section), own.prose))
            .collect();
        let mut introduction = String::new();
        homes
            .into_iter()
            .zip(fixes)
            .for_each(|(home, fix)| sections[home].fixes.push(fix));
        for (home, text) in prose {
            home.map_or(&mut introduction, |home| &mut sections[home].prose)
                .push_str(text.trim());
        }
        let mut candidates: BTreeMap<&str, Candidates<'a>> = BTreeMap::new();
        for fix in fixes.iter().filter(|fix| {
            matches!(fix.status, Status::Candidate | Status::Submitted) && fix.retired.is_none()
        }) {
            candidates
                .entry(&fix.to)
                .or_insert_with(|| Candidates {
                    destination: &fix.destination,
                    fixes: Vec::new(),
                })
                .fixes
                .push(fix);
        }
        Self {
            name: &manifest.name,
            source: lock.source.label(),
            layers: lock
                .layers
                .iter()
                .map(|layer| LayerView {
                    name: &layer.name,
                    label: layer.label(),
                })
                .collect(),
            has_evidence,
            introduction,
            fixes,
            sections,
            candidates: candidates.into_values().collect(),
        }
    }
}
