//! The form that a destination asks the authors of pull requests to fill in.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use crate::diagnostic::Result;
use crate::text::{encoding, fixed_regex};
use crate::tree::Tree;

/// Where GitHub, Gitea, Forgejo and GitLab look for it, in any case.
const PLACES: [&str; 6] = [
    ".github/pull_request_template.md",
    "pull_request_template.md",
    "docs/pull_request_template.md",
    ".gitea/pull_request_template.md",
    ".forgejo/pull_request_template.md",
    ".gitlab/merge_request_templates/default.md",
];

static DESCRIPTION: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"(?i)descri|summary|changes|what|overview"));

/// A form, parted where the description goes.
#[derive(Debug, Default, PartialEq, Serialize)]
pub(super) struct RequestForm {
    pub before: String,
    pub after: String,
}

impl RequestForm {
    pub fn of(tree: &Tree) -> Result<Self> {
        let file_at = |place: &&str| {
            tree.iter()
                .find(|(path, _)| path.eq_ignore_ascii_case(place))
        };
        match PLACES.iter().find_map(file_at) {
            Some((_, entry)) => Ok(Self::parse(&encoding::lossy(&entry.blob.bytes()?))),
            None => Ok(Self::default()),
        }
    }

    /// The description takes the place of the prose under the heading that asks for it. If there is
    /// none, or a checklist stands there, the description leads.
    fn parse(text: &str) -> Self {
        let lines: Vec<&str> = text.trim_start_matches('\u{feff}').lines().collect();
        let is_heading = |line: &&str| line.starts_with('#');
        let is_box = |line: &&str| {
            ["- [", "* ["]
                .iter()
                .any(|it| line.trim_start().starts_with(it))
        };
        let joined = |lines: &[&str]| lines.join("\n").trim().to_owned();

        let asks_for_it = |line: &&str| is_heading(line) && DESCRIPTION.is_match(line);
        let heading = lines.iter().position(asks_for_it).map_or(0, |at| at + 1);
        let rest = &lines[heading..];
        let end = rest
            .iter()
            .position(|line| is_heading(line) || is_box(line));
        let (prose, after) = rest.split_at(end.unwrap_or(rest.len()));
        if heading == 0 || (joined(prose).is_empty() && after.first().is_some_and(is_box)) {
            return Self {
                before: String::new(),
                after: joined(&lines),
            };
        }
        Self {
            before: joined(&lines[..heading]),
            after: joined(after),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_description_goes_under_the_heading_that_asks_for_it() {
        let parts = |text: &str| {
            let form = RequestForm::parse(text);
            [form.before, form.after]
        };

        assert_eq!(
            parts("## What\r\n\r\nSay it.\r\n\r\n## List\r\n- [ ] a\r\n"),
            ["## What", "## List\n- [ ] a"]
        );
        assert_eq!(parts("## List\n- [ ] a\n"), ["", "## List\n- [ ] a"]);
        assert_eq!(
            parts("# Issue\n#N\n# Changes\nSay.\n"),
            ["# Issue\n#N\n# Changes", ""]
        );
        assert_eq!(parts("Thanks!\n"), ["", "Thanks!"]);
    }
}
