//! Turns one file's hunks into splices, or notes why each does not fit.

use super::apply::{Run, Strictness};
use super::hunk::{Hunk, Side};
use super::place::{Placement, Target};
use crate::diagnostic::listing;
use crate::text::line_end::LineEnd;
use crate::tree::{Rope, Splice, TreePath, count_lines};

impl Run<'_> {
    pub fn splices(
        &mut self,
        path: &TreePath,
        hunks: &[Hunk],
        rope: &Rope,
        is_original: &dyn Fn() -> bool,
    ) -> Option<Vec<Splice>> {
        let (target, known_problems) = (Target::new(rope), self.problems.len());
        let mut splices: Vec<(Splice, usize)> = Vec::new();
        let mut drift = 0;
        for (number, written) in (1..).zip(hunks) {
            let mut placement = target.place(written, is_original);
            // Line ends follow the file, whatever an editor or a checkout made of the patch's.
            let converted = (placement == Placement::Nowhere
                || (written.old.lines == 0 && !is_original()))
            .then(|| LineEnd::uniform(target.whole()).map(|newline| written.with_newline(newline)))
            .flatten();
            let hunk = converted.as_ref().unwrap_or(written);
            if converted.is_some() {
                placement = target.place(hunk, is_original);
            }
            if self.strictness == Strictness::Lax {
                placement = self.nearest(&target, hunk, drift, placement, path);
            }
            let subject = format!("hunk {number}");
            match placement {
                Placement::At(line) => {
                    drift = line as isize - hunk.old.start as isize;
                    self.applied.moved |= drift != 0;
                    self.fitting += 1;
                    splices.push((hunk.splice(line), hunk.line));
                }
                Placement::AlreadyApplied => self.already(path, hunk.line, &subject),
                Placement::Ambiguous(places) => {
                    let problem = self.problem(
                        hunk.line,
                        format!("{subject} is not at its line, and fits {path} in several places"),
                    );
                    let found = listing(places.iter().map(|line| format!("{path}:{}", line + 1)));
                    self.refuse(
                        path,
                        problem
                            .note(format!("found at {found}"))
                            .help("correct the line in its `@@` header, or give it more context"),
                    );
                }
                Placement::Nowhere => {
                    let help = if target.differs_in_white_space(hunk) {
                        "it matches but for white space, which mail or an editor may have changed: get the original patch"
                    } else {
                        "the file is not what the patch was made for: make the change again, with `fixstack edit` and `capture`"
                    };
                    let problem =
                        self.problem(hunk.line, format!("{subject} matches nowhere in {path}"));
                    self.refuse(path, problem.help(help));
                }
            }
        }
        splices.sort_by_key(|(splice, _)| (splice.lines.start, splice.lines.end));
        if let Some(pair) = splices
            .windows(2)
            .find(|pair| pair[0].0.lines.end > pair[1].0.lines.start)
        {
            let problem = self.problem(
                pair[1].1,
                format!("two hunks change the same lines of {path}"),
            );
            self.refuse(path, problem.help("make the patch again"));
        }
        (self.problems.len() == known_problems)
            .then(|| splices.into_iter().map(|(splice, _)| splice).collect())
    }

    /// GNU patch's choice: the match nearest to the stated line plus the last hunk's drift, the later of two as near.
    fn nearest(
        &mut self,
        target: &Target<'_>,
        hunk: &Hunk,
        drift: isize,
        strict: Placement,
        path: &TreePath,
    ) -> Placement {
        let expected = hunk.old.start.saturating_add_signed(drift);
        // GNU patch takes less context below than above to mean the end of the file.
        let last_place = (hunk.trailing < hunk.leading)
            .then(|| target.places(hunk).pop())
            .flatten()
            .filter(|line| line + hunk.old.lines == count_lines(target.whole()));
        let nearest = match target.place(
            &Hunk {
                old: Side {
                    start: expected,
                    ..hunk.old.clone()
                },
                ..hunk.clone()
            },
            &|| true,
        ) {
            _ if last_place.is_some() => last_place,
            Placement::At(line) if line == expected => Some(line),
            _ => target
                .places(hunk)
                .into_iter()
                .min_by_key(|line| (line.abs_diff(expected), *line < expected)),
        };
        let Some(line) = nearest.filter(|line| strict != Placement::At(*line)) else {
            return strict;
        };
        let message = format!(
            "this hunk was placed at {path}:{} by nearness, which may not be the place that its author meant",
            line + 1
        );
        self.applied.warnings.push(self.problem(hunk.line, message));
        Placement::At(line)
    }
}
