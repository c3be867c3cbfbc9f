//! Goes through the statements of a recipe's files, and of those that they take in.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::layers::{Layers, has_extension, package_of, version_of};
use super::variables::Variables;
use crate::diagnostic::{Place, Result};
use crate::engine::in_place::doubt::BuildDoubt;
use crate::project::Project;
use crate::sys::fs;
use crate::text::fixed_regex;

static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(r#"^\s*(?:export\s+)?([\w+.${}/~:-]+?)\s*(\?\?=|[:?+.]=|=[+.]?)\s*["'](.*)["']$"#)
});

/// A name whose overrides are written as before BitBake 1.52, such as `SRC_URI_append`.
static OLD_NAME: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"^([A-Z_]*[A-Z])(_[a-z].*)"));

static FUNCTION: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"^\S.*\(\s*\)\s*\{$"));

/// A statement that is not worked out here, and may change the list, its search path or its task.
static INTERFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r#"(?x) (?:set|append|prepend|del)Var\(\s*["'](?:SRC_URI|FILESPATH|FILESEXTRAPATHS)["':]
        | ^(?:SRC_URI|FILESPATH|FILESEXTRAPATHS)[^\[=]*=
        | ^EXTERNALSRC\b
        | ^deltask\s(?:.*\s)?(?:do_)?patch(?:\s|$)
        | ^do_patch\[noexec\]
        | ^(?:python\s+)?do_patch\s*\("#,
    )
});

/// What BitBake derives from a recipe's name, and where it looks for a recipe's files.
const DEFAULTS: [[&str; 2]; 3] = [
    ["P", "${PN}-${PV}"],
    ["BP", "${BPN}-${PV}"],
    [
        "FILESPATH",
        "${FILESEXTRAPATHS}:${FILE_DIRNAME}/${BP}:${FILE_DIRNAME}/${BPN}:${FILE_DIRNAME}/files",
    ],
];

pub(super) struct RecipeReader<'a> {
    project: &'a Project,
    layers: &'a Layers,
    pub variables: Variables,
    pub doubts: Vec<BuildDoubt>,
    /// The files that have been read. Each is read once.
    pub files: Vec<PathBuf>,
}

impl<'a> RecipeReader<'a> {
    /// Reads a recipe and its `.bbappend` files. If the host lacks the recipe, that is the list itself.
    pub fn of(
        project: &'a Project,
        layers: &'a Layers,
        recipe: &Path,
        list: &Path,
    ) -> Result<Self> {
        let mut reader = Self {
            project,
            layers,
            variables: Variables::default(),
            doubts: Vec::new(),
            files: Vec::new(),
        };
        let package = package_of(recipe);
        let base_name = package.trim_start_matches("nativesdk-");
        let base_name = base_name
            .trim_end_matches("-native")
            .trim_end_matches("-cross");
        let names = [
            ["PN", package],
            ["BPN", base_name],
            ["PV", version_of(recipe)],
        ];
        for [name, value] in names.into_iter().chain(DEFAULTS) {
            reader.variables.assign(name, "=", value, &Place::file(""));
        }

        if !has_extension(recipe, "bbappend") {
            reader.read(recipe)?;
        }
        for append in layers.appends_of(recipe, list) {
            reader.read(append)?;
        }
        reader.enter(recipe);
        reader.add_settings_for(package)?;
        Ok(reader)
    }

    fn read(&mut self, file: &Path) -> Result<()> {
        if self.files.iter().any(|it| it == file) {
            return Ok(());
        }
        self.files.push(file.to_owned());
        let is_class = has_extension(file, "bbclass");
        if !is_class {
            self.enter(file);
        }

        let mut is_in_function = false;
        for (place, line) in self.statements(file)? {
            if !is_in_function && let Some(found) = ASSIGNMENT.captures(&line) {
                let with_colons =
                    |it: &regex::Captures<'_>| it[1].to_owned() + &it[2].replace('_', ":");
                let name = OLD_NAME.replace(&found[1], with_colons);
                self.variables.assign(&name, &found[2], &found[3], &place);
                if name != "EXTERNALSRC" {
                    continue;
                }
            }
            // A class serves many recipes, so its code says nothing about this one's patches.
            if !is_class && INTERFERENCE.is_match(&line) {
                self.doubts.push(BuildDoubt::new(&line, &place));
            }
            if !is_in_function {
                self.follow(file, &line, &place)?;
            }
            is_in_function = FUNCTION.is_match(&line) || (is_in_function && line != "}");
        }
        Ok(())
    }

    /// Carries out a directive, if the line is one.
    fn follow(&mut self, file: &Path, line: &str, place: &Place) -> Result<()> {
        let (keyword, rest) = line.split_once([' ', '\t']).unwrap_or_default();
        if keyword == "unset" {
            self.variables.unset(rest.trim());
        }
        if !["require", "include", "inherit", "inherit_defer"].contains(&keyword) {
            return Ok(());
        }
        for word in self.variables.words_of(rest, place) {
            let other = if keyword.starts_with("inherit") {
                self.layers.class(&word.text).map(Path::to_owned)
            } else {
                self.layers.included(file, &word.text)
            };
            let Some(other) = other else {
                continue;
            };
            let outer = self.variables.conditions.len();
            self.variables.conditions.extend(word.conditions);
            self.read(&other)?;
            self.variables.conditions.truncate(outer);
            if !has_extension(file, "bbclass") {
                self.enter(file);
            }
        }
        Ok(())
    }

    /// Sets the variables that tell which file is being read.
    fn enter(&mut self, file: &Path) {
        let folder = file.parent().unwrap_or(file).to_string_lossy();
        for name in ["THISDIR", "FILE_DIRNAME"] {
            self.variables.assign(name, "=", &folder, &Place::file(""));
        }
    }

    /// Which configuration a build uses is not known, so whatever one has for this recipe is a doubt.
    fn add_settings_for(&mut self, package: &str) -> Result<()> {
        let is_for_it = |name: &str| {
            name.split([':', '_'])
                .any(|it| it.strip_prefix("pn-") == Some(package))
        };
        for file in self.layers.configuration() {
            for (place, line) in self.statements(file)? {
                let name = line.split([' ', '\t', '=']).next().unwrap_or_default();
                if is_for_it(name) && INTERFERENCE.is_match(&line) {
                    self.doubts.push(BuildDoubt::new(&line, &place));
                }
            }
        }
        Ok(())
    }

    /// A file's lines without its comments. A backslash at the end of one joins the next to it.
    fn statements(&self, file: &Path) -> Result<Vec<(Place, String)>> {
        let way = fs::way_to(&fs::absolute(self.project.root()), file);
        let text = self.project.files.text(&way)?.unwrap_or_default();
        let mut statements: Vec<(Place, String)> = Vec::new();
        let mut is_continued = false;
        for (number, line) in (1..).zip(text.lines().map(str::trim_end)) {
            let part = line.strip_suffix('\\').unwrap_or(line);
            match statements.last_mut().filter(|_| is_continued) {
                Some((_, statement)) => *statement += part,
                None => statements.push((Place::at(&way, number, 1), part.to_owned())),
            }
            is_continued = part != line;
        }
        statements.retain(|(_, line)| !line.trim_start().starts_with('#'));
        Ok(statements)
    }
}
