//! The overlays that an import reads, with their files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::line_ends;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::import::importer::Importer;
use crate::model::features::Features;
use crate::model::overlay::Overlay;
use crate::model::scalars::Strings;
use crate::project::MANIFEST;
use crate::sys::fs;
use crate::tree::{Entry, TreePath};
use crate::worktree::ignore_rules::{self, NewCopy};
use crate::worktree::overlay;

pub type Copies = BTreeMap<TreePath, Entry>;

pub struct OverlayFolder {
    /// As the manifest has it. One that it lacks has the features in use, and no prefix.
    pub declared: Overlay,
    pub path: PathBuf,
    /// The files, by their paths in the tree.
    pub files: Copies,
}

impl OverlayFolder {
    /// Whether each build that copies the other overlay copies this one too.
    pub fn is_copied_with(&self, other: &Self) -> bool {
        self.declared.is_copied_for(&other.declared.features())
    }

    fn read(importer: &Importer<'_>, declared: Overlay, path: PathBuf) -> Result<Self> {
        if !path.is_dir() {
            let error = Diagnostic::invalid(format!("{} is not a folder", fs::shown(&path)));
            return Err(error.help("name the folder that mirrors the source's tree"));
        }

        let pin = importer.sources.tree(&importer.pins.source)?;
        let mut files = Copies::new();
        for (name, entry) in overlay::read(importer.project, &path)? {
            let file = declared.tree_path(&name)?;
            if !ignore_rules::is_backup(&name) || pin.get(&file).is_some() {
                files.insert(file, entry);
            }
        }
        leave_out_ignored(importer, &declared, &path, &mut files)?;
        line_ends::fit(importer, &declared, &mut files)?;
        Ok(Self {
            declared,
            path,
            files,
        })
    }
}

/// Drops the files that git would ignore, unless the pin, a layer or a fix has a file there.
fn leave_out_ignored(
    importer: &Importer<'_>,
    overlay: &Overlay,
    folder: &Path,
    files: &mut Copies,
) -> Result<()> {
    let mut trees = vec![importer.sources.tree(&importer.pins.source)?];
    for layer in &importer.pins.layers {
        let view = importer.sources.view(&importer.pins);
        trees.push(view.tree(&layer.git, &layer.commit)?);
    }
    let upstream = |path: &str| trees.iter().rev().find_map(|tree| tree.get(path));
    let fixes = importer.project.fixes.iter();
    let fixed: BTreeSet<&TreePath> = fixes.flat_map(|fix| fix.paths()).collect();

    let mut new = Vec::new();
    for path in files.keys() {
        if upstream(path).is_none()
            && !fixed.contains(path)
            && let Some(name) = overlay.name_of(path)
        {
            new.push(NewCopy {
                name: TreePath::new(name)?,
                path: path.clone(),
            });
        }
    }

    let in_tree = |path: &str| files.get(path).or_else(|| upstream(path));
    let source = importer.sources.snapshot(&importer.pins.source)?;
    let root = importer.project.root();
    let ignored = ignore_rules::ignored_copies(root, folder, new, in_tree, &source)?;
    if ignored.is_empty() {
        return Ok(());
    }
    for copy in &ignored {
        files.remove(&copy.path);
    }

    let names = listing(ignored.iter().map(|copy| &copy.name));
    let warning = Diagnostic::finding(format!("left out, since git ignores them: {names}"));
    importer.context.warn(
        warning
            .in_file(&overlay.dir)
            .help("to have one in a fix, `git add --force` it in the host, and import again"),
    );
    Ok(())
}

/// The named folder, or else all that the manifest declares, in the order of copying.
pub fn read(importer: &Importer<'_>, named: Option<&Path>) -> Result<Vec<OverlayFolder>> {
    let root = importer.project.root();
    let mut overlays = Vec::new();
    for declared in &importer.project.manifest.overlays {
        let path = fs::absolute(&root.join(declared.folder()));
        if named.is_none_or(|named| named == path) {
            overlays.push(OverlayFolder::read(importer, declared.clone(), path)?);
        }
    }

    if overlays.is_empty() {
        let Some(path) = named else {
            return Err(Diagnostic::invalid("the manifest declares no overlay")
                .in_file(MANIFEST)
                .help("name the folder, or list it there, as in `overlays: [{dir: patches}]`"));
        };
        let declared = Overlay {
            dir: fs::relative(root, path),
            features: Strings(importer.context.features.iter().cloned().collect()),
            ..Overlay::default()
        };
        overlays.push(OverlayFolder::read(importer, declared, path.to_owned())?);
    }

    drop_overwritten(importer, &mut overlays);
    Ok(overlays)
}

/// The files that a build with these features has from the overlays.
pub fn copies_for(overlays: &[OverlayFolder], features: &Features) -> Copies {
    let copied = overlays
        .iter()
        .filter(|overlay| overlay.declared.is_copied_for(features));
    copied.flat_map(|overlay| overlay.files.clone()).collect()
}

/// A file that a later overlay replaces in every build is part of no tree.
fn drop_overwritten(importer: &Importer<'_>, overlays: &mut [OverlayFolder]) {
    for index in 0..overlays.len() {
        let later = copies_for(&overlays[index + 1..], &overlays[index].declared.features());
        let overlay = &mut overlays[index];
        let overwritten = overlay
            .files
            .extract_if(.., |path, _| later.contains_key(path));
        let paths = listing(overwritten.map(|(path, _)| path));

        if !paths.is_empty() {
            let message = format!("a later overlay always replaces {paths}, so no record has it");
            let warning = Diagnostic::finding(message).in_file(&overlay.declared.dir);
            let help = "if that is not meant, run `fixstack undo`, and reorder `overlays`";
            importer.context.warn(warning.help(help));
        }
    }
}
