//! One anchored edit: reading it, trying it on a file, and recognising its result.

use std::ops::Range;

use super::operation::Operation;
use super::removed::Removed;
use super::replacement::{self, Replacement};
use super::{code, comment, function, include};
use crate::cxx::comments;
use crate::cxx::lexer::{Language, Source};
use crate::cxx::outline::Selector;
use crate::cxx::pattern::Pattern;
use crate::cxx::phrase::Phrase;
use crate::cxx::wildcards::{self, Piece};
use crate::diagnostic::{self, Diagnostic, Result};
use crate::text::{diff, lines};
use crate::tree::TreePath;

/// A change to one file, at the places that its subject names.
#[derive(Clone, Debug)]
pub struct Edit {
    pub file: TreePath,
    pub operation: Operation,
    /// The value of the operation's key, as the record has it.
    subject: String,
    anchor: Anchor,
    within: Option<Box<Within>>,
    /// The text that the edit writes.
    with: String,
    /// The number of matches that there must be.
    count: usize,
}

/// The subject of an edit, in the form in which it is searched for.
#[derive(Clone, Debug)]
enum Anchor {
    Header,
    Function(Selector),
    Code(Pattern),
    Comment(Phrase),
}

/// The function to which an edit is confined.
#[derive(Clone, Debug)]
struct Within {
    name: String,
    selector: Selector,
}

/// The outcome of trying an edit on a file.
pub enum Attempt {
    Applied {
        /// The file's new content.
        text: Vec<u8>,
        removed: Option<Removed>,
        /// The line, from 1, of each match in the old content.
        lines: Vec<usize>,
    },
    /// Every match has the result already.
    Done,
    /// What the edit names does not exist.
    Missing(Diagnostic),
    /// What the edit names exists, but not as often as the edit says.
    Miscounted(Diagnostic),
}

impl Edit {
    /// Reads an edit from the values of a record, and refuses one that could never apply.
    pub fn new(
        file: TreePath,
        operation: Operation,
        subject: &str,
        within: Option<&str>,
        with: &str,
        count: usize,
    ) -> Result<Self> {
        let language = Language::of(&file);
        let anchor = Anchor::new(operation, subject, language)?;
        if let Anchor::Code(pattern) = &anchor {
            check_captures(pattern, with)?;
        }
        let within = match within {
            Some(name) => Some(Box::new(Within::new(name, language)?)),
            None => None,
        };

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
        let source = self.lex(text);
        let scope = match &self.within {
            None => source.all_tokens(),
            Some(within) => match within.find_all(&source)?.as_slice() {
                [only] => only.clone(),
                [] => return Ok(Attempt::Missing(within.missing(path))),
                several => {
                    return Ok(Attempt::Miscounted(
                        within.ambiguous(path, &source, several),
                    ));
                }
            },
        };

        let replacements = self.replacements(&source, &scope)?;
        let starts: Vec<usize> = replacements.iter().map(|found| found.span.start).collect();
        let done = replacements.iter().filter(|found| found.is_done).count();
        if done > 0 && done == replacements.len() {
            return Ok(Attempt::Done);
        }
        if replacements.len() != self.count || done > 0 || replacement::any_overlap(&replacements) {
            return Ok(self.mismatch(path, text, &starts));
        }

        Ok(Attempt::Applied {
            text: replacement::apply(text, &replacements),
            removed: Removed::by(&replacements, &source),
            lines: starts
                .iter()
                .map(|at| lines::number_at(text, *at))
                .collect(),
        })
    }

    /// Whether `text` has the change by which the edit turned `before` into `after`: as often, and
    /// between the same tokens.
    pub fn is_traced_in(&self, text: &[u8], before: &[u8], after: &[u8]) -> Result<bool> {
        let text = self.lex(text);
        let before = self.lex(before);
        let after = self.lex(after);

        let expected = self.count_results(&after)?;
        Ok(expected > self.count_results(&before)?
            && self.count_results(&text)? >= expected
            && has_changes_in_context(&text, &before, &after))
    }

    fn lex<'a>(&self, text: &'a [u8]) -> Source<'a> {
        Source::new(text, Language::of(&self.file))
    }

    /// What the edit would do at each of its matches among the tokens of `scope`.
    fn replacements(&self, source: &Source<'_>, scope: &Range<usize>) -> Result<Vec<Replacement>> {
        let Self {
            operation, with, ..
        } = self;
        match &self.anchor {
            Anchor::Header => Ok(vec![include::replacement(source, &self.subject)]),
            Anchor::Function(selector) => {
                let functions = selector.find_all(source, scope)?;
                Ok(function::replacements(source, &functions, with))
            }
            Anchor::Code(pattern) => code::replacements(source, scope, pattern, *operation, with),
            Anchor::Comment(phrase) => {
                let bytes = self.scope_bytes(source, scope);
                Ok(comment::replacements(
                    source, &bytes, phrase, *operation, with,
                ))
            }
        }
    }

    /// How often what the edit writes stands in its scope.
    fn count_results(&self, source: &Source<'_>) -> Result<usize> {
        let scope = match &self.within {
            None => source.all_tokens(),
            Some(within) => match within.find_all(source)?.as_slice() {
                [only] => only.clone(),
                _ => return Ok(0),
            },
        };

        let code = Pattern::from_pieces(&wildcards::split_replacement(&self.with), source.language);
        let writes_code = !matches!(self.anchor, Anchor::Comment(_)) && !code.is_vague();
        if writes_code {
            return Ok(code.find_all(source, &scope)?.len());
        }

        let phrase = Phrase::literal(&self.with);
        let bytes = self.scope_bytes(source, &scope);
        Ok(comments::blocks(source)
            .iter()
            .filter(|block| bytes.contains(&block.span.start))
            .map(|block| phrase.find_all(source.text, block).len())
            .sum())
    }

    /// The bytes in which comments are searched. A function's leading comment counts as within it.
    fn scope_bytes(&self, source: &Source<'_>, scope: &Range<usize>) -> Range<usize> {
        if self.within.is_some() {
            comments::with_leading_comment(source, source.span(scope))
        } else {
            0..source.text.len()
        }
    }

    /// Explains why the matches that start at these offsets will not do.
    fn mismatch(&self, path: &TreePath, text: &[u8], starts: &[usize]) -> Attempt {
        let key = self.operation.key();
        let subject = lines::one_line(&self.subject);
        let found = diagnostic::count(starts.len(), self.anchor.noun());
        let matches = format!("`{key}: {subject}` matches {found}");
        let miscount = Diagnostic::finding(format!("{matches}, expected {}", self.count));

        if starts.is_empty() {
            let searched = match &self.within {
                Some(within) => format!("searched {path}, within {}", within.name),
                None => format!("searched {path}"),
            };
            let help = "name the code as it now stands, or retire the fix";
            return Attempt::Missing(miscount.note(searched).help(help));
        }

        let narrow = self.anchor.how_to_narrow();
        let problem = if starts.len() == self.count {
            let message = format!("{matches}, but some overlap or have its result already");
            Diagnostic::finding(message).help(narrow)
        } else {
            miscount.help(format!("set `count: {}`, or {narrow}", starts.len()))
        };
        Attempt::Miscounted(problem.note(found_at(path, text, starts.iter().copied())))
    }
}

impl Anchor {
    fn new(operation: Operation, subject: &str, language: Language) -> Result<Self> {
        Ok(match operation {
            Operation::Include => Self::Header,
            Operation::DeleteFunction => Self::Function(Selector::new(subject, language)?),
            Operation::Replace | Operation::InsertBefore | Operation::InsertAfter => {
                Self::Code(Pattern::new(subject, language)?)
            }
            Operation::ReplaceComment | Operation::RewordComment | Operation::AppendComment => {
                Self::Comment(Phrase::new(subject)?)
            }
        })
    }

    /// What a message calls one match.
    fn noun(&self) -> &'static str {
        match self {
            Self::Function(_) => "function",
            Self::Comment(_) => "comment",
            Self::Header | Self::Code(_) => "place",
        }
    }

    /// The remedy for too many matches.
    fn how_to_narrow(&self) -> &'static str {
        match self {
            Self::Function(_) => "pick one by its parameters",
            Self::Comment(_) => "quote more words",
            Self::Header | Self::Code(_) => "narrow it with `within` or more tokens",
        }
    }
}

impl Within {
    fn new(name: &str, language: Language) -> Result<Self> {
        Ok(Self {
            name: name.to_owned(),
            selector: Selector::new(name, language)?,
        })
    }

    /// The tokens of each function of that name.
    fn find_all(&self, source: &Source<'_>) -> Result<Vec<Range<usize>>> {
        self.selector.find_all(source, &source.all_tokens())
    }

    fn missing(&self, path: &TreePath) -> Diagnostic {
        let name = &self.name;
        Diagnostic::finding(format!("`within: {name}` matches no function in {path}"))
            .help("check the function's name and parameters")
    }

    fn ambiguous(
        &self,
        path: &TreePath,
        source: &Source<'_>,
        found: &[Range<usize>],
    ) -> Diagnostic {
        let message = format!("`within: {}` matches {} functions", self.name, found.len());
        let starts = found.iter().map(|tokens| source.start_of(tokens.start));
        Diagnostic::finding(message)
            .note(found_at(path, source.text, starts))
            .help("pick one by its class or parameters, as in `name(const Grid& ...)`")
    }
}

/// Refuses a `with` that uses a name which the pattern does not capture.
fn check_captures(pattern: &Pattern, with: &str) -> Result<()> {
    for piece in wildcards::split(with) {
        if let Piece::Capture(name) = piece
            && !pattern.captures(&name)
        {
            let message = format!("`with` uses `${name}`, which the pattern does not capture");
            return Err(Diagnostic::invalid(message).help("write `$$` for a dollar sign"));
        }
    }
    Ok(())
}

/// Whether each run of tokens in which `after` differs from `before` stands in `text`, with the
/// same neighbours.
fn has_changes_in_context(text: &Source<'_>, before: &Source<'_>, after: &Source<'_>) -> bool {
    const TOKENS_BEFORE: usize = 2;
    const TOKENS_AFTER: usize = 1;

    let found = text.keys();
    let old = before.keys();
    let new = after.keys();
    let old: Vec<&[u8]> = old.iter().map(AsRef::as_ref).collect();
    let new: Vec<&[u8]> = new.iter().map(AsRef::as_ref).collect();

    diff::regions(&old, &new).iter().all(|region| {
        let start = region.new.start.saturating_sub(TOKENS_BEFORE);
        let end = new.len().min(region.new.end + TOKENS_AFTER);
        let wanted = &new[start..end];
        wanted.is_empty() || found.windows(wanted.len()).any(|window| window == wanted)
    })
}

/// A note that lists the lines of these offsets.
fn found_at(path: &TreePath, text: &[u8], offsets: impl Iterator<Item = usize>) -> String {
    // Each line number is counted from the top of the file.
    const MOST_PLACES: usize = 100;

    let places = offsets
        .take(MOST_PLACES)
        .map(|offset| format!("{path}:{}", lines::number_at(text, offset)));
    format!("found at {}", diagnostic::listing(places))
}
