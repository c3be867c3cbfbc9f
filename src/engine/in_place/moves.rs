//! Moves diffs into the other build's folder and out of it, and keeps their status lines true.

use std::collections::HashMap;
use std::sync::Arc;

use super::{header, mentions, version_folder};
use crate::diagnostic::{Diagnostic, Result};
use crate::evaluate::{Context, pins};
use crate::limits;
use crate::model::fix::Fix;
use crate::model::in_place::{InPlaceFolder, RETIRED};
use crate::model::status_fields;
use crate::patch::unified::{NamePrefixes, Patch};
use crate::project::{Changes, Project};
use crate::tree::{Entry, FileContent};

/// The fix's one diff, if that lies where the other build reads it.
pub fn file_of(project: &Project, fix: &Fix) -> Option<String> {
    let file = fix
        .record
        .patch
        .diff_file()
        .filter(|_| !project.manifest.in_place.is_empty())?;
    project.manifest.in_place_folder(&file).map(|_| file)
}

/// What else has to change when a command turns one project into another.
pub fn changes(context: &Context, before: &Project, after: &Project) -> Result<Changes> {
    let mut changes = Changes::default();
    if after.manifest.in_place.is_empty() {
        return Ok(changes);
    }

    let mut mover = DiffMover {
        project: after,
        last_number: last_number(after),
        last_file: String::new(),
        new_names: HashMap::new(),
    };
    for fix in &after.fixes {
        let Some(file) = fix.record.patch.diff_file() else {
            continue;
        };
        let Some(content) = after.files.read(&file, limits::PATCH_BYTES)? else {
            continue;
        };
        refuse_what_needs_git(before, after, fix)?;
        let content = with_status(before, fix, &file, content)?;
        changes.extend(mover.moved(context, fix, &file, content)?);
    }

    let files = after.files.with(&changes);
    let formerly = before.fixes.iter().filter_map(|fix| file_of(before, fix));
    for file in formerly.filter(|file| !files.exists(file)) {
        let new_name = mover.new_names.get(&file);
        context
            .warnings
            .extend(mentions::still_named(after, &file, new_name));
    }
    context
        .warnings
        .extend(mentions::shared(after, &rewritten(before, after)));
    if let Some(release) = pins::written(after).source.release() {
        changes.extend(version_folder::follow_version(&files, Some(release))?);
    }
    Ok(changes)
}

/// The files in place that stay, with other content.
fn rewritten(before: &Project, after: &Project) -> Vec<String> {
    let content = |project: &Project, file: &str| project.files.read(file, limits::PATCH_BYTES);
    let has_changed = |file: &String| match (content(before, file), content(after, file)) {
        (Ok(Some(old)), Ok(Some(new))) => old != new,
        _ => false,
    };
    let applied = after.fixes.iter().filter(|fix| !fix.is_retired());
    let files = applied.filter_map(|fix| file_of(after, fix));
    files.filter(has_changed).collect()
}

/// Refuses the first binary file or link among the patches: some builds would misread it in silence.
fn refuse_what_needs_git(before: &Project, after: &Project, fix: &Fix) -> Result<()> {
    let in_need = |project: &Project, fix: &Fix| {
        let file = file_of(project, fix)?;
        fix.only_diff()?.needs_git().then_some(file)
    };
    match in_need(after, fix) {
        // A record that is new has adopted what the build reads already.
        Some(file)
            if before.fix(fix.id).is_ok()
                && before.fixes.iter().all(|it| in_need(before, it).is_none()) =>
        {
            let message =
                format!("{fix} would get a binary file or a link, which few builds apply");
            Err(Diagnostic::finding(message).in_file(file).help(
                "leave that file out; if the build applies patches with git, put `git diff --binary` \
                 into this file yourself",
            ))
        }
        _ => Ok(()),
    }
}

/// A diff with the fix's status in its header, if the command has changed that status.
fn with_status(
    before: &Project,
    fix: &Fix,
    file: &str,
    mut content: FileContent,
) -> Result<FileContent> {
    let told = |fix: &Fix| {
        let upstream = &fix.record.upstream;
        (
            upstream.status,
            upstream.reference(),
            upstream.reason.clone(),
        )
    };
    let is_same = |old: &&Arc<Fix>| old.slug == fix.slug && told(old) != told(fix);
    if before.fix(fix.id).ok().filter(is_same).is_none() {
        return Ok(content);
    }

    let header =
        Patch::parse_even_empty(file, &content.bytes, fix.record.strip.unwrap_or(1))?.header;
    // A file in UTF-16 or in a mail's encoding does not start with its header as it was read.
    if let Some(start) = bstr::ByteSlice::find(&content.bytes[..], &header) {
        let (front, diff) = (
            &content.bytes[..start],
            &content.bytes[start + header.len()..],
        );
        let header = status_fields::replace(&header, &fix.record.upstream);
        content.bytes = [front, &header, diff].concat().into();
    }
    Ok(content)
}

struct DiffMover<'a> {
    project: &'a Project,
    /// The highest number in a name, which the next new file follows.
    last_number: u64,
    /// The file in place of the last fix so far.
    last_file: String,
    /// The files in place of the fixes that have moved there, by their former names.
    new_names: HashMap<String, String>,
}

impl<'a> DiffMover<'a> {
    /// The changes that give the fix's diff this content, in the place where it belongs.
    fn moved(
        &mut self,
        context: &Context,
        fix: &Fix,
        file: &str,
        content: FileContent,
    ) -> Result<Changes> {
        let folders = &self.project.manifest.in_place;
        let in_place = folders.iter().find_map(|it| it.name_of(file));
        let retired = file
            .strip_prefix(RETIRED)
            .and_then(|it| it.strip_prefix('/'));

        let mut document = fix.document.clone();
        let mut entry = content.entry();
        let target = match (fix.is_retired(), in_place, retired) {
            (true, Some(name), _) => Some(format!("{RETIRED}/{name}")),
            (false, None, Some(name)) => {
                let mut files = folders.iter().map(|folder| (folder, folder.file(name)));
                let home = files.find(|(folder, file)| folder.name_of(file).is_some());
                home.map(|(_, file)| file)
            }
            (false, None, None) => match self.as_newcomer(fix, &content) {
                Some((folder, strip, text)) => {
                    entry = Entry::new(content.mode, text);
                    if let Some(strip) = strip {
                        document.set("strip", strip)?;
                    }
                    Some(self.next_file(folder, fix))
                }
                None => return Ok(Changes::default()),
            },
            (true, None, None) => return Ok(Changes::default()),
            (false, Some(name), _) => self
                .folder_to_go_last_in(fix, file, name)
                .map(|it| self.next_file(it, fix)),
            _ => None,
        };
        if !fix.is_retired() {
            self.last_file = target.as_deref().unwrap_or(file).to_owned();
        }

        let mut changes = Changes::default();
        let Some(mut target) = target else {
            if self.project.files.read(file, limits::PATCH_BYTES)? != Some(content) {
                changes.set(file, Some(entry));
            }
            return Ok(changes);
        };
        // A file that another source applies too may have been put back.
        let is_back = !fix.is_retired()
            && self
                .project
                .files
                .read(&target, limits::PATCH_BYTES)?
                .as_ref()
                == Some(&content);
        if self.project.files.exists(&target) && !is_back {
            if !fix.is_retired() {
                let message = format!("{fix} needs this name for its patch");
                let error = Diagnostic::finding(message).in_file(&target);
                return Err(error.help("rename the file that has it"));
            }
            target = format!("{RETIRED}/{}.patch", fix.stem());
        }
        if !fix.is_retired()
            && let Some(list) = self
                .project
                .manifest
                .in_place_folder(&target)
                .and_then(|it| it.listed_in.as_ref())
        {
            let warning = Diagnostic::finding(format!("{fix} is now {target}")).in_file(list);
            context.warn(warning.help("name it in this list, unless it is there; if that takes only one patch, `fold` the fixes"));
        }
        if !fix.is_retired() {
            self.new_names.insert(file.to_owned(), target.clone());
        }
        document.set("patch", target.as_str())?;
        changes.save(&document);
        changes.remove(file);
        changes.set(target, Some(entry));
        Ok(changes)
    }

    fn next_file(&mut self, folder: &InPlaceFolder, fix: &Fix) -> String {
        self.last_number += 1;
        folder.file(&format!("{:04}-{}.patch", self.last_number, fix.slug))
    }

    /// The folder of a file that was named here, if that name does not put it after the fix before. Two
    /// branches give their new files the same number.
    fn folder_to_go_last_in(&self, fix: &Fix, file: &str, name: &str) -> Option<&'a InPlaceFolder> {
        let folder = self.project.manifest.in_place_folder(file)?;
        let is_adopted = (fix.record.origin.as_ref()).is_some_and(|it| it.starts_with("quilt:"));
        let is_named_here = !is_adopted && name.get(4..) == Some(&format!("-{}.patch", fix.slug));
        let is_early = folder
            .name_of(&self.last_file)
            .is_some_and(|last| last > name);
        (is_named_here && is_early && folder.listed_in.is_none()).then_some(folder)
    }

    /// The folder for a diff that was made here, and the `strip` and the text that it has there. There is
    /// none where only the user knows which names the other build takes.
    fn as_newcomer(
        &self,
        fix: &Fix,
        content: &FileContent,
    ) -> Option<(&'a InPlaceFolder, Option<usize>, Vec<u8>)> {
        let project = self.project;
        let folder = project
            .manifest
            .in_place
            .last()
            .filter(|it| it.names.is_empty())?;
        let own = fix.only_diff().filter(|own| !own.needs_git())?;
        if fix.record.directory.is_some() || !fix.record.when.is_empty() {
            return None;
        }

        let is_adopted = |other: &&Arc<Fix>| {
            let file = other.record.patch.diff_file().unwrap_or_default();
            folder.name_of(&file).is_some() || file.starts_with(RETIRED)
        };
        let Some(model) = project.fixes.iter().rfind(is_adopted) else {
            return Some((folder, None, content.bytes.to_vec()));
        };
        let strip = model.record.strip;
        let model = project.revived(model)?;
        let model = model.only_diff()?;
        let header = header::like(&model.header, project, fix).filter(|_| own.header.is_empty());
        let with_header = |diff: &[u8]| [header.as_deref().unwrap_or_default(), diff].concat();
        if strip == fix.record.strip {
            return Some((folder, None, with_header(&content.bytes)));
        }

        let text = with_header(&model.prefixes.as_ref()?.put_into(&content.bytes));
        let rewritten = Patch::parse("", &text, strip.unwrap_or(1)).ok()?;
        let is_same =
            own.prefixes == Some(NamePrefixes::usual()) && rewritten.paths().eq(own.paths());
        is_same.then_some((folder, Some(strip.unwrap_or(1)), text))
    }
}

fn last_number(project: &Project) -> u64 {
    let files = project.fixes.iter().filter_map(|fix| file_of(project, fix));
    let number = |file: String| {
        let name = file.rsplit('/').next()?;
        name.split(|c: char| !c.is_ascii_digit())
            .next()?
            .parse::<u32>()
            .ok()
    };
    files.filter_map(number).max().map_or(0, u64::from)
}
