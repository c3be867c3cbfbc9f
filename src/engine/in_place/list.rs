//! The file in which another build lists its patches, such as a recipe or a `series`. It is read, not run.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::diagnostic::Result;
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

pub struct PatchList {
    pub file: String,
    /// Its lines without their comments, and then those of the files that append to it.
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
        for append in appends_to(project, file) {
            text = text + "\n" + &project.files.text(&append)?.unwrap_or_default();
        }

        let home = fs::absolute(&project.root().join(&folder.dir));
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
        let is_unknown = folder.trim_matches('.').is_empty() || above.ends_with(['$', '}', ')']);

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
            .filter(|it| self.file.ends_with(".bb") && is_url(it));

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
    c.is_whitespace() || "\"',;=()[]".contains(c)
}

/// The host's `.bbappend` files for a recipe. A `%` ends the part of the name that has to fit.
fn appends_to(project: &Project, file: &str) -> Vec<String> {
    let root = fs::absolute(project.root());
    let recipe = file
        .rsplit('/')
        .next()
        .and_then(|name| name.strip_suffix(".bb"));
    let Some((recipe, top)) = recipe.zip(ignore::host_top(&root)) else {
        return Vec::new();
    };
    let is_for_it = |found: &String| {
        let stem = Path::new(found)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        match stem.split_once('%') {
            Some((start, _)) => format!("{recipe}_").starts_with(start),
            None => stem == recipe,
        }
    };
    let found = folder::files_named(top, &["*.bbappend"]).unwrap_or_default();
    let found = found.into_iter().filter(is_for_it);
    found.map(|it| fs::way_to(&root, &top.join(it))).collect()
}
