//! The file in which another build lists its patches, such as a recipe or a `series`. It is read, not run.

use super::doubt::BuildDoubt;
use super::listing::Listing;
use super::recipe::{self, BitbakeRecipe};
use super::text_list::TextList;
use crate::diagnostic::Result;
use crate::model::in_place::InPlaceFolder;
use crate::project::Project;

pub struct PatchList {
    pub file: String,
    kind: ListKind,
}

enum ListKind {
    Recipe(BitbakeRecipe),
    Text(TextList),
}

impl PatchList {
    /// There is none if the file does not exist.
    pub fn read(project: &Project, folder: &InPlaceFolder, file: &str) -> Result<Option<Self>> {
        let Some(text) = project.files.text(file)? else {
            return Ok(None);
        };
        let kind = if recipe::is_part(file) {
            ListKind::Recipe(BitbakeRecipe::read(project, folder, file)?)
        } else {
            ListKind::Text(TextList::new(project, folder, file, &text))
        };
        let file = file.to_owned();
        Ok(Some(Self { file, kind }))
    }

    /// The statement that fetches the source which this patch is for, in a list that may fetch several.
    pub fn statement_of(&self, name: &str) -> Option<&str> {
        match &self.kind {
            ListKind::Recipe(_) => None,
            ListKind::Text(text) => text.fetching_call(name),
        }
    }

    /// Whether it is a recipe or a `series` that applies this patch to its source, and to no other folder.
    pub fn is_for_its_one_source(&self, name: &str) -> bool {
        let has_one_source = match &self.kind {
            ListKind::Recipe(_) => true,
            ListKind::Text(text) => text.is_series(),
        };
        has_one_source && self.listing(name).is_some_and(|it| it.detours.is_empty())
    }

    /// Whether it takes this patch from the very folder.
    pub fn finds(&self, name: &str) -> bool {
        self.listing(name).is_some_and(|it| it.has_folder)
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
    pub fn beside(&self, name: &str) -> Vec<String> {
        match &self.kind {
            ListKind::Recipe(recipe) => recipe.downloaded_patches(),
            ListKind::Text(text) => text.in_same_statement(name),
        }
    }

    /// What may change the list as a whole.
    pub(super) fn doubts(&self) -> &[BuildDoubt] {
        match &self.kind {
            ListKind::Recipe(recipe) => &recipe.doubts,
            ListKind::Text(_) => &[],
        }
    }
}
