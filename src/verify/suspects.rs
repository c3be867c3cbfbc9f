//! Guesses which upstream commit broke a line: the one that changed declarations with the same
//! rare names.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use rayon::prelude::*;

use crate::diagnostic::Result;
use crate::model::CommitId;
use crate::stack::carry::commits::FirstParentCommit;
use crate::syntax::lexer::{Language, SourceText, TokenKind, is_header, is_word_byte};
use crate::text::{diff, lines};
use crate::tree::{Change, TreePath, content, line_start};

/// A shorter name is no evidence.
const SHORTEST_NAME: usize = 3;
/// A name weighs by its length, up to this.
const LONGEST_NAME: usize = 24;
/// The factor for a name that a changed statement declares or calls.
const DECLARED_WEIGHT: f64 = 3.0;
/// The factor for a change in a file that the compiler pointed to.
const RELATED_WEIGHT: f64 = 2.0;

type Names = HashSet<Vec<u8>>;

/// The line at which the compiler reports an error.
#[derive(Clone, Copy)]
pub struct FailingLine<'a> {
    pub path: &'a TreePath,
    /// The content of the whole file.
    pub text: &'a [u8],
    /// The line's number, from 1.
    pub number: usize,
}

/// The changes of a range of commits that could have broken a build.
pub struct Suspects<'a> {
    changes: Vec<ChangedNames<'a>>,
    /// For each name, the number of changes that have it.
    frequency: HashMap<Vec<u8>, usize>,
}

impl<'a> Suspects<'a> {
    /// Reads what the commits changed in headers, and in the files that fail.
    pub fn new(commits: &'a [FirstParentCommit], failing: &[TreePath]) -> Result<Self> {
        let mut relevant = Vec::new();
        for FirstParentCommit { commit, delta } in commits {
            for change in delta {
                if is_header(&change.path) || failing.contains(&change.path) {
                    relevant.push((commit, change));
                }
            }
        }
        let changes: Vec<ChangedNames<'a>> = relevant
            .into_par_iter()
            .map(|(commit, change)| ChangedNames::new(commit, change))
            .collect::<Result<_>>()?;

        let mut frequency = HashMap::new();
        for name in changes.iter().flat_map(|change| &change.names) {
            *frequency.entry(name.clone()).or_default() += 1;
        }
        Ok(Self { changes, frequency })
    }

    /// The commit that most likely caused an error. `related` are the files that the compiler's
    /// notes point to.
    pub fn likely(
        &self,
        message: &str,
        line: Option<FailingLine<'_>>,
        related: &[TreePath],
    ) -> Option<&'a CommitId> {
        let wanted = names_in_error(message, line);

        let mut best = None;
        let mut best_score = 0.0;
        for change in &self.changes {
            let is_failing_file = line.is_some_and(|line| line.path == change.path);
            if !is_header(change.path) && !is_failing_file {
                continue;
            }
            let mut score = self.score(change, &wanted);
            if related.contains(change.path) {
                score *= RELATED_WEIGHT;
            }
            // Of commits with equal scores, the earliest is wanted.
            if score > best_score {
                best = Some(change.commit);
                best_score = score;
            }
        }
        best
    }

    /// Weighs the names that a change shares with an error. Long and rare names weigh most.
    fn score(&self, change: &ChangedNames<'_>, wanted: &Names) -> f64 {
        let mut score = 0.0;
        for name in wanted {
            if name.len() < SHORTEST_NAME || !change.names.contains(name) {
                continue;
            }
            let mut weight = name.len().min(LONGEST_NAME) as f64;
            if change.declared_or_called.contains(name) {
                weight *= DECLARED_WEIGHT;
            }
            score += weight / self.frequency[name] as f64;
        }
        score
    }
}

/// The names in the statements that one commit changed in one file.
struct ChangedNames<'a> {
    commit: &'a CommitId,
    path: &'a TreePath,
    names: Names,
    declared_or_called: Names,
}

impl<'a> ChangedNames<'a> {
    fn new(commit: &'a CommitId, change: &'a Change) -> Result<Self> {
        let old_text = content(change.before.as_ref())?;
        let new_text = content(change.after.as_ref())?;
        let old = SourceText::new(&old_text, Language::C);
        let new = SourceText::new(&new_text, Language::C);

        let mut changed = Self {
            commit,
            path: &change.path,
            names: Names::new(),
            declared_or_called: Names::new(),
        };
        for region in diff::regions(&lines::split(&old_text), &lines::split(&new_text)) {
            changed.add_names(&old, &region.old);
            changed.add_names(&new, &region.new);
        }
        Ok(changed)
    }

    fn add_names(&mut self, source: &SourceText<'_>, lines: &Range<usize>) {
        if lines.is_empty() {
            return;
        }
        for at in statements(source, lines) {
            if source.tokens[at].kind != TokenKind::Word {
                continue;
            }
            let name = source.raw(at);
            self.names.insert(name.to_vec());

            let is_function = source.raw(at + 1) == b"(";
            let is_type = at > 0 && matches!(source.raw(at - 1), b"class" | b"struct");
            if is_function || is_type {
                self.declared_or_called.insert(name.to_vec());
            }
        }
    }
}

/// The names that the message quotes, and the tokens of the statement that fails.
fn names_in_error(message: &str, line: Option<FailingLine<'_>>) -> Names {
    let quotations = message.split(['\'', '‘', '’', '`']).skip(1).step_by(2);
    let mut names: Names = quotations
        .flat_map(|text| text.as_bytes().split(|byte| !is_word_byte(*byte)))
        .map(<[u8]>::to_vec)
        .collect();

    if let Some(FailingLine { text, number, .. }) = line {
        let source = SourceText::new(text, Language::C);
        for at in statements(&source, &(number.saturating_sub(1)..number)) {
            names.insert(source.raw(at).to_vec());
        }
    }
    names
}

/// The indexes of the tokens of the statements that these lines, from 0, belong to.
fn statements(source: &SourceText<'_>, lines: &Range<usize>) -> Range<usize> {
    let bytes = line_start(source.text, lines.start)..line_start(source.text, lines.end);
    let tokens = source.tokens_in(&bytes);
    let is_boundary = |at: &usize| {
        matches!(source.raw(*at), b";" | b"{" | b"}") || source.tokens[*at].directive.is_some()
    };

    let start = (0..tokens.start)
        .rfind(is_boundary)
        .map_or(0, |boundary| boundary + 1);
    let last = tokens.end.saturating_sub(1).max(start);
    let end = (last..source.tokens.len())
        .find(is_boundary)
        .unwrap_or(tokens.end);
    start..end.max(start)
}
