//! Whether Yarn takes a `patch:` entry. It passes over one that is overridden or unmatched in silence.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use super::doubt::BuildDoubt;
use super::downloads::Download;
use super::keys;
use crate::diagnostic::{Diagnostic, Place};
use crate::git::folder;
use crate::model::in_place::InPlaceFolder;
use crate::project::Project;
use crate::sys::fs;
use crate::text::fixed_regex;

const PACKAGE: &str = "package.json";
const LOCK: &str = "yarn.lock";
pub(super) const SETTINGS: &str = ".yarnrc.yml";

/// The start of an entry, with the package's name.
static ENTRY: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"\bpatch:((?:@[\w.-]+/)?[\w.-]+)@"));

/// The packages that Yarn installs together.
pub(super) struct YarnWorkspace {
    /// The folder that has the lock.
    top: PathBuf,
    lock: String,
}

impl YarnWorkspace {
    /// There is none unless the list has such an entry.
    pub fn around(list: &Path, code: &str) -> Option<Self> {
        if !ENTRY.is_match(code) {
            return None;
        }
        list.ancestors().find_map(|top| {
            let lock = std::fs::read_to_string(top.join(LOCK)).ok()?;
            let top = top.to_owned();
            Some(Self { top, lock })
        })
    }

    /// A doubt if the last install has resolved nothing to this patch.
    pub fn lacks(&self, patch: &str, place: &Place) -> Option<BuildDoubt> {
        let mut resolutions = self
            .lock
            .lines()
            .filter(|it| it.starts_with("  resolution:"));
        let text = format!("{LOCK} without {patch}");
        (!resolutions.any(|it| it.contains(patch))).then(|| BuildDoubt::new(&text, place))
    }

    /// Where the host's own packages take the pinned version with other patches than this entry's, or none.
    pub fn other_uses(&self, project: &Project, own: &Download, release: &str) -> Vec<BuildDoubt> {
        let Some((_, [name])) = ENTRY.captures(&own.text).map(|it| it.extract()) else {
            return Vec::new();
        };
        let is_amiss = |asked: &String| {
            let versions = keys::versions_in(asked).unwrap_or(asked.trim_start_matches("npm:"));
            keys::covers(versions, release)
                && !keys::patches_in(asked).eq(keys::patches_in(&own.text))
        };
        let (top, settings) = (self.read(PACKAGE), self.read(SETTINGS));

        let root = fs::absolute(project.root());
        let files = folder::files_named(&self.top, &[PACKAGE]).unwrap_or_default();
        let mut doubts = Vec::new();
        for file in files.iter().filter(|it| self.has_package(it)) {
            let package = self.read(file);
            let kinds = ["dependencies", "devDependencies", "optionalDependencies"];
            let written = kinds.iter().filter_map(|it| package[it][name].as_str());
            let place = Place::file(fs::way_to(&root, &self.top.join(file)));
            let asked = written.map(|it| resolved(&top, name, from_catalog(&settings, name, it)));
            let texts = asked.filter(is_amiss).map(|it| format!("{name}: {it}"));
            doubts.extend(texts.unique().map(|it| BuildDoubt::new(&it, &place)));
        }
        doubts
    }

    /// The host may have other packages too, such as a test's.
    fn has_package(&self, file: &str) -> bool {
        let home = file.rsplit_once('/').map_or(".", |(home, _)| home);
        self.lock.contains(&format!("@workspace:{home}\""))
    }

    /// JSON is YAML too. Yarn stops at a file that is neither.
    fn read(&self, file: &str) -> Value {
        let text = std::fs::read_to_string(self.top.join(file)).unwrap_or_default();
        serde_yaml::from_str(&text).unwrap_or_default()
    }
}

/// A finding if this folder, which has no list, is Yarn's.
pub(super) fn without_list(folder: &InPlaceFolder) -> Option<Diagnostic> {
    let finding = Diagnostic::finding("Yarn applies only the patches that a `patch:` entry names");
    let help = "name the file that has the entry as `listed-in` under `in-place`";
    let is_yarns = folder.file("").ends_with(".yarn/patches/");
    is_yarns.then(|| finding.in_file(&folder.dir).help(help))
}

fn from_catalog<'a>(settings: &'a Value, name: &str, written: &'a str) -> &'a str {
    let catalog = match written.strip_prefix("catalog:") {
        None => return written,
        Some("") => &settings["catalog"],
        Some(named) => &settings["catalogs"][named],
    };
    catalog[name].as_str().unwrap_or(written)
}

/// What the top package's `resolutions` put in the place of a range.
fn resolved(top: &Value, name: &str, range: &str) -> String {
    let versions = [format!("@{range}"), format!("@npm:{range}"), String::new()];
    let mut found = versions
        .iter()
        .filter_map(|it| top["resolutions"][format!("{name}{it}")].as_str());
    found.next().unwrap_or(range).to_owned()
}
