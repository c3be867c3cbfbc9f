//! Names a project's pins by their tags, where this machine knows any.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::engine::Workspace;
use crate::evaluate::pins;
use crate::model::manifest::SOURCE;
use crate::model::pins::{Pins, commit_label};
use crate::model::{CommitId, Location};
use crate::source::{Sources, Tags};
use crate::text::fixed_regex;

/// The tags of each pin's repository, by `source` or the layer's name.
#[derive(Default)]
pub struct PinTags(BTreeMap<String, TaggedRepository>);

struct TaggedRepository {
    location: Location,
    tags: Tags,
}

impl PinTags {
    pub fn of(sources: &Sources, pins: &Pins) -> Self {
        let mut all = BTreeMap::new();
        let mut add = |name: &str, location: &Location, rev: &str| {
            let mut tags = sources.tags(location);
            tags.prefer(rev);
            let location = location.clone();
            all.insert(name.to_owned(), TaggedRepository { location, tags });
        };

        let source = &pins.source;
        if let Some(location) = source.history() {
            let rev = source.rev.as_deref().unwrap_or_default();
            add(SOURCE, location, rev);
        }
        for layer in &pins.layers {
            add(&layer.name, &layer.git, &layer.rev);
        }
        Self(all)
    }

    /// The tags for the project as it is now. One that does not load has none.
    pub fn of_workspace(workspace: &Workspace) -> Self {
        let (Ok(project), Ok(evaluator)) = (workspace.stored_project(), workspace.evaluator())
        else {
            return Self::default();
        };
        Self::of(&evaluator.sources, &pins::written(&project))
    }

    /// The tag of a commit of the source or of a layer.
    pub fn tag(&self, pin: &str, hash: &str) -> Option<String> {
        self.0.get(pin)?.tags.of(hash).map(str::to_owned)
    }

    /// Adds the tag to each label of a pin in a logged operation's description, as in
    /// `lib@1234abcd (v1.0)`. The log stores a description as one string, so the labels are searched.
    pub fn add_to_labels(&self, text: &str) -> String {
        static LABEL: LazyLock<Regex> =
            LazyLock::new(|| fixed_regex(r"[^ ]+@([0-9a-f]{8})(?-u:\b)"));

        let with_tag = |found: &Captures<'_>| {
            let (label, [hash]) = found.extract();
            let commit = CommitId::from_hex(hash);
            let tag = self
                .0
                .values()
                .filter(|repository| commit_label(&repository.location, &commit).ends_with(label))
                .find_map(|repository| repository.tags.of(hash));
            match tag {
                Some(tag) => format!("{label} ({tag})"),
                None => label.to_owned(),
            }
        };
        LABEL.replace_all(text, with_tag).into_owned()
    }
}
