//! Tells this source's patches from the others that its list or its folder has.

use std::path::Path;

use itertools::Itertools;

use super::formats::series::{self, SeriesEntry};
use super::importer::Importer;
use super::source_name::{self, NameLikeness, PatchedPackage};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::engine::in_place::{self, PatchList};
use crate::model::in_place::{InPlaceFolder, is_patch_name};
use crate::model::scalars::Strings;
use crate::model::version;
use crate::sys::fs;
use crate::tree::PathFilter;

const MAY_BE_FOR_ANOTHER: &str = "some of these patches may be for another source";

pub(super) struct OwnPatchSearch<'a> {
    pub importer: &'a Importer<'a>,
    pub folder: &'a InPlaceFolder,
    pub home: &'a Path,
    pub list: Option<&'a PatchList>,
    /// The folder's patches that have a record.
    pub known: &'a [String],
}

/// What the host says that a patch is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum PatchTarget<'a> {
    Package(PatchedPackage<'a>),
    /// The download or the folder that the list applies it to.
    Listed(&'a str),
    /// The one source of the package that the folder belongs to.
    Folder,
}

impl OwnPatchSearch<'_> {
    /// Whether a patch fits says little, since many sources have a `Makefile`. So it goes by its target.
    pub fn leave_out_others(&self, entries: &mut Vec<SeriesEntry>) -> Result<()> {
        let names = entries.iter().map(|it| it.name.clone()).collect_vec();
        let own = self.own_targets(&names)?;
        let is_other = |name: &str| self.target_of(name).is_some_and(|it| !own.contains(&it));
        let others = entries.extract_if(.., |it| is_other(&it.name));
        let others = others.map(|it| it.name).collect_vec();

        // Beside `lib.patch`, any other name may be that of a source too.
        let untold = names.iter().filter(|it| self.target_of(it).is_none());
        let (named, unnamed): (Vec<_>, Vec<_>) = untold.partition(|it| self.has_sources_name(it));
        if !named.is_empty() && !unnamed.is_empty() {
            return Err(self.question(MAY_BE_FOR_ANOTHER, &unnamed));
        }
        let of_other_versions = self.of_other_versions(entries);
        if !of_other_versions.is_empty() {
            let doubt = "some of these patches may be for another version";
            return Err(self.question(doubt, &of_other_versions));
        }
        if !others.is_empty() {
            let message = format!(
                "left out, as patches of another source: {}",
                listing(others)
            );
            let help = "if one is for this source, import that file alone";
            (self.importer.context).warn(Diagnostic::finding(message).help(help));
        }
        Ok(())
    }

    /// A host may install a package in several places, each with its patch. In one stack, a patch that
    /// repeats another would be retired, and its copy of the package left unpatched.
    pub fn refuse_several_packages(&self, entries: &[SeriesEntry]) -> Result<()> {
        let names = self.known.iter().chain(entries.iter().map(|it| &it.name));
        let of_packages =
            names.filter(|it| matches!(self.target_of(it), Some(PatchTarget::Package(_))));
        let firsts = of_packages.unique_by(|it| self.target_of(it)).collect_vec();
        if firsts.len() < 2 {
            return Ok(());
        }
        let message = format!(
            "these patches are for several packages, or copies of one: {}",
            listing(firsts)
        );
        let error = Diagnostic::invalid(message).in_file(&self.folder.dir);
        Err(error.help("import those of each into a project of its own"))
    }

    /// A patch for files that the source lacks is a conflict if the host gives it to this source. If the
    /// host does not say, only the user can tell.
    pub fn ask_about(&self, strangers: &[String]) -> Result<()> {
        let unsure = strangers.iter().filter(|it| self.target_of(it).is_none());
        let unsure = unsure.collect_vec();
        if unsure.is_empty() {
            return Ok(());
        }
        Err(self.question(
            "these patches change only files that this source lacks",
            &unsure,
        ))
    }

    /// The globs for the manifest after a folder's first import. They leave out only what is another
    /// source's by now or by its name, so that `check` asks about any later patch.
    pub fn first_names(&self, entries: &[SeriesEntry]) -> Result<Strings> {
        let new = entries.iter().map(|it| &it.name);
        let own = self.known.iter().chain(new).collect_vec();
        let globs: Option<Vec<_>> = own.iter().map(|it| self.glob_of(it)).unique().collect();
        let mut globs = globs.unwrap_or_default();

        let filter = PathFilter::new(&globs)?;
        let own_targets = own.iter().filter_map(|it| self.target_of(it)).collect_vec();
        for name in fs::walk(self.home, &|_| true)? {
            let name = name.as_str();
            let is_taken = match self.list {
                Some(list) => list.rank_of(name).is_some(),
                None => !name.contains('/'),
            };
            let is_own = own.iter().any(|it| *it == name)
                || self
                    .target_of(name)
                    .is_some_and(|it| own_targets.contains(&it));
            if is_patch_name(name) && is_taken && !is_own && filter.matches(name) {
                globs.push(exclusion_of(name));
            }
        }
        Ok(Strings(globs))
    }

    /// The manifest's globs, which the user may have written, so that they take these entries too.
    pub fn later_names(&self, entries: &[SeriesEntry]) -> Result<Strings> {
        let mut globs = self.folder.names.0.clone();
        for entry in entries {
            globs.retain(|it| *it != exclusion_of(&entry.name));
            if !PathFilter::new(&globs)?.matches(&entry.name) {
                globs.push(globset::escape(&entry.name));
            }
        }
        Ok(Strings(globs))
    }

    /// A host may install two versions of a package, each with its patch.
    fn of_other_versions<'e>(&self, entries: &'e [SeriesEntry]) -> Vec<&'e String> {
        let names = entries.iter().map(|it| &it.name);
        let of_package =
            names.filter(|it| matches!(self.target_of(it), Some(PatchTarget::Package(_))));
        let (pinned, others): (Vec<_>, Vec<_>) = of_package.partition(|it| self.has_release(it));
        if pinned.is_empty() {
            Vec::new()
        } else {
            others
        }
    }

    fn has_release(&self, name: &str) -> bool {
        let release = self.importer.pins.source.release();
        release.is_some_and(|it| !version::occurrences(name, it).is_empty())
    }

    /// Of several targets, the source's is the one that is named after it.
    fn own_targets<'n>(&'n self, names: &'n [String]) -> Result<Vec<PatchTarget<'n>>> {
        let targets_of = |names: &'n [String]| names.iter().filter_map(|it| self.target_of(it));
        let known = targets_of(self.known).unique().collect_vec();
        let all = targets_of(self.known).chain(targets_of(names));
        let all = all.unique().collect_vec();
        let is_the_only = matches!(all[..], [PatchTarget::Listed(_) | PatchTarget::Folder]);
        if all == known || (is_the_only && self.known.is_empty()) {
            return Ok(all);
        }

        let standing = |target: &PatchTarget<'_>| self.standing(*target, names);
        let named = all.iter().copied().max_set_by_key(standing);
        let is_one_kind = all.iter().map(std::mem::discriminant).all_equal();
        if let [own] = named[..]
            && standing(&own).0 != NameLikeness::Unlike
            && is_one_kind
            && known.iter().all(|it| *it == own)
        {
            return Ok(named);
        }
        let is_new = |name: &&String| self.target_of(name).is_some_and(|it| !known.contains(&it));
        Err(self.question(
            MAY_BE_FOR_ANOTHER,
            &names.iter().filter(is_new).collect_vec(),
        ))
    }

    /// How like the source's its name is, and whether it has the pinned version: a host may have two.
    fn standing(&self, target: PatchTarget<'_>, names: &[String]) -> (NameLikeness, bool) {
        let (name, has_release) = match target {
            PatchTarget::Package(package) => {
                let mut own = names.iter().filter(|it| it.starts_with(package.lead));
                (package.name, own.any(|it| self.has_release(it)))
            }
            PatchTarget::Listed(way) => {
                let name = way.rsplit('/').next().unwrap_or_default();
                (name, self.has_release(name))
            }
            PatchTarget::Folder => ("", false),
        };
        (source_name::likeness(self.importer, name), has_release)
    }

    fn target_of<'n>(&'n self, patch: &'n str) -> Option<PatchTarget<'n>> {
        let package = PatchedPackage::of(patch).map(PatchTarget::Package);
        let Some(list) = self.list else {
            let is_of_folder = in_place::is_of_one_package(self.importer.project, self.folder);
            return is_of_folder.then_some(PatchTarget::Folder).or(package);
        };
        // One call may fetch all the packages of a lock file.
        let is_unlike =
            |name: &str| source_name::likeness(self.importer, name) == NameLikeness::Unlike;
        let listed = list.target_of(patch).map(PatchTarget::Listed);
        if list.dependency.as_deref().is_some_and(is_unlike) {
            package.or(listed)
        } else {
            listed.or(package)
        }
    }

    fn has_sources_name(&self, patch: &str) -> bool {
        source_name::likeness(self.importer, series::stem(patch)) == NameLikeness::Same
    }

    /// The glob of the names that are like this one, if a build finds a source's patches by those.
    fn glob_of(&self, patch: &str) -> Option<String> {
        match self.target_of(patch) {
            Some(PatchTarget::Package(package)) => {
                Some(format!("{}[0-9]*", globset::escape(package.lead)))
            }
            None if self.list.is_none() && self.has_sources_name(patch) => {
                let (lead, _) = patch.split_once(self.importer.pins.source.release()?)?;
                Some(format!("{}*", globset::escape(lead)))
            }
            _ => None,
        }
    }

    fn question(&self, doubt: &str, patches: &[&String]) -> Diagnostic {
        let error = Diagnostic::invalid(format!("{doubt}: {}", listing(patches)));
        let help = "name this source's files in place of the folder";
        error.in_file(&self.folder.dir).help(help)
    }
}

fn exclusion_of(name: &str) -> String {
    format!("!{}", globset::escape(name))
}
