//! A project whose committed files have been read and checked.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use super::changes::Changes;
use super::files::Files;
use super::index::Input;
use super::layout::{LOCK, MANIFEST};
use super::resolutions::Resolutions;
use super::{copied_files, host_pins, records};
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::model::FixId;
use crate::model::fix::Fix;
use crate::model::lock::{Lock, LockedOverlay};
use crate::model::manifest::{Layer, Manifest, SOURCE};
use crate::model::order::Order;
use crate::model::yaml::Document;
use crate::patch::unified::Patch;
use crate::sys::fs::Stat;
use crate::tree::{Digest, FileContent, TreePath};

pub struct Project {
    pub files: Files,
    /// The manifest as it is written.
    pub document: Document,
    /// The same, with the values that it leaves to the host's files, and with its version filled in.
    pub manifest: Manifest,
    pub lock: Option<Lock>,
    /// The fixes, in order of application.
    pub fixes: Vec<Arc<Fix>>,
    /// The stored resolutions of conflicts, by layer and then by file.
    pub resolutions: BTreeMap<String, BTreeMap<TreePath, Patch>>,
    /// A digest of the layers' paths, features and resolutions.
    pub layering: Digest,
    pub warnings: Vec<Diagnostic>,
}

impl Project {
    pub fn load(files: Files) -> Result<Self> {
        let Some(document) = files.yaml(MANIFEST)? else {
            return Err(Diagnostic::invalid(format!("{MANIFEST} is missing")).help("restore it"));
        };
        let mut manifest = Manifest::read(&document)?;
        let mut warnings = document.warnings();

        let (lock, fixes) = rayon::join(
            || read_lock(&files),
            || records::load(&files, &manifest, &mut warnings),
        );
        let mut lock = lock?;
        host_pins::read(&files, &document, lock.as_ref(), &mut manifest.source)?;
        if let Some(lock) = &mut lock {
            lock.take_access_from(&manifest);
        }
        let mut fixes = fixes?;
        copied_files::undo_autocrlf(&files, &mut fixes)?;
        if let Some(lock) = lock.as_ref().filter(|lock| !lock.is_format_1()) {
            copied_files::refuse_converted(lock, &files, &fixes)?;
        }

        let resolutions = Resolutions::load(&files, &manifest.layers, &mut warnings)?;

        Ok(Self {
            files,
            document,
            manifest,
            lock,
            fixes,
            resolutions: resolutions.by_layer,
            layering: resolutions.layering,
            warnings,
        })
    }

    /// The project as it will be once these changes are made too.
    pub fn with(&self, changes: &Changes) -> Result<Self> {
        Self::load(self.files.with(changes))
    }

    /// The same as `with`, but nothing is loaded again if there are no changes.
    #[cfg(feature = "cli")]
    pub fn and(self, changes: &Changes) -> Result<Self> {
        if changes.0.is_empty() {
            return Ok(self);
        }
        self.with(changes)
    }

    /// Stores what this run has parsed and applied. It only saves time, so a failure is no error.
    pub fn save_index(&self) {
        let read = |file: &str, limit| self.files.require_input(file, limit);
        _ = self.files.index.save(self.root(), &self.fixes, &read);
    }

    /// The files and folders that have been looked at, and those of the overlays' copies.
    pub fn inputs(&self) -> Vec<Input> {
        let mut names = BTreeSet::new();
        for LockedOverlay { declared, files } in self.lock.iter().flat_map(Lock::copies) {
            names.insert(declared.folder().to_owned());
            for name in files.keys() {
                names.insert(declared.file(name));
                // A folder's times show that a file has come or gone.
                names.extend(name.folders().map(|folder| declared.file(folder)));
            }
        }

        let mut inputs = self.files.inputs();
        inputs.extend(names.into_iter().map(|name| Input {
            stat: Stat::of_target(&self.root().join(&name)),
            name,
        }));
        inputs
    }

    pub fn root(&self) -> &Path {
        self.files.root()
    }

    pub fn fix(&self, id: FixId) -> Result<&Arc<Fix>> {
        // The quick search can miss only where fixes have been reordered.
        if let Ok(index) = self.fixes.binary_search_by_key(&id, |fix| fix.id) {
            return Ok(&self.fixes[index]);
        }
        self.fixes.iter().find(|fix| fix.id == id).ok_or_else(|| {
            Diagnostic::invalid(format!("there is no fix {id}"))
                .help("`fixstack list` shows the fixes")
        })
    }

    /// A retired fix as it would be if it were restored, if its files can still be read.
    pub fn revived(&self, fix: &Fix) -> Option<Arc<Fix>> {
        let mut document = fix.document.clone();
        document.remove("retired").ok()?;
        let read = |path: &str| self.files.require(path, limits::PATCH_BYTES);
        Some(Arc::new(Fix::new(fix.id, &fix.slug, document, &read).ok()?))
    }

    /// A retired fix as it was, if it is retired because other fixes have its change.
    pub fn held_by_others(&self, fix: &Fix) -> Option<Arc<Fix>> {
        fix.record
            .is_absorbed_by_fixes()
            .then(|| self.revived(fix))?
    }

    /// What messages call the fix with this number, which need not exist.
    pub fn name_of(&self, id: FixId) -> String {
        self.fix(id)
            .map_or_else(|_| format!("fix {id}"), ToString::to_string)
    }

    /// The hashes under `reverts`, of every layer and fix.
    pub fn all_reverts(&self) -> Vec<&String> {
        let of_layers = self.manifest.layers.iter().map(|layer| &layer.reverts);
        let of_fixes = self.fixes.iter().map(|fix| &fix.record.reverts);
        of_layers
            .chain(of_fixes)
            .flat_map(|hashes| hashes.iter())
            .collect()
    }

    /// The layer of this name.
    pub fn layer(&self, name: &str) -> Result<&Layer> {
        Ok(&self.manifest.layers[self.layer_index(name)?])
    }

    /// The position in the manifest of the layer of this name.
    pub fn layer_index(&self, name: &str) -> Result<usize> {
        let layers = &self.manifest.layers;
        if let Some(index) = layers.iter().position(|layer| layer.name == name) {
            return Ok(index);
        }

        let names = layers.iter().map(|layer| &layer.name).join(", ");
        let error = Diagnostic::invalid(format!("there is no layer named `{name}`"));
        Err(error.help(format!("the manifest's layers are: [{names}]")))
    }

    /// The number for a new fix. Numbers are never used twice, so it follows the highest.
    pub fn next_id(&self) -> FixId {
        let highest = self.fixes.iter().map(|fix| fix.id).max();
        highest.map_or(1, |id| id + 1)
    }

    /// The fix with the highest number, which was added last.
    pub fn newest_fix(&self) -> Option<&Arc<Fix>> {
        self.fixes.iter().max_by_key(|fix| fix.id)
    }

    /// The numbers of the fixes, in order of application.
    pub fn ids(&self) -> Vec<FixId> {
        self.fixes.iter().map(|fix| fix.id).collect()
    }

    /// Puts things that belong to fixes into the order of application.
    pub fn sort_by_position<T>(&self, items: &mut [T], id_of: impl Fn(&T) -> FixId) {
        let positions: BTreeMap<FixId, usize> = self.ids().into_iter().zip(0..).collect();
        items.sort_by_key(|item| positions.get(&id_of(item)).copied());
    }

    pub fn order(&self) -> Order {
        Order::of(&self.fixes)
    }

    /// A name for a fix's diff that no other file has.
    pub fn spare_patch_file(&self, stem: &str) -> String {
        let folder = self.manifest.patches();
        let mut file = format!("{folder}/{stem}.patch");
        let mut attempt = 1;
        while self.files.exists(&file) {
            attempt += 1;
            file = format!("{folder}/{stem}-{attempt}.patch");
        }
        file
    }

    /// Where a fix is headed: a layer's name, or `source`.
    pub fn destination_of<'a>(&'a self, fix: &'a Fix) -> &'a str {
        if let Some(declared) = &fix.record.upstream.to {
            return declared;
        }
        match &self.lock {
            Some(lock) => lock.owner(fix.id),
            None => SOURCE,
        }
    }
}

fn read_lock(files: &Files) -> Result<Option<Lock>> {
    let Some(FileContent { bytes, .. }) = files.read(LOCK, limits::LOCK_BYTES)? else {
        return Ok(None);
    };
    let parse = || Lock::read(&Document::new(LOCK, &bytes)?);
    files.index.lock(&bytes, parse).map(Some)
}
