//! The features that a project has, and what they select.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::loaded::Project;
use crate::diagnostic::{Diagnostic, Result, nearest};
use crate::model::features::{self, Features};
use crate::model::fix::Fix;

impl Project {
    /// The combinations of features that the lock, `check` and `bump` cover.
    ///
    /// They are those that the manifest declares, or else those that the conditions imply.
    pub fn combinations(&self) -> Vec<Features> {
        let mut combinations = BTreeSet::new();
        if self.manifest.features.is_empty() {
            combinations.insert(Features::new());
            combinations.extend(self.conditions().flat_map(features::combinations));
        } else {
            for names in &self.manifest.features {
                combinations.insert(names.iter().cloned().collect());
            }
        }
        combinations.into_iter().collect()
    }

    /// The combinations, with the features in use first, and added if they are not one of them.
    pub fn combinations_with(&self, in_use: &Features) -> Vec<Features> {
        let mut all = self.combinations();
        if !all.contains(in_use) && !in_use.is_empty() {
            all.push(in_use.clone());
        }
        all.sort_by_key(|features| features != in_use);
        all
    }

    /// Fails if a wanted feature is one that the project never mentions.
    pub fn check_features(&self, wanted: &Features) -> Result<()> {
        let known = self.known_features();
        let Some(unknown) = wanted.iter().find(|name| !known.contains(name.as_str())) else {
            return Ok(());
        };

        let help = match nearest(unknown, known) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "name it under `features:` in the manifest, or in a `when:`".to_owned(),
        };
        Err(Diagnostic::invalid(format!("the project has no feature `{unknown}`")).help(help))
    }

    /// The fixes that apply with these features.
    pub fn active_fixes(&self, features: &Features) -> Vec<Arc<Fix>> {
        self.fixes
            .iter()
            .filter(|fix| features::holds(&fix.record.when, features))
            .cloned()
            .collect()
    }

    fn known_features(&self) -> BTreeSet<&str> {
        let mut known: BTreeSet<&str> = self.conditions().flat_map(features::names).collect();
        for step in self.manifest.build.iter().flatten() {
            known.extend(features::names(&step.when));
        }
        for names in &self.manifest.features {
            known.extend(names.iter().map(String::as_str));
        }
        known
    }

    /// The `when:` of each layer and of each fix, and the `features:` of each overlay and output.
    fn conditions(&self) -> impl Iterator<Item = &[String]> {
        let of_layers = self.manifest.layers.iter().map(|layer| &layer.when[..]);
        let of_fixes = self.fixes.iter().map(|fix| &fix.record.when[..]);
        let overlays = self.manifest.overlays.iter();
        let of_overlays = overlays.map(|overlay| &overlay.features[..]);
        let of_outputs = self.manifest.outputs.iter().map(|it| &it.features[..]);
        of_layers
            .chain(of_fixes)
            .chain(of_overlays)
            .chain(of_outputs)
    }
}
