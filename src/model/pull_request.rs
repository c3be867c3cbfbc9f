//! Pull requests and merge requests: their URLs, and the commits that merge them.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use super::commit::Commit;
use super::location::Location;
use super::repository::RepositoryName;
use crate::text::fixed_regex;

/// A pull request of GitHub or Gitea, or a merge request of GitLab.
#[derive(Clone, Debug)]
pub struct PullRequest {
    /// The repository that gave it its number, if the URL shows one.
    pub repository: Option<RepositoryName>,
    /// Where that repository is, with the scheme, the port and the spelling of the URL.
    pub location: Option<Location>,
    /// The request's own page, if a URL has named it.
    pub page: Option<String>,
    number: u64,
    is_merge_request: bool,
}

/// Two URLs of one request may be spelled differently.
impl PartialEq for PullRequest {
    fn eq(&self, other: &Self) -> bool {
        self.repository == other.repository
            && self.number == other.number
            && self.is_merge_request == other.is_merge_request
    }
}

impl PullRequest {
    /// Reads the URL of any of its pages, or GitHub's short form `owner/name#12`.
    pub fn of(url: &str) -> Option<Self> {
        static PAGE: LazyLock<Regex> = LazyLock::new(|| {
            fixed_regex(r"(?i)^<?(https?://)?(\S+?)(/(?:-/)?(pulls?|merge_requests)/(\d+))\b")
        });
        static SHORT: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"^([\w.-]+/[\w.-]+)#(\d+)$"));

        let url = SHORT.replace(url.trim(), "https://github.com/$1/pull/$2");
        let parts = PAGE.captures(&url)?;
        let scheme = parts.get(1).map_or("https://", |scheme| scheme.as_str());
        let address = parts[2].replace("patch-diff.githubusercontent.com/raw/", "github.com/");
        let location = Location::new(scheme.to_lowercase() + &address);
        Some(Self {
            repository: RepositoryName::of(&location),
            page: Some(format!("{location}{}", &parts[3])),
            location: Some(location),
            number: parts[5].parse().ok()?,
            is_merge_request: parts[4].eq_ignore_ascii_case("merge_requests"),
        })
    }

    /// Reads `#12`, or GitLab's `!12`.
    pub fn of_number(text: &str) -> Option<Self> {
        Some(Self {
            repository: None,
            location: None,
            page: None,
            number: text.strip_prefix(['#', '!'])?.parse().ok()?,
            is_merge_request: text.starts_with('!'),
        })
    }

    /// Reads the `(#12)` that a forge adds to the subject of a request that it squashes.
    pub fn of_subject(subject: &str) -> Option<Self> {
        let (_, number) = subject.trim_end().strip_suffix(')')?.rsplit_once('(')?;
        Self::of_number(number)
    }

    /// One of the refs that a forge keeps for it: `head` or `merge`.
    pub fn git_ref(&self, name: &str) -> String {
        let folder = if self.is_merge_request {
            "merge-requests"
        } else {
            "pull"
        };
        format!("refs/{folder}/{}/{name}", self.number)
    }

    /// Its page, in the repository with this address.
    pub fn url_at(&self, repository: &str) -> String {
        let folder = if self.is_merge_request {
            "-/merge_requests"
        } else {
            "pull"
        };
        let repository = repository.trim_end_matches('/');
        format!("{repository}/{folder}/{}", self.number)
    }

    /// Whether the commit's message is the one that a forge writes for this number.
    pub fn is_named_by(&self, commit: &Commit) -> bool {
        // A backport's subject ends in two numbers, of which the first is the original's.
        static TRAILING: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"(\s*\([#!]\d+\))+$"));

        let number = self.number;
        let sign = self.sign();
        let subject = commit.subject.trim_end();
        let trailing = TRAILING.find(subject).map_or("", |found| found.as_str());
        let own = format!("({sign}{number})");
        // A revert quotes the number of what it takes back, before its own.
        if trailing.ends_with(&own) || (trailing.contains(&own) && !subject.starts_with("Revert")) {
            return true;
        }

        if self.is_merge_request {
            return commit.body.lines().any(|line| self.is_gitlab_trailer(line));
        }
        let is_gitea_merge = subject.starts_with("Merge pull request '")
            && subject.contains(&format!("' (#{number}) from "));
        is_gitea_merge
            || format!("{subject} ").starts_with(&format!("Merge pull request #{number} "))
    }

    fn is_gitlab_trailer(&self, line: &str) -> bool {
        let Some(reference) = line.trim().strip_prefix("See merge request ") else {
            return false;
        };
        let project = reference.strip_suffix(&format!("!{}", self.number));
        let ours = self.repository.as_ref().map_or("", RepositoryName::path);
        let is_ours = |path: &str| path.is_empty() || path.eq_ignore_ascii_case(ours);
        project.is_some_and(is_ours) || Self::of(reference).as_ref() == Some(self)
    }

    fn sign(&self) -> char {
        if self.is_merge_request { '!' } else { '#' }
    }
}

impl fmt::Display for PullRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.is_merge_request {
            "merge"
        } else {
            "pull"
        };
        write!(f, "{kind} request {}{}", self.sign(), self.number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GITHUB: &str = "https://github.com/o/r/pull/12";
    const GITLAB: &str = "https://gitlab.com/o/group/r/-/merge_requests/12";

    fn is_named(url: &str, subject: &str, body: &str) -> bool {
        let commit = Commit {
            subject: subject.to_owned(),
            body: body.to_owned(),
            ..Commit::default()
        };
        PullRequest::of(url).unwrap().is_named_by(&commit)
    }

    #[test]
    fn a_url_is_read_as_people_paste_it() {
        let plain = PullRequest::of(GITHUB);
        assert!(plain.is_some());

        let endings = [
            "/",
            "/files",
            "/commits/abc1234",
            ".patch",
            "#issuecomment-1",
            "?w=1",
        ];
        for ending in endings {
            assert_eq!(PullRequest::of(&format!("{GITHUB}{ending}")), plain);
        }
        for url in [
            " <http://www.GitHub.com/O/r/pull/12> ",
            "github.com/o/r/pull/12",
            "o/r#12",
            "https://patch-diff.githubusercontent.com/raw/o/r/pull/12.patch",
        ] {
            assert_eq!(PullRequest::of(url), plain);
        }
        assert_eq!(PullRequest::of("https://github.com/o/r/issues/12"), None);
    }

    #[test]
    fn only_the_forms_of_a_merge_name_a_number() {
        assert!(is_named(GITHUB, "Fix it (#12)", ""));
        assert!(is_named(GITHUB, "Fix it (#12) (#15)", ""));
        assert!(is_named(GITHUB, "Merge pull request #12 from a/b", ""));
        assert!(is_named(
            GITHUB,
            "Merge pull request 'Fix' (#12) from a into b",
            ""
        ));
        assert!(is_named(
            GITLAB,
            "Merge branch 'x'",
            "Fix\n\nSee merge request o/group/r!12"
        ));

        assert!(!is_named(GITHUB, "Fix it (#123)", ""));
        assert!(!is_named(GITHUB, "Merge pull request #120 from a/b", ""));
        assert!(!is_named(GITHUB, "Follow up on (#12) a bit", ""));
        assert!(!is_named(GITHUB, "Revert \"Fix it (#12)\" (#13)", ""));
        assert!(!is_named(GITHUB, "Revert the fix (#12) (#13)", ""));
        assert!(!is_named(GITLAB, "Close an issue (#12)", ""));
        assert!(!is_named(
            GITLAB,
            "Merge branch 'x'",
            "See merge request other/r!12"
        ));
        assert!(!is_named(
            GITLAB,
            "Merge branch 'x'",
            "See merge request o/group/r!112"
        ));
    }
}
