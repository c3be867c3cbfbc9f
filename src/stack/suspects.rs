//! Guesses which upstream commit broke a line: the one that changed declarations with the same rare names.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use rayon::prelude::*;

use super::history::Waypoint;
use crate::cxx::lexer::{Kind, Language, Source, is_word_byte};
use crate::diagnostic::Result;
use crate::text::{diff, lines};
use crate::tree::{TreePath, content, line_start};

type Names = HashSet<Vec<u8>>;

/// The names in the statements that one commit changed in one file.
struct Touch<'a> {
    commit: &'a str,
    path: &'a TreePath,
    names: Names,
    /// Those that the statements declare or call.
    heads: Names,
}

pub struct Suspects<'a> {
    touches: Vec<Touch<'a>>,
    frequency: HashMap<Vec<u8>, usize>,
}

fn is_header(path: &TreePath) -> bool {
    matches!(
        path.extension(),
        "h" | "hh" | "hpp" | "hxx" | "cuh" | "inl" | "inc" | "ipp"
    )
}

/// The tokens of the statements that these lines belong to.
fn statements(source: &Source<'_>, lines: &Range<usize>) -> Range<usize> {
    let tokens = source
        .tokens_in(&(line_start(source.text, lines.start)..line_start(source.text, lines.end)));
    let is_boundary = |at: &usize| {
        matches!(source.raw(*at), b";" | b"{" | b"}") || source.tokens[*at].directive.is_some()
    };
    let start = (0..tokens.start)
        .rfind(is_boundary)
        .map_or(0, |boundary| boundary + 1);
    start
        ..(tokens.end.saturating_sub(1).max(start)..source.tokens.len())
            .find(is_boundary)
            .unwrap_or(tokens.end)
            .max(start)
}

impl<'a> Suspects<'a> {
    /// Looks at headers, and at the files that fail.
    pub fn new(waypoints: &'a [Waypoint], failing: &[TreePath]) -> Result<Self> {
        let changes: Vec<_> = waypoints
            .iter()
            .flat_map(|waypoint| waypoint.delta.iter().map(move |change| (waypoint, change)))
            .collect();
        let touches: Vec<Touch<'a>> = changes
            .into_par_iter()
            .filter(|(_, change)| is_header(&change.path) || failing.contains(&change.path))
            .map(|(waypoint, change)| {
                let texts = [
                    content(change.before.as_ref())?,
                    content(change.after.as_ref())?,
                ];
                let [old, new] = texts.each_ref().map(|text| Source::new(text, Language::C));
                let mut touch = Touch {
                    commit: &waypoint.commit,
                    path: &change.path,
                    names: Names::new(),
                    heads: Names::new(),
                };
                for region in diff::regions(&lines::split(old.text), &lines::split(new.text)) {
                    for (source, lines) in [(&old, &region.old), (&new, &region.new)]
                        .into_iter()
                        .filter(|(_, lines)| !lines.is_empty())
                    {
                        for at in statements(source, lines)
                            .filter(|at| source.tokens[*at].kind == Kind::Word)
                        {
                            touch.names.insert(source.raw(at).to_vec());
                            if source.raw(at + 1) == b"("
                                || matches!(source.raw(at.wrapping_sub(1)), b"class" | b"struct")
                            {
                                touch.heads.insert(source.raw(at).to_vec());
                            }
                        }
                    }
                }
                Ok(touch)
            })
            .collect::<Result<_>>()?;
        let mut frequency = HashMap::new();
        touches
            .iter()
            .flat_map(|touch| &touch.names)
            .for_each(|name| *frequency.entry(name.clone()).or_default() += 1);
        Ok(Self { touches, frequency })
    }

    /// `place` is the failing file with its content and line, from 1; `related` are files that the compiler pointed to.
    pub fn likely(
        &self,
        message: &str,
        place: Option<(&TreePath, &[u8], usize)>,
        related: &[TreePath],
    ) -> Option<&'a str> {
        let quoted = message
            .split(['\'', '‘', '’', '`'])
            .skip(1)
            .step_by(2)
            .flat_map(|text| text.as_bytes().split(|byte| !is_word_byte(*byte)));
        let mut wanted: Names = quoted.map(<[u8]>::to_vec).collect();
        if let Some((_, text, line)) = place {
            let source = Source::new(text, Language::C);
            wanted.extend(
                statements(&source, &(line.saturating_sub(1)..line))
                    .map(|at| source.raw(at).to_vec()),
            );
        }
        let score = |touch: &Touch<'_>| {
            let weight = |name: &Vec<u8>| if touch.heads.contains(name) { 3.0 } else { 1.0 } * name.len().min(24) as f64 / self.frequency[name] as f64;
            let shared: f64 = wanted
                .iter()
                .filter(|name| name.len() >= 3 && touch.names.contains(*name))
                .map(weight)
                .sum();
            shared
                * if related.contains(touch.path) {
                    2.0
                } else {
                    1.0
                }
        };
        let visible = self.touches.iter().filter(|touch| {
            is_header(touch.path) || place.is_some_and(|(path, ..)| path == touch.path)
        });
        // Of equal scores `max_by` takes the last, and the earliest commit is wanted.
        visible
            .rev()
            .map(|touch| (score(touch), touch.commit))
            .filter(|(score, _)| *score > 0.0)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, commit)| commit)
    }
}
