//! One anchored edit: reading it, trying it on a file, and recognising its result.

use super::anchor::Anchor;
use super::operation::EditOperation;
use super::pairing::Pairing;
use super::refusal::{Checks, EditFailure, Refusal, Tried};
use super::removed::Removed;
use super::replacement::{self, Replacement};
use super::template::EditTemplate;
use super::within::{Lookup, SearchArea};
use super::{check, code, comment, function, in_literals, include, nearest, python_layout};
use crate::diagnostic::{self, Diagnostic, Result};
use crate::syntax::comments;
use crate::syntax::lexer::{Language, Syntax};
use crate::syntax::outline::{Outline, Selector};
use crate::syntax::pattern::Pattern;
use crate::syntax::phrase::Phrase;
use crate::text::lines;
use crate::tree::TreePath;

/// A change to one file, at the places that its subject names.
#[derive(Clone, Debug)]
pub struct Edit {
    pub file: TreePath,
    pub operation: EditOperation,
    pub pairing: Pairing,
    /// The value of the operation's key, as the record has it.
    subject: String,
    /// The function to which the edit is confined.
    within: Option<String>,
    /// The text that the edit writes.
    with: String,
    /// The number of matches that there must be.
    count: usize,
    checks: Checks,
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
    /// The result would be wrong, or cannot be known to be right.
    Refused(Diagnostic),
}

impl Edit {
    /// Reads an edit from the values of a record, and refuses one that could never apply.
    pub fn new(
        file: TreePath,
        operation: EditOperation,
        subject: &str,
        within: Option<&str>,
        with: &str,
        count: usize,
    ) -> Result<Self> {
        // The exact language may depend on the file's first line, so the anchor is read again then.
        let family = Syntax::from(Language::of(&file));
        if let Anchor::Code(pattern) = Anchor::new(operation, subject, family)? {
            check_captures(&pattern, with)?;
        }
        if let Some(name) = within {
            Selector::new(name, family)?;
        }

        Ok(Self {
            file,
            operation,
            pairing: Pairing::Alone,
            subject: subject.to_owned(),
            within: within.map(str::to_owned),
            with: with.trim_end().to_owned(),
            count,
            checks: Checks::Made,
        })
    }

    /// The same edit as a lock of format 1 has it: made wherever it matches, with every wildcard
    /// as short as it can be.
    pub fn unchecked(&self) -> Self {
        Self {
            checks: Checks::Waived,
            ..self.clone()
        }
    }

    /// Whether the edit leaves anything of its own behind, by which it could be recognised.
    pub fn adds(&self) -> bool {
        self.operation != EditOperation::Include && !self.with.is_empty()
    }

    /// Matches the edit in `text`, the content of the file at `path`, and checks the result.
    pub fn attempt(&self, path: &TreePath, text: &[u8]) -> Result<Attempt> {
        // Format 1 knew only the families of languages.
        if self.checks == Checks::Waived {
            let coarse = Outline::new(text, Language::of(&self.file).into());
            if let Ok(applied @ Attempt::Applied { .. }) =
                self.attempt_with(path, &coarse, &self.with)
            {
                return Ok(applied);
            }
        }

        let outline = self.outline(text);
        let refusal = match self.attempt_with(path, &outline, &self.with) {
            Ok(attempt) => return Ok(attempt),
            Err(EditFailure::Invalid(error)) => return Err(error),
            Err(EditFailure::Refused(refusal)) => refusal,
        };

        // Python's new lines may have to line up with a block that is indented by other steps.
        if let Some(with) = python_layout::in_steps_of_file(&outline, &self.with)
            && let Ok(attempt) = self.attempt_with(path, &outline, &with)
        {
            return Ok(attempt);
        }
        Ok(Attempt::Refused(self.explain(path, text, &refusal)))
    }

    /// Whether the edit's result stands in `text` as often as in `after`. The edit made `after` of
    /// `before`, and a result that `before` had as often shows nothing.
    pub fn has_result_in(&self, text: &[u8], before: &[u8], after: &[u8]) -> Result<bool> {
        let count = |text: &[u8]| self.count_results(&self.outline(text));
        let expected = count(after)?;
        Ok(expected > count(before)? && count(text)? >= expected)
    }

    fn outline<'a>(&self, text: &'a [u8]) -> Outline<'a> {
        Outline::new(text, Syntax::of(&self.file, text))
    }

    fn scope(&self, path: &TreePath, outline: &Outline<'_>) -> Result<Lookup> {
        let within = self.within.as_deref();
        SearchArea::find(path, outline, within, self.pairing, self.checks)
    }

    fn attempt_with(&self, path: &TreePath, outline: &Outline<'_>, with: &str) -> Tried<Attempt> {
        let source = &outline.source;
        let mut anchor = Anchor::new(self.operation, &self.subject, source.syntax)?;
        if self.checks == Checks::Waived
            && let Anchor::Code(pattern) = &mut anchor
        {
            pattern.close_end();
        }
        let scope = match self.scope(path, outline)? {
            Lookup::Found(scope) => scope,
            Lookup::Missing(problem) => return Ok(Attempt::Missing(problem)),
            Lookup::Ambiguous(problem) => return Ok(Attempt::Miscounted(problem)),
            Lookup::Refused(problem) => return Ok(Attempt::Refused(problem)),
        };

        let mut replacements = self.search(outline, &anchor, &scope, with)?;
        let done = replacements.iter().filter(|found| found.is_done).count();
        if done > 0 && done == replacements.len() {
            return Ok(Attempt::Done);
        }
        if replacements.is_empty() {
            let nearest =
                nearest::to_anchor(path, outline, &anchor, &scope.with_decorators(source).bytes);
            return Ok(Attempt::Missing(self.missing(path, &anchor, nearest)));
        }
        let starts: Vec<usize> = replacements.iter().map(|found| found.span.start).collect();
        if replacements.len() != self.count || done > 0 || replacement::any_overlap(&replacements) {
            return Ok(Attempt::Miscounted(self.miscount(
                path,
                source.text,
                &anchor,
                &starts,
            )));
        }

        python_layout::fill_emptied_blocks(outline, &mut replacements);
        let text = replacement::apply(source.text, &replacements);
        if self.checks == Checks::Made {
            if let Some(doubt) = replacements.iter_mut().find_map(|found| found.doubt.take()) {
                return Err(doubt.into());
            }
            check::result(outline, &replacements, &text, self.operation, self.pairing)?;
        }

        Ok(Attempt::Applied {
            text,
            removed: Removed::by(&replacements, source),
            lines: starts
                .iter()
                .map(|at| lines::number_at(source.text, *at))
                .collect(),
        })
    }

    /// What the edit would do at each of its matches. While there are too few, the search widens:
    /// to the function's decorators, and then to the inside of literals.
    fn search(
        &self,
        outline: &Outline<'_>,
        anchor: &Anchor,
        scope: &SearchArea,
        with: &str,
    ) -> Tried<Vec<Replacement>> {
        let source = &outline.source;
        let mut found = self.replacements(outline, anchor, scope, with)?;

        let wider = scope.with_decorators(source);
        if found.len() < self.count && wider.tokens != scope.tokens {
            found = self.replacements(outline, anchor, &wider, with)?;
        }

        let family = Syntax::from(source.syntax.language());
        if found.len() < self.count
            && source.syntax != family
            && in_literals::are_searched(anchor, source.syntax)
        {
            let coarse = Outline::new(source.text, family);
            let anchor = Anchor::new(self.operation, &self.subject, family)?;
            let all =
                self.replacements(&coarse, &anchor, &scope.in_source(&coarse.source), with)?;
            if all.len() > found.len() && in_literals::are_meant(outline, &anchor, &found, &all) {
                return Ok(all);
            }
        }
        Ok(found)
    }

    fn replacements(
        &self,
        outline: &Outline<'_>,
        anchor: &Anchor,
        scope: &SearchArea,
        with: &str,
    ) -> Tried<Vec<Replacement>> {
        let operation = self.operation;
        match anchor {
            Anchor::Header => Ok(vec![include::replacement(outline, &self.subject)?]),
            Anchor::Function(selector) => {
                function::replacements(outline, &scope.tokens, selector, with)
            }
            Anchor::Code(pattern) => {
                code::replacements(outline, &scope.tokens, pattern, operation, with)
            }
            Anchor::Comment(phrase) => Ok(comment::replacements(
                &outline.source,
                &scope.bytes,
                phrase,
                operation,
                with,
            )),
        }
    }

    /// How often what the edit writes stands in its scope.
    fn count_results(&self, outline: &Outline<'_>) -> Result<usize> {
        let source = &outline.source;
        let Lookup::Found(scope) = self.scope(&self.file, outline)? else {
            return Ok(0);
        };
        let scope = scope.with_decorators(source);

        let code = Pattern::from_pieces(&EditTemplate::new(&self.with).pieces, source.syntax);
        if !self.operation.is_on_comments() && !code.is_vague() {
            return Ok(code.find_all(source, &scope.tokens)?.len());
        }

        let phrase = Phrase::literal(&self.with);
        Ok(comments::blocks(source)
            .iter()
            .filter(|block| scope.bytes.contains(&block.span.start))
            .map(|block| phrase.find_all(source.text, block).len())
            .sum())
    }
}

/// The messages of an edit that does not apply.
impl Edit {
    fn title(&self) -> String {
        format!(
            "`{}: {}`",
            self.operation.key(),
            lines::one_line(&self.subject)
        )
    }

    fn matches(&self, anchor: &Anchor, found: usize) -> String {
        format!(
            "{} matches {}",
            self.title(),
            diagnostic::count(found, anchor.noun())
        )
    }

    fn missing(&self, path: &TreePath, anchor: &Anchor, nearest: Option<String>) -> Diagnostic {
        let searched = match &self.within {
            Some(name) => format!("searched {path}, within {name}"),
            None => format!("searched {path}"),
        };
        Diagnostic::finding(format!(
            "{}, expected {}",
            self.matches(anchor, 0),
            self.count
        ))
        .note(searched)
        .notes(nearest)
        .help("name the code as it now stands, or retire the fix")
    }

    /// Explains why the matches that start at these offsets will not do.
    fn miscount(
        &self,
        path: &TreePath,
        text: &[u8],
        anchor: &Anchor,
        starts: &[usize],
    ) -> Diagnostic {
        let matches = self.matches(anchor, starts.len());
        let narrow = anchor.how_to_narrow();

        let problem = if starts.len() == self.count {
            let message = format!("{matches}, but some overlap or have its result already");
            Diagnostic::finding(message).help(narrow)
        } else {
            Diagnostic::finding(format!("{matches}, expected {}", self.count))
                .help(format!("set `count: {}`, or {narrow}", starts.len()))
        };
        problem.note(nearest::found_at(path, text, starts.iter().copied()))
    }

    fn explain(&self, path: &TreePath, text: &[u8], refusal: &Refusal) -> Diagnostic {
        let place = if self.operation == EditOperation::Include && refusal.offset == 0 {
            format!("refused for {path}")
        } else {
            format!(
                "refused for {}",
                nearest::quote_line(path, text, refusal.offset)
            )
        };
        Diagnostic::finding(format!("{} {}", self.title(), refusal.reason))
            .note(place)
            .help(refusal.help)
    }
}

/// Refuses a `with` that uses a name which the pattern does not capture.
fn check_captures(pattern: &Pattern, with: &str) -> Result<()> {
    for name in EditTemplate::new(with).captures() {
        if !pattern.captures(name) {
            let message = format!("`with` uses `${name}`, which the pattern does not capture");
            return Err(Diagnostic::invalid(message).help("write `$$` for a dollar sign"));
        }
    }
    Ok(())
}
