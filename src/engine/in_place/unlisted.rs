//! What else a build goes by that takes a folder's patches without a list, as Buildroot does.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::doubt::BuildDoubt;
use super::yarn;
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::git::{folder, ignore};
use crate::model::in_place::InPlaceFolder;
use crate::project::Project;
use crate::sys::fs;
use crate::text::fixed_regex;

/// A setting by which a package's makefile downloads patches, or takes its source from elsewhere.
static OTHER_INPUT: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r"(?m)^[ \t]*(?:HOST_)?(\w+)_(?:PATCH|OVERRIDE_SRCDIR)[ \t]*[+:?]?=[ \t]*(?:(?:.*\\\r?\n)+|[^\s#]).*",
    )
});

pub(super) fn findings(project: &Project, folder: &InPlaceFolder) -> Result<Vec<Diagnostic>> {
    let mut findings = Vec::from_iter(in_its_stead(project, folder));
    findings.extend(yarn::without_list(folder));
    for (package, name, makefile) in packages(project, folder) {
        let Some(text) = project.files.text(&makefile)? else {
            continue;
        };
        let mut doubts = namesakes(project, &package, &name);
        let prefix = name.to_uppercase().replace(['-', '.'], "_");
        let settings = OTHER_INPUT
            .captures_iter(&text)
            .filter(|it| it[1] == prefix);
        for found in settings.map(|it| it.get_match()) {
            let line = text[..found.start()].matches('\n').count() + 1;
            let setting = found.as_str().replace('\\', "");
            doubts.push(BuildDoubt::new(&setting, &Place::at(&makefile, line, 1)));
        }
        let effect = "have the host build code that no record has";
        findings.extend(doubts.iter().filter_map(|it| it.finding(folder, effect)));
    }
    Ok(findings)
}

/// Whether the folder is a package's, and so all its patches are for one source.
pub fn is_of_one_package(project: &Project, folder: &InPlaceFolder) -> bool {
    !packages(project, folder).is_empty()
}

/// The folder, the name and the makefile of the package. That has a makefile of its own name, beside its
/// patches or beside their version's folder.
fn packages(project: &Project, folder: &InPlaceFolder) -> Vec<(PathBuf, String, String)> {
    let root = fs::absolute(project.root());
    let home = fs::absolute(&root.join(&folder.dir));
    let with_makefile = |package: &Path| {
        let name = package.file_name()?.to_string_lossy().into_owned();
        let makefile = fs::way_to(&root, &package.join(format!("{name}.mk")));
        (project.files.exists(&makefile)).then(|| (package.to_owned(), name, makefile))
    };
    home.ancestors().take(2).filter_map(with_makefile).collect()
}

/// What the build would go by in place of the folder's files.
fn in_its_stead(project: &Project, folder: &InPlaceFolder) -> Option<Diagnostic> {
    let mut names = release_of(project).into_iter().chain(["series"]);
    let name = names.find(|name| project.root().join(folder.file(name)).exists())?;
    let finding =
        Diagnostic::finding("the host's build may go by this, in place of the patches beside it");
    let help = "remove it, or name the build's list as `listed-in` under `in-place`";
    Some(finding.in_file(folder.file(name)).help(help))
}

/// The patches without a record in other folders of the package's name, such as a board's.
fn namesakes(project: &Project, package: &Path, name: &str) -> Vec<BuildDoubt> {
    let Some(top) = ignore::host_top(package) else {
        return Vec::new();
    };
    let of_release = release_of(project).map(|release| format!("{name}/{release}"));
    let folders = of_release.into_iter().chain([name.to_owned()]);
    let globs = folders
        .map(|it| format!("{}/*.patch", globset::escape(&it)))
        .collect_vec();
    let found = folder::files_named(top, &globs.iter().map(String::as_str).collect_vec());

    let root = fs::absolute(project.root());
    let recorded = project
        .fixes
        .iter()
        .flat_map(|fix| fix.patch_files())
        .collect_vec();
    let files = found.into_iter().flatten().map(|it| top.join(it));
    let files = files.filter(|it| !it.starts_with(package) && it.exists());
    let ways = files
        .map(|it| fs::way_to(&root, &it))
        .filter(|it| !recorded.contains(it));
    ways.map(|it| BuildDoubt::new(&it, &Place::file(&it)))
        .collect()
}

fn release_of(project: &Project) -> Option<&str> {
    project.lock.as_ref()?.source.release()
}
