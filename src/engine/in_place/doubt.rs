//! What may make another build apply other patches than the stack has, where only that build could tell.

use crate::diagnostic::{Diagnostic, Place};
use crate::model::in_place::InPlaceFolder;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct BuildDoubt {
    /// What the host has written, such as a condition. The manifest vouches for it by this text.
    pub text: String,
    pub place: Place,
}

impl BuildDoubt {
    pub fn new(text: &str, place: &Place) -> Self {
        Self {
            text: text.split_whitespace().collect::<Vec<_>>().join(" "),
            place: place.clone(),
        }
    }

    /// `effect` ends the sentence "it may …". There is none if the manifest vouches for it.
    pub fn finding(&self, folder: &InPlaceFolder, effect: &str) -> Option<Diagnostic> {
        if folder.vouched_for.contains(&self.text) {
            return None;
        }
        let quoted = serde_json::Value::from(self.text.as_str());
        let finding = Diagnostic::finding(format!("`{}` may {effect}", self.text));
        Some(finding.at(self.place.clone()).help(format!(
            "only the host's build can tell; if that applies just the stack's patches all the same, add \
             {quoted} to `vouched-for` under `in-place`"
        )))
    }
}
