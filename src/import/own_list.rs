//! Finds the file of the host that lists this source's patches, and the download that they are given to.

use std::cmp::Reverse;
use std::path::Path;

use itertools::Itertools;

use super::importer::Importer;
use super::source_name::{self, NameLikeness};
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::in_place::{self, PatchList};
use crate::model::in_place::InPlaceFolder;
use crate::model::version;
use crate::sys::fs;

/// A list that may be the source's.
struct ListCandidate<'n> {
    list: PatchList,
    /// What it calls its source.
    name: String,
    likeness: NameLikeness,
    /// Those of the folder's patches that it has.
    listed: Vec<&'n String>,
    /// A file among the patches may only offer them to a list that is elsewhere.
    is_among_them: bool,
    /// The recipes of several versions may lie side by side.
    is_of_another_version: bool,
    distance: usize,
}

/// Whether a patch fits says little, since many sources have a `Makefile`. So the list is the one that is
/// named after the source, unless the user has chosen the patches. Then it is one that has them all.
pub(super) fn find(
    importer: &Importer<'_>,
    folder: &InPlaceFolder,
    names: &[String],
    is_chosen: bool,
) -> Result<Option<PatchList>> {
    let files = names.iter().map(|it| folder.file(it)).collect_vec();
    let mentions = in_place::mentions(importer.project, &files).into_iter();
    let mut candidates = Vec::new();
    for file in mentions
        .map(|it| it.file)
        .unique()
        .filter(|it| in_place::may_be_list(it))
    {
        for list in lists_in(importer, folder, &file, names)? {
            candidates.push(ListCandidate::new(importer, folder, list, names));
        }
    }
    candidates.sort_by_key(|it| {
        (
            is_chosen && it.listed.len() < names.len(),
            it.standing(),
            Reverse(it.listed.len()),
            it.distance,
        )
    });

    let mut candidates = candidates.into_iter();
    let Some(best) = candidates.next() else {
        return Ok(None);
    };
    if is_chosen {
        return Ok(Some(best.list));
    }
    let doubt = if let Some(rival) = candidates.find(|it| it.rivals(&best)) {
        format!("these patches are for several sources, such as {best} and {rival}")
    } else if let Some(own) = likelier_recipe(importer, &best) {
        format!("these patches are for {best}, and this source may be that of {own}")
    } else if best.likeness == NameLikeness::Unlike && best.is_key() {
        format!("these patches are for {best}, which may be another source")
    } else {
        return Ok(Some(best.list));
    };
    let error = Diagnostic::invalid(doubt).in_file(&folder.dir);
    Err(error.help("name this source's files in place of the folder"))
}

/// A recipe beside the best list that has a likelier name, though it has none of the patches.
fn likelier_recipe(importer: &Importer<'_>, best: &ListCandidate<'_>) -> Option<String> {
    let list = Path::new(&best.list.file);
    let home = importer.project.root().join(list.parent()?);
    let files = std::fs::read_dir(home).ok()?.flatten();
    let names = files.filter_map(|it| it.file_name().into_string().ok());
    names.filter(|it| it.ends_with(".bb")).sorted().find(|it| {
        let (package, is_of_another_version) = package_in(importer, it);
        let likeness = source_name::likeness(importer, package);
        (likeness, !is_of_another_version) > (best.likeness, !best.is_of_another_version)
            && likeness != NameLikeness::Unlike
    })
}

/// The package that a list's file is named after, and whether it has another version than the pinned one.
/// A recipe has its version after a `_`.
fn package_in<'f>(importer: &Importer<'_>, file_name: &'f str) -> (&'f str, bool) {
    let version = file_name.rsplit('_').next().and_then(version::guess);
    let versions = version.zip(importer.pins.source.release());
    let stem = file_name
        .rsplit_once('.')
        .map_or(file_name, |(stem, _)| stem);
    let package = stem.split(['_', '%']).next().unwrap_or_default();
    (package, versions.is_some_and(|(own, pinned)| own != pinned))
}

/// The file as the list of each of its downloads, and as a whole if it applies patches besides.
fn lists_in(
    importer: &Importer<'_>,
    folder: &InPlaceFolder,
    file: &str,
    names: &[String],
) -> Result<Vec<PatchList>> {
    let Some(whole) = PatchList::read(importer.project, folder, file)? else {
        return Ok(Vec::new());
    };
    // One that names only a few may be another source's, unless it leads to their folder.
    let listed = names
        .iter()
        .filter(|it| whole.rank_of(it).is_some())
        .collect_vec();
    if listed.len() * 2 <= names.len() && !names.iter().any(|it| whole.finds(it)) {
        return Ok(Vec::new());
    }

    let mut downloads = listed
        .iter()
        .flat_map(|it| whole.downloads_of(it))
        .collect_vec();
    // The source's own download may have none of the patches, or a key that does not show what it is.
    let all = whole.source_names().into_iter();
    downloads.extend(all.filter(|it| likeness(importer, &whole, it) == NameLikeness::Same));
    let mut lists = Vec::new();
    for download in downloads.into_iter().map(in_place::package_of).unique() {
        let folder = InPlaceFolder {
            dependency: Some(download.to_owned()),
            ..folder.clone()
        };
        lists.extend(PatchList::read(importer.project, &folder, file)?);
    }
    if listed.iter().any(|it| whole.downloads_of(it).is_empty()) {
        lists.push(whole);
    }
    Ok(lists)
}

/// A download from the source's own address is the source, whatever it is called.
fn likeness(importer: &Importer<'_>, list: &PatchList, name: &str) -> NameLikeness {
    let address = importer.pins.source.location.web_address();
    let has_address = |text: &str| {
        let mut words = text.split(|c: char| c.is_whitespace() || "\"'".contains(c));
        words.any(|it| Some(it.trim_end_matches(".git")) == address.as_deref())
    };
    if list
        .downloads()
        .iter()
        .any(|it| it.name == name && has_address(&it.text))
    {
        return NameLikeness::Same;
    }
    source_name::likeness(importer, name)
}

impl<'n> ListCandidate<'n> {
    fn new(
        importer: &Importer<'_>,
        folder: &InPlaceFolder,
        list: PatchList,
        names: &'n [String],
    ) -> Self {
        let root = importer.project.root();
        let home = fs::absolute(&root.join(&folder.dir));
        let way = fs::way_to(&home, &fs::absolute(&root.join(&list.file)));
        let file_name = way.rsplit('/').next().unwrap_or_default();
        let (package, is_of_another_version) = package_in(importer, file_name);
        let name = list.dependency.as_deref().unwrap_or(package).to_owned();
        Self {
            likeness: likeness(importer, &list, &name),
            name,
            listed: names
                .iter()
                .filter(|it| list.rank_of(it).is_some())
                .collect(),
            is_among_them: !way.contains('/')
                && names.iter().all(|it| list.target_of(it).is_none()),
            is_of_another_version,
            distance: way.matches('/').count(),
            list,
        }
    }

    /// A key is a package's very name, whereas a host calls a download what it likes.
    fn is_key(&self) -> bool {
        let mut downloads = self.list.downloads().into_iter();
        downloads.any(|it| it.call.is_none() && in_place::package_of(&it.name) == self.name)
    }

    /// The lowest is the likeliest.
    fn standing(&self) -> impl Ord + use<> {
        (
            self.is_among_them,
            Reverse(self.likeness),
            self.is_of_another_version,
        )
    }

    /// Whether only the user can tell which of the two is the source's.
    fn rivals(&self, best: &Self) -> bool {
        let is_another = self.name != best.name || self.likeness == NameLikeness::Unlike;
        // The name may speak for the one, and the version for the other.
        let has_the_version = best.is_of_another_version && !self.is_of_another_version;
        (self.standing() == best.standing() || (has_the_version && !self.is_among_them))
            && is_another
            && self.listed.iter().any(|it| !best.listed.contains(it))
    }
}

impl std::fmt::Display for ListCandidate<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.list.dependency {
            Some(name) => write!(formatter, "`{name}` in {}", self.list.file),
            None => write!(formatter, "that of {}", self.list.file),
        }
    }
}
