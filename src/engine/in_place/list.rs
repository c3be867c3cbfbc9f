//! The file in which another build lists its patches, such as a recipe or a `series`. It is read, not run.

use super::doubt::Doubt;
use super::recipe::{self, Recipe};
use super::text_list::TextList;
use crate::diagnostic::{Place, Result};
use crate::model::in_place::InPlaceFolder;
use crate::project::Project;

pub struct PatchList {
    pub file: String,
    kind: ListKind,
}

enum ListKind {
    Recipe(Recipe),
    Text(TextList),
}

/// How a list names one of the folder's patches to apply.
pub(super) struct Listing {
    /// The build applies the patches in this order.
    pub rank: usize,
    pub place: Place,
    /// The strip level, if the list has one for it. It may have several where it is a script.
    pub levels: Vec<(usize, Doubt)>,
    /// What decides whether the patch is applied.
    pub conditions: Vec<Doubt>,
    /// What may have another file applied, or this one to other code.
    pub detours: Vec<Doubt>,
}

impl PatchList {
    /// There is none if the file does not exist.
    pub fn read(project: &Project, folder: &InPlaceFolder, file: &str) -> Result<Option<Self>> {
        let Some(text) = project.files.text(file)? else {
            return Ok(None);
        };
        let kind = if recipe::is_part(file) {
            ListKind::Recipe(Recipe::read(project, folder, file)?)
        } else {
            ListKind::Text(TextList::new(project, folder, file, &text))
        };
        let file = file.to_owned();
        Ok(Some(Self { file, kind }))
    }

    /// Where one of the folder's patches comes in the build's order, if the list has it.
    pub fn rank_of(&self, name: &str) -> Option<usize> {
        Some(self.listing(name)?.rank)
    }

    pub(super) fn listing(&self, name: &str) -> Option<Listing> {
        match &self.kind {
            ListKind::Recipe(recipe) => recipe.listing(name),
            ListKind::Text(text) => text.listing(name),
        }
    }

    /// The patches that it names with this one. The build looks for those in the same places.
    pub(super) fn named_like(&self, name: &str) -> Vec<String> {
        match &self.kind {
            ListKind::Recipe(recipe) => recipe.local_patches(),
            ListKind::Text(text) => text.named_like(name),
        }
    }

    /// The patches that surely are for the same source as this one, wherever they lie.
    pub(super) fn beside(&self, name: &str) -> Vec<String> {
        match &self.kind {
            ListKind::Recipe(recipe) => recipe.downloaded_patches(),
            ListKind::Text(text) => text.in_same_brackets(name),
        }
    }

    /// What may change the list as a whole.
    pub(super) fn doubts(&self) -> &[Doubt] {
        match &self.kind {
            ListKind::Recipe(recipe) => &recipe.doubts,
            ListKind::Text(_) => &[],
        }
    }
}
