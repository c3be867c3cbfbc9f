//! What a build folder was last built for, and when that makes the next build a full one.

use std::collections::BTreeSet;
use std::env;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::build_folder::BuildFolder;
use super::refresh::{BuiltFrom, Refresh};
use super::setup::{Trust, UNCAPTURED};
use crate::diagnostic::Result;
use crate::model::FixId;
use crate::model::build::BuildStep;
use crate::model::features::{self, Features};
use crate::sys::fs;
use crate::sys::fs::Stat;
use crate::sys::state::Layout;
use crate::tree::Tree;
use crate::tree::{Digest, Hasher};
use crate::worktree::Worktree;

const LAYOUT: Layout = Layout::new("fixstack build 2");

/// The variables by which build tools choose a toolchain. CMake reads them only once.
const TOOLCHAIN_VARIABLES: [&str; 15] = [
    "CC",
    "CXX",
    "FC",
    "ASM",
    "CUDACXX",
    "CUDAHOSTCXX",
    "CUDAARCHS",
    "HIPCXX",
    "CPPFLAGS",
    "CFLAGS",
    "CXXFLAGS",
    "CUDAFLAGS",
    "HIPFLAGS",
    "LDFLAGS",
    "PKG_CONFIG_PATH",
];

/// It lies among the products, so that it goes when they do.
const STATE_FILE: &str = ".fixstack-build";

#[derive(Serialize, Deserialize)]
struct BuildState {
    folder: PathBuf,
    features: Features,
    /// A digest of the steps and the toolchain, unless there was no step.
    recipe: Option<Digest>,
    /// Every fix that a build has had since the products were last discarded.
    fixes: BTreeSet<FixId>,
    sources: BuiltFrom,
}

/// Why a build cannot count on what an earlier one left.
pub enum FullBuild {
    First,
    FirstInScratch,
    OtherRecipe,
    Fresh,
    Moved,
    OtherFeatures(Features),
    /// This fix is no longer applied, and the results are to be recorded.
    FixRemoved(FixId),
    /// A fix's tests gave no proof on an incremental build.
    Confirming(FixId),
    /// A proof in place has left a product that the build does not remake.
    Repairing,
}

impl FullBuild {
    /// Whether earlier products could give a wrong result, as opposed to just being of little use.
    pub fn discards_products(&self) -> bool {
        !matches!(self, Self::First | Self::OtherRecipe)
    }

    fn reason(&self) -> String {
        match self {
            Self::First => "nothing has been built there yet".to_owned(),
            Self::FirstInScratch => {
                "other trees are built apart from yours; `verify --prove --in-place` proves in \
                 yours"
                    .to_owned()
            }
            Self::OtherRecipe => "the build steps or the toolchain have changed".to_owned(),
            Self::Fresh => "--fresh trusts no earlier object".to_owned(),
            Self::Moved => "the project has moved since the last one".to_owned(),
            Self::OtherFeatures(last) => {
                format!(
                    "the last one was for other features ({})",
                    features::label(last)
                )
            }
            Self::FixRemoved(UNCAPTURED) => {
                "evidence must not rest on what uncaptured edits have left there".to_owned()
            }
            Self::FixRemoved(id) => {
                format!("evidence must not rest on what fix {id} has left there")
            }
            Self::Confirming(id) => {
                format!("the tests of fix {id} gave no proof, and a stale object could be why")
            }
            Self::Repairing => "the incremental build did not take a fix back in".to_owned(),
        }
    }
}

impl BuildFolder<'_> {
    /// Why the next build is a full one, if it is.
    pub(super) fn full_build(&self) -> Option<FullBuild> {
        let Some(last) = self.last_state() else {
            return Some(FullBuild::First);
        };

        if last.folder != self.products() {
            Some(FullBuild::Moved)
        } else if last.features != *self.setup.features {
            Some(FullBuild::OtherFeatures(last.features))
        } else if let Some(id) = self.removed_fix(&last) {
            Some(FullBuild::FixRemoved(id))
        } else if self.setup.steps.is_empty() || last.recipe == self.recipe() {
            None
        } else if last.recipe.is_none() {
            Some(FullBuild::First)
        } else {
            Some(FullBuild::OtherRecipe)
        }
    }

    /// A fix whose products could get into the evidence. No build tool removes what it no longer
    /// knows of, while a `cc` step makes its archive anew.
    fn removed_fix(&self, last: &BuildState) -> Option<FixId> {
        let setup = self.setup;
        let leaves_products = |step: &BuildStep| step.run.is_some() || step.cmake.is_some();
        if setup.trust != Trust::ForEvidence || !setup.steps.iter().any(leaves_products) {
            return None;
        }
        last.fixes.difference(&setup.applied).next().copied()
    }

    /// Readies the user's work tree for its next build.
    pub(super) fn prepare(&self, worktree: &mut Worktree) -> Result<()> {
        if self.setup.trust == Trust::Nothing {
            return self.start_over(worktree, &FullBuild::Fresh);
        }
        if let Some(cause) = self.full_build() {
            return self.start_over(worktree, &cause);
        }

        if let Some(mut state) = self.last_state()
            && !state.fixes.is_superset(&self.setup.applied)
        {
            state.fixes.extend(&self.setup.applied);
            LAYOUT.save(&self.state_file(), &state)?;
        }
        Ok(())
    }

    /// Readies a work tree for a full build, by clearing away what that must not use.
    pub(super) fn start_over(&self, worktree: &mut Worktree, cause: &FullBuild) -> Result<()> {
        if cause.discards_products() {
            self.setup.warnings.extend(worktree.clear_products()?);
            self.remove_products()?;
        }
        let has_products =
            !fs::is_empty_folder(&self.products()) || !worktree.new_files()?.products.is_empty();
        self.begin_full_build(cause, has_products)
    }

    /// Says that a full build is coming and why, and notes what it is for.
    pub(super) fn begin_full_build(&self, cause: &FullBuild, has_products: bool) -> Result<()> {
        let setup = self.setup;
        if !setup.steps.is_empty() {
            let folder = fs::relative(setup.root, &self.products());
            let notice = format!("a full build is coming, in {folder}: {}", cause.reason());
            setup.progress.notice(&notice);
        }

        // CMake and a `cc` step know when an object's flags have changed, and make does not.
        let knows_flags = setup.steps.iter().all(|step| step.run.is_none());
        let (earlier_fixes, sources) = match self.last_state() {
            Some(last) if knows_flags => (last.fixes, last.sources),
            Some(last) => (last.fixes, BuiltFrom::Unknown),
            None if has_products => (BTreeSet::new(), BuiltFrom::Unknown),
            None => (BTreeSet::new(), BuiltFrom::Nothing),
        };
        let state = BuildState {
            folder: self.products(),
            features: setup.features.clone(),
            recipe: self.recipe(),
            fixes: &earlier_fixes | &setup.applied,
            sources,
        };
        LAYOUT.save(&self.state_file(), &state)
    }

    /// Touches what a build could otherwise fail to remake.
    pub(super) fn touch_changes(&self, tree: &Tree) -> Result<()> {
        let Some(mut state) = self.last_state() else {
            return Ok(());
        };
        let is_for_make = self
            .setup
            .steps
            .iter()
            .all(|step| step.cmake.is_none() && step.cc.is_none());
        let scripts = self.setup.steps.iter().filter_map(|step| step.run.clone());
        let flags = TOOLCHAIN_VARIABLES
            .iter()
            .filter_map(|name| env::var(name).ok());
        let refresh = Refresh {
            tree,
            folder: self.tree(),
            products: self.products(),
            last_build: Stat::of(&self.state_file()),
            is_for_make,
            scripts: scripts.chain(flags).map(|text| text + "\n").collect(),
        };
        state.sources = refresh.run(&state.sources)?;
        LAYOUT.save(&self.state_file(), &state)
    }

    /// A digest of the steps and of what chooses the toolchain, unless there is no step.
    pub(super) fn recipe(&self) -> Option<Digest> {
        let makes_products = |step: &&BuildStep| step.symbols.is_none();
        let steps: Vec<_> = self.setup.steps.iter().filter(makes_products).collect();
        if steps.is_empty() {
            return None;
        }

        let mut variables: Vec<_> = env::vars_os().collect();
        variables.sort();
        let mut hasher = Hasher::default();
        for (name, value) in variables {
            let name = name.to_string_lossy();
            if name.starts_with("CMAKE_") || TOOLCHAIN_VARIABLES.contains(&&*name) {
                hasher.field(&*name).field(value.as_encoded_bytes());
            }
        }
        let launcher = &self.setup.host.launcher;
        Some(hasher.value(&steps).value(launcher).finish())
    }

    fn last_state(&self) -> Option<BuildState> {
        LAYOUT.load(&self.state_file()).intact()
    }

    fn state_file(&self) -> PathBuf {
        self.products().join(STATE_FILE)
    }
}
