//! Edits that name code instead of quoting it.

mod code;
mod comment;
mod include;
mod layout;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::cxx::comments::{self, Phrase};
use crate::cxx::lexer::{Language, Source};
use crate::cxx::outline::Selector;
use crate::cxx::pattern::{Pattern, Piece, pieces};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::text::{diff, lines};
use crate::tree::{Digest, Hasher, TreePath};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Include,
    DeleteFunction,
    Replace,
    InsertBefore,
    InsertAfter,
    ReplaceComment,
    RewordComment,
    AppendComment,
}

impl Operation {
    pub fn key(self) -> &'static str {
        match self {
            Self::Include => "include",
            Self::DeleteFunction => "delete-function",
            Self::Replace => "replace",
            Self::InsertBefore => "insert-before",
            Self::InsertAfter => "insert-after",
            Self::ReplaceComment => "replace-comment",
            Self::RewordComment => "reword-comment",
            Self::AppendComment => "append-comment",
        }
    }
}

#[derive(Clone, Debug)]
enum Anchor {
    Header,
    Function(Selector),
    Code(Pattern),
    Comment(Phrase),
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub file: TreePath,
    pub operation: Operation,
    subject: String,
    anchor: Anchor,
    within: Option<(String, Selector)>,
    with: String,
    count: usize,
}

/// One match, and what becomes of it.
#[derive(Default)]
struct Site {
    span: Range<usize>,
    text: Vec<u8>,
    /// The bytes that the edit does away with. What it captures and puts back is not among them.
    removed: Vec<Range<usize>>,
    /// The edit's result stands here already.
    is_done: bool,
}

#[derive(Clone, Debug)]
pub struct Removed {
    /// Of the tokens and comment words alone, so that reformatting does not change it.
    pub digest: Digest,
    pub text: Vec<u8>,
}

pub enum Attempt {
    Applied {
        text: Vec<u8>,
        removed: Option<Removed>,
        lines: Vec<usize>,
    },
    /// Every match has the result already.
    Done,
    /// What the edit names does not exist.
    Missing(Diagnostic),
    Miscounted(Diagnostic),
}

impl Edit {
    pub fn new(
        file: TreePath,
        operation: Operation,
        subject: &str,
        within: Option<&str>,
        with: &str,
        count: usize,
    ) -> Result<Self> {
        let language = Language::of(&file);
        let anchor = match operation {
            Operation::Include => Anchor::Header,
            Operation::DeleteFunction => Anchor::Function(Selector::new(subject, language)?),
            Operation::Replace | Operation::InsertBefore | Operation::InsertAfter => {
                Anchor::Code(Pattern::new(subject, language)?)
            }
            _ => Anchor::Comment(Phrase::new(subject)?),
        };
        if let Anchor::Code(pattern) = &anchor {
            for piece in pieces(with) {
                if let Piece::Capture(name) = piece
                    && !pattern.captures(&name)
                {
                    return Err(Diagnostic::invalid(format!(
                        "`with` uses `${name}`, which the pattern does not capture"
                    ))
                    .help("write `$$` for a dollar sign"));
                }
            }
        }
        let within = within
            .map(|name| Selector::new(name, language).map(|selector| (name.to_owned(), selector)))
            .transpose()?;
        Ok(Self {
            file,
            operation,
            subject: subject.to_owned(),
            anchor,
            within,
            with: with.trim_end().to_owned(),
            count,
        })
    }

    /// Whether the edit leaves anything of its own behind, by which it could be recognised.
    pub fn adds(&self) -> bool {
        self.operation != Operation::Include && !self.with.is_empty()
    }

    /// Matches the edit in `text`, the content of the file at `path`.
    pub fn attempt(&self, path: &TreePath, text: &[u8]) -> Result<Attempt> {
        let source = Source::new(text, Language::of(&self.file));
        let scope = match self.scope(path, &source)? {
            Ok(scope) => scope,
            Err(attempt) => return Ok(attempt),
        };
        let sites = match &self.anchor {
            Anchor::Header => vec![include::site(&source, &self.subject)],
            Anchor::Function(selector) => {
                code::function_sites(&source, &selector.find_all(&source, &scope)?, &self.with)
            }
            Anchor::Code(pattern) => {
                code::sites(&source, &scope, pattern, self.operation, &self.with)?
            }
            Anchor::Comment(phrase) => comment::sites(
                &source,
                &self.bytes_of(&source, &scope),
                phrase,
                self.operation,
                &self.with,
            ),
        };
        let starts: Vec<usize> = sites.iter().map(|site| site.span.start).collect();
        if !sites.is_empty() && sites.iter().all(|site| site.is_done) {
            return Ok(Attempt::Done);
        }
        let overlaps = sites
            .windows(2)
            .any(|pair| pair[0].span.end > pair[1].span.start);
        if sites.len() != self.count || sites.iter().any(|site| site.is_done) || overlaps {
            return Ok(self.mismatch(path, text, &starts));
        }
        let (mut result, mut at) = (Vec::with_capacity(text.len() + 256), 0);
        for site in &sites {
            result.extend_from_slice(&text[at..site.span.start]);
            result.extend_from_slice(&site.text);
            at = site.span.end;
        }
        result.extend_from_slice(&text[at..]);
        let lines = starts
            .iter()
            .map(|start| lines::number_at(text, *start))
            .collect();
        Ok(Attempt::Applied {
            text: result,
            removed: removed(&source, &sites),
            lines,
        })
    }

    /// Whether `text` has what the edit made of `before`, which is `after`: as often, and between the same tokens.
    pub fn is_traced_in(&self, text: &[u8], before: &[u8], after: &[u8]) -> Result<bool> {
        let sources = [text, before, after].map(|text| Source::new(text, Language::of(&self.file)));
        let keys = sources.each_ref().map(|source| {
            (0..source.tokens.len())
                .map(|at| source.key(at))
                .collect::<Vec<_>>()
        });
        let [found, old, new] = keys
            .each_ref()
            .map(|keys| keys.iter().map(|key| &**key).collect::<Vec<_>>());
        let is_in_place = |region: &diff::Region| {
            let wanted =
                &new[region.new.start.saturating_sub(2)..new.len().min(region.new.end + 1)];
            wanted.is_empty() || found.windows(wanted.len()).any(|window| window == wanted)
        };
        let ours = self.traces(after)?;
        Ok(ours > self.traces(before)?
            && self.traces(text)? >= ours
            && diff::regions(&old, &new).iter().all(is_in_place))
    }

    /// How often what the edit writes stands in its scope.
    fn traces(&self, text: &[u8]) -> Result<usize> {
        let source = Source::new(text, Language::of(&self.file));
        let Ok(scope) = self.scope(&self.file, &source)? else {
            return Ok(0);
        };
        let written = Pattern::from_pieces(&code::written_pieces(&self.with), source.language);
        if !matches!(self.anchor, Anchor::Comment(_)) && !written.is_vague() {
            return Ok(written.find_all(&source, &scope)?.len());
        }
        let (phrase, bytes) = (Phrase::literal(&self.with), self.bytes_of(&source, &scope));
        let blocks = comments::blocks(&source);
        Ok(blocks
            .iter()
            .filter(|block| bytes.contains(&block.span.start))
            .map(|block| phrase.find_all(text, block).len())
            .sum())
    }

    fn scope(
        &self,
        path: &TreePath,
        source: &Source<'_>,
    ) -> Result<std::result::Result<Range<usize>, Attempt>> {
        let all = 0..source.tokens.len();
        let Some((name, selector)) = &self.within else {
            return Ok(Ok(all));
        };
        Ok(match &selector.find_all(source, &all)?[..] {
            [only] => Ok(only.clone()),
            [] => Err(Attempt::Missing(
                Diagnostic::finding(format!("`within: {name}` matches no function in {path}"))
                    .help("check the function's name and parameters"),
            )),
            several => Err(Attempt::Miscounted(
                Diagnostic::finding(format!(
                    "`within: {name}` matches {} functions",
                    several.len()
                ))
                .note(found_at(
                    path,
                    source.text,
                    several.iter().map(|tokens| source.span(tokens).start),
                ))
                .help("pick one by its class or parameters, as in `name(const Grid& ...)`"),
            )),
        })
    }

    /// A function's own leading comment counts as within it.
    fn bytes_of(&self, source: &Source<'_>, scope: &Range<usize>) -> Range<usize> {
        if self.within.is_some() {
            code::with_leading_comment(source, source.span(scope))
        } else {
            0..source.text.len()
        }
    }

    fn mismatch(&self, path: &TreePath, text: &[u8], starts: &[usize]) -> Attempt {
        let (noun, narrow) = match self.anchor {
            Anchor::Function(_) => ("function", "pick one by its parameters"),
            Anchor::Comment(_) => ("comment", "quote more words"),
            _ => ("place", "narrow it with `within` or more tokens"),
        };
        let found = crate::diagnostic::count(starts.len(), noun);
        let edit = format!(
            "`{}: {}`",
            self.operation.key(),
            lines::one_line(&self.subject)
        );
        let problem =
            Diagnostic::finding(format!("{edit} matches {found}, expected {}", self.count));
        if starts.is_empty() {
            let scope = self
                .within
                .as_ref()
                .map_or(String::new(), |(name, _)| format!(", within {name}"));
            return Attempt::Missing(
                problem
                    .note(format!("searched {path}{scope}"))
                    .help("name the code as it now stands, or retire the fix"),
            );
        }
        let problem = if starts.len() == self.count {
            Diagnostic::finding(format!(
                "{edit} matches {found}, but some overlap or have its result already"
            ))
            .help(narrow)
        } else {
            problem.help(format!("set `count: {}`, or {narrow}", starts.len()))
        };
        Attempt::Miscounted(problem.note(found_at(path, text, starts.iter().copied())))
    }
}

fn found_at(path: &TreePath, text: &[u8], offsets: impl Iterator<Item = usize>) -> String {
    let places = offsets
        .take(100)
        .map(|offset| format!("{path}:{}", lines::number_at(text, offset)));
    format!("found at {}", listing(places))
}

fn removed(source: &Source<'_>, sites: &[Site]) -> Option<Removed> {
    let mut hasher = Hasher::default();
    let mut text = Vec::new();
    for site in sites.iter().filter(|site| !site.removed.is_empty()) {
        for bytes in &site.removed {
            source
                .tokens_in(bytes)
                .for_each(|token| _ = hasher.field(source.key(token)));
            let first = source
                .comments
                .partition_point(|comment| comment.end <= bytes.start);
            let comments = source.comments[first..]
                .iter()
                .take_while(|comment| comment.start < bytes.end);
            let words = comments.flat_map(|comment| comments::comment_words(source.text, comment));
            words
                .filter(|word| bytes.contains(&word.start))
                .for_each(|word| _ = hasher.field(&source.text[word]));
        }
        let (start, end) = (
            site.removed[0].start,
            site.removed[site.removed.len() - 1].end,
        );
        text.extend_from_slice(
            &source.text
                [lines::start_of_line(source.text, start)..lines::end_of_line(source.text, end)],
        );
    }
    (!text.is_empty()).then(|| Removed {
        digest: hasher.finish(),
        text,
    })
}
