//! One fix as its author writes it.

use std::fmt;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::advisories;
use super::commit::mail_date;
use super::commit_id::check_hashes;
use super::edit_spec::EditSpec;
use super::fix_id::FixId;
use super::in_place;
use super::links::without_secrets;
use super::manifest::check_when;
use super::scalars::Strings;
use super::test::Test;
use super::test_paths;
use super::upstream::Upstream;
use super::yaml::Document;
use crate::diagnostic::Result;

/// The word with which a bump begins `retired` for a fix that upstream or another fix has. It is a stored format.
pub const ABSORBED: &str = "Absorbed";

/// One fix: `fixes/NNNN-slug.yaml`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Record {
    pub title: String,
    /// Groups entries in LOCAL_FIXES.md.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
    /// What is wrong, who meets it, and why this fix. Markdown.
    pub rationale: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rejected: Vec<Rejected>,
    /// What would reopen the decision.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revisit: Option<String>,
    #[serde(default, skip_serializing_if = "Strings::is_empty")]
    pub links: Strings,
    /// `Name <address>`, for exports.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// `2026-01-31`, or a date as in mail.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    /// Where an import found it; importing that again adds nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// The fix that this one directly follows, or 0 to come first; by default it applies by number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<FixId>,
    /// Earlier fixes that this one needs, where the text alone does not show it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<FixId>,
    /// Upstream commits that the fix undoes on purpose.
    #[serde(default, skip_serializing_if = "Strings::is_empty")]
    pub reverts: Strings,
    /// Upstream commits that the fix ports to a layer.
    #[serde(default, skip_serializing_if = "Strings::is_empty")]
    pub ports: Strings,
    /// The vulnerabilities that the fix mends, such as `CVE-2025-12345`.
    #[serde(default, skip_serializing_if = "Strings::is_empty")]
    pub advisories: Strings,
    /// The features that the fix is for.
    #[serde(default, skip_serializing_if = "Strings::is_empty")]
    pub when: Strings,
    pub patch: PatchSpec,
    /// Folders to drop from the names in the diff; by default 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strip: Option<usize>,
    /// The folder of the tree at which the names in the diff start; by default its top.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub directory: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<Test>,
    /// Globs of the tree's test files, which a proof leaves in place; in place of the manifest's.
    #[serde(rename = "test-paths", skip_serializing_if = "Option::is_none")]
    pub test_paths: Option<Strings>,
    /// Why there is no test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub untested: Option<String>,
    pub upstream: Upstream,
    /// Why the patch is no longer applied. The number, the entry and the tests stay.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retired: Option<String>,
    /// Why a person should look at the patch; `check` warns until the key is taken out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<String>,
    /// Holds imported changes that no entry explains; `check` fails until they are moved.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unattributed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Rejected {
    pub option: String,
    pub why: String,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum PatchSpec {
    /// The path of a diff.
    Diff(String),
    /// Edits, each on the result of the one before.
    Edits(Vec<EditSpec>),
}

impl PatchSpec {
    /// The file of a patch that is one diff.
    pub fn diff_file(&self) -> Option<String> {
        match self {
            Self::Diff(_) => self.files().pop(),
            Self::Edits(_) => None,
        }
    }

    /// The files of the project that hold the patch.
    pub fn files(&self) -> Vec<String> {
        let names = match self {
            Self::Diff(file) => vec![file],
            Self::Edits(edits) => edits
                .iter()
                .flat_map(|edit| [&edit.diff, &edit.copy])
                .flatten()
                .collect(),
        };
        names
            .into_iter()
            .filter_map(|name| in_place::tidy_way(name).ok())
            .collect()
    }
}

impl Default for PatchSpec {
    fn default() -> Self {
        Self::Edits(Vec::new())
    }
}

// Not derived, because an untagged enum would lose the place of an error in the list.
impl<'de> Deserialize<'de> for PatchSpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_any(PatchSpecVisitor)
    }
}

struct PatchSpecVisitor;

impl<'de> Visitor<'de> for PatchSpecVisitor {
    type Value = PatchSpec;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the path of a diff, or a list of edits")
    }

    fn visit_str<E: Error>(self, path: &str) -> std::result::Result<PatchSpec, E> {
        Ok(PatchSpec::Diff(path.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> std::result::Result<PatchSpec, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(PatchSpec::Edits)
    }
}

impl Record {
    /// Parses a record, and checks all that can be checked without another file.
    pub fn read(document: &Document) -> Result<Self> {
        let mut record: Self = document.parse()?;
        // These are published, in LOCAL_FIXES.md and in packages.
        for link in record.links.0.iter_mut().chain(&mut record.upstream.url) {
            *link = without_secrets(link);
        }

        record.validate_prose(document)?;
        record.validate_tests(document)?;
        test_paths::validate(record.test_paths.as_ref(), document)?;
        document.locate("upstream", record.upstream.validate())?;
        document.locate("reverts", check_hashes(&record.reverts))?;
        document.locate("ports", check_hashes(&record.ports))?;
        document.locate("advisories", advisories::check(&record.advisories))?;
        if let Some(date) = &record.date {
            document.locate("date", mail_date(date))?;
        }
        check_when(&record.when, document, "when")?;
        Ok(record)
    }

    /// The start of the pin at which a bump retired the fix, if that was because upstream had it.
    pub fn absorbed_at(&self) -> Option<&str> {
        let rest = self.retired.as_deref()?.strip_prefix(ABSORBED)?;
        rest.strip_prefix(" at ")?.split(':').next()
    }

    /// Whether the fix is retired because other fixes had its change.
    pub fn is_absorbed_by_fixes(&self) -> bool {
        let reason = self.retired.as_deref().unwrap_or_default();
        reason
            .strip_prefix(ABSORBED)
            .is_some_and(|rest| rest.starts_with(" by "))
    }

    fn validate_prose(&self, document: &Document) -> Result<()> {
        let texts = [
            ("title", Some(&self.title)),
            ("rationale", Some(&self.rationale)),
            ("untested", self.untested.as_ref()),
            ("retired", self.retired.as_ref()),
        ];
        for (key, text) in texts {
            if text.is_some_and(|text| text.trim().is_empty()) {
                let message = format!("`{key}` is empty");
                return Err(document.invalid(key, message).help("write a sentence"));
            }
        }
        Ok(())
    }

    fn validate_tests(&self, document: &Document) -> Result<()> {
        let has_tests = !self.tests.is_empty();
        if has_tests == self.untested.is_some() {
            return Err(document
                .invalid("untested", "a record has either `tests` or `untested`")
                .help("link a test, or give the reason for having none as `untested:`"));
        }

        for (index, test) in self.tests.iter().enumerate() {
            let key = format!("tests.{index}");
            test.validate(document, &key)?;

            let earlier = &self.tests[..index];
            if earlier.iter().any(|other| other.name == test.name) {
                let message = format!("two tests are named `{}`", test.name);
                return Err(document.invalid(&key, message).help("rename one"));
            }
        }
        Ok(())
    }
}

/// Turns a title into part of a file name, from as many of its words as fit.
pub fn slug(title: &str) -> String {
    const LONGEST: usize = 48;

    let lowercase = title.to_lowercase();
    let mut words = lowercase
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());

    let mut slug = words.next().unwrap_or("fix").to_owned();
    slug.truncate(LONGEST);
    for word in words {
        if slug.len() + 1 + word.len() > LONGEST {
            break;
        }
        slug.push('-');
        slug.push_str(word);
    }
    slug
}
