//! A range of commits as the user writes it: `BASE..TIP`.

use crate::diagnostic::{Diagnostic, Result};
use crate::model::CommitId;
use crate::model::commit::Commit;
use crate::source::Sources;

pub struct RangeArgument<'a> {
    /// The range as it was typed.
    pub text: &'a str,
    pub base: &'a str,
    pub tip: &'a str,
}

impl<'a> RangeArgument<'a> {
    /// Returns None for a single revision. As in git, an end that is left out is `HEAD`.
    pub fn parse(text: &'a str) -> Result<Option<Self>> {
        if text.contains("...") {
            return Err(not_a_range(text));
        }
        let or_head = |rev: &'a str| if rev.is_empty() { "HEAD" } else { rev };
        Ok(text.split_once("..").map(|(base, tip)| Self {
            text,
            base: or_head(base),
            tip: or_head(tip),
        }))
    }

    /// The commits, oldest first. There is at least one. `resolve` finds the commit of each end.
    pub fn commits(
        &self,
        sources: &Sources,
        resolve: impl Fn(&str) -> Result<CommitId>,
    ) -> Result<Vec<Commit>> {
        let commits = sources.range(&resolve(self.base)?, &resolve(self.tip)?)?;
        if commits.is_empty() {
            let error = Diagnostic::invalid(format!("the range {} has no commits", self.text));
            return Err(error.help("write it as BASE..TIP, oldest first; BASE is left out"));
        }
        Ok(commits)
    }
}

pub fn not_a_range(text: &str) -> Diagnostic {
    Diagnostic::invalid(format!("`{text}` is not a range"))
        .help("write it with two dots, as BASE..TIP")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_has_two_dots_and_head_for_a_missing_end() {
        let ends = |text| RangeArgument::parse(text).map(|range| range.map(|it| [it.base, it.tip]));

        assert_eq!(ends("v1.0..v2.0"), Ok(Some(["v1.0", "v2.0"])));
        assert_eq!(ends("v1.."), Ok(Some(["v1", "HEAD"])));
        assert_eq!(ends("v1.0"), Ok(None));
        assert_eq!(ends("v1...v2"), Err(not_a_range("v1...v2")));
    }
}
