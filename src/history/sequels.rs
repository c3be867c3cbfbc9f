//! Finds the later commits whose messages say that they revert or mend an earlier one.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use crate::model::commit::Commit;
use crate::text::fixed_regex;

/// What `git revert` writes, and the trailer of Linux and many others.
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(r"(?mi)(?:(This reverts)\s+commit|^Fixes:(?: commit)?)\s+([0-9a-f]{7,40})\b")
});

/// What a forge's button writes for a request that was squashed.
static REVERTED_SUBJECT: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r#"^Revert "(.*)""#));

pub struct Sequel<'a> {
    pub commit: &'a Commit,
    pub is_revert: bool,
    /// The earlier commit, or the start of its hash.
    earlier: &'a str,
}

pub struct Sequels<'a>(Vec<Sequel<'a>>);

impl<'a> Sequels<'a> {
    /// `commits` are oldest first.
    pub fn among(commits: &'a [Commit]) -> Self {
        let mut found = Vec::new();
        for (position, commit) in commits.iter().enumerate() {
            let before = found.len();
            for mention in MENTION.captures_iter(&commit.body) {
                found.extend(mention.get(2).map(|hash| Sequel {
                    commit,
                    is_revert: mention.get(1).is_some(),
                    earlier: hash.as_str(),
                }));
            }
            if found.len() == before
                && let Some(quoted) = REVERTED_SUBJECT.captures(&commit.subject)
            {
                let earlier = commits[..position]
                    .iter()
                    .rfind(|it| it.subject == quoted[1]);
                found.extend(earlier.map(|earlier| Sequel {
                    commit,
                    is_revert: true,
                    earlier: earlier.id.as_str(),
                }));
            }
        }
        Self(found)
    }

    /// Those of the commit whose hash starts so. A revert that was itself reverted is left out.
    pub fn of(&self, hash: &str) -> Vec<&Sequel<'a>> {
        let names = |it: &&Sequel<'_>| hash.starts_with(it.earlier) || it.earlier.starts_with(hash);
        let stands = |it: &&Sequel<'_>| {
            let own = self.of(it.commit.id.as_str());
            !own.iter().any(|sequel| sequel.is_revert)
        };
        self.0.iter().filter(names).filter(stands).collect()
    }
}

impl Sequel<'_> {
    pub fn help(&self) -> String {
        let id = self.commit.id.short();
        if self.is_revert {
            format!("read why in `git show {id}`, and drop the fix if that holds for you too")
        } else {
            format!("`fixstack pick {id}` brings it in")
        }
    }
}

impl fmt::Display for Sequel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.is_revert { "reverted" } else { "mended" };
        let Commit { id, subject, .. } = self.commit;
        write!(f, "upstream has {verb} it in {} \"{subject}\"", id.short())
    }
}
