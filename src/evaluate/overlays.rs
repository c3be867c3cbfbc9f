//! Works out which files each declared overlay and output must hold.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::evaluator::Evaluator;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::features::{self, Features};
use crate::model::lock::LockedOverlay;
use crate::model::overlay::Overlay;
use crate::model::pins::Pins;
use crate::project::{MANIFEST, Project};
use crate::stack::by_file::StackResult;
use crate::sys::fs;
use crate::tree::{Change, Delta, Entry, Mode, PathFilter, Tree, TreePath};
use crate::worktree::overlay::{self, copy_digest};

/// What one overlay must hold.
pub struct OverlayFiles {
    pub overlay: Overlay,
    /// The files, by their names in the overlay.
    pub files: BTreeMap<TreePath, Entry>,
    /// The tree over which the host copies them: the pin with the earlier overlays.
    pub beneath: Tree,
}

/// The files of each overlay. `trees` are those of the project's trees that are known already.
pub fn copies(
    evaluator: &Evaluator,
    project: &Project,
    pins: &Pins,
    mut trees: BTreeMap<Features, Tree>,
) -> Result<Vec<OverlayFiles>> {
    let overlays = project.manifest.copied_folders();
    if overlays.is_empty() {
        return Ok(Vec::new());
    }

    let combinations = project.combinations();
    let of_overlays = overlays.iter().map(Overlay::features);
    let mut unknown: BTreeSet<Features> = combinations.iter().cloned().chain(of_overlays).collect();
    unknown.retain(|features| !trees.contains_key(features));
    for features in unknown {
        let tree = evaluator.finished(project, pins, &features)?.tree;
        trees.insert(features, tree);
    }

    let pin = evaluator.sources.tree(&pins.source)?;
    let all = holding(project, &pin, &trees)?;
    let is_copied_over_pin = !project.manifest.overlays.is_empty();
    for features in combinations.iter().filter(|_| is_copied_over_pin) {
        let unheld = as_the_host_has_it(&pin, &all, features)?.diff(&trees[features]);
        if !unheld.is_empty() {
            let error = unheld_error(&unheld, features);
            return Err(error.at(project.document.place("overlays")));
        }
    }
    Ok(all)
}

/// The digests of the overlays' files.
#[derive(Default)]
pub struct LockedCopies {
    pub with_fixes: Vec<LockedOverlay>,
    pub without_fixes: Vec<LockedOverlay>,
}

/// What the lock holds of the overlays. `stacks` are those of the project's combinations.
pub fn locked(
    evaluator: &Evaluator,
    project: &Project,
    pins: &Pins,
    stacks: &BTreeMap<Features, &StackResult>,
) -> Result<LockedCopies> {
    if project.manifest.copied_folders().is_empty() {
        return Ok(LockedCopies::default());
    }

    let mut trees = BTreeMap::new();
    let mut bases = BTreeMap::new();
    let overlays = project.manifest.copied_folders();
    let of_overlays = overlays.iter().map(Overlay::features);
    for features in stacks.keys().cloned().chain(of_overlays) {
        let stack = match stacks.get(&features) {
            Some(stack) => *stack,
            None => &evaluator.finished(project, pins, &features)?,
        };
        trees.insert(features.clone(), stack.tree.clone());
        bases.insert(features, stack.base.clone());
    }

    let pin = evaluator.sources.tree(&pins.source)?;
    let digests = |all: Vec<OverlayFiles>| all.iter().map(OverlayFiles::locked).try_collect();
    Ok(LockedCopies {
        with_fixes: digests(copies(evaluator, project, pins, trees)?)?,
        without_fixes: digests(holding(project, &pin, &bases)?)?,
    })
}

/// The files by which each overlay comes as close as it can to the tree for its features.
fn holding(
    project: &Project,
    pin: &Tree,
    trees: &BTreeMap<Features, Tree>,
) -> Result<Vec<OverlayFiles>> {
    let mut all = Vec::new();
    for overlay in &project.manifest.overlays {
        let features = overlay.features();
        let beneath = as_the_host_has_it(pin, &all, &features)?;
        all.push(OverlayFiles::new(
            project,
            overlay,
            beneath,
            &trees[&features],
        )?);
    }
    for (index, output) in project.manifest.outputs.iter().enumerate() {
        let output = output.as_overlay();
        let key = format!("outputs.{index}.dir");
        (project.document).locate(&key, require_own_folder(project, &output))?;
        let files = trees[&output.features()].iter();
        all.push(OverlayFiles {
            files: files.map(|(path, it)| (path.clone(), it.clone())).collect(),
            overlay: output,
            beneath: pin.clone(),
        });
    }
    Ok(all)
}

/// An output keeps nothing but the tree, so it must not have what the tree is made from.
fn require_own_folder(project: &Project, output: &Overlay) -> Result<()> {
    let absolute = |way: &str| fs::absolute(&project.root().join(way));
    let folder = absolute(output.folder());
    let source = project.manifest.source.location();
    let patches = project.fixes.iter().flat_map(|fix| fix.patch_files());
    let inputs = patches
        .map(|file| file.to_string())
        .chain([MANIFEST.to_owned()]);
    let mut inputs = inputs.chain(source.local_path().map(str::to_owned));

    match inputs.find(|input| absolute(input).starts_with(&folder)) {
        Some(input) => Err(
            Diagnostic::invalid(format!("the output would replace {input}"))
                .help("give it a folder of its own"),
        ),
        None => Ok(()),
    }
}

impl OverlayFiles {
    fn new(project: &Project, overlay: &Overlay, beneath: Tree, tree: &Tree) -> Result<Self> {
        let filter = PathFilter::new(&overlay.paths)?;
        let of_project = overlay::project_paths(project);

        let mut files = BTreeMap::new();
        for change in &beneath.diff(tree) {
            if let Some(entry) = change.after.as_ref().filter(|it| it.mode != Mode::Link)
                && filter.matches(&change.path)
                && let Some(name) = overlay.name_of(&change.path)
                && !overlay::is_reserved(name)
            {
                let place = project.root().join(overlay.file(name));
                if !of_project.iter().any(|own| place.starts_with(own)) {
                    files.insert(TreePath::new(name)?, entry.clone());
                }
            }
        }
        Ok(Self {
            overlay: overlay.clone(),
            files,
            beneath,
        })
    }

    fn locked(&self) -> Result<LockedOverlay> {
        let mut files = BTreeMap::new();
        for (name, entry) in &self.files {
            files.insert(name.clone(), copy_digest(&self.overlay, entry)?);
        }
        Ok(LockedOverlay {
            declared: self.overlay.clone(),
            files,
        })
    }
}

/// The pin, after a build with these features has copied the overlays over it.
fn as_the_host_has_it(pin: &Tree, overlays: &[OverlayFiles], features: &Features) -> Result<Tree> {
    let mut tree = pin.clone();
    for copies in overlays {
        if !copies.overlay.is_output && copies.overlay.is_copied_for(features) {
            for (name, entry) in &copies.files {
                tree.set(copies.overlay.tree_path(name)?, Some(entry.clone()));
            }
        }
    }
    Ok(tree)
}

fn unheld_error(changes: &Delta, features: &Features) -> Diagnostic {
    let is_no_file =
        |change: &&Change| change.after.as_ref().is_none_or(|it| it.mode == Mode::Link);
    let (uncopyable, files): (Vec<&Change>, Vec<&Change>) = changes.iter().partition(is_no_file);
    let paths = |changes: &[&Change]| listing(changes.iter().map(|change| &change.path));

    let error = if uncopyable.is_empty() {
        Diagnostic::finding(format!("no overlay can hold {}", paths(&files))).help(
            "declare an overlay whose `features`, `prefix` and `paths` allow it, or give the fix \
             the `when` of one that does; names such as README.md and UPSTREAM at an overlay's top \
             are its own",
        )
    } else {
        let message = format!(
            "no overlay can delete {}, or make it a link",
            paths(&uncopyable)
        );
        Diagnostic::finding(message).help("a host only copies files: empty it in the fix instead")
    };
    if features.is_empty() {
        return error;
    }
    error.note(format!("with features `{}`", features::label(features)))
}
