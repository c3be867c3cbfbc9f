//! A project's committed files: reading them, and changing them all at once or not at all.

pub mod access;
mod files;
pub mod journal;
mod pages;
mod records;
pub mod rescue;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::files::{Changes, Files, StoredEntry};
pub use self::pages::PAGE;
pub use self::records::{FOLDER as FIXES, RecordFile, record_files};
use crate::diagnostic::{Diagnostic, Result, nearest};
use crate::limits;
use crate::model::features::{self, Features};
use crate::model::fix::Fix;
use crate::model::host::Host;
use crate::model::lock::Lock;
use crate::model::manifest::{Layer, Manifest, SOURCE, check_argument};
use crate::model::yaml::Document;
use crate::model::{FixId, resolution};
use crate::patch::unified::Patch;
use crate::text::encoding;
use crate::text::line_end;
use crate::tree::{Digest, Hasher, TreePath};

pub const MANIFEST: &str = "fixstack.yaml";
pub const LOCK: &str = "fixstack.lock";
pub const HOST: &str = "fixstack.local.yaml";
/// The folder for all that is not committed.
pub const WORK: &str = ".fixstack";

pub struct Project {
    pub files: Files,
    pub document: Document,
    pub manifest: Manifest,
    /// The revision that the manifest pins, wherever it is written.
    pub rev: Option<String>,
    pub lock: Option<Lock>,
    pub fixes: Vec<Arc<Fix>>,
    pub resolutions: BTreeMap<String, BTreeMap<TreePath, Patch>>,
    /// Of the layers' paths, features and resolutions.
    pub layering: Digest,
    pub warnings: Vec<Diagnostic>,
}

/// The nearest folder, from `start` up, that has a manifest.
pub fn find_root(start: &Path) -> Result<PathBuf> {
    let has_manifest = |folder: &&Path| {
        [MANIFEST, "fixstack.yml"]
            .iter()
            .any(|name| folder.join(name).exists())
    };
    start
        .ancestors()
        .find(has_manifest)
        .map(Path::to_owned)
        .ok_or_else(|| {
            Diagnostic::invalid(format!(
                "there is no {MANIFEST} in {} or above it",
                start.display()
            ))
            .help("start a project with `fixstack init`, or name one with -C")
        })
}

pub fn read_host(files: &Files) -> Result<Host> {
    files
        .yaml(HOST)?
        .as_ref()
        .map_or_else(|| Ok(Host::default()), Host::read)
}

impl Project {
    pub fn load(files: Files) -> Result<Self> {
        let document = files.yaml(MANIFEST)?.ok_or_else(|| {
            Diagnostic::invalid(format!("{MANIFEST} is missing")).help("restore it")
        })?;
        let manifest = Manifest::read(&document)?;
        let read_lock = || {
            files
                .read(LOCK, limits::LOCK_BYTES)?
                .map(|(bytes, _)| Lock::read(&Document::new(LOCK, &bytes)?))
                .transpose()
        };
        let mut warnings = document.warnings();
        let (lock, fixes) = rayon::join(read_lock, || {
            records::load(&files, &manifest, &mut warnings)
        });
        let (lock, mut fixes) = (lock?, fixes?);
        lock.iter()
            .try_for_each(|lock| records::undo_autocrlf(&files, lock, &mut fixes))?;
        let mut project = Self {
            files,
            document,
            manifest,
            rev: None,
            lock,
            fixes,
            resolutions: BTreeMap::new(),
            layering: Digest::new(),
            warnings,
        };
        project.rev = project.read_rev()?;
        project.read_resolutions()?;
        Ok(project)
    }

    /// The project as it will be once these changes are made too.
    pub fn with(&self, changes: &Changes) -> Result<Self> {
        Self::load(self.files.with(changes))
    }

    fn read_rev(&self) -> Result<Option<String>> {
        let Some(from) = &self.manifest.source.rev_from else {
            return Ok(self.manifest.source.rev.clone());
        };
        let read = || {
            let (text, _) = self.files.require(&from.file, limits::YAML_BYTES)?;
            let rev = encoding::lossy(&text[from.find(&text)?]).trim().to_owned();
            check_argument(&rev).map(|()| Some(rev))
        };
        read().map_err(|error| error.or_at(|| self.document.place("source.rev-from")))
    }

    fn read_resolutions(&mut self) -> Result<()> {
        let mut hasher = Hasher::default();
        self.manifest
            .layers
            .iter()
            .for_each(|layer| _ = hasher.value(&(&layer.name, &layer.paths, &layer.when)));
        for file in self.files.list_deep(resolution::FOLDER)? {
            let Some((layer, path)) = resolution::subject(&file) else {
                continue;
            };
            if self.layer(layer).is_err() {
                self.warnings.push(
                    Diagnostic::finding("this resolution belongs to no layer")
                        .in_file(&file)
                        .help("delete it, or move it to its layer's folder"),
                );
                continue;
            }
            let (bytes, _) = self.files.require(&file, limits::PATCH_BYTES)?;
            hasher.field(&file).field(line_end::undo_crlf(&bytes));
            self.resolutions
                .entry(layer.to_owned())
                .or_default()
                .insert(path, resolution::read(&file, &bytes)?);
        }
        self.layering = hasher.finish();
        Ok(())
    }

    pub fn root(&self) -> &Path {
        self.files.root()
    }

    pub fn fix(&self, id: FixId) -> Result<&Arc<Fix>> {
        let missing = || {
            Diagnostic::invalid(format!("there is no fix {id}"))
                .help("`fixstack list` shows the fixes")
        };
        self.fixes
            .iter()
            .find(|fix| fix.id == id)
            .ok_or_else(missing)
    }

    pub fn layer(&self, name: &str) -> Result<(usize, &Layer)> {
        self.manifest
            .layers
            .iter()
            .enumerate()
            .find(|(_, layer)| layer.name == name)
            .ok_or_else(|| {
                let names: Vec<&str> = self
                    .manifest
                    .layers
                    .iter()
                    .map(|layer| layer.name.as_str())
                    .collect();
                Diagnostic::invalid(format!("there is no layer named `{name}`"))
                    .help(format!("the manifest's layers are: [{}]", names.join(", ")))
            })
    }

    /// Numbers are never used twice, so the next follows the highest.
    pub fn next_id(&self) -> FixId {
        self.fixes.last().map_or(1, |fix| fix.id + 1)
    }

    /// A name for a fix's diff that no other file has.
    pub fn spare_patch_file(&self, stem: &str) -> String {
        let name = |attempt: usize| {
            format!(
                "{}/{stem}{}.patch",
                self.manifest.patches(),
                if attempt > 1 {
                    format!("-{attempt}")
                } else {
                    String::new()
                }
            )
        };
        (1..)
            .map(name)
            .find(|name| !self.files.exists(name))
            .unwrap_or_default()
    }

    fn whens(&self) -> impl Iterator<Item = &[String]> {
        self.manifest
            .layers
            .iter()
            .map(|layer| &layer.when[..])
            .chain(self.fixes.iter().map(|fix| &fix.record.when[..]))
    }

    /// The combinations of features that the lock, `check` and `bump` cover.
    pub fn combinations(&self) -> Vec<Features> {
        let declared = self
            .manifest
            .features
            .iter()
            .map(|names| names.iter().cloned().collect());
        let implied = || {
            self.whens()
                .flat_map(features::combinations)
                .chain([Features::new()])
                .collect()
        };
        let all: BTreeSet<Features> = if self.manifest.features.is_empty() {
            implied()
        } else {
            declared.collect()
        };
        all.into_iter().collect()
    }

    pub fn check_features(&self, wanted: &Features) -> Result<()> {
        let steps = self.manifest.build.iter().map(|step| &step.when[..]);
        let declared = self
            .manifest
            .features
            .iter()
            .flat_map(|names| names.iter().map(String::as_str));
        let known: BTreeSet<&str> = self
            .whens()
            .chain(steps)
            .flat_map(features::names)
            .chain(declared)
            .collect();
        let Some(unknown) = wanted.iter().find(|name| !known.contains(name.as_str())) else {
            return Ok(());
        };
        let help = nearest(unknown, known).map_or(
            "name it under `features:` in the manifest, or in a `when:`".to_owned(),
            |meant| format!("did you mean `{meant}`?"),
        );
        Err(Diagnostic::invalid(format!("the project has no feature `{unknown}`")).help(help))
    }

    pub fn active_fixes(&self, features: &Features) -> Vec<Arc<Fix>> {
        self.fixes
            .iter()
            .filter(|fix| features::holds(&fix.record.when, features))
            .cloned()
            .collect()
    }

    /// Where a fix is headed: a layer's name, or `source`.
    pub fn destination_of<'a>(&'a self, fix: &'a Fix) -> &'a str {
        let owner = || self.lock.as_ref().map_or(SOURCE, |lock| lock.owner(fix.id));
        fix.record.upstream.to.as_deref().unwrap_or_else(owner)
    }
}
