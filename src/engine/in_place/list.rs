//! The file in which another build lists its patches, such as a recipe or a `series`. It is read, not run.

use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::diagnostic::Result;
use crate::evaluate::pins;
use crate::git::{folder, ignore};
use crate::model::in_place::{InPlaceFolder, is_patch_name};
use crate::project::Project;
use crate::sys::fs;
use crate::text::fixed_regex;

/// The options after a name by which a recipe fetches a patch and leaves it out.
static SWITCHED_OFF: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"^(?:;\S*)?;apply=(?i:no?|0|false)\b"));

/// The start of a statement by which a recipe takes names out of its list again.
static REMOVAL: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"^\s*\w+[:_]remove\s*\+?="));

/// CMake's comment of several lines.
static BRACKET_COMMENT: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"(?s)#\[\[.*?\]\]"));

/// A line by which a recipe takes in another file.
static INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"(?m)^(?:require|include)\s+(\S+)"));

pub struct PatchList {
    pub file: String,
    /// Its lines without their comments, and then those of its recipe's other files.
    lines: Vec<String>,
    /// How many of those are its own.
    own_lines: usize,
    /// The last name of the patches' folder.
    folder_name: String,
}

impl PatchList {
    /// There is none if the file does not exist.
    pub fn read(project: &Project, folder: &InPlaceFolder, file: &str) -> Result<Option<Self>> {
        let Some(mut text) = project.files.text(file)? else {
            return Ok(None);
        };
        let own_lines = text.lines().count();
        for append in rest_of_recipe(project, file) {
            text = text + "\n" + &project.files.text(&append)?.unwrap_or_default();
        }

        let home = fs::absolute(&project.root().join(&folder.dir));
        let without_text =
            |found: &regex::Captures<'_>| "\n".repeat(found[0].matches('\n').count());
        let text = BRACKET_COMMENT.replace_all(&text, without_text);
        let code = text
            .lines()
            .map(|line| line.split('#').next().unwrap_or_default());
        Ok(Some(Self {
            file: file.to_owned(),
            lines: code.map(str::to_owned).collect(),
            own_lines,
            folder_name: home
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
        }))
    }

    /// The line, from 0, and the column at which it names one of the folder's patches to apply.
    pub fn position_of(&self, name: &str) -> Option<(usize, usize)> {
        let mut position = None;
        let mut is_removal = false;
        for (index, line) in self.lines.iter().enumerate() {
            is_removal |= REMOVAL.is_match(line);
            let mut starts = line.match_indices(name).map(|(start, _)| start);
            match starts
                .find(|start| self.is_whole_name(&line[..*start], &line[start + name.len()..]))
            {
                Some(_) if is_removal => return None,
                Some(start) => position = position.or(Some((index, start))),
                None => {}
            }
            is_removal &= line.trim_end().ends_with('\\');
        }
        position
    }

    /// The same, but only in the list's own file.
    pub(super) fn own_position_of(&self, name: &str) -> Option<(usize, usize)> {
        self.position_of(name)
            .filter(|(line, _)| *line < self.own_lines)
    }

    /// Whether what stands between these texts is a patch of the folder that is applied. Another source's
    /// patch may have the same name, in a folder of its own.
    fn is_whole_name(&self, before: &str, after: &str) -> bool {
        let is_part_of_name = |c: char| c.is_alphanumeric() || "-_+.".contains(c);
        let way = before.strip_suffix(['/', ':']).unwrap_or_default();
        let above = way.trim_end_matches(is_part_of_name);
        let folder = &way[above.len()..];
        // An absolute path is one of the build's own machine, such as a container.
        let word = before.rsplit(is_break).next().unwrap_or_default();
        let is_absolute = word.starts_with('/') && !word.starts_with("//");
        let is_unknown =
            is_absolute || folder.trim_matches('.').is_empty() || above.ends_with(['$', '}', ')']);

        !before.ends_with(is_part_of_name)
            && !after.starts_with(is_part_of_name)
            && !SWITCHED_OFF.is_match(after)
            && (is_unknown || folder == self.folder_name)
    }

    /// The patches that surely are for the same source as this one, wherever they lie: those between the
    /// same brackets, and in a recipe those that are downloaded.
    pub(super) fn beside(&self, name: &str) -> Vec<String> {
        let text = self.lines.join("\n");
        let start = self.position_of(name).map(|(line, column)| {
            let above = self.lines[..line].iter().map(|it| it.len() + 1);
            above.sum::<usize>() + column
        });
        let in_brackets = start.and_then(|start| {
            let open = text[..start]
                .rfind(['[', ']'])
                .filter(|at| text[*at..].starts_with('['))?;
            text[open..].split(']').next()
        });
        let is_url = |word: &&str| word.contains("://") && !word.starts_with("file://");
        let downloads = text
            .split(is_break)
            .filter(|it| is_of_recipe(&self.file) && is_url(it));

        let words = in_brackets
            .into_iter()
            .flat_map(|it| it.split(is_break))
            .chain(downloads);
        let names = words.filter_map(|word| word.rsplit(['/', ':']).next());
        names
            .filter(|name| is_patch_name(name))
            .map(str::to_owned)
            .collect()
    }

    /// The patches that it names in the same way as this one, as by `file://`. The build looks for those
    /// in the same places.
    pub(super) fn named_like(&self, name: &str) -> Vec<&str> {
        let words = || self.lines.iter().flat_map(|line| line.split(is_break));
        let leads = words().filter_map(|word| word.strip_suffix(name));
        let Some(lead) = leads.into_iter().find(|lead| self.is_whole_name(lead, "")) else {
            return Vec::new();
        };
        let is_applied = |name: &&str| {
            is_patch_name(name)
                && !name.contains(['*', '$', ':'])
                && self.position_of(name).is_some()
        };
        let names = words().filter_map(|word| word.strip_prefix(lead));
        names.filter(is_applied).collect()
    }
}

/// Whether a character ends a word of a list.
fn is_break(c: char) -> bool {
    c.is_whitespace() || "\"',;=()[]<".contains(c)
}

fn is_of_recipe(file: &str) -> bool {
    [".bb", ".bbappend", ".inc"]
        .iter()
        .any(|it| file.ends_with(it))
}

/// The other files of the list's recipe: the `.bb` of the pinned version, the host's `.bbappend`
/// files for it, and what those take in from beside them.
fn rest_of_recipe(project: &Project, file: &str) -> Vec<String> {
    let root = fs::absolute(project.root());
    let Some(top) = ignore::host_top(&root).filter(|_| is_of_recipe(file)) else {
        return Vec::new();
    };
    let stem = |file: &str| {
        Path::new(file)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let package = |file: &str| stem(file).split('_').next().unwrap_or_default().to_owned();
    let of_package = |glob: &str| {
        let found = folder::files_named(top, &[glob])
            .unwrap_or_default()
            .into_iter();
        let found = found.filter(|it| package(it) == package(file));
        found
            .map(|it| fs::way_to(&root, &top.join(it)))
            .collect_vec()
    };

    let mut recipes = of_package("*.bb");
    if recipes.len() > 1 {
        let pins = pins::written(project);
        let name = format!(
            "{}_{}",
            package(file),
            pins.source.release().unwrap_or_default()
        );
        recipes.retain(|it| stem(it) == name);
    }
    let own = Some(file.to_owned()).filter(|it| it.ends_with(".bb"));
    let recipe = own.or(recipes.pop());

    // A `%` ends the part of the name that has to fit.
    let is_for = |append: &str, recipe: &str| match stem(append).split_once('%') {
        Some((start, _)) => format!("{}_", stem(recipe)).starts_with(start),
        None => stem(append) == stem(recipe),
    };
    let mut files = of_package("*.bbappend");
    files.retain(|append| recipe.as_ref().is_none_or(|it| is_for(append, it)));
    files.extend(recipe);

    for taker in files.clone() {
        let text = project
            .files
            .text(&taker)
            .ok()
            .flatten()
            .unwrap_or_default();
        let beside = |name: &str| {
            Path::new(&taker)
                .with_file_name(name)
                .to_string_lossy()
                .into_owned()
        };
        files.extend(INCLUDE.captures_iter(&text).map(|it| beside(&it[1])));
    }
    files.into_iter().unique().filter(|it| it != file).collect()
}
