//! The file in which another build lists its patches, such as a recipe or a `series`. It is read, not run.

use super::doubt::BuildDoubt;
use super::downloads::Download;
use super::listing::Listing;
use super::recipe::{self, BitbakeRecipe};
use super::text_list::TextList;
use super::yarn;
use crate::diagnostic::{Place, Result};
use crate::model::in_place::InPlaceFolder;
use crate::project::Project;

pub struct PatchList {
    pub file: String,
    /// The download whose patches it gives, if it gives only those of one.
    pub dependency: Option<String>,
    kind: ListKind,
}

enum ListKind {
    Recipe(BitbakeRecipe),
    Text(Box<TextList>),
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
            ListKind::Text(Box::new(TextList::new(project, folder, file, &text)))
        };
        Ok(Some(Self {
            file: file.to_owned(),
            dependency: folder.dependency.clone(),
            kind,
        }))
    }

    /// The list that the manifest names for the folder, if it names one.
    pub fn declared(project: &Project, folder: &InPlaceFolder) -> Result<Option<Self>> {
        let Some(file) = &folder.listed_in else {
            return Ok(None);
        };
        let missing = || {
            let error = project
                .document
                .invalid("in-place", format!("{file} does not exist"));
            error.help("give `listed-in` the list's present name")
        };
        Self::read(project, folder, file)?
            .ok_or_else(missing)
            .map(Some)
    }

    /// The sources that it fetches by name.
    pub fn downloads(&self) -> Vec<&Download> {
        match &self.kind {
            ListKind::Recipe(_) => Vec::new(),
            ListKind::Text(text) => text.downloads().all().collect(),
        }
    }

    /// All that `dependency` could be.
    pub fn source_names(&self) -> Vec<&str> {
        match &self.kind {
            ListKind::Recipe(_) => Vec::new(),
            ListKind::Text(text) => text.downloads().names().collect(),
        }
    }

    /// The downloads that this patch is given to.
    pub fn downloads_of(&self, name: &str) -> Vec<&str> {
        match &self.kind {
            ListKind::Recipe(_) => Vec::new(),
            ListKind::Text(text) => text.downloads_of(name),
        }
    }

    /// What it applies this patch to, if it says: a download, or a folder from that of its one source.
    pub fn target_of(&self, name: &str) -> Option<&str> {
        match &self.kind {
            ListKind::Recipe(recipe) => recipe.folder_of(name),
            ListKind::Text(text) if text.is_series() => text.listing(name).map(|_| "."),
            ListKind::Text(text) => {
                let is_own = |it: &&str| self.dependency.as_ref().is_none_or(|own| own == it);
                text.downloads_of(name).into_iter().find(is_own)
            }
        }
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

    /// If a line that has this name may mean the folder's patch, whether it leads to the folder.
    pub(super) fn mention_at(&self, name: &str, place: &Place) -> Option<bool> {
        match &self.kind {
            ListKind::Recipe(recipe) => Some(recipe.listing(name)?.has_folder),
            ListKind::Text(text) => text.mention_at(name, place),
        }
    }

    /// The patches that it applies to the same source as the known ones, wherever they lie.
    pub(super) fn patches(&self, known: &[&str]) -> Vec<String> {
        match &self.kind {
            ListKind::Recipe(recipe) => recipe.patch_names(),
            ListKind::Text(text) => text.patches(known),
        }
    }

    /// What may change the list as a whole.
    pub(super) fn doubts(&self, project: &Project) -> Vec<BuildDoubt> {
        match &self.kind {
            ListKind::Recipe(recipe) => recipe.doubts.clone(),
            ListKind::Text(text) => text.doubts(project),
        }
    }
}

/// Whether a build could read patches' names from this file. Prose is no list.
pub fn may_be_list(file: &str) -> bool {
    let name = file.rsplit('/').next().unwrap_or_default();
    let is_prose = [".md", ".rst", ".adoc", ".html"]
        .iter()
        .any(|it| name.ends_with(it));
    let is_lock = name.ends_with(".lock") || name.contains("-lock.") || name.contains(".lock.");
    let is_hidden = name.starts_with('.') && name != yarn::SETTINGS;
    !is_prose && !is_hidden && !is_lock && !name.starts_with("CHANGE")
}
