//! Tells where the other build would apply other patches than the stack has.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use super::list::PatchList;
use super::listing::Listing;
use super::moves::file_of;
use super::unlisted;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::fix::Fix;
use crate::model::in_place::{InPlaceFolder, RETIRED, is_patch_name};
use crate::project::Project;

pub fn findings(project: &Project) -> Result<Vec<Diagnostic>> {
    let mut findings = Vec::new();
    let Some(last) = project.manifest.in_place.last() else {
        return Ok(findings);
    };

    for fix in project.fixes.iter().filter(|fix| !fix.is_draft()) {
        let finding = match (fix.is_retired(), file_of(project, fix)) {
            (true, Some(file)) if project.files.exists(&file) => Diagnostic::finding(format!(
                "{fix} is retired, and the host still applies {file}"
            ))
            .help("run `fixstack render`"),
            (false, None) => Diagnostic::finding(format!(
                "the host does not apply {fix}, which is not among the patches in {}",
                last.dir
            ))
            .help(
                "run `fixstack render`; if that leaves it, `fixstack fold` it into a fix that is \
                 there, or move its diff there under a name that the host's build takes",
            ),
            _ => continue,
        };
        findings.push(finding.at(fix.document.place("patch")));
    }

    for folder in &project.manifest.in_place {
        let list = PatchList::declared(project, folder)?;
        findings.extend(without_record(project, folder, list.as_ref()));
        match &list {
            Some(list) => findings.extend(in_doubt(project, folder, list)),
            None => findings.extend(unlisted::findings(project, folder)?),
        }
        findings.extend(out_of_order(project, folder, list.as_ref()));
    }
    Ok(findings)
}

/// A list that names a file which is gone stops the other build, and so ships nothing wrong.
pub fn warnings(project: &Project) -> Result<Vec<Diagnostic>> {
    let mut warnings = Vec::new();
    for folder in &project.manifest.in_place {
        let Some(list) = PatchList::declared(project, folder)? else {
            continue;
        };
        for fix in project.fixes.iter().filter(|fix| fix.is_retired()) {
            let patch = fix.record.patch.diff_file().unwrap_or_default();
            if let Some(name) = patch.strip_prefix(&format!("{RETIRED}/"))
                && let Some(Listing { place, .. }) = list.listing(name)
                && !project.files.exists(&folder.file(name))
            {
                let warning = Diagnostic::finding(format!("{fix} is retired, and {name} is gone"));
                warnings.push(warning.at(place).help("take it out of this list"));
            }
        }
    }
    Ok(warnings)
}

/// The patches that the other build takes, and no record has.
fn without_record(
    project: &Project,
    folder: &InPlaceFolder,
    list: Option<&PatchList>,
) -> Vec<Diagnostic> {
    let recorded = project
        .fixes
        .iter()
        .flat_map(|fix| fix.patch_files())
        .collect_vec();
    let items = std::fs::read_dir(project.root().join(&folder.dir))
        .into_iter()
        .flatten();
    let names = items
        .flatten()
        .map(|it| it.file_name().to_string_lossy().into_owned());

    let names = names.filter(|name| is_patch_name(name) && !name.starts_with('.'));
    let is_taken = |name: &String| list.is_none_or(|list| list.rank_of(name).is_some());
    let mut names = names.filter(is_taken).collect_vec();

    if let Some(list) = list {
        // The build may find a listed patch in another folder too.
        let known = recorded.iter().filter_map(|file| folder.name_of(file));
        let is_new = |name: &String| !recorded.iter().any(|file| Path::new(file).ends_with(name));
        names.extend(
            list.patches(&known.collect_vec())
                .into_iter()
                .filter(is_new),
        );
    }
    names.retain(|name| {
        let file = folder.file(name);
        folder.name_of(&file).is_some() && !recorded.contains(&file)
    });

    let finding = |name: &String| {
        let file = folder.file(name);
        let finding = match list.filter(|_| !project.files.exists(&file)) {
            Some(list) => {
                Diagnostic::finding(format!("this list names {name}, and no record has it"))
                    .in_file(&list.file)
            }
            None => Diagnostic::finding(format!("the host applies {file}, and no record has it"))
                .in_file(&file),
        };
        finding.help(
            "adopt it with `fixstack import patches DIR --in-place`, or take it out of the build; if it \
             is for another source, say with `names` under `in-place` which are this one's",
        )
    };
    names.iter().sorted().dedup().map(finding).collect()
}

/// What keeps a list from showing that the build applies each fix as its record says.
fn in_doubt(project: &Project, folder: &InPlaceFolder, list: &PatchList) -> Vec<Diagnostic> {
    let doubts = list.doubts(project).into_iter();
    let doubts = doubts.map(|it| (it, "change which patches the host applies".to_owned()));
    let mut doubts = doubts.collect_vec();
    for fix in project.fixes.iter().filter(|fix| !fix.is_retired()) {
        let file = fix.record.patch.diff_file().unwrap_or_default();
        let Some(mut listing) = folder.name_of(&file).and_then(|name| list.listing(name)) else {
            continue;
        };
        // A fix for some features says itself that not every build has it.
        if fix.record.when.is_empty() {
            let effect = format!("keep {fix} out of the host's build");
            doubts.extend(
                listing
                    .conditions
                    .into_iter()
                    .map(|it| (it, effect.clone())),
            );
        }
        let strip = fix.record.strip.unwrap_or(1);
        if listing.levels.iter().all(|(level, _)| *level != strip) {
            listing
                .detours
                .extend(listing.levels.pop().map(|(_, doubt)| doubt));
        }
        let effect = format!("have the host make another change than {fix} does");
        doubts.extend(listing.detours.into_iter().map(|it| (it, effect.clone())));
    }
    let doubts = doubts.iter().unique_by(|(doubt, _)| &doubt.text);
    doubts
        .filter_map(|(doubt, effect)| doubt.finding(folder, effect))
        .collect()
}

/// The fixes that the other build leaves out, or takes before one that they have to follow.
fn out_of_order(
    project: &Project,
    folder: &InPlaceFolder,
    list: Option<&PatchList>,
) -> Vec<Diagnostic> {
    let list_file = folder.listed_in.as_deref().unwrap_or(&folder.dir);
    let mut findings = Vec::new();
    let mut earlier: Vec<(&Arc<Fix>, _)> = Vec::new();
    for fix in project.fixes.iter().filter(|fix| !fix.is_retired()) {
        let file = fix.record.patch.diff_file().unwrap_or_default();
        let Some(name) = folder.name_of(&file) else {
            continue;
        };
        let position = list.map(|list| list.rank_of(name));
        if position == Some(None) {
            let takers = list.map(|it| it.downloads_of(name)).unwrap_or_default();
            findings.push(not_listed(fix, name, &takers).in_file(list_file));
            continue;
        }

        let rank = (position, name.to_owned());
        let shares_a_file = |other: &Fix| other.paths().iter().any(|it| fix.paths().contains(it));
        if let Some((other, _)) = earlier
            .iter()
            .find(|(other, it)| *it > rank && shares_a_file(other))
        {
            let message =
                format!("the host applies {fix} before {other}, which changes the same file");
            let help = "give the two the same order there, or with `fixstack reorder`";
            findings.push(Diagnostic::finding(message).in_file(list_file).help(help));
        }
        earlier.push((fix, rank));
    }
    findings
}

/// `takers` are the other sources that the list gives the fix's patch to.
fn not_listed(fix: &Fix, name: &str, takers: &[&str]) -> Diagnostic {
    let (reason, help) = match takers.first() {
        Some(taker) => (
            format!("gives {name} to `{taker}`"),
            "give it to this source in its pinned version there, or give `dependency` under `in-place` \
             the source's present name",
        ),
        None => (
            format!("lacks {name}"),
            "add it for this source, unless the list switches it off or removes it again; or retire the fix",
        ),
    };
    let message = format!("the host does not apply {fix}, since this list {reason}");
    Diagnostic::finding(message).help(help)
}
