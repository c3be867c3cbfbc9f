//! The parts of a declaration by which CMake may build other code than the pin.

use super::fetch_content::Dependency;
use crate::diagnostic::Diagnostic;
use crate::model::is_hash;

/// Each keyword, what it does, and its remedy.
const KEYWORDS: [(&str, &str, &str); 6] = [
    (
        "PATCH_COMMAND",
        "the tree lacks what it changes",
        "adopt its patches with `fixstack import patches DIR --in-place`",
    ),
    (
        "UPDATE_COMMAND",
        "the tree lacks what it changes",
        "make a fix of any change",
    ),
    (
        "DOWNLOAD_COMMAND",
        "CMake may get other code than the pin",
        "take it out",
    ),
    (
        "FIND_PACKAGE_ARGS",
        "CMake may take an installed package, which has no fixes",
        "take it out",
    ),
    (
        "GIT_SUBMODULES",
        "the tree has all submodules or none",
        "`submodules: true` under `source` brings them in",
    ),
    (
        "DOWNLOAD_NO_EXTRACT",
        "the tree has the archive's files",
        "unpack it in the build",
    ),
];

pub struct Unfollowed {
    pub keyword: &'static str,
    pub warning: Diagnostic,
}

impl Dependency<'_> {
    pub fn unfollowed(&self) -> Vec<Unfollowed> {
        let mut found = Vec::new();
        let mut add = |keyword, message: String, place, help| {
            let warning = Diagnostic::finding(message).at(place).help(help);
            found.push(Unfollowed { keyword, warning });
        };

        for (keyword, effect, help) in KEYWORDS {
            if let Some(place) = self.place_of(keyword) {
                let message = format!("{keyword} is not followed: {effect}");
                add(keyword, message, place, help);
            }
        }
        if let Some(place) = self.mirror() {
            let message = "only the first URL is followed".to_owned();
            let help = "write the version of each as one variable";
            add("URL", message, place, help);
        }
        if let Some((variable, place)) = self.source_override() {
            let message = format!("{variable} is not followed: CMake takes that folder");
            add("FETCHCONTENT_SOURCE_DIR", message, place, "take it out");
        }
        if let Ok(Some(tag)) = self.value("GIT_TAG")
            && looks_like_branch(&tag)
        {
            let message = format!("if {tag} is a branch, CMake follows it while the stack stays");
            let help = "write a commit's hash or a tag in its place";
            add("GIT_TAG", message, self.place(), help);
        }
        found
    }
}

fn looks_like_branch(tag: &str) -> bool {
    tag.starts_with("origin/") || !(is_hash(tag) || tag.contains(char::is_numeric))
}
