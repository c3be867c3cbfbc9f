//! Finds the functions that upstream's backends have come to define, and ours has not.
//!
//! Nothing in a tree says what a backend is. But two files that define the same function cannot be
//! linked together, so they are alternatives. Our backend is a folder or a file that we have added,
//! and its siblings are those beside it that define something which it defines too.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::cause::{Condition, Lead, Suspect};
use super::codebase::Codebase;
use super::crossing::Crossing;
use super::declared::{Declared, syntax_of};
use super::finding::{CaughtBy, DriftKind, Finding, Watch};
use super::fit::have_same_types;
use super::reach::Viewpoint;
use crate::diagnostic::Result;
use crate::syntax::declarations::Form;
use crate::syntax::lexer::{Syntax, is_header};
use crate::tree::{Tree, TreePath, is_inside};

/// What a backend defines for other files to call, by qualified name.
type Definitions = BTreeMap<String, Vec<Arc<Declared>>>;

struct Sibling<'a> {
    root: &'a str,
    old: Definitions,
    new: Definitions,
}

/// `files` are ours.
pub fn undefined(crossing: &Crossing<'_>, files: &[&TreePath]) -> Result<Vec<Suspect>> {
    let passage = crossing.passage;
    let added = files.iter().filter(|path| is_unit(path));
    let roots: BTreeSet<&str> = added.filter_map(|it| new_root(passage.from, it)).collect();

    let mut suspects = Vec::new();
    for root in roots {
        // A layer's backend is held against the fork's own base, in a passage that has all of it.
        let units = units_in(&passage.written.tree, root);
        if !units.iter().all(|unit| files.contains(unit)) {
            continue;
        }
        let ours = definitions(&crossing.then, &units)?;
        if !implements_upstream(crossing, &units, &ours)? {
            continue;
        }

        let siblings = siblings(crossing, root, &ours)?;
        for definition in newly_common(&siblings) {
            if let Some(prototype) = prototype(crossing, &siblings, &definition)? {
                suspects.push(suspect(crossing, &ours, &prototype, &definition)?);
            }
        }
    }
    Ok(suspects)
}

/// Whether the file is one that a compiler is run on.
fn is_unit(path: &TreePath) -> bool {
    syntax_of(path) == Some(Syntax::C) && !is_header(path)
}

/// The topmost folder of the path that upstream lacks, or else the file itself if upstream does.
fn new_root<'a>(upstream: &Tree, path: &'a TreePath) -> Option<&'a str> {
    let is_new = |folder: &&str| upstream.files_in(folder).next().is_none();
    let file = upstream.get(path).is_none().then_some(path.as_str());
    path.folders().find(is_new).or(file)
}

fn is_in_root(path: &TreePath, root: &str) -> bool {
    path.as_str() == root || is_inside(path, root)
}

fn units_in<'a>(tree: &'a Tree, root: &str) -> Vec<&'a TreePath> {
    let paths = tree.iter().map(|(path, _)| path);
    let in_root = paths.filter(|path| is_in_root(path, root));
    in_root.filter(|path| is_unit(path)).collect()
}

fn definitions(codebase: &Codebase<'_>, units: &[&TreePath]) -> Result<Definitions> {
    let files = units.par_iter().map(|unit| codebase.declarations(unit));
    let mut definitions = Definitions::new();
    for file in files.collect::<Result<Vec<_>>>()? {
        let is_public = |it: &&Arc<Declared>| it.has_body() && !it.is_private && !it.is_member;
        for declared in file.all.iter().filter(is_public) {
            let named = definitions.entry(declared.symbol()).or_default();
            named.push(declared.clone());
        }
    }
    Ok(definitions)
}

/// Whether we define anything that upstream's headers declare. Most new files do not, and then their
/// neighbours need not be read.
fn implements_upstream(
    crossing: &Crossing<'_>,
    units: &[&TreePath],
    ours: &Definitions,
) -> Result<bool> {
    for unit in units {
        for header in crossing.then.closure(unit)? {
            let file = crossing.from.declarations(&header)?;
            let mut prototypes = file.all.iter().filter(|it| it.form == Form::Prototype);
            if prototypes.any(|it| ours.contains_key(&it.symbol())) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

fn siblings<'a>(
    crossing: &'a Crossing<'_>,
    root: &str,
    ours: &Definitions,
) -> Result<Vec<Sibling<'a>>> {
    let passage = crossing.passage;
    let parent = &root[..root.rfind('/').map_or(0, |slash| slash + 1)];
    let is_file = passage.written.tree.get(root).is_some();
    let beside = |path: &'a TreePath| match path.strip_prefix(parent)?.split_once('/') {
        Some((folder, _)) if !is_file => Some(&path[..parent.len() + folder.len()]),
        None if is_file => Some(path.as_str()),
        _ => None,
    };
    let units = passage.to.iter().map(|(path, _)| path);
    let roots: BTreeSet<&str> = units.filter(|it| is_unit(it)).filter_map(beside).collect();

    let mut siblings = Vec::new();
    for other in roots.into_iter().filter(|other| *other != root) {
        // Upstream may since have moved one of our functions into its shared code. So it is the tree
        // that we were linked with which tells, but for a backend that is new.
        let mut known = definitions(&crossing.then, &units_in(&passage.written.tree, other))?;
        let new = || definitions(&crossing.to, &units_in(passage.to, other));
        if known.is_empty() {
            known = new()?;
        }
        if have_one_in_common(&known, ours) {
            siblings.push(Sibling {
                root: other,
                old: definitions(&crossing.from, &units_in(passage.from, other))?,
                new: new()?,
            });
        }
    }
    Ok(siblings)
}

/// Overloads of one name can be linked together, and so can two programs' `main` stand side by side.
fn have_one_in_common(one: &Definitions, other: &Definitions) -> bool {
    one.iter().any(|(name, overloads)| {
        let others = other.get(name).filter(|_| name != "main");
        let mut pairs = itertools::iproduct!(overloads, others.into_iter().flatten());
        pairs.any(|(one, other)| have_same_types(one, other))
    })
}

/// One definition of each function that the siblings have in common now, and had not before. What
/// only one of several defines is its own affair.
fn newly_common(siblings: &[Sibling<'_>]) -> Vec<Arc<Declared>> {
    let enough = siblings.len().min(2);
    let is_common = |side: for<'s> fn(&'s Sibling<'_>) -> &'s Definitions, wanted: &Declared| {
        let has_it = |sibling: &&Sibling<'_>| {
            let named = side(sibling).get(&wanted.symbol());
            named.is_some_and(|named| named.iter().any(|it| it.is_same_overload(wanted)))
        };
        siblings.iter().filter(has_it).count() >= enough
    };

    let mut found: Vec<Arc<Declared>> = Vec::new();
    for sibling in siblings {
        for (name, definitions) in &sibling.new {
            // A function that only has other parameters now is found as changed.
            let is_replaced = |old: &Arc<Declared>| !is_common(|it| &it.new, old);
            let mut olds = siblings.iter().filter_map(|it| it.old.get(name)).flatten();
            let has_changed = olds.any(|old| is_common(|it| &it.old, old) && is_replaced(old));
            for definition in definitions {
                let is_new = is_common(|it| &it.new, definition)
                    && !is_common(|it| &it.old, definition)
                    && !found.iter().any(|it| it.is_same_overload(definition));
                if is_new && !has_changed {
                    found.push(definition.clone());
                }
            }
        }
    }
    found
}

/// The prototype of a sibling's function, if code that all backends share declares it and leaves
/// its body to them.
fn prototype(
    crossing: &Crossing<'_>,
    siblings: &[Sibling<'_>],
    definition: &Declared,
) -> Result<Option<Arc<Declared>>> {
    let viewpoint = Viewpoint::new(&crossing.to, &definition.path, Syntax::C)?;
    let defining = siblings
        .iter()
        .filter(|it| it.new.contains_key(&definition.symbol()));
    let is_shared = |path: &TreePath| !defining.clone().any(|it| is_in_root(path, it.root));
    let mut shared = viewpoint.named(&definition.name)?;
    shared.retain(|it| is_shared(&it.path) && it.is_same_overload(definition));
    if shared.is_empty() {
        return Ok(None);
    }

    for path in crossing.delta.paths() {
        if is_unit(path) && is_shared(path) {
            let file = crossing.to.declarations(path)?;
            shared.extend(file.named(&definition.name).iter().cloned());
        }
    }
    let has_body = |it: &Arc<Declared>| it.has_body() && it.is_same_overload(definition);
    Ok((!shared.iter().any(has_body)).then(|| shared[0].clone()))
}

fn suspect(
    crossing: &Crossing<'_>,
    ours: &Definitions,
    prototype: &Declared,
    definition: &Declared,
) -> Result<Suspect> {
    // Ours belongs beside what is nearest to the sibling's definition, or else to the prototype.
    let mut neighbours = Vec::new();
    for (rank, declared) in [definition, prototype].into_iter().enumerate() {
        for other in &crossing.to.declarations(&declared.path)?.all {
            let distance = (rank, other.lines.start.abs_diff(declared.lines.start));
            neighbours.extend(ours.get(&other.symbol()).map(|own| (distance, &own[0])));
        }
    }
    let nearest = neighbours.into_iter().min_by_key(|(distance, _)| *distance);
    let first = ours.values().flatten().next();
    let beside = nearest
        .map(|(_, own)| own)
        .or(first)
        .map_or(definition, AsRef::as_ref);

    let watch = Watch::Definition {
        declaration: Box::new(prototype.declaration.clone()),
        scope: prototype.scope.clone(),
        beside: beside.symbol(),
    };
    let paths = [&prototype.path, &beside.path];
    let finding = Finding {
        new: Some(prototype.text.clone()),
        caught_by: CaughtBy::Linker,
        ..Finding::new(DriftKind::Undefined, prototype.symbol(), paths, watch)
    };
    let leads = [prototype, definition].map(|declared| Lead {
        path: declared.path.clone(),
        was_true: Condition::Lacks(Box::new(declared.declaration.clone())),
    });
    Ok(Suspect {
        finding,
        leads: leads.into(),
    })
}
