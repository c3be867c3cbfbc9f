//! `fixstack.evidence.json`: results by digest, from any number of hosts.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::build::BuildStep;
use super::fix_id::FixId;
use super::format::{FORMAT, check_format};
use super::host::Host;
use super::lock::Lock;
use super::manifest::Manifest;
use super::suite::Suite;
use super::verdict::{Level, Proof, Verdict};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::text::encoding;
use crate::tree::Digest;
use crate::tree::Hasher;

pub const FILE: &str = "fixstack.evidence.json";
/// The findings of the last bump, which a recorded build may close.
pub const DRIFT_FILE: &str = "fixstack.drift.json";

/// All recorded results. Each list is sorted, so that the file changes little from run to run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    format: u32,
    #[serde(default)]
    pub builds: Vec<RecordedBuild>,
    #[serde(default)]
    pub tests: Vec<Observation<Verdict>>,
    #[serde(default)]
    pub proofs: Vec<Observation<Proof>>,
    /// For the digest of each tree above, the digest of its stack, by which the lock knows it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    stacks: BTreeMap<Digest, Digest>,
}

/// What came of building one tree on one host.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RecordedBuild {
    pub host: String,
    pub tree: Digest,
    pub result: Verdict,
    #[serde(flatten)]
    pub recipe: Recipe,
    /// The findings of `drift` that its compiler or its linker would have caught.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub closes: Vec<String>,
}

/// What one host saw of one test or proof, on one tree.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Observation<T> {
    pub fix: FixId,
    /// The test's name; empty for a proof.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    pub host: String,
    pub tree: Digest,
    /// A digest of the test; for a proof, of the fix's patch and all its tests.
    pub test: Digest,
    pub result: T,
    pub level: Option<Level>,
    #[serde(flatten)]
    pub recipe: Recipe,
    /// The source's pin and a digest of the fix's patch, which say how old a stale result is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pin: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patch: Option<Digest>,
}

/// Digests of the build steps and the suite under which a result came about.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Recipe {
    /// Of the manifest's, unless it has neither.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steps: Option<Digest>,
    /// Of the machine file's, unless it has neither. Only that host can tell whether they have changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host_steps: Option<Digest>,
}

impl Recipe {
    pub fn digest(steps: &[BuildStep], suite: Option<&Suite>) -> Option<Digest> {
        let is_declared = !steps.is_empty() || suite.is_some();
        is_declared.then(|| Hasher::default().value(&(steps, suite)).finish())
    }

    pub fn of_manifest(manifest: &Manifest) -> Option<Digest> {
        Self::digest(
            manifest.build.as_deref().unwrap_or_default(),
            manifest.suite.as_ref(),
        )
    }

    pub fn of_host(host: &Host) -> Option<Digest> {
        Self::digest(&host.build, host.suite.as_ref())
    }
}

/// What a result must have come about under, to hold for the project as it is.
#[derive(Default)]
pub struct Currency {
    pub trees: BTreeSet<Digest>,
    pub steps: Option<Digest>,
    /// This host's name and the digest of its own steps, where the answer need not be the same for all.
    pub own_host: Option<(String, Option<Digest>)>,
}

impl Currency {
    pub fn holds(&self, tree: &Digest, host: &str, recipe: &Recipe) -> bool {
        let has_other_steps = |(name, steps): &(String, Option<Digest>)| {
            name == host && recipe.host_steps.is_some() && recipe.host_steps != *steps
        };
        self.trees.contains(tree)
            && recipe.steps == self.steps
            && !self.own_host.as_ref().is_some_and(has_other_steps)
    }
}

impl<T> Observation<T> {
    /// Whether the fix had another patch then, if that is known.
    pub fn had_other_patch(&self, patch: &Digest) -> Option<bool> {
        self.patch.as_ref().map(|then| then != patch)
    }
}

impl Default for Evidence {
    fn default() -> Self {
        Self {
            format: FORMAT,
            builds: Vec::new(),
            tests: Vec::new(),
            proofs: Vec::new(),
            stacks: BTreeMap::new(),
        }
    }
}

impl Evidence {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let text = encoding::decode(FILE, bytes)?.text;

        // The format is checked first, since a newer one may have another shape.
        let untyped: serde_json::Value = serde_json::from_str(&text).map_err(unreadable)?;
        if let Some(format) = untyped["format"].as_u64() {
            let format = u32::try_from(format).unwrap_or(u32::MAX);
            check_format(format, FORMAT).map_err(|error| error.in_file(FILE))?;
        }

        // A merge of two branches may have left the lists out of order.
        let mut evidence: Self = serde_json::from_str(&text).map_err(unreadable)?;
        evidence.tests.sort_by_key(|seen| seen.fix);
        evidence.proofs.sort_by_key(|seen| seen.fix);
        Ok(evidence)
    }

    /// Notes that a tree is that of a stack.
    pub fn link(&mut self, tree: &Digest, stack: &Digest) {
        self.stacks.insert(tree.clone(), stack.clone());
    }

    /// The digests of the trees that the lock has, as far as results can be for them.
    pub fn present_trees(&self, lock: &Lock) -> BTreeSet<Digest> {
        let labels = lock.bases.keys();
        let locked: BTreeSet<Digest> = labels.filter_map(|it| lock.stack_digest(it)).collect();
        let linked = self.stacks.iter().filter(|(_, it)| locked.contains(it));

        // A stack that changes nothing has the digest of its tree.
        let trees = linked.map(|(tree, _)| tree).chain(&locked);
        trees.cloned().collect()
    }

    pub fn currency(&self, lock: &Lock, manifest: &Manifest) -> Currency {
        Currency {
            trees: self.present_trees(lock),
            steps: Recipe::of_manifest(manifest),
            own_host: None,
        }
    }

    /// Says of every result that it came about under these steps of the manifest.
    pub fn set_steps(&mut self, steps: Option<&Digest>) {
        let tests = self.tests.iter_mut().map(|seen| &mut seen.recipe);
        for recipe in tests.chain(self.proofs.iter_mut().map(|seen| &mut seen.recipe)) {
            recipe.steps = steps.cloned();
        }
    }

    /// The builds of the tree that the lock has for the combination of features with this label.
    pub fn builds_of(
        &self,
        lock: &Lock,
        label: &str,
        steps: Option<&Digest>,
    ) -> Vec<&RecordedBuild> {
        let stack = lock.stack_digest(label);
        let is_of_stack = |tree: &Digest| self.stacks.get(tree).or(Some(tree)) == stack.as_ref();
        self.builds
            .iter()
            .filter(|it| is_of_stack(&it.tree) && it.recipe.steps.as_ref() == steps)
            .collect()
    }

    /// The findings that a host's builds have closed.
    pub fn closed_by<'a>(&'a self, host: &'a str) -> impl Iterator<Item = &'a String> {
        let builds = self.builds.iter().filter(move |build| build.host == host);
        builds.flat_map(|build| &build.closes)
    }

    /// Adds a build. It replaces the same host's, of this tree and of those that are not `present`.
    pub fn record_build(&mut self, new: RecordedBuild, present: &BTreeSet<Digest>) {
        self.builds.retain(|old| {
            old.host != new.host || (old.tree != new.tree && present.contains(&old.tree))
        });
        self.builds.push(new);
        self.builds.sort();
    }

    /// Gives a fix's results to its new number.
    pub fn renumber(&mut self, from: FixId, to: FixId) {
        renumber(&mut self.tests, from, to);
        renumber(&mut self.proofs, from, to);
    }

    /// Gives the results of these tests to the fix that has them now.
    pub fn hand_over(&mut self, from: FixId, to: FixId, names: &BTreeSet<String>) {
        // Any result under such a name is of a test that the fix has since lost.
        self.tests
            .retain(|seen| seen.fix != to || !names.contains(&seen.name));
        for seen in &mut self.tests {
            if seen.fix == from && names.contains(&seen.name) {
                seen.fix = to;
            }
        }
        self.tests.sort();
    }

    /// Removes the results of a fix.
    pub fn forget(&mut self, id: FixId) {
        self.tests.retain(|seen| seen.fix != id);
        self.proofs.retain(|seen| seen.fix != id);
    }

    /// The content of the file. It leaves out the stacks of trees that no result is for.
    pub fn to_text(&self) -> String {
        let tested = self.tests.iter().map(|seen| &seen.tree);
        let proved = self.proofs.iter().map(|seen| &seen.tree);
        let built = self.builds.iter().map(|build| &build.tree);
        let seen: BTreeSet<&Digest> = tested.chain(proved).chain(built).collect();
        let mut written = self.clone();
        written.stacks.retain(|tree, _| seen.contains(tree));

        serde_json::to_string_pretty(&written).unwrap_or_default() + "\n"
    }
}

fn renumber<T: Ord>(list: &mut Vec<Observation<T>>, from: FixId, to: FixId) {
    // A fix that had the number before has been deleted, and its results are not this one's.
    list.retain(|seen| seen.fix != to);
    for seen in list.iter_mut().filter(|seen| seen.fix == from) {
        seen.fix = to;
    }
    list.sort();
}

fn unreadable(error: serde_json::Error) -> Diagnostic {
    Diagnostic::invalid(format!("the evidence cannot be read: {error}"))
        .at(Place::at(FILE, error.line(), error.column()))
        .help("restore it from version control, or delete it and run `fixstack verify --record`")
}

/// Adds an observation. It replaces what the same host saw of the same test, both on this tree
/// and on trees that are no longer present.
pub fn record<T: Ord>(
    list: &mut Vec<Observation<T>>,
    new: Observation<T>,
    is_present: impl Fn(&Digest) -> bool,
) {
    let is_replaced = |old: &Observation<T>| {
        let is_same_test_and_host =
            old.fix == new.fix && old.name == new.name && old.host == new.host;
        is_same_test_and_host && (old.tree == new.tree || !is_present(&old.tree))
    };
    list.retain(|old| !is_replaced(old));

    let position = list.partition_point(|old| *old < new);
    list.insert(position, new);
}
