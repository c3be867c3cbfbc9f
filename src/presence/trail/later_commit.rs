//! A commit as a trail needs it: how it changes a file's lines, and where lines arrive.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use crate::diagnostic::{Diagnostic, Result};
use crate::memo::Memo;
use crate::text::diff::Region;
use crate::text::{differences, lines};
use crate::tree::{BlobId, Change, Delta, Entry, content};

/// A line that arrives in more places than this says nothing of where some code went.
const MOST_ARRIVALS: usize = 64;

/// For each statement that a commit writes, its files, by their place in the delta, and its lines.
type Arrivals = HashMap<Vec<u8>, Vec<(usize, usize)>>;

/// The trails of all fixes share one of these for each commit.
pub struct LaterCommit {
    pub(super) delta: Delta,
    regions: Memo<[Option<BlobId>; 2], Arc<Vec<Region>>>,
    arrivals: OnceLock<Result<Arrivals>>,
}

impl LaterCommit {
    pub fn new(delta: Delta) -> Self {
        Self {
            delta,
            regions: Memo::default(),
            arrivals: OnceLock::new(),
        }
    }

    pub(super) fn regions(&self, versions: [Option<&Entry>; 2]) -> Result<Arc<Vec<Region>>> {
        let key = versions.map(|entry| Some(entry?.blob.id()));
        self.regions.get_or_make(&key, || {
            let (old, new) = (content(versions[0])?, content(versions[1])?);
            let differences = differences::between(&old, &new).into_iter();
            Ok(Arc::new(differences.map(|it| it.lines).collect()))
        })
    }

    /// The number of regions that it changes, in all its files.
    pub(super) fn size(&self) -> usize {
        let mut size = 0;
        for change in &self.delta {
            let versions = [change.before.as_ref(), change.after.as_ref()];
            size += self.regions(versions).map_or(1, |regions| regions.len());
        }
        size
    }

    /// The file and the lines in which the commit writes most of these statements, close together.
    /// It looks only at the lines that `is_open`.
    pub(super) fn destination(
        &self,
        statements: &[&[u8]],
        is_open: impl Fn(&Change, usize) -> bool,
    ) -> Result<Option<(&Change, Range<usize>)>> {
        let arrivals = self.arrivals.get_or_init(|| self.find_arrivals());
        let arrivals = arrivals.as_ref().map_err(Diagnostic::clone)?;
        let changes: Vec<&Change> = self.delta.iter().collect();

        let mut hits = Vec::new();
        for (which, statement) in statements.iter().enumerate() {
            let places = arrivals.get(*statement).into_iter();
            let places = places.filter(|it| it.len() <= MOST_ARRIVALS).flatten();
            let open = places.filter(|(file, line)| is_open(changes[*file], *line));
            hits.extend(open.map(|(file, line)| (*file, *line, which)));
        }
        hits.sort_unstable();

        // Blank lines, brackets and comments stand between the statements.
        let reach = statements.len() * 2 + 8;
        let mut best = None;
        let mut most = statements.len() / 2;
        for (start, (file, first, _)) in hits.iter().enumerate() {
            let near = hits[start..].iter();
            let near = near.take_while(|it| it.0 == *file && it.1 < first + reach);
            let mut seen = vec![false; statements.len()];
            let mut count = 0;
            for (_, line, which) in near {
                count += usize::from(!std::mem::replace(&mut seen[*which], true));
                if count > most {
                    most = count;
                    best = Some((changes[*file], *first..line + 1));
                }
            }
            if most == statements.len() {
                break;
            }
        }
        Ok(best)
    }

    fn find_arrivals(&self) -> Result<Arrivals> {
        let mut arrivals = Arrivals::default();
        for (file, change) in self.delta.iter().enumerate() {
            // A folder that was changed in place keeps only the files that the stack uses.
            let (Ok(_), Ok(text)) = (
                content(change.before.as_ref()),
                content(change.after.as_ref()),
            ) else {
                continue;
            };
            if lines::is_binary(&text) {
                continue;
            }
            let text = lines::split(&text);
            let regions = self.regions([change.before.as_ref(), change.after.as_ref()])?;
            let written = regions.iter().flat_map(|region| region.new.clone());
            for line in written.filter(|line| lines::has_word(text[*line])) {
                let places = arrivals.entry(text[line].trim_ascii().to_vec());
                places.or_default().push((file, line));
            }
        }
        Ok(arrivals)
    }
}
