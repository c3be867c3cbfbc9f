//! One fix as its author writes it.

use std::fmt;

use schemars::JsonSchema;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::manifest::check_when;
use super::scalars::Strings;
use super::test::Test;
use super::upstream::Upstream;
use super::yaml::Document;
use super::{FixId, commit};
use crate::diagnostic::Result;

/// One fix: `fixes/NNNN-slug.yaml`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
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
    /// Earlier fixes that this one needs, where the text alone does not show it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<FixId>,
    /// The features that the fix is for.
    #[serde(default, skip_serializing_if = "Strings::is_empty")]
    pub when: Strings,
    pub patch: PatchSpec,
    /// Folders to drop from the names in the diff; by default 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strip: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<Test>,
    /// Why there is no test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub untested: Option<String>,
    pub upstream: Upstream,
    /// Why the patch is no longer applied. The number, the entry and the tests stay.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retired: Option<String>,
    /// Holds imported changes that no entry explains; `check` fails until they are moved.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unattributed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rejected {
    pub option: String,
    pub why: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum PatchSpec {
    /// The path of a diff.
    Diff(String),
    /// Edits, each on the result of the one before.
    Edits(Vec<EditSpec>),
}

impl Default for PatchSpec {
    fn default() -> Self {
        Self::Edits(Vec::new())
    }
}

/// By hand, because an untagged enum would lose the place of an error in the list.
impl<'de> Deserialize<'de> for PatchSpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = PatchSpec;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("the path of a diff, or a list of edits")
            }

            fn visit_str<E: Error>(self, path: &str) -> std::result::Result<PatchSpec, E> {
                Ok(PatchSpec::Diff(path.to_owned()))
            }

            fn visit_seq<A: SeqAccess<'de>>(
                self,
                items: A,
            ) -> std::result::Result<PatchSpec, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(items)).map(PatchSpec::Edits)
            }
        }
        deserializer.deserialize_any(Either)
    }
}

/// `file` and exactly one operation, or `diff` alone.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub struct EditSpec {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// A function, with a parameter pattern to pick an overload.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
    /// A file of the project that becomes `file`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copy: Option<String>,
    /// A diff, for what the other edits cannot say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub include: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delete_function: Option<String>,
    /// Tokens; `$name` captures a balanced run, and `...` skips one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replace: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub insert_before: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub insert_after: Option<String>,
    /// Words of the comment block to replace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replace_comment: Option<String>,
    /// The words to replace, with `...` between the first and the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reword_comment: Option<String>,
    /// Words of the comment block to add to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub append_comment: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub with: Option<String>,
    /// The exact number of matches; by default 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
}

impl Record {
    pub fn read(document: &Document) -> Result<Self> {
        let record: Self = document.parse()?;
        let texts = [
            ("title", Some(&record.title)),
            ("rationale", Some(&record.rationale)),
            ("untested", record.untested.as_ref()),
            ("retired", record.retired.as_ref()),
        ];
        if let Some((key, _)) = texts
            .iter()
            .find(|(_, text)| text.is_some_and(|text| text.trim().is_empty()))
        {
            return Err(document
                .invalid(key, format!("`{key}` is empty"))
                .help("write a sentence"));
        }
        if record.tests.is_empty() == record.untested.is_none() {
            let error = document.invalid("untested", "a record has either `tests` or `untested`");
            return Err(
                error.help("link a test, or give the reason for having none as `untested:`")
            );
        }
        for (index, test) in record.tests.iter().enumerate() {
            let key = format!("tests.{index}");
            test.validate(document, &key)?;
            if record.tests[..index]
                .iter()
                .any(|earlier| earlier.name == test.name)
            {
                return Err(document
                    .invalid(&key, format!("two tests are named `{}`", test.name))
                    .help("rename one"));
            }
        }
        record
            .upstream
            .validate()
            .map_err(|error| error.at(document.place("upstream")))?;
        record
            .date
            .as_deref()
            .map(commit::mail_date)
            .transpose()
            .map_err(|error| error.at(document.place("date")))?;
        check_when(&record.when, document, "when")?;
        Ok(record)
    }
}

/// A title as part of a file name.
pub fn slug(title: &str) -> String {
    const LONGEST: usize = 48;
    let lowercase = title.to_lowercase();
    let mut slug = String::new();
    for word in lowercase
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
    {
        if !slug.is_empty() && slug.len() + word.len() >= LONGEST {
            break;
        }
        slug.extend([
            if slug.is_empty() { "" } else { "-" },
            &word[..word.len().min(LONGEST)],
        ]);
    }
    if slug.is_empty() {
        "fix".to_owned()
    } else {
        slug
    }
}
