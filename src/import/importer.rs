//! Collects the records that an import is to add.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::attribute::Basis;
use crate::diagnostic::Result;
use crate::engine::records::draft::NewFix;
use crate::engine::records::schema;
use crate::evaluate::{self, Context, Evaluator, Failure, pins};
use crate::history::audit::Audit;
use crate::history::undone::{self, AuditEntry};
use crate::model::FixId;
use crate::model::features::Features;
use crate::model::pins::Pins;
use crate::model::record::Record;
use crate::model::upstream::Status;
use crate::project::{Changes, Project};
use crate::source::{SourceView, Sources};
use crate::stack::{Item, Stack};
use crate::tree::TreePath;

pub const UNTESTED: &str = "Imported without a test.";

pub struct Importer<'a> {
    pub context: &'a Context,
    pub sources: &'a Sources,
    evaluator: &'a Evaluator,
    /// The project without the import.
    pub project: &'a Project,
    pub pins: Pins,
    pub changes: Changes,
    pub imported: Imported,
}

/// The `import` field of the JSON.
#[derive(Default, Serialize)]
pub struct Imported {
    #[serde(rename = "imported")]
    pub ids: Vec<FixId>,
    pub statuses: BTreeMap<Status, usize>,
    /// For an overlay: where each hunk went, and on what grounds.
    pub hunks: Vec<HunkOwner>,
    /// The upstream commits that the import undoes.
    pub undone: Vec<AuditEntry>,
    /// The records that have no patch.
    pub without_changes: Vec<FixId>,
    pub resolutions: Vec<TreePath>,
}

#[derive(Serialize)]
pub struct HunkOwner {
    pub path: TreePath,
    pub line: usize,
    pub fix: FixId,
    /// The grounds, or null for a hunk that no entry explains.
    pub basis: Option<Basis>,
}

impl<'a> Importer<'a> {
    pub fn new(evaluator: &'a Evaluator, project: &'a Project) -> Result<Self> {
        Ok(Self {
            context: &evaluator.context,
            sources: &evaluator.sources,
            evaluator,
            project,
            pins: pins::settled(project, &evaluator.sources)?,
            changes: schema::files(),
            imported: Imported::default(),
        })
    }

    /// Upstream's commits as the project's tree has them.
    pub fn view(&self) -> SourceView<'a> {
        self.sources.view(&self.pins)
    }

    /// The stack with what has been planned so far, whether or not all of it applies.
    pub fn stack(&self, features: &Features) -> Result<Stack> {
        let project = self.project.with(&self.changes)?;
        self.evaluator.stack(&project, &self.pins, features)
    }

    /// The stack that new fixes go on top of. All of it must apply.
    pub fn sound_stack(&self, features: &Features) -> evaluate::Result<Stack> {
        let stack = self.stack(features)?;
        Failure::unless_sound(&stack)?;
        Ok(stack)
    }

    /// Warns of each upstream commit that the imported fixes and resolutions undo with these
    /// features.
    pub fn note_undone<'f>(&mut self, sets: impl Iterator<Item = &'f Features>) -> Result<()> {
        let project = self.project.with(&self.changes)?;
        let stacks = sets.map(|features| self.evaluator.stack(&project, &self.pins, features));
        let stacks = stacks.collect::<Result<Vec<_>>>()?;
        let mut items: BTreeSet<Item> = self.imported.ids.iter().copied().map(Item::Fix).collect();
        if !self.imported.resolutions.is_empty() {
            let layers = self.pins.layers.iter();
            items.extend(layers.map(|layer| Item::Layer(layer.name.clone())));
        }

        let audit = Audit {
            project: &project,
            sources: self.sources,
            pins: &self.pins,
            items: Some(&items),
            suspects: &BTreeSet::new(),
        };
        let entries = undone::entries(&audit.run(&stacks).undone, &project);
        let warnings = entries.iter().filter_map(|entry| entry.finding(&project));
        self.context.warnings.extend(warnings);
        self.imported.undone = entries;
        Ok(())
    }

    /// Whether an earlier import has made a record from this patch or commit.
    pub fn has_origin(&self, origin: &str) -> bool {
        let mut records = self.project.fixes.iter().map(|fix| &fix.record);
        records.any(|record| record.origin.as_deref() == Some(origin))
    }

    pub fn next_id(&self) -> FixId {
        self.imported
            .ids
            .last()
            .map_or(self.project.next_id(), |last| last + 1)
    }

    /// Adds a record, whose files are named after `name`. With no patch, it only keeps its prose
    /// and its number.
    pub fn add(
        &mut self,
        id: FixId,
        name: &str,
        record: Record,
        patch: Option<Vec<u8>>,
    ) -> Result<()> {
        self.imported.add(id, &record, patch.is_some());
        let new = NewFix {
            id,
            name,
            record,
            patch: patch.unwrap_or_default().into(),
            untested: UNTESTED,
        };
        self.changes.extend(new.files(self.project)?.changes());
        Ok(())
    }
}

impl Imported {
    pub fn add(&mut self, id: FixId, record: &Record, has_patch: bool) {
        self.ids.push(id);
        if !has_patch {
            self.without_changes.push(id);
        }
        if !record.unattributed {
            *self.statuses.entry(record.upstream.status).or_default() += 1;
        }
    }
}
