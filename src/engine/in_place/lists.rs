//! Finds the host's files that name a patch, such as a recipe or a `series`.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::diagnostic::Place;
use crate::git::{folder, ignore};
use crate::model::in_place::is_patch_name;
use crate::project::{FIXES, LOCAL_FIXES_MD, LOCK, Project, WORK};
use crate::sys::fs;
use crate::text::fixed_regex;
use crate::tree::is_inside;

/// The options after a name by which a recipe fetches a patch and leaves it out.
static SWITCHED_OFF: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"^(?:;\S*)?;apply=(?i:no?|0|false)\b"));

/// The start of a statement by which a recipe takes names out of its list again.
static REMOVAL: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"^\s*\w+[:_]remove\b"));

/// The places that have the name of this file of the project, but for the project's own.
pub fn mentions(project: &Project, file: &str) -> Vec<Place> {
    let root = fs::absolute(project.root());
    let path = fs::absolute(&root.join(file));
    let name = path.file_name().unwrap_or_default().to_string_lossy();

    // Without a repository, the host is what holds both the project and the patch.
    let top = ignore::host_top(&root);
    let common = root.ancestors().find(|it| path.starts_with(it));
    let start = top.or(common).unwrap_or(Path::new(&root));

    let mut places = Vec::new();
    for (found, line) in folder::places_with(start, &name, top.is_some()) {
        let way = fs::way_to(&root, &start.join(found));
        let is_own = [LOCK, LOCAL_FIXES_MD, &project.document.file].contains(&way.as_str())
            || is_inside(&way, FIXES)
            || is_inside(&way, WORK);
        if !is_own && !is_patch_name(&way) {
            places.push(Place::at(way, line, 1));
        }
    }
    places
}

/// Whether a build could read patches' names from this file. Prose is no list.
pub fn may_be_list(file: &str) -> bool {
    let name = file.rsplit('/').next().unwrap_or_default();
    let is_prose = [".md", ".rst", ".adoc", ".html"]
        .iter()
        .any(|it| name.ends_with(it));
    !is_prose && !name.starts_with('.') && !name.contains("lock") && !name.starts_with("CHANGE")
}

/// The line, from 0, and the column at which a list names a patch to apply, outside a comment.
pub fn position_in(list: &str, name: &str) -> Option<(usize, usize)> {
    let is_part_of_name = |c: char| c.is_alphanumeric() || "-_+.".contains(c);
    let mut position = None;
    let mut is_removal = false;
    for (index, code) in code_lines(list) {
        is_removal |= REMOVAL.is_match(code);
        let mut starts = code.match_indices(name).map(|(start, _)| start);
        let start = starts.find(|start| {
            !code[..*start].ends_with(is_part_of_name)
                && !code[start + name.len()..].starts_with(is_part_of_name)
        });
        match start.filter(|start| !SWITCHED_OFF.is_match(&code[start + name.len()..])) {
            Some(_) if is_removal => return None,
            Some(start) => position = position.or(Some((index, start))),
            None => {}
        }
        is_removal &= code.trim_end().ends_with('\\');
    }
    position
}

/// The patches that a list names in the same way as this one, as by `file://`. The build looks for those
/// in the same places, while another source's have another folder in front.
pub(super) fn named_like<'l>(list: &'l str, name: &str) -> Vec<&'l str> {
    let words = || {
        code_lines(list).flat_map(|(_, code)| {
            code.split(|c: char| c.is_whitespace() || "\"',;=()[]".contains(c))
        })
    };
    let Some(lead) = words().find_map(|word| word.strip_suffix(name)) else {
        return Vec::new();
    };
    let names = words().filter_map(|word| word.strip_prefix(lead));
    let is_applied = |name: &&str| {
        is_patch_name(name) && !name.contains(['*', '$', ':']) && position_in(list, name).is_some()
    };
    names.filter(is_applied).collect()
}

fn code_lines(list: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = list
        .lines()
        .map(|line| line.split('#').next().unwrap_or_default());
    lines.enumerate()
}
