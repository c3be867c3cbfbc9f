//! The patches among a recipe's sources, and the files that BitBake finds for them.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::layers::{Layers, has_extension};
use super::reader::RecipeReader;
use super::variables::ValuePart;
use crate::diagnostic::{Place, Result};
use crate::engine::in_place::doubt::BuildDoubt;
use crate::engine::in_place::listing::Listing;
use crate::evaluate::pins;
use crate::model::in_place::{InPlaceFolder, is_patch_name};
use crate::project::Project;
use crate::sys::fs;

/// The options by which a patch is left out at some versions.
const CONDITIONAL_OPTIONS: [&str; 8] = [
    "minver", "maxver", "mindate", "maxdate", "minrev", "maxrev", "rev", "notrev",
];

pub struct BitbakeRecipe {
    root: PathBuf,
    /// The folder of the patches in place.
    home: PathBuf,
    patches: Vec<SourceUrl>,
    search_path: Vec<PathBuf>,
    pub doubts: Vec<BuildDoubt>,
}

/// A word of `SRC_URI`.
struct SourceUrl(ValuePart);

impl BitbakeRecipe {
    pub fn read(project: &Project, folder: &InPlaceFolder, file: &str) -> Result<Self> {
        let root = fs::absolute(project.root());
        let list = fs::absolute(&root.join(file));
        let layers = Layers::around(&list);
        let reader = reader_of(project, &layers, &list)?;
        let words = |text: &str| reader.variables.words_of(text, &Place::file(file));

        let mut doubts = reader.doubts.clone();
        let sources = words("${SRC_URI}");
        // A class computes the address of the source, and a recipe may compute anything.
        let unknown = sources.iter().filter(|it| it.is_unknown());
        for word in unknown.filter(|it| !it.place.file.ends_with(".bbclass")) {
            let code = word.conditions.iter().find(|it| it.text.starts_with("${@"));
            doubts.push(BuildDoubt::new(
                code.map_or(&word.text, |it| &it.text),
                &word.place,
            ));
        }

        let search_path = words("${FILESPATH}");
        let search_path = search_path.iter().flat_map(|it| it.text.split(':'));
        let search_path = search_path.map(Path::new).filter(|it| it.is_absolute());
        Ok(Self {
            home: fs::absolute(&root.join(&folder.dir)),
            root,
            patches: sources
                .into_iter()
                .map(SourceUrl)
                .filter(SourceUrl::is_applied)
                .collect(),
            search_path: search_path.map(fs::absolute).unique().collect(),
            doubts,
        })
    }

    pub fn listing(&self, name: &str) -> Option<Listing> {
        let own = self.home.join(name);
        let (rank, url) = self.url_of(name)?;
        let place = &url.0.place;
        let doubts = |keys: &[&str]| {
            let given = keys
                .iter()
                .filter_map(|key| Some(format!("{key}={}", url.option(key)?)));
            given.map(|it| BuildDoubt::new(&it, place)).collect_vec()
        };

        let level = url
            .option("striplevel")
            .or(url.option("pnum"))
            .unwrap_or("1");
        let level_doubt = BuildDoubt::new(&format!("striplevel={level}"), place);
        let mut detours = doubts(&["patchdir"]);
        let path = url.local_path()?;
        let rivals = self.found_before(&own, path);
        let is_searched = self.search_path.iter().any(|it| own.starts_with(it));
        let has_folder = is_searched && rivals.is_empty();
        // Another package's recipe has a patch of this name, and never looks where ours is.
        if !rivals.is_empty() && !is_searched {
            return None;
        }
        for rival in rivals {
            let way = fs::way_to(&self.root, &rival);
            detours.push(BuildDoubt::new(&way, &Place::file(&way)));
        }
        Some(Listing {
            rank,
            place: place.clone(),
            has_folder,
            levels: vec![(level.parse().unwrap_or(usize::MAX), level_doubt)],
            conditions: [url.0.conditions.clone(), doubts(&CONDITIONAL_OPTIONS)].concat(),
            detours,
        })
    }

    /// The folder in which this patch is applied, from that of the source.
    pub fn folder_of(&self, name: &str) -> Option<&str> {
        let (_, url) = self.url_of(name)?;
        Some(url.option("patchdir").unwrap_or(".").trim_end_matches('/'))
    }

    pub fn patch_names(&self) -> Vec<String> {
        let name = |url: &SourceUrl| url.local_path().unwrap_or(url.file_name()).to_owned();
        self.patches.iter().map(name).collect()
    }

    fn url_of(&self, name: &str) -> Option<(usize, &SourceUrl)> {
        let own = self.home.join(name);
        let is_own = |it: &&SourceUrl| it.local_path().is_some_and(|path| own.ends_with(path));
        self.patches.iter().find_position(is_own)
    }

    /// The files that BitBake may find in place of ours. It looks first in the subfolders that are named
    /// after a machine or a distribution.
    fn found_before(&self, own: &Path, path: &str) -> Vec<PathBuf> {
        let subfolders = |folder: &PathBuf| {
            let items = std::fs::read_dir(folder).into_iter().flatten().flatten();
            items.map(|it| it.path()).filter(|it| it.is_dir()).sorted()
        };
        let of_overrides = self.search_path.iter().flat_map(subfolders);
        let of_overrides = of_overrides.filter(|it| !self.search_path.contains(it));
        let folders = of_overrides.chain(self.search_path.iter().cloned());
        let files = folders.map(|it| it.join(path)).take_while(|it| it != own);
        files.filter(|it| it.is_file()).collect()
    }
}

/// Reads the recipe that takes in the list. If none of the likely ones does, the first shows what is built.
fn reader_of<'a>(
    project: &'a Project,
    layers: &'a Layers,
    list: &Path,
) -> Result<RecipeReader<'a>> {
    let pins = pins::written(project);
    let mut recipes = layers.recipes_for(list, pins.source.release().unwrap_or_default());
    if has_extension(list, "bb") || recipes.is_empty() {
        recipes = vec![list];
    }
    for recipe in &recipes {
        let reader = RecipeReader::of(project, layers, recipe, list)?;
        if reader.files.iter().any(|it| it == list) {
            return Ok(reader);
        }
    }
    RecipeReader::of(project, layers, recipes[0], list)
}

impl SourceUrl {
    fn address(&self) -> &str {
        self.0.text.split(';').next().unwrap_or_default()
    }

    fn file_name(&self) -> &str {
        let name = self.option("downloadfilename").unwrap_or(self.address());
        name.rsplit('/').next().unwrap_or_default()
    }

    fn option(&self, key: &str) -> Option<&str> {
        let mut options = self.0.text.split(';').skip(1);
        options.find_map(|it| it.strip_prefix(key)?.strip_prefix('='))
    }

    fn is_applied(&self) -> bool {
        match self.option("apply") {
            Some(given) => !["n", "no", "f", "false", "0"].contains(&given.to_lowercase().as_str()),
            None => is_patch_name(self.file_name()),
        }
    }

    /// The end of the path by which the file is looked for, unless it is downloaded.
    fn local_path(&self) -> Option<&str> {
        let path = self.address().strip_prefix("file://")?;
        let known = path.rsplit_once("}/").map_or(path, |(_, rest)| rest);
        Some(known.rsplit_once("./").map_or(known, |(_, rest)| rest))
    }
}
