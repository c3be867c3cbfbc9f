//! Whether Yarn takes a `patch:` entry. It passes over one that matches no dependency in silence.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::Value;

use super::doubt::BuildDoubt;
use super::keys::covers;
use crate::diagnostic::Place;
use crate::git::folder;
use crate::project::Project;
use crate::sys::fs;

const PACKAGE: &str = "package.json";
const LOCK: &str = "yarn.lock";

/// The packages that Yarn installs together.
pub(super) struct YarnWorkspace {
    /// The folder that has the lock.
    top: PathBuf,
    lock: String,
}

impl YarnWorkspace {
    /// There is none unless the list has such an entry.
    pub fn around(list: &Path, code: &str) -> Option<Self> {
        let mut folders = list.ancestors().filter(|_| code.contains("\"patch:"));
        folders.find_map(|top| {
            let lock = std::fs::read_to_string(top.join(LOCK)).ok()?;
            let top = top.to_owned();
            Some(Self { top, lock })
        })
    }

    /// A doubt if the last install has not taken this patch.
    pub fn lacks(&self, patch: &str, place: &Place) -> Option<BuildDoubt> {
        let text = format!("{LOCK} without {patch}");
        (!self.lock.contains(patch)).then(|| BuildDoubt::new(&text, place))
    }

    /// The entries by which the host's own packages take the pinned version with no patch.
    pub fn unpatched_uses(&self, project: &Project, name: &str, release: &str) -> Vec<BuildDoubt> {
        let read = |file: &Path| {
            let text = std::fs::read_to_string(file).unwrap_or_default();
            serde_json::from_str::<Value>(&text).unwrap_or_default()
        };
        let resolutions = read(&self.top.join(PACKAGE))["resolutions"].take();
        let is_resolved = |range: &str| {
            let versions = [String::new(), format!("@{range}"), format!("@npm:{range}")];
            (versions.iter()).any(|it| resolutions.get(format!("{name}{it}")).is_some())
        };

        let root = fs::absolute(project.root());
        let files = folder::files_named(&self.top, &[PACKAGE]).unwrap_or_default();
        let mut doubts = Vec::new();
        for file in files.iter().filter(|it| self.has_package(it)) {
            let file = self.top.join(file);
            let package = read(&file);
            let kinds = ["dependencies", "devDependencies", "optionalDependencies"];
            let ranges = kinds.iter().filter_map(|it| package[it][name].as_str());
            let place = Place::file(fs::way_to(&root, &file));
            let unpatched = ranges.filter(|it| covers(it, release) && !is_resolved(it));
            let texts = unpatched.unique().map(|it| format!("{name}: {it}"));
            doubts.extend(texts.map(|it| BuildDoubt::new(&it, &place)));
        }
        doubts
    }

    /// The host may have other packages too, such as a test's.
    fn has_package(&self, file: &str) -> bool {
        let home = file.rsplit_once('/').map_or(".", |(home, _)| home);
        self.lock.contains(&format!("@workspace:{home}\""))
    }
}
