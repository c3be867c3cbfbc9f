//! Tells why a source folder is not the pinned one, and knows the changes that a clone makes.
//!
//! The lock has only the folder's digest. So the pinned version is looked for where it may still
//! be known, and a version counts only if it has that digest.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;

use crate::diagnostic::{Diagnostic, Result, listing};
use crate::git::commands::Git;
use crate::git::folder;
use crate::model::pins::SourcePin;
use crate::sys::shell_word::quote;
use crate::text::{encoding, line_end};
use crate::tree::{BlobId, Change, Mode, Tree, TreePath};

/// How a file differs from the pinned one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FileDifference {
    LineEnds,
    LostExecutableBit,
    GainedExecutableBit,
    LostLink,
    Missing,
    Added,
    Edited,
}

impl FileDifference {
    fn of(change: &Change) -> Result<Self> {
        let Some(pinned) = &change.before else {
            return Ok(Self::Added);
        };
        let Some(found) = &change.after else {
            return Ok(Self::Missing);
        };

        if pinned.blob.id() != found.blob.id() {
            let with_lf = BlobId::of(&line_end::undo_crlf(&found.blob.bytes()?));
            let is_converted = with_lf == pinned.blob.id();
            return Ok(if is_converted {
                Self::LineEnds
            } else {
                Self::Edited
            });
        }
        Ok(match (pinned.mode, found.mode) {
            (Mode::Link, _) => Self::LostLink,
            (Mode::Executable, Mode::File) => Self::LostExecutableBit,
            (Mode::File, Mode::Executable) => Self::GainedExecutableBit,
            _ => Self::Edited,
        })
    }

    fn label(self) -> &'static str {
        match self {
            Self::LineEnds => "with CRLF line ends in place of LF",
            Self::LostExecutableBit => "no longer executable",
            Self::GainedExecutableBit => "now executable",
            Self::LostLink => "a plain file in place of a link",
            Self::Missing => "missing",
            Self::Added => "added",
            Self::Edited => "changed",
        }
    }

    /// The settings under which a checkout does not make this difference, if it can make it.
    fn git_settings(self) -> Option<&'static str> {
        match self {
            Self::LineEnds => Some("-c core.autocrlf=false -c core.eol=lf"),
            Self::LostExecutableBit | Self::GainedExecutableBit => Some("-c core.fileMode=true"),
            Self::LostLink => Some("-c core.symlinks=true"),
            Self::Missing | Self::Added | Self::Edited => None,
        }
    }
}

/// A folder whose digest is not the pin's.
pub struct ChangedFolder<'a> {
    pub pin: &'a SourcePin,
    pub path: &'a Path,
    pub found: &'a Tree,
    /// The folder as git's last commit has it.
    pub committed: Tree,
    /// The pinned version, if a listing of it was kept here.
    pub kept: Option<Tree>,
}

impl ChangedFolder<'_> {
    /// Adds the files and the cause to an error. If a clone is the cause, it gets that remedy.
    pub fn explain(&self, error: Diagnostic) -> Result<Diagnostic> {
        let is_committed = self.committed.digest().as_str() == self.pin.pin;
        let pinned = if is_committed {
            Some(&self.committed)
        } else {
            self.kept.as_ref()
        };
        let Some(pinned) = pinned else {
            return self.without_pinned_version(error);
        };

        let mut differences: BTreeMap<FileDifference, Vec<TreePath>> = BTreeMap::new();
        for change in pinned.diff(self.found).iter() {
            let paths = differences.entry(FileDifference::of(change)?).or_default();
            paths.push(change.path.clone());
        }
        let notes = differences.iter().map(|(difference, paths)| {
            let files = paths.iter().map(|path| self.name(path));
            format!("{}: {}", difference.label(), listing(files))
        });
        let error = error.notes(notes);

        let settings: Option<Vec<&str>> = differences.keys().map(|it| it.git_settings()).collect();
        Ok(match settings {
            Some(settings) if is_committed => error.help(self.check_out_again(&settings)),
            Some(_) => {
                let help = format!(
                    "undo that, if a copy or a checkout did it; or {}",
                    self.way_to_pin_it()
                );
                error.help(help)
            }
            None => error,
        })
    }

    /// If the folder is just what was committed, then git never had the pinned version.
    fn without_pinned_version(&self, error: Diagnostic) -> Result<Diagnostic> {
        let mut is_as_committed = self.committed.iter().next().is_some();
        for change in self.committed.diff(self.found).iter() {
            is_as_committed &= FileDifference::of(change)?.git_settings().is_some();
        }
        if !is_as_committed {
            let error =
                error.note("a copy that changes line ends or drops modes makes another folder too");
            return Ok(error.help(format!(
                "put the pinned folder back; or {}",
                self.way_to_pin_it()
            )));
        }

        let mut error = error.note(
            "git has another version than the pinned one: the folder was updated, or the commit \
             left out ignored files, or changed line ends or modes",
        );
        for (path, entry) in self.found.iter() {
            if path.file_name() == ".gitignore" {
                let text = encoding::lossy(&entry.blob.bytes()?).into_owned();
                let rules = text
                    .lines()
                    .filter(|line| !line.is_empty() && !line.starts_with(['#', '!']));
                error = error.note(format!(
                    "{} leaves out: {}",
                    self.name(path),
                    listing(rules)
                ));
            }
        }
        Ok(error.help(format!(
            "`fixstack check` names what git lacks, in the checkout that made the pin; or {}",
            self.way_to_pin_it()
        )))
    }

    fn check_out_again(&self, settings: &[&str]) -> String {
        let folder = quote(self.pin.location.as_argument("FOLDER"));
        let settings = settings.iter().unique().join(" ");
        let first = self.overrule_attributes().unwrap_or_default();
        // Git rewrites only the files that its index does not take for current.
        format!(
            "git has the pinned files, so check them out unchanged, from the project's root: \
             `{first}git -C {folder} rm -rq --cached . && git -C {folder} {settings} checkout \
             HEAD -- .`; or {}",
            self.way_to_pin_it()
        )
    }

    /// The start of a command, if the folder's attributes ask for CRLF. No setting outranks those,
    /// but the clone's own attributes file does.
    fn overrule_attributes(&self) -> Option<String> {
        if !folder::asks_for_crlf(self.path) {
            return None;
        }
        let prefix = Git::around(self.path).ok()??.prefix;
        let pattern = globset::escape(&prefix).replace(' ', "[[:space:]]");
        Some(format!(
            "(cd {} && echo {} >> \"$(git rev-parse --git-path info/attributes)\") && ",
            quote(self.pin.location.as_argument("FOLDER")),
            quote(&format!("/{pattern}** -text"))
        ))
    }

    fn way_to_pin_it(&self) -> &'static str {
        if self.kept.is_some() {
            "run `fixstack bump` to pin the folder as it is"
        } else {
            "run `fixstack bump --without-old-pin` to pin the folder as it is"
        }
    }

    fn name(&self, path: &TreePath) -> String {
        format!(
            "{}/{path}",
            self.pin.location.public().trim_end_matches('/')
        )
    }
}

/// Warns of the files of a folder that a clone of its repository will not get as they are.
pub fn clone_warnings(root: &Path, location: &str, tree: &Tree) -> Vec<Diagnostic> {
    let clones = folder::nested_clones(root, location.trim_end_matches('/'));
    if !clones.is_empty() {
        return clones.iter().map(|path| nested_clone(path)).collect();
    }

    let path = &root.join(location);
    let name = |file: &str| format!("{}/{file}", location.trim_end_matches('/'));
    let folder = quote(location);

    let mut ignored = folder::ignored(path);
    ignored.retain(|file| tree.get(file).is_some());
    // A folder that is ignored as a whole gets there by other means.
    if ignored.len() == tree.iter().count() {
        return Vec::new();
    }

    let mut converted = Vec::new();
    let mut with_other_mode = Vec::new();
    for file in folder::tracked(path) {
        if file.changes_line_ends {
            converted.push(file.path.to_string());
        }
        if tree
            .get(&file.path)
            .is_some_and(|entry| entry.mode != file.mode)
        {
            with_other_mode.push(file.path.to_string());
        }
    }

    let causes = [
        (
            ignored,
            "git ignores",
            format!("run `git add --force {folder}`; or delete them, and run `fixstack bump`"),
        ),
        (
            converted,
            "git changes the line ends of",
            format!(
                "let `-text` be the last rule for them in .gitattributes, and run `git add \
                 --renormalize {folder}`; if that edit is in the folder, run `fixstack bump` too"
            ),
        ),
        (
            folder::untracked_to_convert(path),
            "git will change the line ends of",
            format!(
                "before you add them, end the nearest .gitattributes with `* -text`; if that is in \
                 {folder}, run `fixstack bump` too"
            ),
        ),
        (
            with_other_mode,
            "git has another mode for",
            format!("run `git -c core.fileMode=true -c core.symlinks=true add {folder}`"),
        ),
    ];
    let found = causes.into_iter().filter(|(files, ..)| !files.is_empty());
    found
        .map(|(files, cause, help)| {
            let files = listing(files.iter().map(|file| name(file)));
            let message = format!("{cause} {files}, so a clone will not have the pinned folder");
            Diagnostic::finding(message).help(help)
        })
        .collect()
}

fn nested_clone(path: &str) -> Diagnostic {
    let message = format!(
        "{path} is a git repository of its own, so a clone will have an empty folder there"
    );
    let path = quote(path);
    Diagnostic::finding(message).help(format!(
        "move {path}/.git out of the project, and run `git rm -rqf --cached --ignore-unmatch \
         {path} && git add {path}`; or make it a submodule, or a `git` source"
    ))
}
